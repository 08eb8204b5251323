#include "model/gap_reasons.h"

#include <glib.h>

#include "common/variables.h"

#define STATIC_CALLS "calls into statically linked CUDA runtimes were not seen"

const struct gap_reason gap_reasons[] = {
    {"cupti-missing", HIDES_SOMETIMES,
     .before = "CUPTI was not found, so " STATIC_CALLS
               ", nor errors that never reach the driver; get it with pip install "
               "nvidia-cuda-cupti (for CUDA 12, nvidia-cuda-cupti-cu12) or the toolkit's "
               "cuda-cupti package, and put libcupti's folder on LD_LIBRARY_PATH"},
    {"cupti-off", HIDES_SOMETIMES, .before = "CUPTI was turned off, so " STATIC_CALLS},
    {"cupti-failed", HIDES_SOMETIMES, .before = "CUPTI did not start, so " STATIC_CALLS},
    {"cupti-sandboxed", HIDES_SOMETIMES,
     .before = "CUPTI was not loaded under the program's seccomp filter, so " STATIC_CALLS},
    {"cupti-taken", HIDES_SOMETIMES, .before = "a profiler was using CUPTI, so " STATIC_CALLS},
    {"cupti-yielded", HIDES_SOMETIMES,
     .before = "CUPTI was handed over to a profiler; from then on, " STATIC_CALLS},
    {"cupti-core", HIDES_SOMETIMES,
     .before = "CUPTI was not loaded, because it would have turned the GPU's core dumps off, "
               "so " STATIC_CALLS},
    {"library-runtimes", HIDES_NEVER,
     .before = "calls to the CUDA runtimes that are built into cuDNN, cuBLAS and the like were not "
               "seen, only calls to those libraries and to the driver; set " VARIABLE_CUPTI
               "=1 to see them too"},

    {"unsupported-runtime", HIDES_ALWAYS, .before = "",
     .after = " is unsupported, so calls to it were not seen; CUDA 10.2 to 13 are supported"},
    {"unsupported-library", HIDES_NEVER, .before = "",
     .after = " is a version that cudatrace does not know, so calls to it were not seen, only its "
              "own calls to CUDA"},
    {"unsupported-python", HIDES_NEVER, .before = "",
     .after = " is not a Python that cudatrace can read, so there are no Python stacks or "
              "exceptions; CPython 3.8 to 3.15 are supported"},
    {"unknown-functions", .hides_failures = HIDES_NEVER},
    {"tensorrt-unfollowed", HIDES_NEVER,
     .before = "TensorRT's engines and tensors were not recorded; that needs TensorRT 8.5 to 11, "
               "and a program that was built with headers of the same major version"},
    {"logger-unheard", HIDES_NEVER,
     .before = "cudatrace could not attach to one of the program's TensorRT loggers, so the errors "
               "that TensorRT logged there were not recorded",
     .is_always_shown = true},

    {"load-hook-hidden", HIDES_ALWAYS,
     .before = "the program defines __gmon_start__ (was it built with -pg?), so calls to CUDA "
               "libraries that it loads with dlopen may be missing"},
    {"hooked-late", HIDES_ALWAYS, .before = "",
     .after = " was already in use when cudatrace began to trace it, so calls from code that was "
              "linked with it may be missing"},
    {"unhooked-caller", HIDES_ALWAYS, .before = "",
     .after = " was bound to CUDA's functions before cudatrace could intercept them, so its CUDA "
              "calls were not seen"},
    {"unhooked-library", HIDES_ALWAYS, .before = "cudatrace could not intercept the functions of ",
     .after = ", so calls to it were not seen"},
    {"other-namespace", HIDES_ALWAYS, .before = "",
     .after = " was loaded with dlmopen into another namespace, where calls cannot be seen"},
    {"interrupted-hook", HIDES_ALWAYS,
     .before = "a signal handler jumped out of a CUDA call, and some of that thread's later calls "
               "were not seen"},

    {"no-preload", .hides_failures = HIDES_ALWAYS},
    {"child-not-started", HIDES_NEVER, .is_always_shown = true},
    {"children-unfollowed", HIDES_ALWAYS,
     .before = "child processes that drop LD_PRELOAD may not have been traced: ", .after = ""},
    {"trace-lost", HIDES_ALWAYS, .before = "a process's trace was lost: ", .after = ""},
    {"untraceable-program", HIDES_ALWAYS, .before = "",
     .after = "; any use of CUDA in it, or in what it started, was not seen"},
    {"untraced-process", HIDES_ALWAYS, .before = "", .after = ""},
    {"sandboxed", HIDES_ALWAYS,
     .before = "a process installed a seccomp filter that forbids tracing; what it did from then "
               "on was not seen"},

    {"setting-ignored", HIDES_NEVER, .before = "", .after = "", .is_always_shown = true},
    {"injection-ignored", HIDES_ALWAYS, .before = VARIABLE_INJECT " was ignored: ", .after = ""},
    {"no-core", HIDES_NEVER, .before = "--core was not used: ", .after = "",
     .is_always_shown = true},
    {"nvtx-taken", HIDES_NEVER, .before = "NVTX_INJECTION64_PATH names ",
     .after = ", so NVTX ranges were not seen", .is_always_shown = true},
    {"unmarked-work", HIDES_NEVER,
     .before = "the progress of some GPU work could not be followed, so it stays a suspect; the "
               "driver refused a progress mark, or there were too many streams"},

    {"ring-wrapped", .hides_failures = HIDES_NEVER},
    {"too-many-failures", HIDES_SOMETIMES,
     .before = "calls failed at over 1024 different places; for any further place, only the most "
               "recent failures are kept"},
    {"too-many-resources", HIDES_NEVER,
     .before = "over 131,000 allocations and handles were alive at once, so findings may not say "
               "where later ones were made or freed"},
    {"too-many-scopes", HIDES_ALWAYS,
     .before = "the trace had no room for some scopes, so findings may lack their test's name"},
    {"usage-lost", HIDES_ALWAYS,
     .before = "the trace had no room to count all use of the GPU, so a test may be over its "
               "budget unnoticed"},
    {"untraced-threads", HIDES_ALWAYS,
     .before = "the trace had no room for some threads, so their calls were not seen"},
    {"dropped-records", .hides_failures = HIDES_ALWAYS},
    {"table-full", HIDES_NEVER, .before = "cudatrace's table of ",
     .after = " was full, so findings may lack some details"},
    {"untraced-calls", HIDES_ALWAYS, .before = "cudatrace's table of ",
     .after = " was full, so some calls were not seen"},

    {"write-failed", .hides_failures = HIDES_ALWAYS},
    {"truncated", .hides_failures = HIDES_ALWAYS},
    {"damaged", .hides_failures = HIDES_ALWAYS},
    {"unreadable", .hides_failures = HIDES_ALWAYS},
    {"traces-missing", .hides_failures = HIDES_ALWAYS},
    {0},
};

const struct gap_reason *gap_reason_named(const char *name)
{
    for (const struct gap_reason *reason = gap_reasons; reason->name; reason++) {
        if (g_str_equal(reason->name, name))
            return reason;
    }
    return NULL;
}
