/* Whose fault a finding is, and its fingerprint. */
#include "harness/harness.h"

SUITE_STATEFUL(blame);
SUITE_STATEFUL(fingerprints);

#define FAULT "error[device-fault]"
#define BARE_FAULT "work after_earlier_work stream"
#define RECORDED "$TESTS/recorded/gpu/"
#define XID(number, rest) "NVRM: Xid (PCI:0000:3b:00): " #number ", pid=1, name=app, " rest

static const char *member(json_t *report, const char *key)
{
    json_t *finding = json_array_get(json_object_get(report, "findings"), 0);
    const char *value = json_string_value(json_object_get(finding, key));
    cr_assert(value, "no %s in %s", key, json_dumps(report, 0));
    return value;
}

static const char *blame(json_t *report)
{
    return text("%s %s", member(report, "fault"), member(report, "retry"));
}

static json_t *explained(const char *log)
{
    write_file("log", log);
    return findings_of("cudatrace explain log");
}

static void expect_blames(const char *const cases[][2], size_t count,
                          json_t *(*report_on)(const char *))
{
    for (size_t i = 0; i < count; i++)
        EXPECT_EQUAL(text("%s: %s", cases[i][0], blame(report_on(cases[i][0]))),
                     text("%s: %s", cases[i][0], cases[i][1]));
}

Test(blame, a_device_fault_is_the_programs_only_with_evidence)
{
    static const char *const cases[][2] = {
        {BARE_FAULT, "unknown unknown"},
        {"FAULT_STATUS=719 " BARE_FAULT, "unknown unknown"},
        {"ACCESS=0x7000000000 suspects with_pointer device", "unknown unknown"},
        {"ACCESS=0x1003000 suspects with_pointer device", "program no"},
        {"ACCESS=64 suspects with_pointer null", "program no"},
        {"suspects with_pointer freed", "program no"},
        {"suspects with_pointer host", "program no"},
        {"ASSERTION='a.cu:1: f|i < n' " BARE_FAULT, "program no"},
        {"FAULT_STATUS=716 " BARE_FAULT, "program no"},
        {"FAULT_STATUS=214 " BARE_FAULT, "machine elsewhere"},
        {"FAULT_STATUS=220 suspects with_pointer host", "machine elsewhere"},
    };
    expect_blames(cases, G_N_ELEMENTS(cases), diagnose);
}

Test(blame, an_unknown_device_fault_says_how_to_tell)
{
    EXPECT_CONTAINS(expect_run("", BARE_FAULT, FAULT), "fix: to rule out a bad GPU");
    EXPECT_CONTAINS(shell("cudatrace report").out, "\n  fault    the program's or the machine's\n");
    EXPECT_LACKS(expect_run("", "suspects with_pointer freed", FAULT), "bad GPU");
    EXPECT_LACKS(expect_run("", "FAULT_STATUS=214 " BARE_FAULT, FAULT), "rule out");
}

Test(blame, memory_that_a_stranger_holds_is_not_the_programs_fault)
{
    EXPECT_EQUAL(blame(report_of(RECORDED "beside-stranger-static-13")), "environment elsewhere");
    EXPECT_EQUAL(blame(report_of(RECORDED "shares-one-gpu-static-13")), "program no");
    EXPECT_EQUAL(blame(diagnose("OTHERS_MIB=700 steps alloc:600 exit:1")), "environment elsewhere");
    EXPECT_EQUAL(blame(diagnose("OTHERS_MIB=700 steps alloc:2000 exit:1")), "program no");
    EXPECT_EQUAL(blame(diagnose("steps alloc:500 alloc:400 alloc:300 exit:1")), "program no");
}

Test(blame, of_real_runs)
{
    static const char *const cases[][2] = {
        {RECORDED "bad-label-static-13", "program no"},
        {RECORDED "dumped-overflow-static-13", "program no"},
        {RECORDED "bad-slot-static-13", "unknown unknown"},
        {RECORDED "deadlock-static-13", "unknown unknown"},
        {RECORDED "cublas-bad-argument-static-13", "program no"},
        {RECORDED "no-device-static-13", "environment no"},
        {RECORDED "unknown-device-shared-13", "environment unknown"},
        {RECORDED "no-kernel-image-static-13", "environment no"},
    };
    expect_blames(cases, G_N_ELEMENTS(cases), report_of);
}

Test(blame, of_logs)
{
    static const char *const cases[][2] = {
        {"error: cudaErrorSystemNotReady", "machine elsewhere"},
        {"error: cudaErrorECCUncorrectable", "machine elsewhere"},
        {"error: cudaErrorDevicesUnavailable", "environment elsewhere"},
        {"error: cudaErrorIllegalAddress", "unknown unknown"},
        {"error: cudaErrorMisalignedAddress", "program no"},
        {"error: cudaErrorInvalidPitchValue", "program no"},
        {"error: ncclRemoteError", "unknown unknown"},
        {XID(79, "GPU has fallen off the bus."), "machine elsewhere"},
        {XID(94, "Contained: SM (0x1). RST: No, D-RST: No"), "machine yes"},
        {XID(31, "Ch 00000008, intr 00000000. MMU Fault: ENGINE GRAPHICS"), "unknown unknown"},
    };
    expect_blames(cases, G_N_ELEMENTS(cases), explained);
}

Test(blame, every_format_shows_it_but_not_for_a_note)
{
    expect_run("", "steps bad exit:1", "error[launch-config]");
    static const char *const formats[] = {"text", "html", "junit", "github"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        EXPECT_COUNT(shell("cudatrace report --format %s", formats[i]).out,
                     "s; a retry will not help", == 1);
    expect_run("", "steps alloc:2000 launch", "note[out-of-memory]");
    EXPECT_LACKS(shell("cudatrace report -v").out, "a retry");
    cr_expect(strlen(member(report_of(""), "fingerprint")) == 16);
}

Test(blame, a_finding_from_the_output_is_stored_with_it)
{
    write_file("said", XID(94, "Contained: SM (0x1). RST: No, D-RST: No\n"));
    shell("cudatrace run --read-output --format json --output first -- sh -c 'cat said; exit 1'");
    json_auto_t *first = json_load_file("first", 0, NULL);
    EXPECT_EQUAL(blame(first), "machine yes");
    EXPECT_EQUAL(blame(report_of("")), "machine yes");
    EXPECT_EQUAL(member(report_of(""), "fingerprint"), member(first, "fingerprint"));
}

static const char *with_site_keys(const char *keys)
{
    shell("mkdir -p site");
    write_file("site/own.ini",
               text("[site-fan]\nmessage = the fan has stopped\ntitle = no fan\ncause = dust\n"
                    "fix = ask\nexample = the fan has stopped\nnear-miss = the fan runs\n%s",
                    keys));
    write_file("log", "the fan has stopped\n");
    return "cudatrace explain --signatures site log";
}

Test(blame, a_site_may_state_it)
{
    EXPECT_EQUAL(blame(findings_of(with_site_keys(""))), "unknown unknown");
    EXPECT_EQUAL(blame(findings_of(with_site_keys("fault = machine"))), "machine elsewhere");
    EXPECT_EQUAL(blame(findings_of(with_site_keys("fault = machine\nretry = yes"))), "machine yes");
    EXPECT_CONTAINS(shell("%s", with_site_keys("fault = mine")).err,
                    "own.ini:8: \"mine\" is not one of program, environment, machine, unknown");
    EXPECT_CONTAINS(shell("%s", with_site_keys("retry = 3")).err, "\"3\" is not one of no, yes,");
}

static const char *of_run(const char *command)
{
    return member(diagnose(command), "fingerprint");
}

static const char *of_recording(const char *name)
{
    return member(report_of(text(RECORDED "%s", name)), "fingerprint");
}

static const char *of_log(const char *log)
{
    return member(explained(log), "fingerprint");
}

static void expect_pairs(const char *const pairs[][2], size_t count,
                         const char *(*fingerprint)(const char *), bool are_same)
{
    for (size_t i = 0; i < count; i++)
        cr_expect(g_str_equal(fingerprint(pairs[i][0]), fingerprint(pairs[i][1])) == are_same,
                  "%s\nand\n%s\nshould %s", pairs[i][0], pairs[i][1],
                  are_same ? "agree" : "differ");
}

Test(fingerprints, of_the_stand_in_driver)
{
    static const char *const same[][2] = {
        {"steps bad", "RANK=3 steps launch launch bad bad"},
        {"steps bad", "./moved/steps bad"},
        {"steps alloc:2000 exit:1", "steps alloc:3000 exit:1"},
        {"steps launch:fault sync", "steps launch:fault cublas"},
        {"steps launch launch:fault sync", "steps launch launch launch:fault cublas"},
        {"FAULT_STATUS=214 steps launch:fault sync", "FAULT_STATUS=214 " BARE_FAULT},
    };
    static const char *const different[][2] = {
        {"steps bad", "steps bad:elsewhere"},
        {"steps launch:fault sync", BARE_FAULT},
        {"steps launch:fault sync", "FAULTING=other steps launch:other sync"},
        {"steps launch:fault sync", "FAULT_STATUS=716 steps launch:fault sync"},
        {"steps launch launch:fault sync", "work among_many"},
        {"steps alloc:2000 exit:1", "OTHERS_MIB=700 steps alloc:600 exit:1"},
        {"ASSERTION='a.cu:1: f|i < n' " BARE_FAULT, "ASSERTION='a.cu:2: f|j < n' " BARE_FAULT},
    };
    g_setenv("LD_LIBRARY_PATH", shell("printf %%s $TESTS/fakes/stateful").out, TRUE);
    cr_assert(shell("mkdir moved && cp $(command -v steps) moved").status == 0);
    expect_pairs(same, G_N_ELEMENTS(same), of_run, true);
    expect_pairs(different, G_N_ELEMENTS(different), of_run, false);
}

Test(fingerprints, of_real_runs)
{
    static const char *const same[][2] = {
        {"wild-store-shared-12", "wild-store-static-13"},
        {"out-of-memory-shared-12", "out-of-memory-static-13"},
        {"keeps-losses-static-13", "keeps-losses-expandable-static-13"},
        {"mpirun-static-13", "torchrun-static-13"},
        {"old-library-shared-12", "torch-old-extension-static-13"},
    };
    static const char *const different[][2] = {
        {"bad-label-static-13", "bad-token-static-13"},
        {"bad-label-static-13", "padded-labels-static-13"},
        {"bad-slot-static-13", "bad-index-in-cupy-static-13"},
        {"keeps-losses-static-13", "keeps-spectra-static-13"},
        {"cudnn-channels-static-13", "cudnn-output-channels-static-13"},
        {"deadlock-static-13", "spins-static-13"},
    };
    expect_pairs(same, G_N_ELEMENTS(same), of_recording, true);
    expect_pairs(different, G_N_ELEMENTS(different), of_recording, false);
}

#define MISSING(library) \
    "error while loading shared libraries: " library ": cannot open shared object file: No such " \
    "file or directory"

Test(fingerprints, of_logs)
{
    static const char *const same[][2] = {
        {XID(79, "GPU has fallen off the bus."),
         "x\n[12.5] NVRM: Xid (PCI:0000:af:00): 79, pid=77, name=b, GPU has fallen off the bus."},
        {"/opt/a/app: " MISSING("libcudnn.so.9"), "/srv/b/app: " MISSING("libcudnn.so.9")},
        {"alpha 10:01 Error: no row 17 in /a/b", "x\nbeta 11:22 Error: no row 4 in /c/d"},
    };
    static const char *const different[][2] = {
        {"app: " MISSING("libcudnn.so.9"), "app: " MISSING("libcublas.so.12")},
        {"error: cudaErrorInvalidValue", "error: ncclUnhandledCudaError"},
        {"Error: no row 17", "Error: the disk is gone"},
    };
    expect_pairs(same, G_N_ELEMENTS(same), of_log, true);
    expect_pairs(different, G_N_ELEMENTS(different), of_log, false);
}
