/* One ELF file's symbols and debug information, through libdw. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct source_place {
    char *function; /* demangled, or NULL */
    char *file;     /* or NULL */
    int line;
    uint64_t size; /* of a variable, whose name is then in `function`; else 0 */
};

void source_place_destroy(struct source_place *place);

struct debug_file;

/* NULL if it is not a regular ELF file. */
struct debug_file *debug_file_open(const char *path);
void debug_file_close(struct debug_file *file);

/* In hexadecimal; empty if it has none. The caller frees it. */
char *debug_file_build_id(const struct debug_file *file);

/* Adds a struct source_place to `places` for each function that holds `address`, the innermost
 * inlined one first. Adds none if nothing is known. */
void debug_file_lookup(struct debug_file *file, uint64_t address, GPtrArray *places);
