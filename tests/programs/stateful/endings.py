"""Ways for a Python program to end: endings.py LIBCUDA LIBC10_CUDA CASE [WORD]."""

import builtins
import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import traceback

driver = ctypes.CDLL(sys.argv[1])
allocator = ctypes.CDLL(sys.argv[2])
allocator.allocate.restype = ctypes.c_char_p
context = ctypes.c_void_p()
word = sys.argv[-1]
NO_FORK = "Cannot re-initialize CUDA in forked subprocess. Use the 'spawn' start method"


class OutOfMemoryError(RuntimeError):
    pass


def start():
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxSetCurrent(context)


def raise_failure(message, *_):
    if message:
        raise OutOfMemoryError(message.decode())


def empty(mebibytes, cached=0):
    allocator.allocate.errcheck = raise_failure
    allocator.allocate(mebibytes, cached)


def launch():
    driver.cuLaunchKernel(b"step", 1, 1, 1, 32, 1, 1, 0, None, None, None)


def look_up():
    return {}["customer 4711"]  # the mistake


def use_gpu_after_fork():
    raise RuntimeError(NO_FORK)  # the refusal


def fail():
    {"mistake": look_up, "refusal": use_gpu_after_fork, "memory": lambda: empty(2000)}[word]()


def plain():
    fail()


def own_hook():
    if sys.version_info < (3, 10):  # noqa: UP036, the suite also runs on older interpreters
        __import__("atexit")
        start()
    sys.excepthook = lambda *exception: print("the program's hook", exception[0].__name__)
    fail()


def wrapped():
    try:
        fail()
    except Exception as error:
        raise ValueError("the step failed") from error


def logged():
    try:
        fail()
    except Exception as error:
        traceback.print_exc()
        sys.last_value = error  # as pytest does
    sys.exit(3)


def recover():
    try:
        empty(2000)
    except OutOfMemoryError:
        print("went on")


def recovers_then_fails():
    recover()
    raise ValueError("no such column")


def recovers_then_is_killed():
    recover()
    os.kill(os.getpid(), getattr(signal, word))


def recovers_then_is_refused():
    recover()
    use_gpu_after_fork()


def status_then_fails():
    status = driver.cuMemAlloc_v2(ctypes.byref(context), ctypes.c_size_t(2 << 30))
    if word == "mistake":
        look_up()
    raise RuntimeError(f"status {status}")


def rewords_failure():
    gemm = ctypes.CDLL(sys.argv[1].replace("libcuda.so.1", "libcublas.so.12")).cublasSgemm_v2
    throw = ctypes.pythonapi.PyErr_SetString
    kind = ctypes.py_object(TypeError if word == "other_type" else RuntimeError)
    go_on = launch if word == "after_work" else list
    _ = allocator.multiply(gemm, -1), go_on(), word == "other_line" or throw(kind, b"got false")
    raise RuntimeError("no such column")


def in_thread():
    thread = threading.Thread(target=start_and_fail)
    thread.start()
    thread.join()


def start_and_fail():
    start()
    fail()


def in_process():
    worker = multiprocessing.get_context("fork").Process(target=fail)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)


def in_spawned_process():
    worker = multiprocessing.get_context("spawn").Process(target=start_and_fail)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)


def in_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(start_and_fail)


def in_loader():
    """As a DataLoader raises what its worker sent."""
    try:
        fail()
    except Exception:
        text = traceback.format_exc()
    raise RuntimeError(f"Caught an error in DataLoader worker process 0.\nOriginal {text}")


def counts_words():
    class Loud(Exception):
        def __str__(self):
            print("formatted")
            return "CUDA"

    raise Loud(word)


def watches():
    """Prints whatever of its own code runs while it dies."""

    class Odd(Exception):
        args = property(lambda self: print("args") or ("CUDA " * 100000,))
        exceptions = property(lambda self: print("exceptions"))

    events = []
    sys.addaudithook(lambda event, _: events.append(event))
    try:
        look_up()
    except KeyError:
        traceback.print_exc()
    print(events.count("object.__getattr__"), "atexit" in sys.modules)
    raise Odd()


def goes_on_first():
    import code

    code.InteractiveInterpreter().runsource("oops")
    fail()


def in_group():
    try:
        fail()
    except Exception as error:
        second = error
    raise builtins.ExceptionGroup("two tasks failed", [ValueError(), second])


def names_odd_file():
    raise RuntimeError(NO_FORK + os.fsdecode(b" \xff"))


def quotes_another():
    try:
        look_up()
    except KeyError:
        earlier = traceback.format_exc()
    raise RuntimeError(f"{NO_FORK}, after:\n{earlier}")


def interrupted():
    recover()
    raise KeyboardInterrupt


def crashes():
    import faulthandler

    faulthandler.enable()
    ctypes.string_at(8)


class Handle(ctypes.Structure):
    _fields_ = [("words", ctypes.c_uint64 * 8)]


def export(pipe):
    start()
    address, handle = ctypes.c_uint64(), Handle()
    driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(4096))
    driver.cuIpcGetMemHandle(ctypes.byref(handle), address)
    pipe.send(bytes(handle))
    if word == "waits":
        pipe.recv()


def opens_shared():
    """With an exporter that waits, it passes a wrong flag."""
    ours, theirs = multiprocessing.Pipe()
    exporter = multiprocessing.get_context("spawn").Process(target=export, args=(theirs,))
    exporter.start()
    handle = Handle.from_buffer_copy(ours.recv())
    if word != "waits":
        exporter.join()
    status = driver.cuIpcOpenMemHandle_v2(ctypes.byref(context), handle, word != "waits")
    ours.send(None)
    exporter.join()
    sys.exit(status != 0)


def says_file():
    with open("message") as file:
        raise RuntimeError(file.read())


def says():
    raise RuntimeError(word)


def solves():
    ctypes.CDLL(sys.argv[1].replace("libcuda.so.1", "libcublas.so.12")).cublasSgetrfBatched()
    says()


def fragments():
    empty(900)
    empty(200, cached=int(word))


def _call_impl(forward):
    forward()


def leaks():
    while True:
        launch()
        empty(10)  # the leak
        launch()


def has_many_layers():
    def forward():
        launch()
        while True:
            empty(10)
            launch()

    _call_impl(forward)


def shares_with_jax():
    ctypes.CDLL(sys.argv[2].replace("libc10_cuda", "libxla_cuda_plugin")).allocate(int(word), 0)
    empty(500)
    empty(400)


def holds_and_asks():
    empty(100)
    empty(int(word))


def loads_weights():
    while True:
        driver.cuCtxSynchronize()
        empty(10)
        driver.cuCtxSynchronize()


if __name__ == "__main__":
    start()
    globals()[sys.argv[3]]()
