"""stacks.py DRIVER CASE: fails in CUDA, and prints the stack that Python itself sees there."""

import ctypes
import json
import sys
import threading

driver = ctypes.CDLL(sys.argv[1])
context = ctypes.c_void_p()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)


def fail(allocate=driver.cuMemAlloc_v2):
    driver.cuCtxSetCurrent(context)
    frame, _ = sys._getframe(), allocate(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(1 << 40))
    frames = [[frame.f_code.co_name, fail.__code__.co_firstlineno + 2]]
    while frame := frame.f_back:
        frames.append([frame.f_code.co_name, frame.f_lineno])
    print(json.dumps(frames, ensure_ascii=False, separators=(",", ":")))


class Größe:
    def __init__(self):
        sorted([1], key=lambda _: [next(数える()) for _ in range(1)])


def 数える():
    yield fail()


def nested():
    # Enough lines and instructions that a line table needs its long forms.
    source = "def far():\n" + " x = 1\n" * 300 + "\n" * 300 + " (\n  Größe\n )(\n )\n"
    exec(compile(source + "far()", "/tmp/généré.py", "exec"))


def in_thread():
    """Another thread keeps asking for the GIL."""
    thread = threading.Thread(target=fail)
    thread.start()
    while thread.is_alive():
        pass


def holding_the_gil():
    fail(ctypes.PyDLL(sys.argv[1]).cuMemAlloc_v2)


def in_framework():
    source = "def forward(run):\n return call(run)\ndef call(run):\n return run(*arguments)"
    arguments = ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(1 << 40)
    framework = {"arguments": arguments}
    exec(compile(source, "/venv/lib/python3.9/site-packages/torch/nn.py", "exec"), framework)
    driver.cuCtxSetCurrent(context)
    framework["forward"](driver.cuMemAlloc_v2)


def _engine_run_backward():
    """The failing thread has no Python frame, as in PyTorch's backward pass."""
    ctypes.CDLL(sys.argv[3]).run_backward(sys.argv[4].encode())


def kernel(name):
    function = ctypes.c_void_p()
    driver.cuModuleGetFunction(ctypes.byref(function), context, name)
    return function, 4, 1, 1, 32, 1, 1, 0, None, None, None


def launch(name):
    frame, _ = sys._getframe(), driver.cuLaunchKernel(*kernel(name))
    frames = [[frame.f_code.co_name, launch.__code__.co_firstlineno + 1]]
    while frame := frame.f_back:
        frames.append([frame.f_code.co_name, frame.f_lineno])
    return json.dumps(frames, separators=(",", ":"))


class Layer:
    """From 3.13 on, the interpreter puts a frame of its own under an __init__ that is hot."""

    def __init__(self, depth):
        self.seen = descend(depth - 1) if depth else launch(b"fault")


def descend(depth):
    return Layer(depth).seen


def launches():
    """The kernel faults on device 0 only. Cells of a notebook reuse each other's addresses."""
    other = ctypes.c_void_p()
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(other), 1)
    driver.cuCtxSetCurrent(other)
    for number in range(50):
        if number == 49:
            driver.cuCtxSynchronize()
            driver.cuCtxSetCurrent(context)
        source = "\n" * number + "def cell():\n return descend(60)\nseen = cell()\ndel cell"
        exec(compile(source, f"cell-{number}.py", "exec"), globals())
    print(globals()["seen"])
    driver.cuCtxSynchronize()


def rewritten():
    """A function's new code lands where its old code was, under frames that are the same."""
    other = ctypes.c_void_p()
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(other), 1)
    driver.cuCtxSetCurrent(other)
    arguments = kernel(b"fault")
    for number in range(50):
        driver.cuCtxSynchronize()
        driver.cuCtxSetCurrent(context if number == 49 else other)
        scope = {"call": driver.cuLaunchKernel, "arguments": arguments}
        eval(compile("\n" * number + "call(*arguments)", "cell.py", "eval"), scope)
    driver.cuCtxSynchronize()


def rewritten_under_profiler():
    """Puts back the destructor that code objects had at first, and so takes the preload's out."""
    header = object.__basicsize__
    slot = ctypes.c_void_p.from_address(id(type(fail.__code__)) + header + 32)
    first = slot.value
    driver.cuCtxSetCurrent(context)
    launch(b"step")
    launch(b"step")
    driver.cuCtxSynchronize()
    print(slot.value != first)
    slot.value = first
    rewritten()


def _make_grads():
    launch(b"ones")


def backward(from_loss):
    driver.cuCtxSetCurrent(context)
    if from_loss:
        _make_grads()
    _engine_run_backward()


def two_passes():
    backward(from_loss=True)
    backward(from_loss=False)
    driver.cuCtxSynchronize()


def two_passes_around_a_getter():
    driver.cuCtxSetCurrent(context)
    driver.cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p()))
    _engine_run_backward()  # the first pass
    driver.cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p()))
    _engine_run_backward()
    driver.cuCtxSynchronize()


def in_package():
    """Both of a model's lines launch PyTorch's gather kernel, as an embedding."""
    packages = "/venv/lib/python3.9/site-packages"
    scope = {"call": driver.cuLaunchKernel}
    scope["arguments"] = kernel(b"_ZN2at6native24vectorized_gather_kernelEv")
    for source, file in [
        ("def embedding():\n call(*arguments)", f"{packages}/torch/nn/functional.py"),
        ("def launcher():\n embedding()", "<string>"),
        ("def forward():\n launcher()\n launcher()", f"{packages}/models/gpt.py"),
    ]:
        exec(compile(source, file, "exec"), scope)
    driver.cuCtxSetCurrent(context)
    scope["forward"]()
    driver.cuCtxSynchronize()


def waits():
    driver.cuCtxSetCurrent(context)
    launch(b"spin")
    driver.cuCtxSynchronize()


globals()[sys.argv[2]]()
sys.exit(1)
