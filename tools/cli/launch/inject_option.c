#include "cli/launch/inject_option.h"

#include "cli/base/command.h"
#include "common/function_table.h"
#include "common/injection.h"
#include "cuda/status.h"
#include "support/lists.h"
#include "support/text.h"

/* The library of the first function with this name that returns a status. */
static enum cuda_library library_of(const char *pattern)
{
    for (int library = 0; library < CUDA_LIBRARY_COUNT; library++) {
        for (const char *row = function_table_rows(library); *row; row = next_row(row)) {
            g_autofree char *name = g_strndup(row, word_length(row));
            const char *result = next_word(next_word(next_word(row)));
            if (injection_names(pattern, name) && g_str_has_prefix(result, "status"))
                return library;
        }
    }
    return CUDA_LIBRARY_NONE;
}

static bool check_function(const char *request, const char *pattern, const struct status *status)
{
    enum cuda_library library = library_of(pattern);
    if (library == CUDA_LIBRARY_NONE)
        complain("--inject %s: cudatrace records no function named %s that returns a status; "
                 "cudatrace dump -c lists the functions that a run called",
                 request, pattern);
    else if (status && status->library != library &&
             (cuda_library_is_high_level(library) || cuda_library_is_high_level(status->library)))
        complain("--inject %s: %s is another library's error; give an error that %s can return",
                 request, status->name, pattern);
    else
        return true;
    return false;
}

static bool add_request(GString *variable, struct injections *injections, const char *request)
{
    g_autofree char *name = text_match(request, ":error=([A-Za-z]\\w*)");
    const struct status *status = name ? status_named(name) : NULL;
    g_autoptr(GString) plain = g_string_new(request);
    if (name && !status) {
        complain("--inject %s: cudatrace knows no error named %s; give a name such as "
                 "cudaErrorMemoryAllocation, or a number",
                 request, name);
        return false;
    }
    if (status) {
        g_autofree char *word = g_strconcat(":error=", name, NULL);
        g_autofree char *number = g_strdup_printf(":error=%d", status->code);
        g_string_replace(plain, word, number, 1);
    }
    size_t first = injections->count;
    const char *problem = injections_parse(injections, plain->str);
    if (problem || injections->count == first) {
        complain("--inject %s: %s, as in cudaMalloc:error=2:when=3", request,
                 problem ?: "it must name a function");
        return false;
    }
    for (size_t i = first; i < injections->count; i++) {
        if (!check_function(request, injections->items[i].function, status))
            return false;
    }
    text_append_item(variable, " ", "%s", plain->str);
    return true;
}

char *inject_variable(char **requests)
{
    struct injections injections = {0};
    g_autoptr(GString) variable = g_string_new(NULL);
    for (; *requests; requests++) {
        if (!add_request(variable, &injections, *requests))
            return NULL;
    }
    return g_strdup(variable->str);
}
