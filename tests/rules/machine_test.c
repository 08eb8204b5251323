/* Xids and the GPUs' state, from invented kernel logs and the stand-in NVML. */
#include "harness/harness.h"

/* Each argument is a step. */
static const char scenario[] =
    "import ctypes, os, sys, time\n"
    "cuda = ctypes.CDLL(os.environ['TESTS'] + '/fakes/stateful/libcuda.so.1')\n"
    "def made(function, *arguments):\n"
    "    handle = ctypes.c_void_p()\n"
    "    function(ctypes.byref(handle), *arguments)\n"
    "    return handle\n"
    "def use(device):\n"
    "    cuda.cuInit(0)\n"
    "    cuda.cuCtxSetCurrent(made(cuda.cuDevicePrimaryCtxRetain, device))\n"
    "def launch(name):\n"
    "    kernel = made(cuda.cuModuleGetFunction, ctypes.create_string_buffer(64), name)\n"
    "    if (cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None) or\n"
    "            cuda.cuCtxSynchronize()):\n"
    "        sys.exit(1)\n"
    "def log(text, gpu='40:00', age=0, priority=4):\n"
    "    stamp = int((time.clock_gettime(time.CLOCK_MONOTONIC_RAW) - age) * 1e6)\n"
    "    text = text.replace('OWN', f'pid={os.getpid()}, name=python3')\n"
    "    text = text.replace('OTHER', 'pid=4999999, name=tenant')\n"
    "    with open('kmsg', 'a') as file:\n"
    "        file.write(f'{priority},7,{stamp},-;NVRM: Xid (PCI:0000:{gpu}): {text}\\n')\n"
    "def await_nvml():\n"
    "    while not os.path.exists('nvml-started') or not os.path.getsize('nvml-started'):\n"
    "        time.sleep(0.01)\n"
    "def event(text):\n"
    "    with open('draft', 'w') as file:\n"
    "        file.write(text)\n"
    "    os.rename('draft', 'events')\n"
    "    while os.path.exists('events'):\n"
    "        time.sleep(0.01)\n"
    "names = dict(work=b'work', fault=b'fault', spin=b'spin')\n"
    "use(0)\n"
    "for step in sys.argv[1:]:\n"
    "    launch(names[step]) if step in names else eval(step)\n";

static void prepare(void)
{
    use_stateful_driver();
    write_file("steps.py", scenario);
    write_file("kmsg", "");
    g_setenv("CUDATRACE_KERNEL_LOG", text("%s/kmsg", here()), TRUE);
    g_setenv("LD_LIBRARY_PATH", text("%s/fakes/stateful", g_getenv("TESTS")), TRUE);
    g_setenv("GPU_EVENTS", text("%s/events", here()), TRUE);
}

#define SUITE_ON_MACHINE(name) \
    TestSuite(name, .init = prepare, .fini = harness_leave, .timeout = 240)

SUITE_ON_MACHINE(machine);

#define STEPS "python3 steps.py "
#define FAULT "error[device-fault]"
#define OFF_BUS "error[gpu-off-bus]"
#define LOG(arguments) "\"log(" arguments ")\" "
#define EVENT(words) "\"event('" words "')\" "
#define TOO_LARGE "'made(cuda.cuMemAlloc_v2, ctypes.c_size_t(1 << 40))' 'sys.exit(1)'"
#define LOG_79 LOG("'79, OTHER, GPU has fallen off the bus.'")

/* NULL for a machine whose NVML does not start. */
static void set_state(const char *state)
{
    if (state)
        g_setenv("GPU_STATE", state, TRUE);
    else
        g_unsetenv("GPU_STATE");
}

static const char *expect_steps(const char *steps, const char *expected)
{
    return expect_run("", text(STEPS "%s", steps), expected);
}

/* With the preload alone, and a later report. */
static const char *expect_bare(const char *steps, const char *expected)
{
    shell("rm -rf cudatrace-traces; : >kmsg");
    traced(text(STEPS "%s", steps));
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), expected);
    return *verdict(report) ? finding_text(report, 0) : "";
}

Test(machine, a_programs_xid_is_evidence_of_its_fault)
{
    const char *steps = LOG("'31, OWN, MMU Fault: ENGINE GRAPHICS'") "fault";
    const char *evidence =
        "xid: 31 on GPU 0000:40:00, according to the kernel log, for this process. This Xid "
        "usually points at the program";
    EXPECT_CONTAINS(expect_steps(steps, FAULT), evidence);
    EXPECT_EQUAL(json_string_value(finding_fact(report_of(""), 0, "xid")), "31");
    EXPECT_CONTAINS(expect_bare(steps, FAULT), evidence);
    EXPECT_CONTAINS(expect_steps(LOG("'69, OWN, Class Error'") "fault", FAULT),
                    "for Xid 69: restart the program");
}

Test(machine, a_failed_assert_needs_no_word_on_a_healthy_gpu)
{
    const char *command =
        "FAULT_STATUS=710 ASSERTION='a.cu:1: fault|i < n' " STEPS LOG("'43, OWN, Ch 8'") "fault";
    set_state("");
    const char *finding = expect_run("", command, FAULT);
    EXPECT_LACKS(finding, "xid: ");
    EXPECT_LACKS(finding, "machine: ");
    EXPECT_EQUAL(json_string_value(finding_fact(report_of(""), 0, "xid")), "43");

    finding = expect_steps(LOG("'43, OWN, Ch 8'") "fault", FAULT);
    EXPECT_CONTAINS(finding, "xid: 43 on GPU");
    EXPECT_CONTAINS(finding, "machine: ");
    set_state("4=2");
    EXPECT_CONTAINS(expect_run("", command, FAULT), "2 uncorrectable ECC errors");
}

Test(machine, another_tenants_xid_is_not_this_runs)
{
    EXPECT_LACKS(expect_steps(LOG("'31, OTHER, MMU Fault'") "fault", FAULT), "xid");
    EXPECT_LACKS(expect_steps(LOG("'94, OTHER, Contained'") "fault", FAULT), "xid");
    EXPECT_LACKS(
        expect_steps(LOG("'13, Graphics Exception'") LOG("'43, OTHER, Ch 8'") "fault", FAULT),
        "xid");
    EXPECT_EQUAL(shell("grep -ac other_name=1 cudatrace-traces/* | grep -vc :0").out, "3\n");
    cr_expect(shell("grep -a name=tenant cudatrace-traces/* | grep -av argument=").status == 1);
    expect_steps(LOG("'31, OTHER, MMU Fault'") LOG("'94, OTHER, Contained'") "work", "");
    EXPECT_CONTAINS(
        expect_steps(LOG("'13, Graphics Exception'") LOG("'43, OWN, Ch 8'") "fault", FAULT),
        "xid: 13 on GPU");
}

Test(machine, in_a_container_the_name_and_the_time_must_do)
{
    require_command("unshare -pf --mount-proc true");
    const char *command = "unshare -pf --mount-proc cudatrace run -- " STEPS;
    const char *line = LOG("'31, pid=4999998, name=python3, MMU Fault'");
    EXPECT_CONTAINS(shell("%s %s fault", command, line).err, "for a process of this name");
    const char *twice =
        shell("%s %s" LOG("'31, pid=4999997, name=python3, MMU'") "fault", command, line).err;
    EXPECT_CONTAINS(twice, FAULT);
    EXPECT_LACKS(twice, "according to the kernel log");
    if (strstr(shell("readlink /proc/self/ns/pid").out, "4026531836"))
        EXPECT_LACKS(expect_steps(text("%s fault", line), FAULT), "xid");
}

Test(machine, nvml_alone_ties_an_xid_by_its_time)
{
    set_state("");
    g_setenv("CUDATRACE_KERNEL_LOG", "/nowhere", TRUE);
    const char *finding = expect_steps(EVENT("0 31") "fault", FAULT);
    EXPECT_CONTAINS(finding,
                    "xid: 31 on GPU 0000:40:00, according to NVML, at the time of the fault");
    EXPECT_CONTAINS(finding, "machine: GPU 0000:40:00, after the run: needs no reset; no "
                             "uncorrectable ECC errors\n");
    EXPECT_LACKS(expect_steps(EVENT("1 31") "fault", FAULT), "xid");
    expect_steps(EVENT("0 31") EVENT("0 94") "work", "");
    expect_steps(EVENT("0 94") "'sys.exit(1)'", "");
    expect_steps(EVENT("0 94") "fault", "error[gpu-memory-error-contained]");
}

Test(machine, the_log_overrules_nvml_on_whose_xid_it_is)
{
    set_state("");
    EXPECT_LACKS(expect_steps(LOG("'31, OTHER, MMU'") EVENT("0 31") "fault", FAULT), "xid");
    const char *finding = expect_steps(EVENT("0 31") LOG("'31, OWN, MMU'") "fault", FAULT);
    EXPECT_COUNT(finding, "xid: ", == 1);
    EXPECT_CONTAINS(finding, "for this process");
}

Test(machine, a_fault_of_the_whole_gpu_is_the_cause)
{
    const char *finding = expect_steps(LOG_79 "fault", OFF_BUS);
    EXPECT_CONTAINS(finding, "the GPU dropped off the PCIe bus (Xid 79 on 0000:40:00)");
    EXPECT_CONTAINS(finding, "gpu: device 0 of the process (Simulated GPU 0), on ");
    EXPECT_COUNT(finding, "then: ", == 1);
    EXPECT_CONTAINS(finding, "move to another host");
    expect_bare(LOG_79 "fault", OFF_BUS);
    expect_steps(LOG_79 "'os.abort()'", OFF_BUS);
    expect_run("--timeout 3", STEPS LOG("'119, OTHER, Timeout'") "spin",
               "error[gpu-firmware-hang]");
    EXPECT_CONTAINS(expect_run("", "FAULT_STATUS=999 " STEPS LOG_79 "fault", OFF_BUS),
                    "then: cuCtxSynchronize");
    expect_run("", "FAULT_STATUS=999 " STEPS "fault", "error[failed-call]");
}

Test(machine, several_xids_and_both_sources_give_one_finding)
{
    set_state("230=1 4=2 6=2");
    const char *finding = expect_steps(LOG("'48, An uncorrectable double bit error'") EVENT("0 48")
                                           LOG("'95, OWN, Uncontained'") LOG("'63, Row Remapper'")
                                               LOG("'154, GPU recovery action changed'") "fault",
                                       "error[gpu-memory-error]");
    EXPECT_CONTAINS(finding, "(Xid 48 on 0000:40:00)");
    EXPECT_COUNT(finding, "also: ", == 1);
    EXPECT_CONTAINS(finding, "state: needs a reset; 2 uncorrectable ECC errors since");
    EXPECT_CONTAINS(finding, "nvidia-smi -r -i 0000:40:00.0");
    cr_expect(json_integer_value(first_finding_member("count")) == 1);
}

Test(machine, an_xid_of_another_gpu_or_time_is_no_cause)
{
    expect_steps(LOG("'79, fallen', gpu='41:00'") "fault", FAULT);
    expect_steps(LOG("'79, fallen', priority=12") "fault", FAULT);
    expect_steps(LOG("'145, RLW_RXPIPE Nonfatal XC0'") "fault", FAULT);
    expect_steps(LOG("'145, RLW_RXPIPE Fatal XC0'") "fault", "error[nvlink-error]");
    expect_steps(LOG("'48, OTHER, DBE', gpu='40:00 GPU-I:05'") "fault", FAULT);
    expect_bare(LOG("'79, fallen', age=20") "fault", FAULT);
    EXPECT_LACKS(expect_bare(LOG("'31, OWN, MMU', age=90") "fault", FAULT), "xid");

    /* A line from before the run, and one from after it. */
    expect_steps(LOG_79 "fault", OFF_BUS);
    expect_steps("fault", FAULT);
    expect_bare("fault", FAULT);
    shell("sleep 3; " STEPS LOG_79);
    EXPECT_CONTAINS(shell("cat kmsg").out, "79");
    EXPECT_EQUAL(verdict(report_of("")), FAULT);
}

Test(machine, under_run_the_logs_clock_may_be_wrong)
{
    expect_steps("'time.sleep(1)' " LOG("'79, fallen', age=300") "fault", OFF_BUS);
}

Test(machine, the_programs_own_failure_stays_its_own)
{
    expect_steps(LOG_79 "work", "note[gpu-off-bus]");
    expect_steps(LOG_79 TOO_LARGE, "error[out-of-memory] warning[gpu-off-bus]");
    expect_run("",
               "FAULTING=_Z5scaleP6float4PKfm4Pair sh -c \"suspects with_pointer freed; " STEPS
               "'log(str(79))'; exit 1\"",
               FAULT " warning[gpu-off-bus]");
    expect_steps(LOG_79 "1/0", "warning[gpu-off-bus]");
    expect_run("", "'ASSERTION=a.cu:1: f|x > 0' " STEPS LOG_79 "fault",
               FAULT " warning[gpu-off-bus]");
}

Test(machine, other_ranks_follow_from_the_broken_gpu)
{
    write_file("job.sh", "RANK=0 rank waits 0 & RANK=1 " STEPS LOG_79 "fault; RANK=2 rank "
                         "loses_peer 2; kill $!; exit 1");
    const char *finding = expect_run("", "WORLD_SIZE=4 sh job.sh", OFF_BUS);
    EXPECT_CONTAINS(finding, "gpu: device 0 of rank 1 ");
    EXPECT_CONTAINS(finding, "then: in rank 1, ");
    EXPECT_CONTAINS(finding, "then: in rank 2, ");
}

Test(machine, a_report_reads_the_same_without_the_machine)
{
    const char *finding = expect_bare(LOG_79 "fault", OFF_BUS);
    shell("cudatrace pack -o bare.gz; : >kmsg");
    EXPECT_EQUAL(verdict(report_of("")), FAULT);
    EXPECT_EQUAL(finding_text(report_of("bare.gz"), 0), finding);

    set_state("230=2");
    finding = expect_steps(EVENT("0 79") "fault", OFF_BUS);
    set_state(NULL);
    shell("cudatrace pack -o run.gz");
    EXPECT_EQUAL(finding_text(report_of("run.gz"), 0), finding);
    EXPECT_CONTAINS(finding, "state: needs a reboot of the machine");
}

Test(machine, a_state_that_calls_for_action)
{
    set_state("230=1");
    EXPECT_CONTAINS(expect_run("", "FAULT_STATUS=719 " STEPS "fault", "error[gpu-needs-reset]"),
                    "nvidia-smi -r -i 0000:40:00.0");
    expect_run("--timeout 3", STEPS "spin", "error[gpu-needs-reset]");
    expect_steps("fault", FAULT " warning[gpu-needs-reset]");
    expect_steps(TOO_LARGE, "error[out-of-memory] warning[gpu-needs-reset]");
    expect_steps("work", "");
    set_state("lost");
    expect_steps("fault", OFF_BUS);
    set_state("145=1");
    expect_run("", "FAULT_STATUS=214 " STEPS "fault", "error[gpu-remap-failed]");
    expect_run("", "FAULT_STATUS=719 " STEPS "fault", FAULT " warning[gpu-remap-failed]");
}

Test(machine, old_counters_and_unsupported_fields_are_no_finding)
{
    set_state("6=3 143=2 fabric=2");
    EXPECT_CONTAINS(expect_steps("fault", FAULT),
                    "3 in the GPU's lifetime; 2 rows of memory remapped");
    set_state("bare");
    EXPECT_LACKS(expect_steps("fault", FAULT), "machine: ");
}

#define START_CUDA(result) \
    "STANDIN_INIT_RESULT=" result " python3 -c 'import ctypes, os; " \
    "os._exit(ctypes.CDLL(os.environ[\"TESTS\"] + \"/fakes/echo/libcuda.so.1\").cuInit(0) > 0)'"

Test(machine, cuda_does_not_start)
{
    set_state("fabric=2");
    EXPECT_CONTAINS(expect_run("", START_CUDA("802"), "error[fabric-manager]"),
                    "systemctl enable --now nvidia-fabricmanager");
    expect_run("", START_CUDA("999"), "error[failed-call]");
    set_state("fabric=3");
    expect_run("", START_CUDA("802"), "error[failed-call]");
    set_state("230=2");
    expect_run("", START_CUDA("999"), "error[gpu-needs-reset]");
    expect_run("", START_CUDA("100"), "warning[gpu-needs-reset] note[no-device]");
    expect_run("", "CUDA_VISIBLE_DEVICES= " START_CUDA("0"), "note[no-device]");
}

static void expect_helper_gone(void)
{
    cr_expect(shell("p=$(cat nvml-started) && timeout 20 sh -c \"while grep -qs '^State:.[^Z]' "
                    "/proc/$p/status; do sleep 0.05; done\"")
                  .status == 0);
    shell("rm nvml-started");
}

Test(machine, an_nvml_that_hangs_or_crashes_changes_nothing)
{
    const char *const states[][2] = {{"hangs", "NVML did not answer within 3 s"},
                                     {"hangs-later", "NVML did not answer within 3 s"},
                                     {"crashes", "NVML crashed"}};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        set_state(states[i][0]);
        struct result result = shell("cudatrace run -- " STEPS "'await_nvml()' fault");
        cr_expect(result.status == 1);
        EXPECT_EQUAL(verdict(report_of("")), FAULT);
        EXPECT_CONTAINS(finding_text(report_of(""), 0), states[i][1]);
        expect_helper_gone();
        cr_expect(shell("cudatrace check -- " STEPS "'await_nvml()' work").status == 0);
        expect_helper_gone();
    }
}

Test(machine, the_helper_is_no_part_of_the_command)
{
    set_state("loads-driver");
    expect_run("--timeout 3", STEPS "'await_nvml()' spin", "error[hang]");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "needs no reset");
    EXPECT_LACKS(gaps(report_of("")), "untraceable-program");
    EXPECT_EQUAL(shell("cat cudatrace-traces/* | grep -ao 'killed=[0-9]*' | wc -l").out, "1\n");
    expect_helper_gone();

    write_file("look.sh", "p=$(cat nvml-started); readlink /proc/$p/fd/* | cut -d: -f1 | sort\n"
                          "grep -c libcudatrace /proc/$p/maps; kill -9 $1");
    const char *seen = shell("cudatrace run -- " STEPS
                             "'await_nvml()' \"os.system(f'sh look.sh {os.getppid()}')\" 7<kmsg")
                           .out;
    if (g_str_equal(shell("id -u").out, "0\n"))
        EXPECT_EQUAL(seen, "/dev/null\n/dev/null\n/dev/null\nsocket\n0\n");
    expect_helper_gone();
}

Test(machine, nvml_is_not_started_without_need)
{
    set_state("");
    cr_expect(shell("cudatrace run -- sh -c 'sleep 0.3; exit 3'").status == 3);
    EXPECT_CONTAINS(shell("CUDATRACE_NVML=0 cudatrace run -- " STEPS "fault").err, FAULT);
    EXPECT_CONTAINS(shell("LD_PRELOAD=$PRELOAD cudatrace run -- " STEPS "fault").err, FAULT);
    expect_bare("fault", FAULT);
    cr_expect(shell("test -e nvml-started").status == 1);
    expect_steps("fault", FAULT);
    cr_expect(shell("test -e nvml-started").status == 0);
}

static json_t *doctor(const char *variables)
{
    return findings_of(text("LD_LIBRARY_PATH=$TESTS/fakes/echo/driver-only:$LD_LIBRARY_PATH %s "
                            "PATH=$TESTS/../bin cudatrace doctor --timeout 2",
                            variables));
}

/* Leaves out what this machine's own toolkit adds. */
static const char *expect_doctor(const char *variables, const char *expected)
{
    json_t *report = doctor(variables);
    json_t *findings = json_object_get(report, "findings");
    for (size_t i = json_array_size(findings); i-- > 0;) {
        const char *rule = json_string_value(json_object_get(json_array_get(findings, i), "rule"));
        if (!g_regex_match_simple("^(gpu-[nor]|fabric|driver-unresponsive|failed-call)", rule, 0,
                                  0))
            json_array_remove(findings, i);
    }
    EXPECT_EQUAL(verdict(report), expected);
    return *verdict(report) ? finding_text(report, 0) : "";
}

Test(machine, doctor_shows_the_state_and_the_xids)
{
    shell(STEPS LOG("'31, OTHER, MMU Fault'")
              LOG("'79, pid=\\'<unknown>\\', name=<unknown>, gone'"));
    set_state("6=1 143=1 144=1 fabric=3");
    const char *shown = shell("cudatrace doctor").out;
    EXPECT_CONTAINS(shown, "Health     GPU 0000:40:00: needs no reset; 0 uncorrectable ECC errors "
                           "since the driver started, 1 in the GPU's lifetime; 1 row of memory "
                           "remapped after such errors; a remapping waits for the next reset; "
                           "NVLink fabric: ready\n           GPU 0000:41:00: needs no reset;");
    EXPECT_CONTAINS(shown, "Xid 31 on GPU 0000:40:00: MMU Fault\n");
    EXPECT_CONTAINS(shown, "Xid 79 on GPU 0000:40:00: gone\n");
    EXPECT_LACKS(shown, "tenant");
    json_t *machine = json_object_get(doctor(""), "machine");
    json_t *health = json_array_get(json_object_get(machine, "health"), 0);
    EXPECT_EQUAL(json_string_value(json_object_get(health, "recovery")), "none");
    cr_expect(json_is_true(json_object_get(health, "remap_pending")));
    cr_expect(json_array_size(json_object_get(machine, "xids")) == 2);
    expect_doctor("", "");
    EXPECT_CONTAINS(expect_doctor("STANDIN_INIT_RESULT=999", "error[failed-call]"), "(Xid 79 on ");
    EXPECT_CONTAINS(shell("CUDATRACE_KERNEL_LOG=/nowhere cudatrace doctor").out,
                    "Xids       unknown: cannot read /nowhere: No such file");
}

Test(machine, doctor_names_what_calls_for_action)
{
    expect_doctor("GPU_STATE=bare", "");
    expect_doctor("GPU_STATE=230=1", "error[gpu-needs-reset]");
    expect_doctor("GPU_STATE=230=4", "warning[gpu-needs-reset]");
    expect_doctor("GPU_STATE=145=1", "warning[gpu-remap-failed]");
    EXPECT_CONTAINS(expect_doctor("GPU_STATE=lost STANDIN_INIT_RESULT=999", OFF_BUS),
                    "then: cuInit");
    expect_doctor("GPU_STATE=fabric=2", "");
    expect_doctor("GPU_STATE=fabric=2 STANDIN_INIT_RESULT=802", "error[fabric-manager]");
    expect_doctor("GPU_STATE='fabric=3 fabric-failed'", "warning[fabric-manager]");
    EXPECT_CONTAINS(expect_doctor("GPU_STATE=hangs", "warning[driver-unresponsive]"),
                    "NVML did not answer within 2 s");
    expect_doctor("GPU_STATE=crashes", "warning[driver-unresponsive]");
}

Test(machine, a_scheduler_can_tell_a_broken_gpu_from_a_bug)
{
    const char *run = "cudatrace run --exit-code machine=75 -- " STEPS;
    cr_expect(shell("%s" LOG_79 "fault", run).status == 75);
    EXPECT_EQUAL(json_string_value(first_finding_member("retry")), "elsewhere");
    cr_expect(shell("%s fault", run).status == 1);
    const char *without_xid = json_string_value(first_finding_member("fingerprint"));
    cr_expect(shell("%s" LOG("'31, OWN, MMU Fault'") "fault", run).status == 1);
    EXPECT_EQUAL(json_string_value(finding_fact(report_of(""), 0, "xid")), "31");
    EXPECT_EQUAL(json_string_value(first_finding_member("fingerprint")), without_xid);
}

Test(machine, a_program_that_worked_on_and_then_chose_to_fail)
{
    expect_steps(LOG("'74, OTHER, NVLink: fatal error'") "'time.sleep(0.3)' work 'sys.exit(2)'",
                 "warning[nvlink-error]");
}
