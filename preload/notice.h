/* The preload's few lines on standard error. */
#pragma once

#define NOTICE_START "cudatrace: "

void notice_init(void);

/* Prints a line, unless CUDATRACE_QUIET is set. Needs the lock. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints a line in any case, and spoils the text. */
void notice_write(char *line);
