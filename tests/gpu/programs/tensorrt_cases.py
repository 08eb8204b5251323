"""tensorrt_cases.py CASE FOLDER: builds and uses a small engine, rightly and wrongly.

The case `prepare` fills the folder with the files that the others read, and that tensorrt_cases.cu
reads too. It needs only TensorRT's own wheels: the full ones of 8.5, or for loading the lean ones.
"""

import array
import ctypes
import json
import re
import sys
import threading
from pathlib import Path

try:
    import tensorrt as trt
except ImportError:
    import tensorrt_lean_bindings as trt

SIDE = 512
IMAGE_BYTES = 3 * SIDE * SIDE * 4
SCORE_BYTES = IMAGE_BYTES // 4


class Logger(trt.ILogger):
    """Prints, so that a message more or less shows as a difference from an untraced run."""

    def __init__(self):
        trt.ILogger.__init__(self)

    def log(self, severity, message):
        if severity in (trt.ILogger.INTERNAL_ERROR, trt.ILogger.ERROR, trt.ILogger.WARNING):
            print(re.sub("0x[0-9a-f]+", "ADDRESS", message), flush=True)


driver = ctypes.CDLL("libcuda.so.1")
logger = Logger()
folder = Path(sys.argv[2])


def start_network(shape=(-1, 3, SIDE, SIDE)):
    builder = trt.Builder(logger)
    network = builder.create_network(1)
    config = builder.create_builder_config()
    config.set_tactic_sources(0)
    return (
        builder,
        network,
        config,
        shape and network.add_input("image", trt.float32, shape),
    )


def add_classifier(network, image):
    pool = network.add_pooling_nd(image, trt.PoolingType.MAX, (2, 2))
    pool.name = "shrink"
    pool.stride_nd = (2, 2)
    softmax = network.add_softmax(pool.get_output(0))
    softmax.name = "normalize"
    softmax.get_output(0).name = "scores"
    network.mark_output(softmax.get_output(0))


def build():
    builder, network, config, image = start_network()
    add_classifier(network, image)
    for least, most in ((1, 4), (5, 6)):
        profile = builder.create_optimization_profile()
        profile.set_shape("image", *[(batch, 3, SIDE, SIDE) for batch in (least, most, most)])
        config.add_optimization_profile(profile)
    return bytes(builder.build_serialized_network(network, config))


def build_with_plugin():
    trt.init_libnvinfer_plugins(logger, "")
    scale = trt.PluginField("scale", array.array("f", [2]), trt.PluginFieldType.FLOAT32)
    creator = trt.get_plugin_registry().get_plugin_creator("ResizeNearest_TRT", "1")
    plugin = creator.create_plugin("grow", trt.PluginFieldCollection([scale]))
    builder, network, config, image = start_network((4, 3, 16, 16))
    add_classifier(network, network.add_plugin_v2([image], plugin).get_output(0))
    return bytes(builder.build_serialized_network(network, config))


def message(number, *parts):
    """A short field of a protocol buffer."""
    body = b"".join(parts)
    return bytes([number << 3 | 2, len(body)]) + body


def onnx_model(operation):
    kind = message(2, message(1, b"\x08\x01", message(2, message(1, b"\x08\x04"))))
    node = message(
        1, message(1, b"x"), message(2, b"y"), message(3, b"gate"), message(4, operation)
    )
    ends = message(11, message(1, b"x"), kind) + message(12, message(1, b"y"), kind)
    return b"\x08\x08" + message(7, node, message(2, b"model"), ends) + message(8, b"\x10\x0d")


def prepare():
    """With one GPU and one builder at hand, the plan is edited to name others, in 8.5's form."""
    plan = build()
    details = json.dumps({"task": "classify", "batch": 4}).encode()
    files = {
        "model.engine": plan,
        "plugin.engine": build_with_plugin(),
        "header.engine": len(details).to_bytes(4, "little") + details + plan,
        "cut.engine": plan[: len(plan) // 2],
        "empty.engine": b"",
        "lfs.engine": b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"
        % (b"5e" * 32, len(plan)),
        "version.engine": plan.replace(b"\2\x80\1\0\5", b"\2\x80\1\0\4", 1),
        "gpu.engine": re.sub(b"(\7\x80\1\0).", b"\\1\7", plan, count=1, flags=re.S),
        "model.onnx": onnx_model(b"Relu"),
        "mish.onnx": onnx_model(b"Mish"),
    }
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    return True


def load(name="model.engine"):
    return trt.Runtime(logger).deserialize_cuda_engine((folder / name).read_bytes())


def allocate(size):
    memory = ctypes.c_uint64()
    driver.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(size))
    driver.cuMemsetD8_v2(memory, 0, ctypes.c_size_t(size))
    return memory.value


def bind(context, image=None, scores=None, batch=4):
    context.set_tensor_address("image", image or allocate(batch * IMAGE_BYTES))
    context.set_tensor_address("scores", scores or allocate(batch * SCORE_BYTES))
    return context.set_input_shape("image", (batch, 3, SIDE, SIDE))


def run(context):
    return context.execute_async_v3(0) and driver.cuCtxSynchronize() == 0


def new_context():
    return load().create_execution_context()


def infer():
    context = new_context()
    scores = allocate(4 * SCORE_BYTES)
    for batch in (4, 1, 4):
        if not (bind(context, scores=scores, batch=batch) and run(context)):
            return False
    first = ctypes.c_float()
    driver.cuMemcpyDtoH_v2(ctypes.byref(first), ctypes.c_uint64(scores), ctypes.c_size_t(4))
    print(first.value)
    return True


def infer_with_bindings():
    """The second profile has bindings of its own, after those of the first."""
    context = new_context()
    context.set_optimization_profile_async(1, 0)
    context.set_binding_shape(2, (6, 3, SIDE, SIDE))
    return context.execute_v2([0, 0, allocate(6 * IMAGE_BYTES), allocate(6 * SCORE_BYTES)])


def in_threads(contexts):
    current = ctypes.c_void_p()
    driver.cuCtxGetCurrent(ctypes.byref(current))
    bindings = [allocate(4 * IMAGE_BYTES), allocate(4 * SCORE_BYTES), 0, 0]

    def serve(context):
        driver.cuCtxSetCurrent(current)
        for _ in range(200):
            context.execute_v2(bindings)

    for context in contexts:
        context.set_binding_shape(0, (4, 3, SIDE, SIDE))
    threads = [threading.Thread(target=serve, args=[context]) for context in contexts]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return True


def context_for_each_thread():
    return in_threads([new_context(), new_context()])


def rejects_request():
    context = new_context()
    return not bind(context, batch=9) and bind(context) and run(context)


def rebuilds_cache():
    return not load("cut.engine") and trt.Runtime(logger).deserialize_cuda_engine(build())


def unbound():
    context = new_context()
    context.set_tensor_address("image", allocate(4 * IMAGE_BYTES))
    context.set_input_shape("image", (4, 3, SIDE, SIDE))
    return run(context)


def null_binding():
    context = new_context()
    context.set_binding_shape(0, (4, 3, SIDE, SIDE))
    return context.execute_v2([allocate(4 * IMAGE_BYTES), 0, 0, 0])


def wrong_name():
    context = new_context()
    context.set_input_shape("image", (4, 3, SIDE, SIDE))
    context.set_tensor_address("images", allocate(4 * IMAGE_BYTES))
    context.set_tensor_address("scores", allocate(4 * SCORE_BYTES))
    return run(context)


def no_shape():
    context = new_context()
    context.set_tensor_address("image", allocate(4 * IMAGE_BYTES))
    context.set_tensor_address("scores", allocate(4 * SCORE_BYTES))
    return run(context)


def large_batch():
    """Like most scripts, it looks at no result."""
    context = new_context()
    bind(context, batch=9)
    run(context)
    return True


def channels_last():
    return new_context().set_binding_shape(0, (4, SIDE, SIDE, 3))


def error_recorder():
    class Recorder(trt.IErrorRecorder):
        def report_error(self, code, description):
            print(code, description)
            return True

    recorder = Recorder()
    runtime = trt.Runtime(logger)
    runtime.error_recorder = recorder
    return runtime.deserialize_cuda_engine((folder / "gpu.engine").read_bytes())


def host_pointer():
    context = new_context()
    pixels = ctypes.create_string_buffer(4 * IMAGE_BYTES + 256)
    return bind(context, image=ctypes.addressof(pixels) + 255 & ~255) and run(context)


def small_output():
    """It still lies within the pages that the driver has mapped, so nothing faults."""
    context = new_context()
    return bind(context, scores=allocate(3 * SCORE_BYTES)) and run(context)


def small_input():
    context = new_context()
    scores = allocate(4 * SCORE_BYTES)
    return bind(context, allocate(IMAGE_BYTES), scores) and run(context)


def misaligned():
    context = new_context()
    return bind(context, image=allocate(5 * IMAGE_BYTES) + 2) and run(context)


def freed():
    context = new_context()
    image = allocate(4 * IMAGE_BYTES)
    bind(context, image)
    driver.cuMemFree_v2(ctypes.c_uint64(image))
    return run(context)


def other_context():
    """It stays current, as after a late import of pycuda.autoinit."""
    context = new_context()
    driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0)
    return bind(context) and run(context)


def buffer_of_other_context():
    context = new_context()
    driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0)
    image = allocate(4 * IMAGE_BYTES)
    driver.cuCtxPopCurrent_v2(None)
    return bind(context, image) and run(context)


def two_threads():
    return in_threads([new_context()] * 2)


def engine_destroyed():
    """The bindings keep an engine alive, so it is deleted as an extension module might."""
    engine = load()
    context = engine.create_execution_context()
    bind(context)
    address = ctypes.c_void_p.from_address(id(engine) + 16)
    methods = ctypes.cast(address, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(methods[1])(address)
    return run(context)


def from_camera_thread():
    """The CUDA context is the main thread's own, as under pycuda.autoinit."""
    driver.cuInit(0)
    driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0)
    context = new_context()
    bind(context)
    results = []
    thread = threading.Thread(target=lambda: results.append(context.execute_async_v3(0)))
    thread.start()
    thread.join()
    return results[0]


def small_workspace():
    builder, network, config, image = start_network((8, 1 << 20))
    best = network.add_topk(image, trt.TopKOperation.MAX, 1024, 2)
    best.name = "best"
    network.mark_output(best.get_output(0))
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, 1024)
    return builder.build_serialized_network(network, config)


def unsupported_operation():
    builder, network, config, _ = start_network(None)
    parser = trt.OnnxParser(network, logger)
    parser.parse_from_file(str(folder / "mish.onnx"))
    return builder.build_serialized_network(network, config)


def unsupported_in_memory():
    _, network, _, _ = start_network(None)
    return trt.OnnxParser(network, logger).parse((folder / "mish.onnx").read_bytes())


def unsupported_type():
    builder, network, config, image = start_network((4, 3, 16, 16))
    counts = network.add_input("counts", trt.int32, (4, 3, 16, 16))
    offset = network.add_elementwise(image, counts, trt.ElementWiseOperation.SUM)
    offset.name = "offset"
    network.mark_output(offset.get_output(0))
    return builder.build_serialized_network(network, config)


def no_profile():
    builder, network, config, image = start_network()
    add_classifier(network, image)
    return builder.build_serialized_network(network, config)


def old_headers():
    """Calls the library as a program does that was built with the major version before."""
    name = re.search(r"/\S+/libnvinfer(_lean)?\.so\S*", Path("/proc/self/maps").read_text())[0]
    library = ctypes.CDLL(name)
    log = ctypes.CFUNCTYPE(None)(lambda: None)
    methods = (ctypes.c_void_p * 5)(*[ctypes.cast(log, ctypes.c_void_p)] * 5)
    older = {8: 7203, 10: 8601, 11: 100300}[int(trt.__version__.split(".")[0])]
    library.createInferRuntime_INTERNAL(ctypes.byref(ctypes.pointer(methods)), older)


case = sys.argv[1]
sys.exit(not (load(case) if "." in case else globals()[case]()))
