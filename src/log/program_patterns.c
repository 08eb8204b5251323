/* What the loader, CUDA and the frameworks print when a program fails. */
#include "log/patterns.h"

/* A row ends with its last member that is not zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define REQUESTER "(?:" FILE_NAME ": error while loading shared libraries: )?"
#define NOBODY "()"

#define SAYS(code, words) \
    { \
        CLUE_STATUS_CODE, words, NULL, NULL, #code, NOT_IN_SOURCE \
    }
#define SAYS_NEAR_CUDA(code, words) \
    { \
        CLUE_STATUS_CODE, words, NULL, NULL, #code, NOT_IN_SOURCE | NEAR_CUDA \
    }

const struct pattern program_patterns[] = {
    {CLUE_LOADER, NO_SUCH_FILE, REQUESTER SHARED_OBJECT ": [^:]{8,160}: ", NULL, "missing"},
    {CLUE_LOADER, ": cannot open shared object file", REQUESTER SHARED_OBJECT, "(?!: )", "missing"},
    {CLUE_LOADER, " => not found| is not found or cannot be loaded", NOBODY SHARED_OBJECT, NULL,
     "missing"},
    {CLUE_LOADER, "Unable to load any of {|Could not locate ", NULL,
     NOBODY "(?:[^ }]+, )*(lib[\\w-]+\\.so\\.\\d+)\\b", "missing"},
    {CLUE_LOADER, ": cannot open shared object file: Permission denied", REQUESTER SHARED_OBJECT,
     NULL, "unreadable"},
    {CLUE_LOADER, "ELFCLASS", REQUESTER SHARED_OBJECT ": [^:]{4,60}: ", NULL, "wrong-class"},
    {CLUE_LOADER, ": file too short", REQUESTER SHARED_OBJECT, NULL, "truncated"},
    {CLUE_LOADER, ": invalid ELF header", REQUESTER SHARED_OBJECT, NULL, "not-elf"},
    {CLUE_LOADER, ": cannot read file data", REQUESTER SHARED_OBJECT, NULL, "not-a-file"},
    {CLUE_LOADER, ": undefined symbol: ", "(?<![^ '])(?!error$)([^ ':]++)",
     "(?=[^ ,']++, version (lib[^ ']*\\.so[.\\d]*\\d)|)([\\w$.]*\\w)", "symbol"},
    {CLUE_LOADER, ": symbol ", FILE_NAME,
     "(?=\\w++,? version [^ ]++ not defined in file ([^ ]++))(\\w++)", "symbol"},
    {CLUE_LOADER, ": version ", "(?=[^ ]*\\.so)" FILE_NAME,
     "'?([^ ']++)'? not found \\(required by ([^)]{1,300})\\)", "version"},
    {CLUE_LOADER,
     ": cannot allocate memory in static TLS block|: failed to map segment|: ELF load command|: "
     "unexpected reloc",
     REQUESTER SHARED_OBJECT, NULL, "other"},
    {CLUE_LOADER, "Found no NVIDIA driver on your system", NULL, NULL, "driver", NOT_IN_SOURCE},

    {CLUE_STATUS_NAME,
     "cudaError|CUDA_ERROR_|CUBLAS_STATUS_|CUDNN_STATUS_|CUSOLVER_STATUS_|CUSPARSE_STATUS_|"
     "CUFFT_|NVRTC_ERROR_|NVJITLINK_ERROR_|ncclUnhandled|ncclSystem|ncclInternal|ncclInvalid|"
     "ncclRemote",
     "(?<![\\w])(?<!== |!= |case )", "(?!\\w*(?:SUCCESS|_t\\b|NotReady|NOT_READY))(\\w++)(?![;=])",
     NULL, WITH_LITERAL | NOT_IN_SOURCE | NEAR_FAILURE},
    SAYS_NEAR_CUDA(1, "invalid argument"),
    SAYS(2, "CUDA out of memory|RESOURCE_EXHAUSTED: Out of memory|OOM when allocating tensor|Out "
            "of memory allocating "),
    SAYS_NEAR_CUDA(2, "out of memory"),
    SAYS(3, "Cannot re-initialize CUDA in forked subprocess"),
    SAYS_NEAR_CUDA(3, "initialization error"),
    SAYS(4, "driver shutting down"),
    SAYS(9, "invalid configuration argument"),
    SAYS(34, "CUDA driver is a stub library"),
    SAYS(35, "CUDA driver version is insufficient|NVIDIA driver on your system is too old"),
    SAYS_NEAR_CUDA(46, "busy or unavailable"),
    SAYS(98, "invalid device function"),
    SAYS(100, "no CUDA-capable device is detected|No CUDA GPUs are available"),
    SAYS(101, "invalid device ordinal"),
    SAYS(200, "device kernel image is invalid"),
    SAYS(201, "invalid device context"),
    SAYS(209, "no kernel image is available|not compatible with the current PyTorch installation"),
    SAYS(214, "uncorrectable ECC error encountered"),
    SAYS(218, "PTX JIT compilation failed"),
    SAYS(222, "PTX was compiled with an unsupported toolchain"),
    SAYS(400, "invalid resource handle"),
    SAYS(700, "an illegal memory access was encountered"),
    SAYS(701, "too many resources requested for launch"),
    SAYS(702, "launch timed out and was terminated"),
    SAYS(704, "peer access is already enabled"),
    SAYS_NEAR_CUDA(709, "context is destroyed"),
    SAYS(710, "device-side assert triggered"),
    SAYS(714, "hardware stack error"),
    SAYS(715, "an illegal instruction was encountered"),
    SAYS_NEAR_CUDA(716, "misaligned address"),
    SAYS(717, "not supported on global/shared address space"),
    SAYS(718, "invalid program counter"),
    SAYS(719, "unspecified launch failure"),
    SAYS(720, "too many blocks in cooperative launch"),
    SAYS(802, "system not yet initialized"),
    SAYS(803, "unsupported display driver / cuda driver|Driver/library version mismatch"),
    SAYS(804, "forward compatibility was attempted"),
    SAYS(900, "not permitted when stream is capturing"),
    SAYS(901, "previous error during capture"),
    SAYS_NEAR_CUDA(999, "unknown error"),
    {CLUE_STATUS_CODE, "cudatrace: ", NULL,
     "(?=\\w+ failed with \\w+:(\\d{1,6}) )\\w+ failed with (\\w+)"},
    {CLUE_STATUS_CODE, "Cuda Error in ", NULL, "[\\w:<>~]+: (\\d{1,3})\\b(?! \\()", NULL,
     NOT_IN_SOURCE},
    {CLUE_STATUS_CODE,
     "CUDA error|CUDA Error|Cuda error|Cuda Error|cuda error|Cuda failure|CUDA initialization "
     "failure with error",
     NULL, "(?: code)?[:= ]+#?([1-9]\\d{0,2})(?![\\w.]\\w|\\d|[ ,:]+[('a-z])", NULL, NOT_IN_SOURCE},

    {CLUE_TENSORRT, "[TRT] [E] |[E] [TRT] |[TensorRT] ERROR: |[TRT] [F] |[F] [TRT] ", NULL,
     "(.{1,400})", NULL, NOT_IN_SOURCE},
    {CLUE_TENSORRT, "Error Code ", NULL, "\\d+: (?=[A-Z][\\w ]+ ?\\()(.{1,400})", NULL,
     NOT_IN_SOURCE},
    {CLUE_WATCHDOG, "Watchdog caught collective operation timeout", NULL, NULL, NULL,
     NOT_IN_SOURCE},
    {0},
};
