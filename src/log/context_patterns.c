/* How a log ends, and what it says of the machine and the build. */
#include "log/patterns.h"

/* A row ends with its last member that is not zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* A program's measure of its own accuracy, a status of success, or git outside a checkout. */
#define NOT_HARMLESS \
    "(?!-?\\d+(?:\\.\\d+|e-\\d)(?![.:])|0(?![^ ,])|no error|[Nn]one$|\\w*(?:[Ss]uccess|SUCCESS)|" \
    "[Nn]ot a git repository|No names found|no tag exactly)"
#define ABSOLUTE_PATH "(/[^ ':,]++)"

const struct pattern ending_patterns[] = {
    /* Python stumbles over a compiler's output, or reports that the compiler failed. */
    {CLUE_GAVE_UP,
     "UnicodeDecodeError: |CalledProcessError: |error: subprocess-exited|error: command |"
     "error: ld returned|error: linker command failed|Error building extension|"
     "Error compiling objects|ninja: build stopped|FAILED: |ptxas fatal: Ptx assembly|"
     "returned a non-zero code|did not complete successfully|Configuring incomplete|"
     "ERROR: Failed building|ERROR: Command errored"},
    {CLUE_GAVE_UP, "Could not build wheels for |Failed to build installable wheels", NULL, NULL,
     "pip"},
    {CLUE_IGNORED, "*** [|: [", "\\bg?make(?:\\[\\d+\\])?(?:: )?",
     "(?:[^\\]]{1,300}: )?([^\\]]{1,300})\\] [^ ]+ \\d+ \\("},
    {CLUE_GAVE_UP, "&&&& FAILED "},
    {CLUE_GAVE_UP, "*** ", "make(?:\\[\\d+\\])?: ", "\\["},
    {CLUE_GAVE_UP, "completed with exit code |Job failed: exit code ", NULL, "[1-9]"},

    {CLUE_OTHER_ERROR, "*** ", "(?:make(?:\\[\\d+\\])?|:\\d+): "},
    {CLUE_OTHER_ERROR, "error: |fatal: |Fehler: |erreur: |ошибка: |błąd: |错误: |エラー: ",
     "(?<![^ \\]])", NOT_HARMLESS, NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, "Error: |Exception: ", NULL, NOT_HARMLESS, NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, "AssertionError|MemoryError|NotImplementedError|StopIteration|Killed",
     "(?<![^ ])", "$", NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, "Segmentation fault|terminate called|(core dumped)", NULL, NULL, NULL,
     NOT_IN_SOURCE | ENDS_PROGRAM},
    /* As a shell reports a signal, after the process's number. */
    {CLUE_OTHER_ERROR, "Killed |Aborted|Bus error|Illegal instruction|Floating point exception",
     ": \\d+ ", NULL, NULL, ENDS_PROGRAM},
    {CLUE_OTHER_ERROR, ": Assertion ", NULL, "'?.{1,300}? failed\\.", NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, "FAILED ", "(?<![^ ])", "[^ ]+::"},
    {CLUE_TRACEBACK, "Traceback (most recent call last)", NULL, NULL, NULL, NOT_IN_SOURCE},
    {CLUE_INTERRUPTED, "KeyboardInterrupt", NULL, "$|:"},
    {CLUE_OTHER_ERROR, "ERROR|FATAL|FAILED", "(?<![^ \\[])",
     "(?!: pip's dependency|: ld\\.so: object)(?::| ?\\])", NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR,
     "CMake Error|multiple definition of|"
     ": command not found|Killed signal|internal compiler error|:(.text|NVIDIA-SMI has failed",
     NULL, NULL, NULL, NOT_IN_SOURCE},
    /* The levels of loggers: NCCL's, glog's and TensorFlow's, trtexec's, ONNX Runtime's, Go's. */
    {CLUE_OTHER_ERROR,
     "[ONNXRuntimeError]|: Unknown symbol |NCCL WARN |[E] |[F] |[E:|[F:|[E "
     "|level=error|level=ERROR|level=fatal|"
     "panic: |NVRM: Xid|: Xid (",
     NULL, NULL, NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, ".cc:|.cpp:|.cu:|.go:|.h:|.py:",
     "(?<![^ \\[:])[EF](?:\\d{4} [\\d:.]++ \\d++)? [\\w./+-]+", "\\d++\\]", NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, "ERROR |CRITICAL|FATAL ", "(?<![^ \\[|])", " ?(?:\\d|[-|\\[])|(?<! )[:\\]]",
     NULL, NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, "ERROR |CRITICAL |FATAL ", ":\\d\\d(?:[.,]\\d+)?Z?\\]? ", NULL, NULL,
     NOT_IN_SOURCE},
    {CLUE_OTHER_ERROR, "NVRM: ", NULL, ".{0,200}?(?:[Ff]ail|[Ee]rror)"},
    {CLUE_OTHER_ERROR, ": not found", "sh: \\d+: [^ ]+"},
    {CLUE_OTHER_ERROR, "E: ", "(?<![^ ])", "[A-Z\\x80-\\xff]", "apt"},

    {CLUE_BUILD_SUCCEEDED,
     "Build files have been written to|Build succeeded|"
     "Build completed successfully|configure: exit 0|config.status: creating"},
    {CLUE_TARGET_BUILT, "[100%] Built target"},
    {CLUE_WHEELS_BEGIN, "Building wheels for collected packages"},
    {CLUE_WHEELS_INSTALLED, "Successfully installed "},
    {0},
};

/* The ID counts the groups of one process, but the GUID is the same on every rank. */
#define PROCESS_GROUP "(?:ID \\d++ PG GUID )?(\\w++)"

const struct pattern fact_patterns[] = {
    {CLUE_COMMAND, " -I/| -L/| -isystem |'-o', |'-c', |nvcc -"},
    {CLUE_COMMAND, " -c | -o ", NULL, "[^ ']+\\.(?:cu|cpp|cc|cxx|c|o|so)(?![^ ])"},
    {CLUE_BUILDING, "Building wheel|Building C|running build"},
    {CLUE_BUILDING, "Collecting ", NULL, "[^ ]++(?:$| \\(| @ )", "pip"},
    {CLUE_PROCESS_GROUP, "[PG ", NULL, PROCESS_GROUP},
    {CLUE_TIMED_OUT, "] Watchdog caught collective operation timeout",
     "(?:\\[PG " PROCESS_GROUP "[^\\[]{1,120})?\\[Rank (\\d++)",
     ": WorkNCCL\\(SeqNum=(\\d++), ?OpType=(\\w++)(?:, ?NumelIn=(\\d++)[,)])?"},
    {CLUE_NVCC, "/bin/nvcc", WORD_START "(/[^ '=]*)", "\\b(?![.:])"},
    {CLUE_RELEASE,
     "Cuda compilation tools, release |CUDA compiler identification is NVIDIA |CUDA detected: |"
     "CUDA version: |CUDA Version ",
     NULL, "(\\d\\d?)\\.(\\d)\\b"},
    {CLUE_RELEASE, "Found CUDA", NULL,
     "(?:Toolkit)?: [^ ]+ \\(found (?:suitable )?version '?(\\d\\d?)\\.(\\d)\\b"},
    {CLUE_RELEASE, "ii cuda-", "(?<![^ ])", "(?:cudart|nvcc|toolkit|compiler)-(\\d\\d?)-(\\d) "},
    {CLUE_TOOLKIT_FOLDER, "/cuda-|/cuda/1", WORD_START "(?:-[IL])?([^ '=:]*)",
     "(/cuda[-/](\\d\\d?)\\.(\\d))\\b(?!/compat)", NULL, WITH_LITERAL},
    {CLUE_FRAMEWORK_RELEASE, "PyTorch (|was compiled with |were compiled with Cuda ", NULL,
     "(\\d\\d?\\.\\d)[).,]"},
    {CLUE_GCC_VERSION, "CXX compiler identification is GNU |gcc version ", NULL, "(\\d+)\\.\\d"},
    {CLUE_SEMICOLON_LIST, ";-f|;-W|;-D|;-I|;-L|;-l|;-m|;-p|;-O|;-g|;-s", "(?<![^ '=:])(-[^ ';]++)",
     "(;[^ ']++)", NULL, WITH_LITERAL},
    {CLUE_LIBRARY_FILE, "=> /|-> /", NULL,
     ".. (/[^ ]*/lib(?:cu|nv|npp|nccl)[^ /]*\\.so[.\\d]*)(?![^ ])", NULL, WITH_LITERAL},
    {CLUE_LIBRARY_FILE, "libcu|libnv|libnpp|libnccl", "(?<![^ ])(/[^ ]*/|)",
     "([\\w-]+\\.so[.\\d]*+)(?=\\*?$| /| -> | lib[\\w-]+\\.[sa])", "listed", WITH_LITERAL},
    {CLUE_HEADER_FILE, ".cuh|.hpp", "(?<![^ ])([^ ':<]*/[^ ':<]*)", "(\\.\\w+)(?=$| \\.?/)", NULL,
     WITH_LITERAL},
    {CLUE_VENDORED, "/cub|/thrust|/cccl",
     WORD_START
     "(?:-I)?([^ '=:]*(?:third.?party|3rdparty|extern(?:al)?|vendor|deps|contrib)(?:/[^ '=:/]+)*?)",
     "(/(?:cub|thrust|cccl))(?![^ /':,])", NULL, WITH_LITERAL},
    {CLUE_OWN_PATH, "File |Entering directory |files have been written to: |included from ", NULL,
     "'?" ABSOLUTE_PATH},
    {CLUE_OWN_PATH, " -c ", NULL, "([^ ':,;-][^ ':,;]*\\.(?:cu|cpp|cc|cxx|c))(?![^ ])"},
    {CLUE_ISOLATED_BUILD, "/pip-build-env-|/builds-v0/|/build-env-", NULL, "[^ ]*/torch/"},

    /* What ldd, LD_DEBUG, ls and file show. */
    {CLUE_LOADED_FILE, " => /", NULL, " => (/[^ ]*/lib(?:cu|nv|npp)[^ /]*) \\(0x", NULL,
     WITH_LITERAL},
    {CLUE_LOADED_FILE, "calling init: ", NULL, "(/[^ ]*/lib(?:cu|nv|npp)[^ /]*)(?![^ ])"},
    {CLUE_LINK, "lrwx", NULL, ".{20,80}? ([^ ]*cuda[^ /]*) -> ([^ ]++)"},
    {CLUE_LINK, ": broken symbolic link to ", "(?<![^ ])([^ :]++)", "'?([^ ']++)", "broken"},
    {CLUE_ABSENT_PATH, "ls: cannot access |cannot stat |cannot statx |: cd: ", NULL,
     "'?" ABSOLUTE_PATH "'?: (?:" NO_SUCH_FILE ")"},
    {CLUE_LISTED_FOLDER, "drwx", NULL, ".{20,80}? ((?:[^ ]*/)?cuda-(\\d\\d?)\\.(\\d))/?(?![^ ])"},
    {0},
};
