#include "render/differences_section.h"

#include "compare/differences.h"
#include "model/ending.h"
#include "render/sections.h"
#include "support/demangle.h"
#include "support/lists.h"

#define MAX_OF_A_KIND 8

static const char *value_of(const struct trait *trait, enum trait_kind kind)
{
    if (trait)
        return *trait->value ? trait->value : "(empty)";
    if (kind == TRAIT_ENVIRONMENT)
        return "(not set)";
    return kind == TRAIT_CALLS ? "0" : "(none)";
}

static void print_side(struct section *section, const char *label, const struct trait *trait,
                       enum trait_kind kind)
{
    const char *file = trait ? trait->file : NULL;
    section_print(section, "    %-5s %s  %s", label, value_of(trait, kind), file ?: "");
}

static void print_difference(struct section *section, const struct difference *difference)
{
    enum trait_kind kind = difference->kind;
    const char *label = trait_kind_name(kind);
    g_autofree char *name =
        kind == TRAIT_KERNEL ? name_for_headline(difference->name) : g_strdup(difference->name);
    if (kind == TRAIT_CALLS) {
        section_print(section, "  %s of %s: %s in the good run, %s in the bad run", label, name,
                      value_of(difference->good, kind), value_of(difference->bad, kind));
    } else if (kind >= TRAIT_FINDING) {
        section_print(section, "  %s only in the %s run: %s", label,
                      difference->good ? "good" : "bad", name);
    } else {
        section_print(section, "  %s: %s%s%s", label, name,
                      difference->explains ? ", which can cause " : "", difference->explains ?: "");
        print_side(section, "good", difference->good, kind);
        print_side(section, "bad", difference->bad, kind);
    }
}

static json_t *difference_json(const struct difference *difference)
{
    const struct trait *good = difference->good;
    const struct trait *bad = difference->bad;
    return json_pack("{s:s, s:o, s:o, s:o, s:s*, s:s*, s:s*}", "kind",
                     trait_kind_name(difference->kind), "name", json_text(difference->name), "good",
                     json_text(good ? good->value : NULL), "bad",
                     json_text(bad ? bad->value : NULL), "good_file", good ? good->file : NULL,
                     "bad_file", bad ? bad->file : NULL, "explains", difference->explains);
}

static void print_run(struct section *section, const char *label, const struct run *run)
{
    const struct process *leader = run_leader(run);
    g_autofree char *command = process_command(leader);
    g_autofree char *ending = process_describe_ending(leader);
    section_print(section, "%-5s %.120s (on %s) %s", label, command,
                  field_text(leader->identity, FIELD_host, "an unknown host"), ending);
}

void section_add_differences(struct section *section, const struct run *good, const struct run *bad,
                             const GPtrArray *differences)
{
    json_t *list = json_array();
    unsigned counts[TRAIT_CALLS + 1] = {0};
    unsigned left_out = 0;
    print_run(section, "good", good);
    print_run(section, "bad", bad);
    g_string_append(
        section->text,
        differences->len
            ? "\nDifferences, the likeliest cause first:\n"
            : "\nThe traces show no difference in the machine, the libraries or the calls.\n");
    FOR_EACH(const struct difference *, difference, differences) {
        json_array_append_new(list, difference_json(difference));
        if (difference->kind < TRAIT_FINDING || counts[difference->kind]++ < MAX_OF_A_KIND)
            print_difference(section, difference);
        else
            left_out++;
    }
    if (left_out)
        section_print(section, "  and %u more, which --format json lists", left_out);
    json_object_set_new(section->json, "differences", list);
}
