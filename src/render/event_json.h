/* An event as JSON, for the formats that other programs read. */
#pragma once

#include <jansson.h>

#include "model/events.h"
#include "model/run.h"

/* "call", "range" and so on. */
const char *event_type_name(enum event_type type);

/* What there is to say beyond its type, name, thread and time. */
json_t *event_details(const struct process *process, const struct event *event);

/* Nanoseconds from the start of the run to a time of one of its processes. */
json_int_t run_nanoseconds(const struct run *run, const struct process *process, uint64_t ticks);

/* Up to the last that is known of the process, for an event that had not ended. */
uint64_t event_end(const struct process *process, const struct event *event);

/* Writes a value on one line between two texts, and releases it. */
void print_json(const char *before, json_t *value, const char *after, FILE *output);
