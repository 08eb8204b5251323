// Stands in for PyTorch's libc10_cuda.so: it tries twice, and then throws.
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <utility>

extern "C" int cuMemAlloc_v2(uint64_t *address, size_t size);

namespace c10
{
class OutOfMemoryError : public std::exception
{
  public:
    explicit OutOfMemoryError(std::string text) : message(std::move(text))
    {
    }
    std::string message;
};
} // namespace c10

static int held;

static void take(int mebibytes, int cached)
{
    uint64_t address = 0;
    size_t bytes = size_t(mebibytes) << 20;
    for (int attempt = 0; attempt < 2; attempt++) {
        if (cuMemAlloc_v2(&address, bytes) == 0) {
            held += mebibytes;
            return;
        }
    }
    char text[256];
    snprintf(
        text, sizeof text,
        "CUDA out of memory. Tried to allocate %d.00 MiB. Of the allocated memory %d.00 MiB is "
        "allocated by PyTorch, and %d.00 MiB is reserved by PyTorch but unallocated.",
        mebibytes, held - cached, cached);
    throw c10::OutOfMemoryError(text);
}

// Calls cublasSgemm_v2 as a framework would. A negative `depth` is refused.
extern "C" int multiply(int (*gemm)(void *, int, int, int, int, int, void *, void *, int, void *,
                                    int, void *, void *, int),
                        int depth)
{
    return gemm(&held, 0, 0, 8, 8, depth, nullptr, nullptr, 8, nullptr, 8, nullptr, nullptr, 8);
}

// Returns the message of a failure, or NULL. `cached` is how much it is to call unused.
extern "C" const char *allocate(int mebibytes, int cached)
{
    static std::string message;
    try {
        take(mebibytes, cached);
        return nullptr;
    } catch (const c10::OutOfMemoryError &error) {
        message = error.message;
        return message.c_str();
    }
}
