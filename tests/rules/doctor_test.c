#include "harness/harness.h"

SUITE(doctor);

#define STANDIN "LD_LIBRARY_PATH=$TESTS/fakes/echo/driver-only "
#define HOST_DRIVER \
    "bare r/usr/lib64/libcuda.so.550.54.14 libcuda.so.1; kernel_module r 550.54.14; "

static const char *expect_doctor(const char *arguments, const char *expected)
{
    json_t *report = findings_of(text("cudatrace doctor --root r %s", arguments));
    cr_expect(g_str_equal(verdict(report), expected), "gave \"%s\", not \"%s\"", verdict(report),
              expected);
    return *verdict(report) ? finding_text(report, 0) : "";
}

Test(doctor, describes_a_sound_machine)
{
    make_files(HOST_DRIVER
               "c=r/usr/local/cuda-12.4; toolkit $c 12040 13; ln -s /usr/local/cuda-12.4 "
               "r/usr/local/cuda; "
               "bare $c/lib64/libcudart.so.12.4.127 libcudart.so.12; mkdir -p r/etc r/usr/bin "
               "r/proc/driver/nvidia/gpus/0; "
               "touch r/usr/bin/gcc-13 r/.dockerenv; ln -s gcc-13 r/usr/bin/gcc; echo "
               "'PRETTY_NAME=\"Some Linux\"' >r/etc/os-release; "
               "printf 'Model: \\t Tesla T4\\n' >r/proc/driver/nvidia/gpus/0/information; "
               "s=r/usr/local/lib/python3.10/dist-packages; "
               "bare $s/nvidia/cudnn/lib/libcudnn.so.9 libcudnn.so.9; wheel $s nvidia_cudnn_cu12 "
               "9.1.0.70 nvidia/cudnn/lib/libcudnn.so.9");
    EXPECT_EQUAL(
        shell("cudatrace doctor --root r | sed 1d").out,
        text(
            "System     Some Linux, in a container, unpacked in %s/r\nModule     550.54.14; device "
            "files present\nDriver     /usr/lib64/libcuda.so.550.54.14 [the default folders]\nGPU  "
            "      Tesla T4, as the kernel lists it\nnvcc       /usr/local/cuda/bin/nvcc, CUDA "
            "12.4 [its usual place; it is not on PATH]\nCompiler   /usr/bin/gcc 13; nvcc accepts "
            "gcc up to 13\nVariables  LD_LIBRARY_PATH is not set\nLibraries  (* marks what the "
            "loader finds for a program with no RPATH or RUNPATH)\n    /usr/local/cuda-12.4/lib64 "
            "(toolkit): cudart 12.4.127\n  * /usr/lib64 (system): driver 550.54.14\n    "
            "/usr/local/lib/python3.10/dist-packages/nvidia/cudnn/lib (pip): cudnn 9.1.0.70\n\nNo "
            "findings.\n",
            here()));
}

Test(doctor, library_newer_than_the_running_module)
{
    make_files("bare r/usr/lib64/libcuda.so.550.40.07 libcuda.so.1; " HOST_DRIVER
               "kernel_module r 550.40.07");
    const char *finding = expect_doctor("", "error[driver-mismatch]");
    EXPECT_CONTAINS(
        finding, "the driver's library is version 550.54.14, but its kernel module is 550.40.07");
    EXPECT_CONTAINS(finding, "fix: reboot");
}

Test(doctor, old_compat_driver_ranks_first_in_the_cache)
{
    make_files(HOST_DRIVER "bare r/usr/local/cuda/compat/libcuda.so.520.61.05 libcuda.so.1");
    expect_doctor("", "");
    if (shell("source $TESTS/elf_fixtures.sh; cache r /usr/local/cuda/compat /usr/lib64").status !=
        0)
        cr_skip_test("ldconfig -r is not allowed here");
    EXPECT_CONTAINS(
        expect_doctor("", "error[driver-mismatch]"),
        "fix: remove /usr/local/cuda/compat from /etc/ld.so.conf.d/0-cuda.conf, and run ldconfig");
    /* A compat driver that is newer than the module is doing its job. */
    make_files("rm r/usr/local/cuda/compat/*; bare r/usr/local/cuda/compat/libcuda.so.580.65.06 "
               "libcuda.so.1");
    expect_doctor("", "");
}

Test(doctor, linux_driver_under_wsl)
{
    make_files("bare r/usr/lib64/libcuda.so.535.54.03 libcuda.so.1; bare "
               "r/usr/lib/wsl/lib/libcuda.so.1.1 libcuda.so.1; "
               "mkdir -p r/proc/sys/kernel; echo 5.15.153.1-microsoft-standard-WSL2 "
               ">r/proc/sys/kernel/osrelease");
    EXPECT_CONTAINS(expect_doctor("", "error[driver-mismatch]"),
                    "remove the Linux NVIDIA driver packages");
    expect_doctor("--library-path /usr/lib/wsl/lib", "");
    shell("rm -r r/usr/lib64");
    EXPECT_CONTAINS(expect_doctor("", "error[library-not-on-path]"),
                    "export LD_LIBRARY_PATH=/usr/lib/wsl/lib$");
}

Test(doctor, missing_or_stub_driver)
{
    make_files("mkdir r");
    expect_doctor("", "note[no-driver]");
    make_files(
        "kernel_module r 550.54.14; bare r/usr/local/cuda/lib64/stubs/libcuda.so libcuda.so.1");
    EXPECT_CONTAINS(expect_doctor("", "error[no-driver]"),
                    "only the driver's library is out of reach");
    expect_doctor("--library-path /usr/local/cuda/lib64/stubs", "error[stub-driver]");
}

Test(doctor, jetson_from_outside)
{
    make_files("t=r/usr/lib/aarch64-linux-gnu; bare $t/libc.so.6 libc.so.6; bare "
               "$t/tegra/libcuda.so.1.1 libcuda.so.1; "
               "poke $t/tegra/libcuda.so.1.1 18 '\\0267'; mkdir r/etc; echo '# R32 (release), "
               "REVISION: 7.1, GCID: 1' >r/etc/nv_tegra_release");
    const char *output =
        shell("cudatrace doctor --root r --library-path /usr/lib/aarch64-linux-gnu/tegra").out;
    EXPECT_CONTAINS(output, "Jetson R32 (release), REVISION: 7.1");
    EXPECT_CONTAINS(output,
                    "* /usr/lib/aarch64-linux-gnu/tegra (jetson): driver 1.1\n\nNo findings");
}

Test(doctor, toolkit_that_does_not_fit)
{
    make_files(HOST_DRIVER "toolkit r/usr/local/cuda 13000 15; mkdir r/usr/bin; touch "
                           "r/usr/bin/gcc-15; ln -s gcc-15 r/usr/bin/gcc");
    EXPECT_CONTAINS(expect_doctor("", "warning[driver-too-old]"),
                    "update the NVIDIA driver to 580.65.06 or later");
    make_files("toolkit r/usr/local/cuda 12090 14");
    EXPECT_CONTAINS(expect_doctor("", "warning[host-compiler-unsupported]"),
                    "CUDA 12.9 accepts gcc up to 14, but the build uses gcc 15");
    make_files("toolkit r/usr/local/cuda 19000 20");
    expect_doctor("", "");
    EXPECT_CONTAINS(shell("cudatrace doctor --root r").out,
                    "CUDA 19.0 (unknown to this cudatrace)");
}

static const char *live_verdict(const char *variables)
{
    return verdict(findings_of(text(STANDIN "%s cudatrace doctor --timeout 1", variables)));
}

Test(doctor, asks_the_driver)
{
    make_files("toolkit a 13000 99; toolkit b 12040 99");
    const char *tools = text("CUDACXX=%s/a/bin/nvcc CUDA_HOME=%s/", here(), here());
    EXPECT_CONTAINS(shell(STANDIN "cudatrace doctor").out,
                    "up to 13.0\nGPU 0      Stand-in GPU 0, compute capability 9.0");
    EXPECT_EQUAL(live_verdict(text("%sa", tools)), "");
    EXPECT_EQUAL(live_verdict(text("%sb", tools)), "warning[toolkit-mismatch]");
    EXPECT_EQUAL(live_verdict(text("%sa STANDIN_CAPABILITY=6", tools)), "warning[gpu-unsupported]");
    EXPECT_EQUAL(live_verdict(text("%sa STANDIN_VERSION=12040", tools)), "warning[driver-too-old]");
    EXPECT_EQUAL(live_verdict(text("%sa CUDA_VISIBLE_DEVICES=", tools)), "error[no-device]");
    EXPECT_EQUAL(live_verdict(text("%sa STANDIN_INIT_RESULT=999", tools)), "error[failed-call]");
}

Test(doctor, outlives_a_driver_that_crashes_or_hangs)
{
    EXPECT_CONTAINS(finding_text(findings_of(STANDIN "STANDIN_INIT_CRASHES=1 cudatrace doctor"), 0),
                    "the driver crashed while starting");
    EXPECT_CONTAINS(
        finding_text(findings_of(STANDIN "STANDIN_INIT_HANGS=1 cudatrace doctor --timeout 1"), 0),
        "the driver did not start within 1 s");
}

Test(doctor, paths_that_will_spoil_a_build)
{
    const char *doctor = "cudatrace doctor";
    json_t *report =
        findings_of(text("CPATH=/usr/include:/usr/bin:/opt/x/sbin/ " STANDIN "%s", doctor));
    EXPECT_CONTAINS(verdict(report), "warning[not-a-header]");
    EXPECT_CONTAINS(shell("CPATH=/usr/include:/usr/bin %s", doctor).out,
                    "take /usr/bin out of CPATH");
    EXPECT_LACKS(verdict(findings_of(
                     text("CPATH=/usr/include:/opt/cabin:/opt/bin/include " STANDIN "%s", doctor))),
                 "not-a-header");
    make_files(HOST_DRIVER "bare r/k/stubs/libcuda.so libcuda.so.1; rm r/k/stubs/libcuda.so.1");
    EXPECT_CONTAINS(expect_doctor("--library-path /k/stubs", "warning[stub-driver]"),
                    "move /k/stubs from LD_LIBRARY_PATH");
    expect_doctor("--library-path /k/stubs-of-mine", "");
}
