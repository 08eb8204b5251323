#include "harness/harness.h"

SUITE_STATEFUL(diff);

/* "kind name" of each difference up to the calls, with "!" for one that explains a finding. */
static const char *differences(const char *operands, const char *expected_verdict)
{
    json_t *report = findings_of(text("cudatrace diff %s", operands));
    json_t *list = json_object_get(report, "differences");
    const char *all = "";
    EXPECT_EQUAL(verdict(report), expected_verdict);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        all = text("%s%s %s%s; ", all, json_string_value(json_object_get(item, "kind")),
                   json_string_value(json_object_get(item, "name")),
                   json_object_get(item, "explains") ? "!" : "");
    }
    return all;
}

static void expect_first(const char *actual, const char *start)
{
    cr_expect(g_str_has_prefix(actual, start), "expected \"%s\" first in: %s", start, actual);
}

Test(diff, like_runs_have_no_difference)
{
    shell("cudatrace run -o good -- steps bad launch; RANK=1 LD_PRELOAD=$PRELOAD CUDATRACE_DIR=bad "
          "steps bad launch");
    EXPECT_EQUAL(differences("good bad", ""), "");
    EXPECT_CONTAINS(shell("cudatrace diff good bad").out, "no difference");
}

Test(diff, kernels_calls_and_findings)
{
    shell("cudatrace run -o good -- steps launch:old launch bad; cudatrace run -o bad -- steps "
          "launch launch:new sync sync bad:elsewhere");
    EXPECT_EQUAL(differences("good bad", "error[launch-config]"),
                 "finding launch-config call=cuLaunchKernel kernel=empty library=steps "
                 "function=launch_badly; "
                 "kernel new; kernel old; calls cuCtxSynchronize; ");
    const char *out = shell("cudatrace diff good bad").out;
    EXPECT_CONTAINS(out, "  kernel only in the bad run: new\n");
    EXPECT_CONTAINS(out, "  calls of cuCtxSynchronize: 0 in the good run, 2 in the bad run\n");
}

Test(diff, what_can_cause_the_new_finding_comes_first)
{
    const char *command =
        "python3 -c \"import ctypes; "
        "assert ctypes.CDLL('$TESTS/fakes/echo/libengine.so').engine_execute() == 0\"";
    shell("cudatrace run -o good -- %s", command);
    shell("STANDIN_INIT_RESULT=100 CUDA_VISIBLE_DEVICES= CUDA_CACHE_DISABLE=1 cudatrace run -o "
          "hidden -- %s",
          command);
    expect_first(differences("good hidden", "error[no-device]"),
                 "environment CUDA_VISIBLE_DEVICES!; gpu device 0!; ");
    EXPECT_CONTAINS(shell("cudatrace diff good hidden").out,
                    "  environment: CUDA_VISIBLE_DEVICES, which can cause no-device\n    good  "
                    "(not set)\n    bad   (empty)\n");
    shell("STANDIN_VERSION=12090 STANDIN_CAPABILITY=8 CUDA_CACHE_DISABLE=1 cudatrace run -o other "
          "-- %s",
          command);
    EXPECT_EQUAL(differences("good other", ""),
                 "gpu device 0; driver newest CUDA; environment CUDA_CACHE_DISABLE; ");
}

Test(diff, another_version_or_build_of_a_library)
{
    shell("mkdir new rebuilt; cp $TESTS/fakes/stateful/libcublas.so.12 new/libcublas.so.12.4.5; "
          "cp $TESTS/fakes/stateful/libcublas.so.12 rebuilt; ln -s "
          "$TESTS/fakes/stateful/libcuda.so.1 new; "
          "python3 -c \"p = 'rebuilt/libcublas.so.12'; b = bytearray(open(p, 'rb').read()); "
          "b[b.index(b'\\3\\0\\0\\0GNU\\0') + 8] ^= 1; open(p, 'wb').write(b)\"; ln -s "
          "$TESTS/fakes/stateful/libcuda.so.1 rebuilt");
    shell(
        "cudatrace run -o a -- steps cublas; cudatrace run -o b -- env "
        "LD_PRELOAD=$PRELOAD:$PWD/new/libcublas.so.12.4.5 steps cublas; "
        "cudatrace run -o c -- env LD_PRELOAD=$PRELOAD:$PWD/rebuilt/libcublas.so.12 steps cublas");
    EXPECT_EQUAL(differences("a b", ""), "library cublas; environment LD_PRELOAD; ");
    EXPECT_EQUAL(differences("a c", ""), "environment LD_PRELOAD; build libcublas; ");
}

Test(diff, a_file_stands_for_its_run)
{
    shell("CUDATRACE_RUN=good cudatrace run -- steps launch; CUDATRACE_RUN=bad cudatrace run -- "
          "steps launch bad");
    EXPECT_EQUAL(differences("cudatrace-traces/{good,bad}.trace", "error[launch-config]"),
                 "calls cuLaunchKernel; calls cuModuleGetFunction; ");
    cr_expect(shell("cudatrace diff cudatrace-traces").status == 2);
    cr_expect(shell("cudatrace diff --format junit cudatrace-traces cudatrace-traces").status == 2);
    EXPECT_CONTAINS(shell("cudatrace diff cudatrace-traces none").err, "cannot read none");
}
