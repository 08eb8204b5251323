/* parsing-MAJOR STATUS MODEL...: gives each model to the stand-in ONNX parser, and exits with that
 * status. With ASKS set, it only asks whether they are supported. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fakes/stateful/tensorrt.h"

static void print_message(struct listener *listener, int severity, const char *message)
{
    printf("%d %d: %s\n", listener != NULL, severity, message);
}

static void (*const methods[])(struct listener *, int,
                               const char *) = {print_message, [4] = print_message};

int main(int count, char **words)
{
    struct listener logger = {methods};
    void *parser = createNvOnnxParser_INTERNAL(words, &logger, 100);
    bool (*parse)(void *, const char *, size_t, const char *) = **(void *const *const *)parser;
    for (int i = 2; i < count; i++)
        printf("%d\n", getenv("ASKS") ? stateful_supports(parser, words[i])
                                      : parse(parser, words[i], strlen(words[i]), NULL));
    return (int)strtol(words[1], NULL, 10);
}
