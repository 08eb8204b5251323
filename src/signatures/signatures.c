#include "signatures/signatures.h"

#include "common/embed_table.h"
#include "signatures/stanzas.h"
#include "support/lists.h"

/* The build lists data/ in this file. */
#define SIGNATURE_FILE(id, name) EMBED_FILE(id, SIGNATURE_FOLDER "/" name);
#include <signature_files.def>
#undef SIGNATURE_FILE

static const char *const built_in[][2] = {
#define SIGNATURE_FILE(id, name) {name, id##_rows},
#include <signature_files.def>
};

static GPtrArray *all(void)
{
    static GPtrArray *list;
    if (list)
        return list;
    list = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        GError *error = NULL;
        GPtrArray *read = stanzas_read(built_in[i][0], built_in[i][1], &error);
        g_assert_no_error(error);
        g_ptr_array_extend_and_steal(list, read);
    }
    FOR_EACH(struct signature *, signature, list)
        signature->is_built_in = true;
    return list;
}

const GPtrArray *signatures(void)
{
    return all();
}

bool signatures_have_built_in_rule(const char *rule)
{
    FOR_EACH(const struct signature *, signature, all()) {
        if (signature->is_built_in && signature->titles->len && g_str_equal(signature->rule, rule))
            return true;
    }
    return false;
}

void signatures_add(GPtrArray *more)
{
    g_ptr_array_extend_and_steal(all(), more);
}
