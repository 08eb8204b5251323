/* Finds passwords and tokens in a command line. */
#pragma once

/* Overwrites each byte of each secret in `argument` with `mask`. `previous` is the argument before
 * it, or NULL. */
void secrets_mask(const char *previous, char *argument, char mask);
