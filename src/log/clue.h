/* Something that a log says: a symptom of a failure, or a fact about the machine and the build. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "signatures/signature.h"

/* Each comment names the clue's parts. */
enum clue_kind {
    /* Symptoms of a build. */
    CLUE_MISSING_HEADER,     /* the including file, the header */
    CLUE_NOT_A_HEADER,       /* the file */
    CLUE_COMPILER_REJECTED,  /* the limit, or nothing; the detail is the compiler */
    CLUE_UNPARSED_HEADER,    /* the system's header */
    CLUE_NO_TOOLKIT,         /* */
    CLUE_NOT_AS_CUDA,        /* the source file, the word that the compiler did not know */
    CLUE_ARCHITECTURE,       /* the number, any suffix */
    CLUE_MISSPELT_TARGET,    /* the architecture as it was written, its number, any suffix */
    CLUE_OLD_TARGET,         /* the feature, the target that it needs; or the detail is "has" */
    CLUE_FRAMEWORK_MISMATCH, /* the toolkit's release, or nothing */
    CLUE_PTX_VERSION,        /* the PTX's, ptxas's */
    CLUE_MIXED_TOOLKIT,      /* the detail is the two parts */
    CLUE_MISSING_LINK_NAME,  /* what follows -l */
    CLUE_MISSING_NEED,       /* two libraries, of which one needs the other */
    CLUE_UNDEFINED,          /* the symbol */
    CLUE_FLAG_AS_COMMAND,    /* the flag */
    CLUE_UNMET_DEPENDENCY,   /* the package, its need, the version wanted, the one on offer */
    CLUE_COMPILE_ERROR,      /* the source file */

    /* Symptoms of a program. */
    CLUE_LOADER,      /* who asked, the library, one more word; the detail is the message's form */
    CLUE_STATUS_NAME, /* */
    CLUE_STATUS_CODE, /* the code and any library; or else the detail is the code */
    CLUE_TENSORRT,    /* */
    CLUE_ASSERTION,   /* the file, its line, the function, the expression */
    CLUE_SIGNATURE,   /* those of its template */

    /* Errors whose cause is not in themselves. */
    CLUE_OTHER_ERROR,
    CLUE_TRACEBACK, /* of Python's, if no other symptom follows it */
    CLUE_GAVE_UP,   /* a tool or a script passes a failure on */

    /* What ends well. These are acted on, and not kept. */
    CLUE_BUILD_SUCCEEDED,
    CLUE_TARGET_BUILT,
    CLUE_WHEELS_BEGIN,
    CLUE_WHEELS_INSTALLED,
    CLUE_IGNORED,
    CLUE_INTERRUPTED,

    /* Facts. */
    CLUE_COMMAND, /* these two are not kept either */
    CLUE_BUILDING,
    CLUE_SUCCESS,           /* of a signature's product */
    CLUE_CONDITION,         /* a signature's `with` or `unless` */
    CLUE_NVCC,              /* its path */
    CLUE_RELEASE,           /* the major and minor version of a toolkit, said outright */
    CLUE_TOOLKIT_FOLDER,    /* the folder, its major and minor version */
    CLUE_FRAMEWORK_RELEASE, /* */
    CLUE_GCC_VERSION,       /* */
    CLUE_VARIABLE,          /* the value; the detail is the name */
    CLUE_SEMICOLON_LIST,    /* the list */
    CLUE_LIBRARY_FILE,      /* a path, or a name alone */
    CLUE_HEADER_FILE,       /* a path */
    CLUE_VENDORED,          /* a folder that holds a copy of CUB or Thrust */
    CLUE_OWN_PATH,          /* a file or a folder that was there */
    CLUE_ISOLATED_BUILD,
    CLUE_PROCESS_GROUP, /* its name in PyTorch */
    CLUE_TIMED_OUT,     /* any group, the rank in it, the collective's number, its kind, any size */

    CLUE_LOADED_FILE,   /* a library that the loader chose */
    CLUE_LINK,          /* the link, its target; the detail is "broken" if the line says so */
    CLUE_ABSENT_PATH,   /* */
    CLUE_LISTED_FOLDER, /* a toolkit's folder that ls showed, its major and minor version */
};

#define FIRST_PROGRAM_CLUE CLUE_LOADER
#define LAST_SYMPTOM CLUE_GAVE_UP
#define MAX_PARTS MAX_TEMPLATE_PARTS

struct clue {
    enum clue_kind kind;
    const char *detail;     /* from its pattern */
    char *parts[MAX_PARTS]; /* never NULL; "" where there is none */
    char *excerpt;
    char *command;                     /* the compiler's that it probably came from, or NULL */
    char *prompt;                      /* what the user had typed, or NULL */
    const struct signature *signature; /* and its template that matched; or NULL */
    const struct template *template;
    GHashTable *named_parts; /* of a signature: name -> value, with those of its conditions */
    bool is_in_warning;
    bool is_during_build;
    bool starts_on_earlier_line;
    bool ends_on_later_line;
    uint64_t line;
    uint64_t row; /* counts what stood on a line of its own: also after a CR, or in a JSON string */
    size_t column;
    size_t end_column;
    uint64_t order; /* which also tells clues on one line apart */
    uint64_t count;
    /* The reader's, while it reads. */
    struct tally *tally;
    uintptr_t company; /* stands for the signatures that matched beside it */
};

/* The clues of one log, each in order. */
struct log {
    GPtrArray *symptoms;
    GPtrArray *facts;
    uint64_t lines; /* that were not blank */
};

void log_deinit(struct log *log);
void clue_destroy(struct clue *clue);

/* Whether two matches are of one message, and not of two on lines that were joined. */
bool columns_are_near(size_t a, size_t b);
bool clues_are_of_one_message(const struct clue *a, const struct clue *b);

/* The first symptom or fact of a kind, or NULL. `detail` may be NULL for any. */
const struct clue *log_find(const struct log *log, enum clue_kind kind, const char *detail);

/* All of a kind. The caller frees the array. */
GPtrArray *log_list(const struct log *log, enum clue_kind kind);

/* The values of a flag such as -I in a command, which may be NULL. The caller frees the array. */
GPtrArray *command_values(const char *command, const char *flag);
