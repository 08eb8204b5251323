/* What must not hide a failure in a log, and what must not pass for one. */
#include "harness/harness.h"

SUITE(log_verdicts);

#define FULL "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
#define FAULT "RuntimeError: CUDA error: an illegal memory access was encountered"
#define HARMLESS \
    "E cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to register factory for " \
    "plugin cuDNN when one has already been registered"
#define OLD_DRIVER \
    "UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found " \
    "version 11040)."
#define UNKNOWN "error[no-known-cause]"

static void expect_verdicts(const char *const (*rows)[2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect_log(rows[i][0], rows[i][1]);
}

Test(log_verdicts, words_near_an_error_do_not_make_it_a_quotation)
{
    static const char *const rows[][2] = {
        {"Epoch 3 | step 100 | " FAULT, "error[device-fault]"},
        {"2024-01-01 10:00:00 | 4242 | ERROR | " FULL, "error[out-of-memory]"},
        {"#4 1.5    12 | puts(\"CUDA error: out of memory\");", ""},
        {"Check PASSED; CUDA error: out of memory", "error[out-of-memory]"},
        {"could not raise clocks: CUDA error: out of memory", "error[out-of-memory]"},
        {"    raise RuntimeError('CUDA error: out of memory')", ""},
        {"-u SYMBOL   Start with undefined reference to SYMBOL", ""},
        {"ERROR, and CRITICAL logging levels).", ""},
    };
    expect_verdicts(rows, G_N_ELEMENTS(rows));
}

Test(log_verdicts, any_python_exception_is_a_failure_but_an_interrupt)
{
    static const char *const programs[][2] = {
        {"print({}[0])", "KeyError: 0"},
        {"import queue; queue.Queue().get(timeout=.01)", "_queue.Empty"},
        {"import io, zipfile; zipfile.ZipFile(io.BytesIO())", "zipfile.BadZipFile: File is not"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
        EXPECT_CONTAINS(expect_log(shell("python3 -c '%s'", programs[i][0]).err, UNKNOWN),
                        programs[i][1]);
    const char *interrupted = shell("python3 -c 'raise KeyboardInterrupt'; true").err;
    EXPECT_CONTAINS(interrupted, "Traceback");
    expect_log(interrupted, "");
}

Test(log_verdicts, other_ways_to_end_badly)
{
    static const char *const rows[][2] = {
        {"bash: line 1: 23927 Bus error  python3 a.py", UNKNOWN},
        {"a.out: a.c:3: main: Assertion `x' failed.", UNKNOWN},
        {"FAILED tests/a.py::test_x - assert 1 == 2", UNKNOWN},
        {"2024-01-01 10:00:00 ERROR worker died", UNKNOWN},
        {"{\"level\":\"error\",\"msg\":\"could not load the model\"}", UNKNOWN},
        {"{\"level\":\"warning\",\"msg\":\"ValueError: retrying\"}", ""},
        {"{\"step\": 1, \"loss\": 0.1}", ""},
    };
    expect_verdicts(rows, G_N_ELEMENTS(rows));
}

Test(log_verdicts, a_success_cancels_no_other_programs_failure)
{
    static const char *const rows[][2] = {
        {"+ ./a\nKeyError: 'a'\n+ trtexec --onnx=m.onnx\n&&&& PASSED TensorRT.trtexec", UNKNOWN},
        {FAULT "\n&&&& PASSED TensorRT.trtexec", "error[device-fault]"},
        {"Segmentation fault (core dumped)\n[100%] Built target x", UNKNOWN},
        {"Building wheels for collected packages: a\n" FULL
         "\nCollecting x\nSuccessfully installed x-1",
         "error[out-of-memory]"},
        {FULL "\nmake: [Makefile:9: clean] Error 1 (ignored)", "error[out-of-memory]"},
        {"gcc -c b.c -o b.o\nb.c:1:10: fatal error: nccl.h: No such file or directory\n"
         "make: [Makefile:9: clean] Error 1 (ignored)",
         "error[header-not-installed]"},
    };
    expect_verdicts(rows, G_N_ELEMENTS(rows));
}

Test(log_verdicts, only_a_build_may_warn_of_the_gpu)
{
    static const char *const rows[][2] = {
        {"Collecting a\n" OLD_DRIVER "\nSuccessfully installed a-1", ""},
        {"Collecting a\nSuccessfully installed a-1\n" OLD_DRIVER, "error[driver-too-old]"},
        {"Collecting environment information...\n" OLD_DRIVER, "error[driver-too-old]"},
    };
    expect_verdicts(rows, G_N_ELEMENTS(rows));
}

Test(log_verdicts, noise_hides_no_error_beside_it_or_after_it)
{
    expect_log(HARMLESS " 2024-01-01 10:00:00 training has started, and runs for a while: " FAULT,
               "error[device-fault] note[tensorflow-factory-registered]");
    expect_log("ValueError: bad shape\n[W ProcessGroupNCCL.cpp:1168] Warning: WARNING: process "
               "group has NOT\nbeen destroyed before we destruct ProcessGroupNCCL.",
               UNKNOWN " note[distributed-not-destroyed]");
    expect_log("ValueError: bad shape\r" HARMLESS, UNKNOWN " note[tensorflow-factory-registered]");
    static const char *const noises[] = {"WARNING retry: ConnectionError: timed out", HARMLESS};
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
        shell("yes '%s' | head -n 30000 > log", noises[i]);
        EXPECT_LACKS(verdict(findings_of("cudatrace explain log")), "error");
        shell("echo 'E new.cc:1] ValueError: bad shape' >> log");
        EXPECT_CONTAINS(finding_text(findings_of("cudatrace explain log"), 0), "line: 30001: ");
    }
}

Test(log_verdicts, an_unknown_error_before_the_cause_is_shown_and_not_blamed_on_it)
{
    expect_log(
        "$ make\na.c:1:1: error: expected ';'\n$ dmesg\nNVRM: Xid (PCI:0000:3b:00): 79, pid=1",
        UNKNOWN " error[gpu-off-bus]");
    EXPECT_CONTAINS(
        expect_log("KeyError: 'a'\nWatchdog caught collective operation timeout: WorkNCCL",
                   "error[collective-hang]"),
        "before: line 1, with no known cause: KeyError");
}

Test(log_verdicts, a_secret_in_a_json_line_is_known_by_its_key)
{
    EXPECT_LACKS(expect_log("{\"msg\":\"Error: a.so: undefined symbol:\",\"api_key\":\"hunter22\"}",
                            "error[missing-symbol]"),
                 "hunter22");
}

#define INSUFFICIENT "CUDA driver version is insufficient for CUDA runtime version"

Test(log_verdicts, an_insufficient_driver_may_be_no_driver)
{
    const char *finding = expect_log(INSUFFICIENT, "error[driver-too-old]");
    EXPECT_CONTAINS(finding, "driver is missing, or is older");
    EXPECT_CONTAINS(finding, "--gpus");
    EXPECT_LACKS(expect_log("/usr/lib/libcuda.so.470.82\n" INSUFFICIENT, "error[driver-too-old]"),
                 "is missing");
}

Test(log_verdicts, this_machine_shows_whether_there_is_a_driver)
{
    bool has_driver = shell("/sbin/ldconfig -p | grep -q 'libcuda.so.1 '").status == 0;
    EXPECT_EQUAL(verdict(findings_of("cudatrace explain --here '" INSUFFICIENT "'")),
                 has_driver ? "error[driver-too-old]" : "error[no-driver]");
    shell("mkdir lib; echo 'int cuInit;' | "
          "cc -shared -xc - -Wl,-soname,libcuda.so.1 -o lib/libcuda.so.470.82; "
          "ln -s libcuda.so.470.82 lib/libcuda.so.1");
    EXPECT_EQUAL(verdict(findings_of(
                     "env LD_LIBRARY_PATH=$PWD/lib cudatrace explain --here '" INSUFFICIENT "'")),
                 "error[driver-too-old]");
}

static const char *expect_request(const char *size, const char *rest)
{
    return expect_log(text("CUDA out of memory. Tried to allocate %s. GPU 0 has a total capacity "
                           "of 139.80 GiB of which 38.03 GiB is free. %s",
                           size, rest),
                      "error[out-of-memory]");
}

Test(log_verdicts, a_request_that_is_larger_than_the_gpu)
{
    const char *shared = "Process 9 has 90.00 GiB memory in use. Including non-PyTorch memory, "
                         "this process has 1.00 GiB memory in use.";
    const char *finding = expect_request("231.74 GiB", "");
    EXPECT_CONTAINS(finding, "asked for 231.74 GiB, but the whole GPU has only 139.80 GiB");
    EXPECT_LACKS(finding, "no_grad");
    EXPECT_CONTAINS(expect_request("231.74 GiB", shared), "the whole GPU");
    EXPECT_CONTAINS(expect_request("100.00 GiB", shared), "process 9 holds");
    EXPECT_CONTAINS(
        expect_log(
            "CUDA out of memory. Tried to allocate 26.00 GiB (GPU 0; 10.76 GiB total capacity; "
            "1.20 GiB already allocated; 8.44 GiB free; 1.30 GiB reserved in total by PyTorch)",
            "error[out-of-memory]"),
        "the whole GPU has only 10.76 GiB");
    finding =
        expect_request("20.00 MiB", "\nCUDA out of memory. Tried to allocate 200.00 GiB. GPU 0 has "
                                    "a total capacity of 79.11 GiB of which 1.00 GiB is free.");
    EXPECT_LACKS(finding, "20.00 MiB was asked for");
    EXPECT_LACKS(finding, "asked for 20.00 MiB");
    finding = expect_request("231.74 MiB", "");
    EXPECT_LACKS(finding, "the whole GPU");
    EXPECT_CONTAINS(finding, "which cause it is: cudatrace run -- PROGRAM");
}

#define TIMEOUT(rank, number, kind, size) \
    "[Rank " #rank "] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=" #number \
    ", OpType=" #kind ", NumelIn=" #size ", NumelOut=" #size ", Timeout(ms)=20000) ran for " \
    "20071 milliseconds before timing out.\n"
#define IN_GROUP(group, rank) \
    "[PG ID 1 PG GUID " #group "(undefined) Rank " #rank "] Process group watchdog thread " \
    "terminated with exception: "
#define MISMATCH "error[collective-mismatch]"
#define HANG "error[collective-hang]"

Test(log_verdicts, ranks_that_time_out_in_different_collectives)
{
    static const char *const rows[][2] = {
        {TIMEOUT(0, 16, ALLREDUCE, 8) TIMEOUT(1, 16, BROADCAST, 8), MISMATCH},
        {"[PG 1 Rank 0] made\n" IN_GROUP(2, 0) TIMEOUT(0, 16, ALLREDUCE, 8) IN_GROUP(2, 1)
             TIMEOUT(1, 16, ALLREDUCE, 9),
         MISMATCH},
        {TIMEOUT(0, 16, ALLREDUCE, 8) TIMEOUT(1, 16, ALLREDUCE, 8), HANG},
        {TIMEOUT(0, 16, ALLREDUCE, 8) IN_GROUP(1, 0) "a timeout\n" TIMEOUT(1, 16, BROADCAST, 8),
         HANG},
        {TIMEOUT(0, 16, ALLREDUCE, 8) TIMEOUT(1, 17, ALLREDUCE, 9), HANG},
        {TIMEOUT(0, 16, ALLTOALL_BASE, 8) TIMEOUT(1, 16, ALLTOALL_BASE, 9), HANG},
        {TIMEOUT(0, 16, SEND, 8) TIMEOUT(1, 16, RECV, 8), HANG},
        {TIMEOUT(0, 16, ALLREDUCE, 8) TIMEOUT(0, 16, ALLREDUCE, 9) TIMEOUT(1, 16, ALLREDUCE, 9),
         HANG},
        {TIMEOUT(0, 16, ALLREDUCE, 8) TIMEOUT(1, 16, ALLREDUCE, 9) IN_GROUP(2, 0)
             TIMEOUT(0, 16, ALLREDUCE, 8) IN_GROUP(3, 1) TIMEOUT(1, 16, ALLREDUCE, 9),
         HANG},
    };
    expect_verdicts(rows, G_N_ELEMENTS(rows));
    const char *finding =
        expect_log(TIMEOUT(1, 16, ALLREDUCE, 1) TIMEOUT(0, 16, ALLREDUCE, 520), MISMATCH);
    EXPECT_CONTAINS(finding, "rank 1: ALLREDUCE of 1 element, on line 1");
    EXPECT_CONTAINS(finding, "rank 0: ALLREDUCE of 520 elements, on line 2");
    g_autofree char *restart = g_strnfill(2000, '\n');
    expect_log(text(TIMEOUT(1, 16, ALLREDUCE, 1) "%s" TIMEOUT(0, 16, ALLREDUCE, 520), restart),
               HANG);
}

Test(log_verdicts, a_misspelt_architecture)
{
    static const char *const rows[][2] = {
        {"Unsupported gpu architecture 'sm90'", "write sm_90,"},
        {"Unsupported gpu architecture 'SM_90a'", "write sm_90a,"},
        {"Unsupported gpu architecture '8.6'", "write sm_86,"},
        {"Value 'compute80' is not defined for option 'gpu-architecture'", "or compute_80"},
        {"Unsupported gpu architecture 'sm77'", "--list-gpu-code"},
        {"Unsupported gpu architecture 'sm_35'", "too old"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        EXPECT_CONTAINS(expect_log(text("nvcc fatal   : %s", rows[i][0]), "error[gpu-unsupported]"),
                        rows[i][1]);
    expect_log("nvcc fatal   : Value '23' is not defined for option 'std'", UNKNOWN);
}
