/* The loader must treat a traced program exactly as it treats an untraced one. */
#include <signal.h>

#include "harness/harness.h"

SUITE(loader);

#define SYSTEM_COPY_ON_PATH "LD_LIBRARY_PATH=$TESTS/programs/echo/system "

Test(loader, searches_the_callers_runpath)
{
    EXPECT_CONTAINS(unchanged("loading private_copy libopener_runpath.so"), "\nprivate\n");
    EXPECT_CONTAINS(dump("-e dlopen"), "/private/libcudnn_graph.so.9\n");
}

Test(loader, library_path_beats_runpath_and_loses_to_rpath)
{
    EXPECT_CONTAINS(unchanged(SYSTEM_COPY_ON_PATH "loading private_copy libopener_runpath.so"),
                    "\nsystem\n");
    EXPECT_CONTAINS(unchanged(SYSTEM_COPY_ON_PATH "loading private_copy libopener_rpath.so"),
                    "\nprivate\n");
}

Test(loader, origin_is_the_callers)
{
    EXPECT_CONTAINS(unchanged("loading origin_in_name libopener_runpath.so"), "\nprivate\n");
    EXPECT_CONTAINS(unchanged("loading origin_in_name libopener_no_init.so"), "\nprivate\n");
}

Test(loader, caller_with_an_old_init_is_watched)
{
    EXPECT_CONTAINS(unchanged("loading private_copy libopener_old_init.so"), "\nprivate\n");
    EXPECT_CONTAINS(dump("-e dlopen"), "/private/libcudnn_graph.so.9\n");
}

Test(loader, caller_with_no_init_is_settled_afterwards)
{
    EXPECT_CONTAINS(unchanged("loading private_copy libopener_no_init.so"), "\nprivate\n");
    EXPECT_CONTAINS(dump("-e dlopen"), "dlopen(\"libcudnn_graph.so.9\", RTLD_NOW) = loaded\n");
    EXPECT_CONTAINS(unchanged("loading missing_through_opener libopener_no_init.so"),
                    "cannot open shared object file");
    EXPECT_CONTAINS(
        dump("-Z"),
        "dlopen(\"libcudnn_missing.so.9\", RTLD_NOW) = NULL (libcudnn_missing.so.9: cannot open");
}

Test(loader, dlerror_and_errno)
{
    const char *seen = unchanged("loading errors");
    EXPECT_CONTAINS(seen, "first read: libcudnn_missing.so.9: cannot open shared object file: No "
                          "such file or directory, errno");
    EXPECT_CONTAINS(seen, "second read: no error, errno 4242\n");
    EXPECT_CONTAINS(seen, "after a dlsym: no error");
    EXPECT_CONTAINS(seen, "undefined symbol: no_such_symbol");
    EXPECT_CONTAINS(seen, "after RTLD_NOLOAD: no error");
    EXPECT_COUNT(dump("-Z"), ") = NULL (", == 5);
    EXPECT_CONTAINS(dump("-e dlopen"), "RTLD_NOW|RTLD_NOLOAD) = NULL (not loaded)");
}

Test(loader, pending_error_survives_the_search_for_cupti)
{
    EXPECT_CONTAINS(unchanged("loading error_across_init"),
                    "errno 4242\nafter cuInit: libcudnn_missing.so.9: cannot open");
}

Test(loader, presence_probes_and_local_scope)
{
    EXPECT_EQUAL(unchanged("loading presence"),
                 "at first: 0 0 0\nversion 12090\nlocal: 0 0 1\nglobal: 1 1 1\nunknown 0\n");
    cr_expect(call_count("cudaRuntimeGetVersion") == 1);
}

Test(loader, two_runtimes_stay_apart)
{
    EXPECT_EQUAL(unchanged("loading two_runtimes"), "12090 11080\n");
    EXPECT_CONTAINS(dump("-e 'cuda*'"),
                    "cudaRuntimeGetVersion(runtimeVersion=[12090]) = cudaSuccess\n");
    EXPECT_CONTAINS(dump("-e 'cuda*'"),
                    "cudaRuntimeGetVersion(runtimeVersion=[11080]) = cudaSuccess\n");
}

Test(loader, deep_binding)
{
    EXPECT_EQUAL(unchanged("loading deep_binding"), "12090\n");
    EXPECT_EQUAL(unchanged("loading deep_binding deep"), "11080\n");
    EXPECT_CONTAINS(dump(""), "runtimeVersion=[11080]");
}

Test(loader, stubs_are_reused_on_reloading)
{
    EXPECT_EQUAL(unchanged("loading reload"), "11752660, unloaded 1\n");
    cr_expect(call_count("cudaRuntimeGetVersion") == 1000);
    EXPECT_EQUAL(gaps(report_of("")), "");
}

Test(loader, driver_that_is_loaded_again_elsewhere)
{
    EXPECT_EQUAL(unchanged("CUDATRACE_CUPTI=0 loading driver_moves"), "1 1\n");
}

Test(loader, thread_that_loads_while_the_program_starts)
{
    EXPECT_EQUAL(unchanged("early_thread"), "12090\n");
    cr_expect(call_count("cudaRuntimeGetVersion") == 1);
}

Test(loader, dladdr_sees_through_stubs)
{
    const char *seen = unchanged("loading addresses");
    EXPECT_CONTAINS(seen, "libcudart.so.12 cudaMalloc 1\n");
    EXPECT_CONTAINS(seen, "inside cudaMalloc\nsame 1\n");
}

Test(loader, maps_the_same_files)
{
    EXPECT_CONTAINS(unchanged("loading mapped_files"), "/libcuda.so.1\n");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
}

Test(loader, other_namespace_is_named_as_a_gap)
{
    EXPECT_CONTAINS(unchanged("loading other_namespace"),
                    "12090\n0\nmissing: libcudnn_missing.so.9: cannot open");
    EXPECT_CONTAINS(dump(""), "dlmopen(-1, \"libengine.so\", RTLD_NOW) = /");
    EXPECT_CONTAINS(gaps(report_of("")), "other-namespace");
}

Test(loader, fork_while_another_thread_loads)
{
    EXPECT_EQUAL(unchanged("loading fork_while_loading"), "200\n");
}

Test(loader, exception_from_a_constructor)
{
    EXPECT_EQUAL(unchanged("throwing libthrowing.so"), "from a constructor\n1\n");
}

Test(loader, read_only_dynamic_section)
{
    require_file("fakes/echo/libcudart.rodynamic.so.12", "lld is not installed");
    if (shell("loading runtime_version libcudart.rodynamic.so.12").status == 128 + SIGSEGV)
        cr_skip_test("this glibc is too old to load such a library");
    EXPECT_EQUAL(unchanged("loading runtime_version libcudart.rodynamic.so.12"), "0 12000\n");
    cr_expect(call_count("cudaRuntimeGetVersion") == 1);
}

Test(loader, address_sanitizer)
{
    unchanged("mistakes_asan story");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "2048 threads per block");
}

Test(loader, protected_slots_of_a_fixed_address_program)
{
    unchanged("mistakes_fixed story");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "from: launch at mistakes.c:");
}

Test(loader, program_built_for_gprof)
{
    EXPECT_EQUAL(unchanged("loading_profiled runtime_version libcudart.so.12"), "0 12090\n");
    cr_expect(call_count("cudaRuntimeGetVersion") == 1);
    EXPECT_CONTAINS(gaps(report_of("")), "load-hook-hidden");
}

Test(loader, library_without_start_files)
{
    EXPECT_EQUAL(unchanged("loading engine_version libsilent_engine.so"), "12090\n");
    cr_expect(call_count("cudaRuntimeGetVersion") == 1);
}

Test(loader, oldest_runtime_is_hooked_and_an_older_one_named)
{
    unchanged("loading runtime_version libcudart.so.10.2");
    EXPECT_EQUAL(gaps(report_of("")), "");
    cr_expect(call_count("cudaRuntimeGetVersion") == 1);
    EXPECT_EQUAL(unchanged("loading runtime_version libcudart.so.10.1"), "0 10010\n");
    EXPECT_CONTAINS(shell("cudatrace report").out, "libcudart.so.10.1 is unsupported");
}

Test(loader, preload_needs_only_glibc_and_exports_no_cuda)
{
    EXPECT_EQUAL(
        shell("readelf -d $PRELOAD | grep NEEDED | grep -vE 'lib(c|dl|pthread)\\.so|ld-linux'").out,
        "");
    EXPECT_EQUAL(
        shell("nm -D --defined-only $PRELOAD | cut -d' ' -f3 | LC_ALL=C sort | xargs").out,
        "InitializeInjectionNvtx2 _Exit __asan_default_options __assert_fail __gmon_start__ _exit "
        "abort chroot "
        "cudatrace_python_close cudatrace_python_folder cudatrace_python_has_faulted "
        "cudatrace_python_held cudatrace_python_publish cudatrace_python_record "
        "cudatrace_python_troubles cudatrace_v1_begin cudatrace_v1_end cudatrace_v1_expect "
        "cudatrace_v1_failed_calls cudatrace_v1_note cudatrace_v1_settle "
        "daemon dladdr dladdr1 dlclose dlerror dlmopen dlopen execl execle "
        "execlp "
        "execv execve execveat execvp execvpe fexecve popen posix_spawn posix_spawnp prctl "
        "quick_exit raise seteuid setresuid setreuid setuid syscall "
        "system\n");
}

Test(loader, program_without_cuda_is_left_alone)
{
    struct result result =
        shell("LD_PRELOAD=$PRELOAD bash -c 'ls -A; env | grep -c CUDATRACE'; ls -A");
    EXPECT_EQUAL(result.out, "0\n");
    EXPECT_EQUAL(result.err, "");
    traced("bash -c 'calling one_launch 1'");
}
