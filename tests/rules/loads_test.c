/* The library diagnoses from a trace: failed loads, and programs that die before main. */
#include "harness/harness.h"

SUITE(loads);

static const char *expect_load(const char *command, const char *expected)
{
    json_t *report = diagnose(command);
    cr_expect(g_str_equal(verdict(report), expected), "%s gave \"%s\", not \"%s\"", command,
              verdict(report), expected);
    return *verdict(report) ? finding_text(report, 0) : "";
}

static void require_absent(const char *soname)
{
    if (shell("PATH=$PATH:/sbin ldconfig -p | grep -F %s || ls /usr/local/cuda*/lib64/%s", soname,
              soname)
            .status == 0)
        cr_skip_test("this machine has %s", soname);
}

Test(loads, other_major_version_is_installed)
{
    require_absent("libcublas.so.12");
    make_files("opener; library old/libcublas.so.11.11.3.6 libcublas.so.11");
    const char *command = text("LD_LIBRARY_PATH=%s/old ./opener", here());
    const char *finding =
        expect_load(text("%s libcublas.so.12", command), "error[soname-mismatch]");
    EXPECT_CONTAINS(finding, "opener was built for CUDA 12, but this machine has CUDA 11");
    EXPECT_CONTAINS(finding, "/old/libcublas.so.11");
    EXPECT_CONTAINS(finding, "pip install nvidia-cublas-cu12");

    /* Having the other version loaded does not help, but going on to load it does. */
    expect_load(text("%s libcublas.so.11 libcublas.so.12", command), "error[soname-mismatch]");
    expect_load(text("STATUS=0 %s libcublas.so.11 libcublas.so.12", command),
                "error[soname-mismatch]");
    expect_load(text("%s libcublas.so.12 libcublas.so.11", command), "");
    expect_load(text("STATUS=1 %s libcublas.so.12 libcublas.so.11", command), "");
}

#define TWO_JIT_LINKS \
    "opener; v=$(versioned libnvJitLink.so.12); " \
    "library wheel/libnvJitLink.so.12 libnvJitLink.so.12 'int __nvJitLinkCreate_12_8() {}' $v; " \
    "library cuda-12.4/libnvJitLink.so.12.4.127 libnvJitLink.so.12 'int __nvJitLinkCreate_12_4() " \
    "{}' $v; " \
    "library libsparse.so libsparse.so 'int f() { __nvJitLinkCreate_12_8(); }' " \
    "wheel/libnvJitLink.so.12 -Wl,--enable-new-dtags,-rpath,'$ORIGIN/wheel'"

Test(loads, old_copy_wins_through_the_library_path)
{
    make_files(TWO_JIT_LINKS);
    const char *finding =
        expect_load(text("LD_LIBRARY_PATH=%s/cuda-12.4 ./opener ./libsparse.so", here()),
                    "error[library-shadowed]");
    EXPECT_CONTAINS(finding, "it lacks __nvJitLinkCreate_12_8");
    EXPECT_CONTAINS(finding, "/cuda-12.4/libnvJitLink.so.12 (12.4.127), chosen by the entry ");
    EXPECT_CONTAINS(finding, "/wheel/libnvJitLink.so.12\n");
    EXPECT_CONTAINS(finding, text("fix: remove %s/cuda-12.4 from LD_LIBRARY_PATH\n", here()));
    expect_load("./opener ./libsparse.so", "");
}

Test(loads, old_copy_wins_by_an_earlier_load)
{
    make_files(TWO_JIT_LINKS);
    EXPECT_CONTAINS(expect_load("./opener cuda-12.4/libnvJitLink.so.12 ./libsparse.so",
                                "error[library-shadowed]"),
                    "chosen by an earlier load");
}

Test(loads, stored_survey_outlives_the_files_and_a_plain_trace_keeps_the_loaders_words)
{
    make_files(TWO_JIT_LINKS);
    const char *command = text("LD_LIBRARY_PATH=%s/cuda-12.4 ./opener ./libsparse.so", here());
    const char *finding = expect_load(command, "error[library-shadowed]");
    traced(text("CUDATRACE_DIR=plain %s", command));
    EXPECT_EQUAL(verdict(report_of("plain")), "error[library-shadowed]");
    shell("rm -r wheel cuda-12.4 libsparse.so opener");
    EXPECT_EQUAL(finding_text(report_of(""), 0), finding);
    EXPECT_CONTAINS(finding_text(report_of("plain"), 0),
                    "libsparse.so needs __nvJitLinkCreate_12_8, which no loaded library has");
}

Test(loads, trace_of_another_machine_is_not_judged_by_this_one)
{
    make_files("opener; library old/libcublas.so.10 libcublas.so.10");
    traced(text("LD_LIBRARY_PATH=%s/old ./opener libcublas.so.9.0", here()));
    EXPECT_EQUAL(verdict(report_of("")), "error[soname-mismatch]");
    shell("LC_ALL=C sed -i 's/boot=./boot=X/' cudatrace-traces/*");
    EXPECT_CONTAINS(finding_text(report_of(""), 0),
                    "opener needs libcublas.so.9.0, which the loader did not find\n");
}

Test(loads, unversioned_driver_name)
{
    require_absent("libcuda.so");
    make_files("opener; library wsl/libcuda.so.1 libcuda.so.1");
    const char *finding = expect_load(text("LD_LIBRARY_PATH=%s/wsl ./opener libcuda.so", here()),
                                      "error[library-not-on-path]");
    EXPECT_CONTAINS(finding, "opener asked for libcuda.so, but only libcuda.so.1 is installed");
    expect_load(text("LD_LIBRARY_PATH=%s/wsl ./opener libcuda.so libcuda.so.1", here()), "");

    /* As under WSL: the link is there, in a folder that is not searched. */
    make_files("mkdir cuda; mv wsl cuda/lib; ln -s libcuda.so.1 cuda/lib/libcuda.so");
    EXPECT_CONTAINS(expect_load(text("CUDA_HOME=%s/cuda ./opener libcuda.so", here()),
                                "error[library-not-on-path]"),
                    text("fix: export LD_LIBRARY_PATH=%s/cuda/lib$", here()));
}

Test(loads, stub_opened_by_its_link_name)
{
    require_file("stubs/libcuda.so.1", "this toolkit has no stub library");
    make_files("mkdir stubs; cp $TESTS/stubs/libcuda.so.1 stubs/libcuda.so; "
               "program app 'return ((int (*)())dlsym(dlopen(\"libcuda.so\", RTLD_NOW), "
               "\"cuInit\"))(0) != 0;'");
    EXPECT_CONTAINS(
        expect_load(text("LD_LIBRARY_PATH=%s/stubs ./app", here()), "error[stub-driver]"),
        text("remove %s/stubs from LD_LIBRARY_PATH", here()));
}

Test(loads, compat_driver_that_the_kernel_refuses)
{
    make_files("library cuda/compat/libcuda.so.520.61.05 libcuda.so.1 'int cuInit() { return 803; "
               "}'; program app 'return cuInit(0) != 0;' cuda/compat/libcuda.so.1");
    const char *finding =
        expect_load(text("LD_LIBRARY_PATH=%s/cuda/compat ./app", here()), "error[driver-mismatch]");
    EXPECT_CONTAINS(finding, "libcuda.so.520.61.05, from a CUDA forward-compatibility package");
    EXPECT_CONTAINS(finding, text("remove %s/cuda/compat from LD_LIBRARY_PATH", here()));
}

Test(loads, linux_driver_under_wsl)
{
    make_files("library linux/libcuda.so.535.54.03 libcuda.so.1 'int cuInit() { return 100; }'; "
               "program app 'return cuInit(0) != 0;' linux/libcuda.so.1");
    traced(text("LD_LIBRARY_PATH=%s/linux ./app", here()));
    if (shell("uname -r | grep -qi microsoft || test -e /sys/module/nvidia").status == 0)
        cr_skip_test("this machine has a driver of its own");
    EXPECT_EQUAL(verdict(report_of("")), "error[no-device]");
    /* Puts WSL's kernel name in the place of the boot id, which has the same length. */
    shell("LC_ALL=C sed -i -E 's/linux=/Linux=/; "
          "s/boot=[0-9a-f-]{36}/linux=5.15.153.1-microsoft-standard-WSL2 /' cudatrace-traces/*");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "this is WSL, but libcuda comes from ");
}

Test(loads, string_abi_mismatch)
{
    make_files(
        "opener; export LANGUAGE=c++; class='#include <string>\nnamespace c10 { struct Error { "
        "Error(int, std::string); }; }\n'; "
        "library libc10.so libc10.so \"$class c10::Error::Error(int, std::string) {}\" -lstdc++; "
        "for abi in 0 1; do library flash$abi.so flash.so \"$class void f() { c10::Error(1, {}); "
        "}\" "
        "-D_GLIBCXX_USE_CXX11_ABI=$abi ./libc10.so -lstdc++ -Wl,-rpath,$PWD; done");
    const char *finding = expect_load("./opener ./flash0.so", "error[cxx-abi-mismatch]");
    EXPECT_CONTAINS(
        finding, "flash0.so was built for the old C++ string ABI, and libc10.so for the new one");
    EXPECT_CONTAINS(finding, "cxx11abiTRUE");
    EXPECT_EQUAL(verdict(findings_of("cudatrace deps flash0.so")), "error[cxx-abi-mismatch]");
    expect_load("./opener ./flash1.so", "");
}

Test(loads, thirty_two_bit_runtime)
{
    make_files("opener; library cuda/lib64/libcudart.so.9.0.176 libcudart.so.9.0; cp -r cuda/lib64 "
               "cuda/lib; poke cuda/lib/libcudart.so.9.0.176 4 '\\001'");
    const char *command = text("LD_LIBRARY_PATH=%s/cuda/lib ./opener libcudart.so.9.0", here());
    EXPECT_CONTAINS(
        expect_load(command, "error[library-broken]"),
        text("in LD_LIBRARY_PATH, replace %s/cuda/lib with %s/cuda/lib64\n", here(), here()));
    make_files("cp cuda/lib64/*.176 cuda/lib; poke cuda/lib/libcudart.so.9.0.176 18 '\\0267'");
    EXPECT_CONTAINS(expect_load(command, "error[library-broken]"),
                    "is built for another kind of processor");
}

Test(loads, program_that_dies_before_main)
{
    make_files("for name in libcudart.so.9.1 libcufft.so.9.1; do library cuda/lib64/$name $name; "
               "done; program app '' cuda/lib64/*");
    struct result result = shell("CUDA_HOME=$PWD/cuda cudatrace run ./app");
    cr_expect(result.status == 127);
    EXPECT_CONTAINS(result.err, text("export LD_LIBRARY_PATH=%s/cuda/lib64${", here()));
    EXPECT_COUNT(finding_text(report_of(""), 0), "missing: ", == 2);
    expect_load(text("CUDA_HOME=%s/cuda ./app", here()), "error[library-not-on-path]");
    expect_load(text("LD_LIBRARY_PATH=%s/cuda/lib64 ./app", here()), "");
}

/* A provider that needs two libraries that nobody has, and a program that may use the GPU after. */
static void make_providers(void)
{
    make_files("for name in libcudnn.so.6 libcufft.so.9.0 libnvinfer.so.6; do bare link/$name "
               "$name; done; "
               "library libprovider_cuda.so libprovider_cuda.so '' link/libcu*; library "
               "libprovider_tensorrt.so libprovider_tensorrt.so '' link/libnvinfer*; "
               "program app 'void *p; while (*++words) if (**words == 43) cuMemAlloc_v2(&p, 1L); "
               "else if (**words == 33) abort(); else dlopen(*words, RTLD_NOW); "
               "return getenv(\"FAILS\") != 0;' $TESTS/fakes/echo/libcuda.so.1 "
               "-Wl,--disable-new-dtags,-rpath,$TESTS/fakes/echo; rm -r link");
}

Test(loads, severity_follows_what_the_run_did_next)
{
    make_providers();
    json_t *report = diagnose("./app ./libprovider_cuda.so");
    EXPECT_CONTAINS(verdict(report), "error[");
    EXPECT_COUNT(verdict(report), "[", == 1);
    EXPECT_COUNT(finding_text(report, 0), "missing: ", == 2);
    EXPECT_CONTAINS(finding_text(report, 0), "exited with status 0, but never used a GPU");
    EXPECT_CONTAINS(verdict(diagnose("./app ./libprovider_tensorrt.so +")), "warning[");
    EXPECT_CONTAINS(verdict(diagnose("./app ./libprovider_cuda.so +")), "note[");
    EXPECT_CONTAINS(verdict(diagnose("FAILS=1 ./app + ./libprovider_cuda.so")), "error[");
    traced("./app + ./libprovider_cuda.so '!'");
    EXPECT_CONTAINS(verdict(report_of("")), "error[");
}

Test(loads, harmless_probes)
{
    make_providers();
    make_files("library libcudnn_graph.so.9 libcudnn_graph.so.9");
    const char *probes =
        "libtpu.so libcutensor.so.99 libcudnn_graph.so.9.19.0 libcudnn_graph.so.9.19 "
        "./libcudnn_graph.so.9 libnccl-net.so libnccl-tuner.so";
    expect_load(text("./app %s +", probes), "");
    expect_load(text("./app %s", probes), "");
    expect_load(text("FAILS=1 ./app + %s", probes), "");
}

Test(loads, asking_whether_a_library_is_loaded_is_no_failure)
{
    make_files("program app 'return !dlopen(\"libcudart.so.9.0\", RTLD_NOW | RTLD_NOLOAD);'");
    preloaded("./app");
    EXPECT_EQUAL(shell("ls").out, "app\n");
    expect_load("./app", "");
}

Test(loads, truncated_library_that_kills_the_loader)
{
    make_files("opener; library cut/libcudart.so.9.0 libcudart.so.9.0 'char data[100000] = {1};'; "
               "truncate -s 5000 cut/*");
    const char *command = text("LD_LIBRARY_PATH=%s/cut ./opener libcudart.so.9.0", here());
    EXPECT_CONTAINS(expect_load(command, "error[library-broken]"),
                    "/cut/libcudart.so.9.0 is truncated");
    traced(command);
    EXPECT_EQUAL(verdict(report_of("")), "error[library-broken]");
}

Test(loads, link_to_another_major_version)
{
    make_files("opener; library x/libcublas.so.11.11.3.6 libcublas.so.11; ln -s libcublas.so.11 "
               "x/libcublas.so.12; "
               "bare link/libcublas.so.12 libcublas.so.12; bare libapp.so libapp.so link/*");
    EXPECT_CONTAINS(expect_load("./opener x/libcublas.so.12", "warning[soname-mismatch]"),
                    "x/libcublas.so.12 is really libcublas.so.11");
    expect_load("./opener x/libcublas.so.11.11.3.6", "");
    const char *output = shell("cudatrace deps --library-path x libapp.so").out;
    EXPECT_CONTAINS(output, "libapp.so: built for CUDA 12\n");
    EXPECT_CONTAINS(output, "error[soname-mismatch]");
}

Test(loads, symbol_that_fails_at_its_first_call)
{
    make_files(TWO_JIT_LINKS "; cp -r cuda-12.4 also-old; program lazy '((int "
                             "(*)())dlsym(dlopen(\"./libsparse.so\", RTLD_LAZY), \"f\"))();'");
    EXPECT_CONTAINS(
        expect_load("LD_LIBRARY_PATH=cuda-12.4:also-old ./lazy", "error[library-shadowed]"),
        "remove cuda-12.4 and also-old from LD_LIBRARY_PATH");
    expect_load("./lazy", "");
}

Test(loads, program_behind_a_wrapper_or_a_script)
{
    make_files("bare link/libcudart.so.9.1 libcudart.so.9.1; program app '' link/*; rm -r link");
    EXPECT_CONTAINS(shell("cudatrace run timeout 9 ./app").err,
                    "missing  libcudart.so.9.1 (CUDA 9.1), needed by app");
    EXPECT_EQUAL(gaps(diagnose("sh -c './app; exit $?'")), "child-not-started");
}

Test(loads, program_linked_with_a_missing_driver)
{
    require_absent("libcuda.so.1");
    make_files("bare link/libcuda.so.1 libcuda.so.1; program app '' link/*; rm -r link");
    expect_load("./app", "error[no-driver]");
}

Test(loads, optional_module_is_not_blamed_for_another_failure)
{
    make_files("opener; for name in cutensor.so.99 cusparseLt.so.99 plain.so.1; do bare "
               "link/lib$name lib$name; "
               "bare ${name%%.*}.so ${name%%.*}.so link/lib$name; done; rm -r link");
    EXPECT_CONTAINS(verdict(diagnose("./opener ./cutensor.so")), "note[");
    EXPECT_CONTAINS(verdict(diagnose("./opener ./cusparseLt.so")), "error[");
    expect_load("./opener ./plain.so", "error[library-not-installed]");
    expect_load("STATUS=1 ./opener ./plain.so libm.so.6 libm.so.6 libm.so.6 libm.so.6", "");
}

Test(loads, mixed_install_and_the_list_of_libraries)
{
    make_files("opener; library a/libcudnn.so.9.1.0 libcudnn.so.9; library b/libcudnn_ops.so.9.8.0 "
               "libcudnn_ops.so.9; "
               "library a/libcudnn_ops.so.9.1.0 libcudnn_ops.so.9");
    expect_load("./opener a/libcudnn.so.9 b/libcudnn_ops.so.9", "warning[mixed-install]");
    EXPECT_CONTAINS(shell("cudatrace report -v").out,
                    text("  9.8.0        %s/b/libcudnn_ops.so.9.8.0\n", here()));
    expect_load("STATUS=1 ./opener a/libcudnn.so.9 b/libcudnn_ops.so.9", "error[mixed-install]");
    expect_load("./opener a/libcudnn.so.9 a/libcudnn_ops.so.9", "");
}

Test(loads, message_that_is_not_understood_is_still_shown)
{
    make_files("opener; library libcudnn.so.9 libcudnn.so.9 '' -Wl,-z,nodlopen");
    EXPECT_CONTAINS(expect_load("./opener ./libcudnn.so.9", "error[failed-load]"),
                    "shared object cannot be dlopen()ed");
}
