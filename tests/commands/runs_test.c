/* A job is one run, two launches are two, and no run hides another's failure. */
#include <stddef.h>

#include "cudatrace_format.h"
#include "harness/harness.h"

SUITE_STATEFUL(runs);

/* Each run's verdict and count of processes, as in "error:2 clean:1". */
static const char *runs(const char *arguments)
{
    json_auto_t *listing =
        json_loads(shell("cudatrace runs --format json %s", arguments).out, 0, NULL);
    json_t *all = json_object_get(listing, "runs");
    cr_assert(all);
    const char *seen = "";
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *run = json_array_get(all, i);
        seen = text("%s%s%s:%lld", seen, i ? " " : "",
                    json_string_value(json_object_get(run, "verdict")),
                    json_integer_value(json_object_get(run, "processes")));
    }
    return seen;
}

static void expect_runs(const char *script, const char *expected)
{
    write_file("script", script);
    traced("rm -rf cudatrace-traces; source ./script");
    cr_expect(g_str_equal(runs(""), expected), "%s gave, in place of %s:\n%s", script, expected,
              shell("cudatrace runs").out);
}

Test(runs, two_launches_are_two)
{
    static const char *const scripts[] = {
        "steps bad; steps launch",
        "bash -c 'steps bad; steps launch; true'",
        "sh -c 'sh -c \"steps bad; true\"; steps launch; true'",
        "python3 -c 'import os, sys; os.system(sys.argv[1])' 'bash -c \"set -m; $BOTH; true\"'",
        "timeout 20 bash -c 'steps bad; steps launch; true'",
        "cp /usr/bin/xargs tini; echo bad launch | ./tini -n 1 steps",
        "export CUDATRACE_RUN=job; steps bad; steps launch",
        "export CUDATRACE_RUN=job RANK=0; steps bad; steps launch",
        "export CUDATRACE_RUN=job; cudatrace run steps bad; cudatrace run steps launch",
        "export SLURM_JOB_ID=7 SLURM_PROCID=0; steps bad; steps launch",
        "export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_PTY_PORT=9; eval $BOTH",
        "export SLURM_JOB_ID=7 SLURM_STEP_ID=0; steps bad; SLURM_RESTART_COUNT=1 steps launch",
        "export SLURM_JOB_ID=7; PMIX_NAMESPACE=a@1 steps bad; PMIX_NAMESPACE=b@1 steps launch",
    };
    g_setenv("BOTH", "steps bad; steps launch", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        expect_runs(scripts[i], "error:1 clean:1");
        EXPECT_EQUAL(verdict(report_of("")), "");
    }
    EXPECT_CONTAINS(shell("cudatrace report").out,
                    "latest of 2 runs in its folder, and 1 of the others may have failed");
    EXPECT_LACKS(shell("export CUDATRACE_RUN=job; cudatrace run steps bad 2>/dev/null; "
                       "cudatrace run steps launch")
                     .err,
                 "error[");
}

Test(runs, a_job_is_one_however_often_it_is_launched)
{
    static const char *const jobs[] = {
        "CUDATRACE_RUN=job RANK=$r",
        "TORCHELASTIC_RUN_ID=fixed RANK=$r",
        "TORCHELASTIC_RUN_ID=none MASTER_ADDR=head MASTER_PORT=1 WORLD_SIZE=2 RANK=$r",
        "MASTER_ADDR=localhost MASTER_PORT=1 WORLD_SIZE=2 RANK=$r",
        "PMI_SIZE=2 PMI_RANK=$r",
        "SLURM_JOB_ID=7 SLURM_STEP_ID=$n SLURM_PROCID=$r",
        "SLURM_JOB_ID=7 SLURM_STEP_ID=$n SLURM_PROCID=$r cudatrace run",
        /* mpirun's own node is in no step. */
        "SLURM_JOB_ID=7 SLURM_STEP_ID=${r#0} PMIX_NAMESPACE=prterun-$n@1 OMPI_COMM_WORLD_RANK=$r",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        expect_runs(text("work=(bad launch launch launch); for n in 0 1; do for r in 0 1; do "
                         "%s steps ${work[2 * n + r]}; done; done",
                         jobs[i]),
                    "error:2 clean:2");
}

Test(runs, what_one_program_starts_is_one)
{
    static const char *const scripts[] = {
        "python3 -c 'import os; os.system(\"steps bad; steps launch; true\")'",
        "cudatrace run sh -c 'steps bad; CUDATRACE_RUN=mine steps launch'",
        "steps launch fork:bad",
        /* An agent lacks the variables that it gives its workers. */
        ("python3 -c 'import ctypes, os; ctypes.CDLL(os.environ[\"TESTS\"] + "
         "\"/fakes/stateful/libcuda.so.1\"); "
         "os.system(\"TORCHELASTIC_RUN_ID=a RANK=0 steps bad\")'"),
        /* Workers with no rank, which a script starts side by side. */
        ("mkfifo in out; bash -c 'enduring on_demand <in >out & exec 3>in 4<out; echo 1 >&3; "
         "read -r <&4; steps bad; exec 3>&-; wait'"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        expect_runs(scripts[i], "error:2");
}

static void overwrite_header(const char *files, size_t offset, const char *bytes)
{
    shell("for f in %s; do printf '%s' | dd of=$f bs=1 seek=%zu conv=notrunc; done", files, bytes,
          offset);
}

Test(runs, those_of_the_first_release_stay_as_they_were)
{
    traced("for name in job job torchrun-head-1+1+a torchrun-head-1+1+b torchrun-head-1+0+c; do "
           "CUDATRACE_RUN=$name steps launch; done");
    overwrite_header("cudatrace-traces/*", offsetof(struct cudatrace_header, launch),
                     "\\0\\0\\0\\0\\0\\0\\0\\0");
    EXPECT_EQUAL(runs(""), "clean:2 clean:1 clean:2");
}

Test(runs, are_listed_and_can_be_chosen)
{
    traced("CUDATRACE_RUN=job steps bad exit:3; CUDATRACE_RUN=job steps launch; "
           "CUDATRACE_RUN=other steps begin:a alloc:2000");
    EXPECT_EQUAL(
        shell(
            "cudatrace runs | sed -E '/^$/Q; s/^20[0-9T:-]+Z/TIME/; s/@[0-9.-]+/@TIME/; s/ +/ /g'")
            .out,
        "STARTED VERDICT ENDING RUN COMMAND\n"
        "TIME error[launch-config] exited with status 3 job@TIME steps bad exit:3\n"
        "TIME clean exited with status 0 job@TIME steps launch\n"
        "TIME warning[out-of-memory] exited with status 0 other steps begin:a alloc:2000\n");
    const char *name = "--run $(cudatrace runs | grep -o 'job@[^ ]*' | sed -n %dp)";
    EXPECT_EQUAL(verdict(report_of(text(name, 1))), "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of(text(name, 2))), "");
    EXPECT_CONTAINS(shell("cudatrace report --run job").out, "by 2 processes");
    EXPECT_EQUAL(shell("cudatrace runs --since 0s").out,
                 "No run was recorded in that time. Without --since, all runs are listed.\n");
    EXPECT_CONTAINS(shell("cudatrace runs nowhere").err, "nowhere");
    EXPECT_CONTAINS(shell("cudatrace runs --format html").err, "--format must be text or json");
}

Test(runs, in_packs_and_single_files_stay_apart)
{
    traced("for work in bad launch; do CUDATRACE_RUN=$work steps $work; cudatrace pack -o "
           "$work.gz; done");
    EXPECT_EQUAL(runs("bad.gz launch.gz"), "error:1 clean:1");
    EXPECT_EQUAL(runs("cudatrace-traces/*"), "error:1 clean:1");
}

Test(runs, one_that_failed_outside_cuda_is_not_clean)
{
    traced("steps launch exit:3; steps launch");
    EXPECT_EQUAL(runs(""), "failed:1 clean:1");
}

Test(runs, the_same_mistake_in_two_places_is_two_findings)
{
    traced("calling one_launch 2048; calling long_run 1");
    EXPECT_EQUAL(verdict(report_of("--since 1h")), "error[launch-config] error[launch-config]");
}

Test(runs, a_restart_hides_no_crash)
{
    const char *between =
        traced("steps launch:fault sync; sleep 0.1; date -u +%FT%T.%3NZ; sleep 0.1; "
               "for i in 1 2 3; do steps bad; done; steps launch")
            .out;
    EXPECT_EQUAL(verdict(report_of("")), "");
    json_t *report = report_of("--since 1h");
    EXPECT_EQUAL(verdict(report), "error[device-fault] error[launch-config]");
    cr_expect(json_array_size(json_object_get(report, "runs")) == 5);
    cr_expect(json_integer_value(json_object_get(
                  json_array_get(json_object_get(report, "findings"), 1), "count")) == 3);
    EXPECT_EQUAL(
        verdict(report_of(text("--run %s", json_string_value(finding_fact(report, 0, "run"))))),
        "error[device-fault]");
    EXPECT_CONTAINS(shell("cudatrace report --since 1h").out, "This report covers 5 runs:\n");
    EXPECT_CONTAINS(shell("cudatrace report --since 1h --format html").out, "<h1>2 errors</h1>");
    EXPECT_EQUAL(verdict(report_of(text("--since %s", g_strchomp((char *)between)))),
                 "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of("--since 0s")), "");
}

static const char *run_named_by(const char *variables)
{
    traced(text("rm -rf cudatrace-traces; %s calling one_launch 1", variables));
    return json_string_value(json_object_get(json_object_get(report_of(""), "run"), "name"));
}

Test(runs, are_named_after_the_job)
{
    EXPECT_EQUAL(run_named_by("CUDATRACE_RUN=../mine SLURM_JOB_ID=7"), "../mine");
    EXPECT_EQUAL(run_named_by("SLURM_JOB_ID=7 SLURM_STEP_ID=2"), "slurm-7.2");
    EXPECT_EQUAL(run_named_by("PMIX_NAMESPACE=prterun-a@1"), "mpi-prterun-a@1");
    EXPECT_EQUAL(run_named_by("TORCHELASTIC_RUN_ID=abc"), "torchrun-abc");
    EXPECT_LACKS(run_named_by("TORCHELASTIC_RUN_ID=none"), "none");
}
