/* What compilers, linkers, the shell, CMake, pip and apt print when a build or an install fails. */
#include "log/patterns.h"

/* A row ends with its last member that is not zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* "error: " in gcc's catalogues. */
#define COMPILER_ERROR \
    "error|fejl: |Fehler: |σφάλμα: |virhe: |erreur|greška: |エラー: |fout: |ошибка: |грешка: " \
    "|fel: |" \
    "hata: |помилка: |lỗi|错误: |錯誤: |błąd"

#define SEVERITY ": [^:]{2,40}: "
#define LINKER "ld: |ld.bfd: |ld.gold: |ld.lld: |lld: |mold: "
#define LINKER_START "(?<![a-z.])"
#define LIBRARY "'? ?([^ ':,]*\\.so[.\\d]*)"
#define SYSTEM_HEADER \
    WORD_START "(/[^ :(]*?(?:/include/c\\+\\+/|/lib(?:64)?/gcc/|/bits/|/lib/clang/)[^ :(]++)"

/* The headers of C++ that share their names with programs, or with a project's files. */
#define BARE_HEADER \
    "(?:locale|version|array|map|set|list|string|tuple|thread|random|queue|memory|format|" \
    "filesystem|" \
    "iterator|limits|new|regex|span|stack|vector|bit|print|complex|numeric|ratio|variant)"

#define DEVICE_WORDS "__global__|__device__|__host__|__shared__|threadIdx|blockIdx|blockDim"

#define PACKAGE "cuda-|libcu|libnv|libnccl|libnpp|nvidia-|tensorrt|cudnn|python3-libnv"
#define VERSION_WANTED "(?: \\([<>=]+ ([^ )]++)\\))?"

/* "1: ", "line 1: " or "1. sor: ", if it is there. */
#define SHELL_LINE_NUMBER "(?:[^:/ -]{0,24} ?\\d++[^:/ ]{0,12}: )?"
/* The shell names its own flag in "sh: -c: line 1: syntax error". */
#define NOT_SHELLS_OWN_FLAG "(?!-[ceu]: (?:\\S+ \\d|option|invalid))"

#define MISSPELT_TARGET \
    "'?(?!(?:compute|sm)_)((?i:compute|sm)?[-_]?(\\d\\d?\\.\\d|\\d{2,3})([af]?))\\b"

const struct pattern build_patterns[] = {
    {CLUE_MISSING_HEADER, NO_SUCH_FILE, FILE_NAME AT_LINE SEVERITY "'?([^ :']++)'?: "},
    /* nvcc includes the runtime's header from the command line, which has no line number. */
    {CLUE_MISSING_HEADER, NO_SUCH_FILE,
     "(cc1plus|cc1|<command-line>)" SEVERITY "'?([^ :']++)(?<=\\.h|\\.hpp|\\.cuh)'?: "},
    {CLUE_MISSING_HEADER, " file not found", FILE_NAME AT_LINE SEVERITY "'?([^ :']++)'?"},
    {CLUE_MISSING_HEADER, "cannot open source file ", FILE_NAME "\\(\\d+\\)" SEVERITY,
     "'?([^ ']++)"},
    {CLUE_NOT_A_HEADER, "\\177", FILE_NAME ":1:1" SEVERITY "[^:]{0,60}"},
    {CLUE_NOT_A_HEADER, COMPILER_ERROR,
     WORD_START "(?![^ ]*include/)((?:[^ ':(]*/)?" BARE_HEADER ")(?::[123]:\\d++|\\([123]\\)): ",
     "(?<=: )", NULL, WITH_LITERAL | ON_ONE_LINE},

    {CLUE_COMPILER_REJECTED, "unsupported GNU version!", NULL,
     "(?: gcc versions later than (\\d+))?", "gcc"},
    {CLUE_COMPILER_REJECTED, "unsupported clang version!", NULL,
     "(?: clang version must be less than (\\d+))?", "clang"},
    {CLUE_UNPARSED_HEADER,
     "expected a|type name is not allowed|invalid combination of type specifiers",
     SYSTEM_HEADER "\\(\\d+\\): error: ", NULL, "like a typo"},
    {CLUE_UNPARSED_HEADER,
     "invalid argument to attribute|user-defined literal operator not|"
     "exception specification is incompatible|identifier _|identifier '_",
     SYSTEM_HEADER "\\(\\d+\\): error: "},
    {CLUE_UNPARSED_HEADER, "parameter packs not expanded",
     WORD_START "(/[^ :]*/bits/std_function\\.h)" AT_LINE ": error: "},
    {CLUE_NO_TOOLKIT,
     "nvcc: not found|nvcc: command not found|nvcc: Command not found|command not found: nvcc",
     NULL, NULL, "shell", NOT_IN_SOURCE},
    {CLUE_NO_TOOLKIT, NO_SUCH_FILE, "(?<![\\w.])nvcc: ", NULL, "shell"},
    {CLUE_NO_TOOLKIT, "No such file or directory: ", NULL, "'?[^ ']*\\bnvcc\\b(?![./])"},

    {CLUE_NOT_AS_CUDA, DEVICE_WORDS, FILE_NAME AT_LINE ": error: '?",
     "(__[a-z]++__|[a-z]++(?:Idx|Dim))'? (?:does not name a type|was not declared|undeclared)",
     NULL, WITH_LITERAL | ON_ONE_LINE},
    {CLUE_NOT_AS_CUDA, DEVICE_WORDS,
     FILE_NAME AT_LINE ": error: (?:unknown type name|use of undeclared identifier) '?",
     "(__[a-z]++__|[a-z]++(?:Idx|Dim))\\b", NULL, WITH_LITERAL | ON_ONE_LINE},

    {CLUE_ARCHITECTURE,
     "Unsupported gpu architecture |Unsupported .target |nsupported CUDA gpu architecture: ", NULL,
     "'?(?:compute|sm)_(\\d\\d?\\.\\d|\\d{2,3})([af]?)\\b"},
    {CLUE_ARCHITECTURE, "Value ", NULL,
     "'?(?:compute|sm)_(\\d\\d?\\.\\d|\\d{2,3})([af]?)'? is not defined for option"},
    {CLUE_MISSPELT_TARGET, "Unsupported gpu architecture ", NULL, MISSPELT_TARGET},
    {CLUE_MISSPELT_TARGET, "Value ", NULL, MISSPELT_TARGET "'? is not defined for option '?gpu-"},
    {CLUE_OLD_TARGET, "Instruction |Feature |Modifier ", NULL,
     "'?([^']{1,60}?)'? requires \\.target (sm_\\d+[af]?)"},
    {CLUE_OLD_TARGET, "Instruction |Feature |Modifier ", NULL,
     "'?([^']{1,60}?)'? not supported on \\.target '?(sm_\\d+[af]?)", "has"},

    {CLUE_FRAMEWORK_MISMATCH, "The detected CUDA version (", NULL, "(\\d+\\.\\d+)\\) mismatches"},
    {CLUE_FRAMEWORK_MISMATCH, "Installed CUDA version ", NULL,
     "(\\d+\\.\\d+) does not match the version torch was compiled with [\\d.]+,"},
    {CLUE_FRAMEWORK_MISMATCH, "does not match the version used to compile Pytorch binaries", NULL,
     ". Pytorch binaries were compiled with Cuda \\d"},
    {CLUE_PTX_VERSION, "Unsupported .version ", NULL,
     "(\\d+\\.\\d); current version is '?(\\d+\\.\\d)"},
    {CLUE_MIXED_TOOLKIT, "CUDA compiler and CUDA toolkit headers are incompatible", NULL, NULL,
     "nvcc and the CUDA headers that it found"},
    {CLUE_MIXED_TOOLKIT, "but the CUDA headers say the version is", NULL, NULL,
     "nvcc and the CUDA headers that CMake found"},
    {CLUE_MIXED_TOOLKIT, " newer than toolkit (", NULL, NULL,
     "nvlink and a file that it was given"},
    {CLUE_MIXED_TOOLKIT, "__cudaLaunch", "macro '?", "'? (?:passed|requires) \\d",
     "nvcc and its crt headers"},

    {CLUE_MISSING_NEED, LINKER, LINKER_START,
     "[^:/]{2,40}: " LIBRARY "'?, [^/:]{1,40}? " LIBRARY "(?:'?, not found|[^:]{1,160}?-rpath)",
     NULL, ON_ONE_LINE},
    {CLUE_MISSING_LINK_NAME, LINKER, LINKER_START,
     "(?!warning|skipping)(?:[a-z]+: )?[^:/]{0,60}?(?<![^ '])-l(:?[\\w+.-]*[\\w+])", NULL,
     ON_ONE_LINE},
    {CLUE_OTHER_ERROR, LINKER, LINKER_START, "cannot (?:find|open) "},
    {CLUE_UNDEFINED, "undefined reference to |error: undefined symbol: ", "(?<![a-z] )",
     "(?:symbol )?'?([^ ']++)"},
    /* As in "/bin/sh: line 1: -fopenmp: command not found", in any language. */
    {CLUE_FLAG_AS_COMMAND, "sh: |make: ", NULL,
     SHELL_LINE_NUMBER NOT_SHELLS_OWN_FLAG "(-[A-Za-z-][^ :]*+): ", NULL, ON_ONE_LINE},
    {CLUE_FLAG_AS_COMMAND, "command not found: ", NULL, "(-[A-Za-z-][^ :]*+)"},

    {CLUE_UNMET_DEPENDENCY, PACKAGE,
     "(?:(?<![^ ])([a-z][a-z\\d.+-]++)(?::[a-z\\d]+)?: )?(?<![^ ])[A-Z\\x80-\\xff][^:]{2,30}: ",
     "([a-z\\d.+-]++)(?::[a-z\\d]+)?" VERSION_WANTED
     ",? (?=[a-z\\x80-\\xff])(?:[^ ]++ (\\d[^ ]*cuda[\\d.]*\\d))?",
     NULL, WITH_LITERAL | ON_ONE_LINE},
    {CLUE_UNMET_DEPENDENCY, PACKAGE, "(?<![^ ])([a-z][a-z\\d.+-]++) depends on ",
     "([a-z\\d.+-]++)" VERSION_WANTED "(?: \\| [^;]{1,200})?; however", "dpkg",
     WITH_LITERAL | ON_ONE_LINE},

    {CLUE_COMPILE_ERROR, COMPILER_ERROR,
     WORD_START "((?=[^ :]*[A-Za-z][^ :]*\\.|<)[^ ':(]++)(?:" AT_LINE
                "|\\(\\d+\\)): (?:[^ :]{2,30} ?){0,2}?",
     "(?<= )|[^:]{0,20}: ", NULL, ON_ONE_LINE},
    {0},
};
