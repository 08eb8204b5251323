// throwing_on_gpu CASE: C++ programs that end by an exception, or by a signal of their own.
#undef NDEBUG
#include <cassert>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>

extern "C" {
int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuMemAlloc_v2(void **address, size_t size);
}

struct Tagged {
    virtual ~Tagged() = default;
};

// Its std::exception does not come first.
struct DeviceError : Tagged, std::runtime_error {
    using std::runtime_error::runtime_error;
};

static void throw_for(const std::string &way)
{
    if (way == "device")
        throw DeviceError("CUDA error: out of memory");
    if (way == "range")
        throw std::out_of_range("no customer 4711");
    if (way == "number")
        throw 4711;
}

static void leave(int number)
{
    _exit(number);
}

int main(int, char **words) // NOLINT(bugprone-exception-escape): that is what it is for
{
    const std::string way = words[1];
    void *handle = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&handle, 0);
    cuCtxSetCurrent(handle);
    cuMemAlloc_v2(&handle, size_t(2) << 30);
    if (way == "rethrown")
        std::rethrow_exception(std::make_exception_ptr(DeviceError("CUDA error: out of memory")));
    if (way == "thread")
        std::thread(throw_for, "range").join();
    if (way == "handled")
        signal(SIGABRT, leave);
    if (way == "ignored") {
        signal(SIGFPE, SIG_IGN);
        raise(SIGFPE);
        raise(SIGKILL);
    }
    if (way == "raised")
        raise(SIGBUS);
    if (way == "idle") {
        alarm(4);
        pause();
    }
    throw_for(way);
    assert(way != "assert");
    abort();
}
