/* The preload's only output: lines on standard error. */
#pragma once

#include "settings.h"

/* Remembers which file standard error is. */
void notice_init(void);

/* Needs the lock. */
void notice_even_if_quiet(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define notice(...) (settings.is_quiet ? (void)0 : notice_even_if_quiet(__VA_ARGS__))
