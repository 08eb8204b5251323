/* One cause, with its evidence and its fix. Every text in it is safe to print. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "finding/catalog.h"
#include "model/process.h"

enum severity {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

enum confidence {
    CONFIDENCE_CERTAIN, /* the trace shows it */
    CONFIDENCE_LIKELY,  /* it is the best reading of what the trace shows */
};

struct evidence {
    const char *label;
    char *text;
};

/* A value for programs to read: a number unless it has a text. */
struct fact {
    const char *key;
    int64_t number;
    char *text;
};

/* Work that the GPU had not finished. */
struct suspect {
    char *name;
    const char *function;
    char *caller;
    uint64_t stream;
    uint32_t grid[3]; /* zeros unless it is a kernel */
    uint32_t block[3];
};

struct finding {
    const struct rule *rule;
    enum severity severity;
    enum confidence confidence;
    struct blame blame; /* the rule's, until the code that makes it sets another */
    /* Which of its rule's causes it is, for the fingerprint. It lasts for ever; or NULL. */
    const char *variant;
    char *title;
    char *identity; /* stands in for a title whose numbers vary, when repeats are merged; or NULL */
    GPtrArray *evidence;
    GPtrArray *fixes;
    GPtrArray *facts;
    GPtrArray *stack; /* struct frame, innermost first; may be empty */
    GPtrArray *python_stack;
    GPtrArray *suspects;
    GPtrArray
        *processes; /* where it happened, the earliest first; none if it is not from a trace */
    const struct scope *scope; /* the innermost that it happened in, or NULL */
    bool has_own_scope;        /* its rule has set that, so the time does not decide */
    bool is_about_set_up;      /* any caller would have met it */
    const char *excuse;        /* why it is only a note: "expected", "known" or "suppressed" */
    bool is_met_by_chance;     /* its call and its stacks only noticed it, and another could have */
    bool may_follow_other_rank;
    bool succeeded_without_gpu; /* its process exited with 0, and the run never used a GPU */
    uint64_t count;
    double first_time; /* Unix time */
    double last_time;
};

struct finding *finding_create(const struct rule *rule, enum severity severity, const char *title,
                               ...) G_GNUC_PRINTF(3, 4);
void finding_destroy(struct finding *finding);

/* `label` and `key` are literals. */
void finding_add_evidence(struct finding *finding, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void finding_prepend_evidence(struct finding *finding, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void finding_add_fix(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_add_number(struct finding *finding, const char *key, int64_t number);
void finding_add_text(struct finding *finding, const char *key, const char *text);

/* Gives it the native and the Python stack of a record. */
void finding_set_stacks(struct finding *finding, const struct process *process,
                        const struct field_list *record);

/* The first with this label, or "". */
const char *finding_evidence(const struct finding *finding, const char *label);

/* "" if there is no such fact. */
const char *finding_text_fact(const struct finding *finding, const char *key);

/* The innermost frame of the user's: Python's if there is one. Else "". The caller frees it. */
char *finding_describe_place(const struct finding *finding);

/* What its stacks are of, if they are not those of the cause: "the call that noticed the error".
 * Else NULL. */
const char *finding_stack_subject(const struct finding *finding);

/* It, or what follows from it, also happened then. */
void finding_extend(struct finding *finding, double time);

/* Makes it a note. `excuse` is a literal, and labels the reason. */
void finding_excuse(struct finding *finding, const char *excuse, const char *reason);

const char *severity_name(enum severity severity);
const char *confidence_name(enum confidence confidence);

/* The most severe first, and among equals the earliest. */
void findings_sort(GPtrArray *findings);
unsigned findings_count(const GPtrArray *findings, enum severity severity);
bool findings_have_error_in(const GPtrArray *findings, const struct process *process);

/* The error that says what to do about a failed command: the first that is the machine's, since a
 * bad machine causes errors of every kind; else the first whose fault is known; else the first.
 * NULL if there is no error. */
const struct finding *findings_decisive_error(const GPtrArray *findings);
