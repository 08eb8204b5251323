/* One cause, with its evidence and its fix. Every text in it is safe to print. */
#pragma once

#include <glib.h>
#include <stdint.h>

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

struct finding {
    const char *rule;
    enum severity severity;
    enum confidence confidence;
    char *title;
    GPtrArray *evidence;
    GPtrArray *fixes;
    GPtrArray *facts;
    GPtrArray *stack;     /* struct frame, innermost first; may be empty */
    GPtrArray *processes; /* where it happened; none for a finding that is not from a trace */
    uint64_t count;
    double first_time; /* Unix time */
};

struct finding *finding_create(const char *rule, enum severity severity, const char *title, ...)
    G_GNUC_PRINTF(3, 4);
void finding_destroy(struct finding *finding);

/* `rule`, `label` and `key` are literals. */
void finding_add_evidence(struct finding *finding, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void finding_add_fix(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_add_number(struct finding *finding, const char *key, int64_t number);
void finding_add_text(struct finding *finding, const char *key, const char *text);

/* "" if there is no such fact. */
const char *finding_text_fact(const struct finding *finding, const char *key);

const char *severity_name(enum severity severity);
const char *confidence_name(enum confidence confidence);

/* The most severe first, and among equals the earliest. */
void findings_sort(GPtrArray *findings);
unsigned findings_count(const GPtrArray *findings, enum severity severity);
