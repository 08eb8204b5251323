/* The account of a GPU's memory, and the reason why it ran out. The stand-in has 1 GiB. */
#include "harness/harness.h"

SUITE_STATEFUL(memory);

static const char *expect_reason(const char *variables, const char *arguments, const char *reason)
{
    const char *finding = expect_run(
        "",
        text("LD_LIBRARY_PATH=$TESTS/fakes/stateful %s python3" ENDINGS "%s", variables, arguments),
        "error[out-of-memory]");
    cr_expect(g_strcmp0(json_string_value(finding_fact(report_of(""), 0, "reason")), reason) == 0,
              "not %s: %s", reason, finding);
    return finding;
}

Test(memory, one_request_that_is_too_large)
{
    EXPECT_CONTAINS(expect_reason("", "holds_and_asks 2000", "too-large"),
                    "more than the whole GPU has");
    EXPECT_CONTAINS(expect_reason("", "holds_and_asks 1000", "too-large"), "for most of the GPU");
    expect_reason("", "fragments 0", "full");
}

Test(memory, an_allocators_retry_is_the_same_failure)
{
    EXPECT_LACKS(expect_reason("", "fragments 0", "full"), "also");
    EXPECT_COUNT(dump("-Z"), "cuMemAlloc_v2(", == 2);
    cr_expect(json_integer_value(first_finding_member("count")) == 1);
}

Test(memory, fragmentation)
{
    const char *finding = expect_reason("", "fragments 500", "fragmentation");
    EXPECT_CONTAINS(
        finding,
        "used: 400 MiB by PyTorch's live tensors\nused: 500 MiB by PyTorch's cache, unused\n");
    EXPECT_CONTAINS(finding, "expandable_segments:True");
    EXPECT_LACKS(expect_reason("", "fragments 50", "full"), "expandable");
}

Test(memory, growth)
{
    EXPECT_CONTAINS(expect_reason("", "leaks", "growth"),
                    "memory grew by 10.0 MiB a step, from empty at endings.py:");
    const char *page = shell("cudatrace report --format html").out;
    EXPECT_CONTAINS(page, "<rect class=\"grew\"");
    EXPECT_CONTAINS(page, "it grew by 10.0 MiB a step, from empty at endings.py:");
    expect_reason("", "has_many_layers", "full");
    EXPECT_LACKS(shell("cudatrace report --format html").out, "<rect class=\"grew\"");
    expect_reason("", "loads_weights", "full");
}

Test(memory, a_neighbour_is_named_as_it_was_at_the_failure)
{
    shell("sleep 60 >/dev/null 2>&1 & echo $! >pid");
    const char *pid = g_strchomp((char *)shell("cat pid").out);
    const char *finding = expect_reason(text("OTHERS_MIB=700 GPU_USERS='%s 660 0 140'", pid),
                                        "holds_and_asks 300", "neighbour");
    shell("kill %s", pid);
    EXPECT_CONTAINS(finding, text(": another process, sleep[%s], held 660 MiB\n", pid));
    EXPECT_CONTAINS(finding, text("had 224 MiB free of 1.00 GiB\nused: 100 MiB by PyTorch's live "
                                  "tensors\nused: 40.0 MiB by this process's context and code\n"
                                  "used: 660 MiB by sleep[%s], another process\nlargest",
                                  pid));
    EXPECT_EQUAL(finding_text(report_of(""), 0), finding);
}

Test(memory, a_small_neighbour_is_only_listed)
{
    EXPECT_CONTAINS(
        expect_reason("OTHERS_MIB=200 GPU_USERS='1 200 0 100'", "holds_and_asks 900", "too-large"),
        "used: 200 MiB by ");
}

Test(memory, in_a_container_the_hosts_ids_get_no_names)
{
    EXPECT_CONTAINS(
        expect_reason("OTHERS_MIB=700 GPU_USERS='1 660 2 140'", "holds_and_asks 300", "neighbour"),
        "another process, the host's process 1, held 660 MiB\n");
}

Test(memory, nvml_is_loaded_only_if_others_hold_much)
{
    expect_reason("GPU_USERS='0 900'", "fragments 0", "full");
    EXPECT_LACKS(dump(""), "libnvidia-ml");
    expect_reason("OTHERS_MIB=700 GPU_USERS='0 100'", "holds_and_asks 300", "neighbour");
    EXPECT_CONTAINS(dump(""), "libnvidia-ml");
}

Test(memory, another_frameworks_preallocation)
{
    EXPECT_CONTAINS(expect_reason("", "shares_with_jax 700", "preallocation"),
                    "export XLA_PYTHON_CLIENT_PREALLOCATE=false");
    EXPECT_CONTAINS(expect_reason("", "shares_with_jax 200", "full"),
                    "used: 200 MiB by JAX, in this process\n");
}
