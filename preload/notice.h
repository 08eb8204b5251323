/* The preload's only output: one line on standard error. */
#pragma once

/* Remembers which file standard error is. */
void notice_init(void);

/* Needs the lock. Silent under CUDATRACE_QUIET. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));
