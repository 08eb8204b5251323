/* What the libFuzzer targets share. */
#pragma once

#include "render/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The folder of the fuzzer's own files, which has an etc in it. */
const char *fuzz_folder(void);

/* Writes a file in that folder. The caller frees its path. */
char *fuzz_file(const char *name, const void *bytes, size_t size);

/* Aborts unless it is UTF-8 with nothing in it that steers a terminal. */
void require_plain_text(const char *text, size_t size);

/* Renders it in every format, each of which must be plain text, and the JSON valid. */
void require_printable(const struct report *report);
