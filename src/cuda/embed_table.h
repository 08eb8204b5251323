#pragma once

/* Embeds src/cuda/tables/NAME.txt as the string NAME_rows, whose terminator is NAME_end. */
#define EMBED_TABLE(name) \
    extern const char name##_rows[] __attribute__((visibility("hidden"))); \
    extern const char name##_end[] __attribute__((visibility("hidden"))); \
    __asm__(".pushsection .rodata\n" #name "_rows: .incbin \"" TABLE_FOLDER "/" #name \
            ".txt\"\n" #name "_end: .byte 0\n.popsection")
