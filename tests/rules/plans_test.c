/* What is wrong with an engine's file: when a program loads it, and by `deps`. */
#include "harness/harness.h"

SUITE_STATEFUL(plans);

/* The headers are as real plans have them, of 8.6 and later and of 8.5. */
#define MAKE_PLANS \
    "python3 -c \"import struct; " \
    "new = lambda *version: (b'ftrt' + struct.pack('<IQQ4BI', 0, 1, 4000, *version, " \
    "0)).ljust(4000, b'w'); " \
    "tags = b''.join(bytes([2, 128, 1, 0, number]) for number in (8, 5, 3, 1)); " \
    "old = (b'ptrt' + struct.pack('<IQQ', 0, 232, 3976) + tags).ljust(4000, b'w'); " \
    "details = b'{\\\"hunter2\\\": \\\"ftrt or not\\\"}'; " \
    "files = dict(own=new(10, 3, 0, 26), earlier=new(10, 0, 1, 6), later=new(10, 15, 1, 29), " \
    "old=old, " \
    "cut=new(10, 3, 0, 26)[:3999], old_cut=old[:1000], stump=b'ftrt', empty=b'', " \
    "zeros=bytes(500), " \
    "header=struct.pack('<I', len(details)) + details + new(10, 3, 0, 26), " \
    "onnx=b'\\x08\\x08\\x12\\x07hunter2', " \
    "lfs=b'version https://git-lfs.github.com/spec/v1\\n', zip=b'PK\\3\\4' + old, text=b'hunter2 " \
    "' * 99); " \
    "[open(name + '.engine', 'wb').write(contents) for name, contents in files.items()]\""

static const char *const broken[][3] = {
    {"cut", "engine-damaged", "is cut short: it has 3999 of its 4000 bytes\n"},
    {"stump", "engine-damaged", "is cut short: it has only 4 bytes\n"},
    {"empty", "engine-damaged", "is empty\n"},
    {"zeros", "engine-damaged", "nothing but zeros\n"},
    {"header", "not-an-engine", "has a header of 30 bytes in front of the plan"},
    {"onnx", "not-an-engine", "is an ONNX model"},
    {"lfs", "not-an-engine", "is a Git LFS pointer"},
    {"zip", "not-an-engine", "is a zip archive"},
    {"text", "not-an-engine", "does not start as a TensorRT engine does\n"},
    {"old", "engine-version", "was built by TensorRT 8.5.3.1, but 10.3.0 is "},
    {"later", "engine-version", "was built by TensorRT 10.15.1.29, but 10.3.0 is "},
};

Test(plans, a_refused_file_is_told_by_its_first_bytes)
{
    make_files(MAKE_PLANS);
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        const char *finding = expect_run("", text("engines load_file %s.engine", broken[i][0]),
                                         text("error[tensorrt-%s]", broken[i][1]));
        EXPECT_CONTAINS(finding, broken[i][2]);
        EXPECT_CONTAINS(finding, "\nfrom: load at engines.c:");
    }
    EXPECT_CONTAINS(
        expect_run("", "engines load_file old_cut.engine", "error[tensorrt-engine-damaged]"),
        "1000 of its 4000 bytes");
    EXPECT_EQUAL(
        shell("cat cudatrace-traces/*.trace | grep -a -c -e hunter2 -e 68756e74657232").out, "0\n");
}

Test(plans, the_fix_for_a_header_leaves_the_plan)
{
    make_files(MAKE_PLANS);
    EXPECT_CONTAINS(
        expect_run("", "engines load_file header.engine", "error[tensorrt-not-an-engine]"),
        "tail -c +31 model.engine");
    cr_expect(shell("tail -c +31 header.engine | cmp - own.engine").status == 0);
}

Test(plans, a_whole_plan_is_refused_for_the_librarys_own_reason)
{
    make_files(MAKE_PLANS);
    g_setenv("REFUSAL", "3: getPluginCreator could not find plugin: Decode_TRT version: 1", TRUE);
    expect_run("", "engines load_file own.engine", "error[tensorrt-plugin]");
    expect_run("", "engines load_file earlier.engine", "error[tensorrt-plugin]");
    g_setenv("REFUSAL", "something new", TRUE);
    EXPECT_CONTAINS(expect_run("", "engines load_file own.engine", "error[tensorrt-error]"),
                    "deserializeCudaEngine failed\n");
}

Test(plans, a_program_that_goes_on_with_another_engine_gets_a_note)
{
    make_files(MAKE_PLANS);
    expect_run("", "env FALLBACK=1 engines load_file old.engine", "note[tensorrt-engine-version]");
}

#define DEPS "cudatrace deps --root root "

static void make_machine(void)
{
    make_files("mkdir -p root/usr/lib && (cd root && " MAKE_PLANS ")");
    make_files("cp $TESTS/fakes/stateful/libnvinfer.so.10 root/usr/lib/libnvinfer.so.10.3.0");
}

Test(plans, deps_says_the_same)
{
    make_machine();
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        json_t *report = findings_of(text(DEPS "/%s.engine", broken[i][0]));
        EXPECT_EQUAL(verdict(report), text("error[tensorrt-%s]", broken[i][1]));
        EXPECT_CONTAINS(finding_text(report, 0), broken[i][2]);
    }
    EXPECT_EQUAL(verdict(findings_of(DEPS "/own.engine")), "");
    EXPECT_CONTAINS(shell(DEPS "/own.engine").out,
                    "/own.engine: an engine of TensorRT 10.3.0.26\n");
    EXPECT_EQUAL(verdict(findings_of(DEPS "/earlier.engine")), "warning[tensorrt-engine-version]");
}

Test(plans, deps_says_when_it_cannot_compare_versions)
{
    make_machine();
    make_files("mv root/usr/lib/libnvinfer.so.10.3.0 root/usr/lib/libnvinfer.so.10");
    EXPECT_CONTAINS(shell(DEPS "/later.engine").out, "only the major version");
    make_files("rm root/usr/lib/libnvinfer.so.10");
    EXPECT_EQUAL(verdict(findings_of(DEPS "/own.engine")), "note[tensorrt-engine-version]");
}

Test(plans, deps_takes_another_file_for_an_engine_only_by_its_contents)
{
    make_machine();
    make_files("cp root/cut.engine root/model.bin && cp root/lfs.engine root/libmodel.so");
    EXPECT_EQUAL(verdict(findings_of(DEPS "/model.bin")), "error[tensorrt-engine-damaged]");
    cr_expect(shell(DEPS "/libmodel.so").status == 2);
}

Test(plans, tensorrt_rtx_is_recognised_and_left_alone)
{
    make_files("python3 -c \"open('libtensorrt_rtx.so.1', "
               "'wb').write(open('$TESTS/fakes/stateful/libnvinfer.so.10', 'rb')"
               ".read().replace(b'libnvinfer.so.10', bytes(16)))\"");
    expect_run(
        "",
        "sh -c 'LD_PRELOAD=$LD_PRELOAD:$TESTS/fakes/stateful/libcuda.so.1:./libtensorrt_rtx.so.1 "
        "engines small_output 1'",
        "");
    EXPECT_CONTAINS(gaps(report_of("")), "unsupported-library");
    EXPECT_CONTAINS(expect_log("./app: error while loading shared libraries: libtensorrt_rtx.so.1: "
                               "cannot open shared object file: No such file or directory\n",
                               "error[library-not-installed]"),
                    "pip install tensorrt-rtx");
}
