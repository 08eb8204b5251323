/* What to tell someone whose command cannot be started as it was typed. */
#pragma once

/* The word as a shell would have to be given it: "python train.py" for a Python script that is not
 * executable, "./app" for a program that is in the working folder and not on PATH. NULL if the word
 * names nothing that can be started. The caller frees it. */
char *command_that_starts(const char *word);

/* Why starting `word` failed with this errno, and what to do. The caller frees it. */
char *start_advice(const char *word, int error);
