#include "rules/evidence/holders.h"

#include "common/path.h"
#include "cuda/products.h"
#include "model/places.h"

typedef struct holder holder_namer(const struct process *process, uint64_t id);

static void holder_destroy(struct holder *holder)
{
    g_free(holder->name);
    g_free(holder->line);
    g_free(holder);
}

static gboolean have_same_name(const void *left, const void *right)
{
    return g_str_equal(((const struct holder *)left)->name, ((const struct holder *)right)->name);
}

static int compare_holders(const void *left, const void *right)
{
    const struct holder *a = *(struct holder *const *)left;
    const struct holder *b = *(struct holder *const *)right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

/* Each field is an id, bytes and a count. */
static GPtrArray *sum_up(const struct process *process, const struct field_list *holdings,
                         enum field key, holder_namer *name)
{
    GPtrArray *holders = LIST_OWNING(holder_destroy);
    g_autoptr(GPtrArray) texts = field_texts(holdings, key);
    FOR_EACH(char *, text, texts) {
        char *at = text;
        struct holder named = name(process, g_ascii_strtoull(at, &at, 10));
        struct holder *holder = g_memdup2(&named, sizeof named);
        guint index = holders->len;
        if (g_ptr_array_find_with_equal_func(holders, holder, have_same_name, &index))
            holder_destroy(holder);
        else
            g_ptr_array_add(holders, holder);
        holder = holders->pdata[index];
        holder->bytes += g_ascii_strtoull(at, &at, 10);
        holder->count += g_ascii_strtoull(at, &at, 10);
    }
    g_ptr_array_sort(holders, compare_holders);
    return holders;
}

static struct holder name_library(const struct process *process, uint64_t id)
{
    const struct object *object = process_object(process, id);
    if (!object)
        return (struct holder){.name = g_strdup("unknown code")};
    const struct product *product = product_of(object->path);
    if (product)
        return (struct holder){.name = g_strdup(product->name)};
    const struct framework *framework = framework_of(object->path);
    return (struct holder){.name =
                               g_strdup(framework ? framework->name : path_file_name(object->path)),
                           .framework = framework};
}

static struct holder name_place(const struct process *process, uint64_t id)
{
    const struct field_list *origin = process_record(process, CUDATRACE_RECORD_ORIGIN, id);
    return (struct holder){.name = origin_describe(process, origin),
                           .line = place_describe(process, origin)};
}

GPtrArray *holders_by_library(const struct process *process, const struct field_list *holdings)
{
    return sum_up(process, holdings, FIELD_object, name_library);
}

GPtrArray *holders_by_place(const struct process *process, const struct field_list *holdings)
{
    return sum_up(process, holdings, FIELD_origin, name_place);
}

bool holder_is_pytorch(const struct holder *holder)
{
    return holder->framework && g_str_equal(holder->framework->name, "PyTorch");
}
