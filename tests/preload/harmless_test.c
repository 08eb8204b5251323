/* What the preload does for itself must not be felt by the program. */
#include "harness/harness.h"

SUITE_STATEFUL(harmless);

/* A toolkit with an old CUPTI and an old helper, and a framework that has new ones of its own. */
static void make_two_cuptis(const char *naming_fails)
{
    const char *cupti = text("cuptiSubscribe() { return puts(NAME \" subscribed\") < 0; } "
                             "cuptiUnsubscribe() { return 0; } cuptiEnableCallback() { return 0; } "
                             "cuptiGetVersion(int *version) { char *getenv(); *version = "
                             "atoi(getenv(\"VERSION\")); return 0; } "
                             "cuptiFinalize() { return puts(NAME \" detached\") < 0; } "
                             "cuptiGetCallbackName(int domain, int id, char **name) { "
                             "*name = \"cudaMalloc_v3020\"; return id != 1 || %s; }",
                             naming_fails);
    make_files(text("old=toolkit/extras/CUPTI/lib64; mkdir -p toolkit/lib64; "
                    "library $old/libhelper.so.1 libhelper.so.1; "
                    "library $old/libcupti.so.12 libcupti.so.12 '%1$s' '-DNAME=\"old\"' "
                    "$old/libhelper.so.1 -Wl,-rpath,$PWD/$old; "
                    "library wheel/libhelper.so.1 libhelper.so.1 'int help;'; "
                    "library wheel/libcupti.so.12 libcupti.so.12 '%1$s int added;' "
                    "'-DNAME=\"new\"'",
                    cupti));
    make_files(
        "library libframework.so libframework.so 'extern int added, help; "
        "profile() { return added + help + cuptiSubscribe(); }' "
        "wheel/lib*.so.* -Wl,-z,now,-rpath,$PWD/wheel; "
        "library driver/libcuda.so.1 libcuda.so.1 'cuInit() { return 0; } "
        "cuGetExportTable() { return 0; } "
        "cuDriverGetVersion(int *version) { *version = 12090; return 0; }'; "
        "program app 'void *framework; long id[2]; cuInit(0); cuGetExportTable(&framework, id); "
        "if (count > 1) return !dlopen(words[1], RTLD_NOW); "
        "framework = dlopen(\"./libframework.so\", RTLD_NOW); "
        "if (!framework) return puts(dlerror()); "
        "return ((int (*)())dlsym(framework, \"profile\"))();' "
        "driver/libcuda.so.1 -Wl,-rpath,$PWD/driver");
    g_setenv("VERSION", "26", TRUE);
    g_setenv("CUDA_HOME", text("%s/toolkit", here()), TRUE);
}

Test(harmless, our_cupti_takes_no_soname_and_makes_way_for_another_copy)
{
    make_two_cuptis("0");
    EXPECT_EQUAL(shell("./app").out, "new subscribed\n");
    EXPECT_EQUAL(traced("./app").out, "old subscribed\nold detached\nnew subscribed\n");
    EXPECT_EQUAL(gaps(report_of("")), "cupti-yielded");

    /* Found by its soname, it has that name too. */
    EXPECT_EQUAL(traced("LD_LIBRARY_PATH=toolkit/extras/CUPTI/lib64 ./app libcupti.so.12").out,
                 "old subscribed\n");
    EXPECT_COUNT(shell("cudatrace report -v").out, "/libcupti.so.12\n", == 1);
    cr_expect(shell("./app libcupti.so.12").status == 1 &&
              traced("./app libcupti.so.12").status == 1);
}

Test(harmless, a_cupti_that_cannot_leave_the_driver_is_not_started_beside_tritons_profiler)
{
    make_two_cuptis("0");
    make_files("library libproton.so libproton.so");
    EXPECT_EQUAL(traced("VERSION=130001 ./app libm.so.6").out, "old subscribed\n");
    EXPECT_EQUAL(traced("VERSION=130400 LD_PRELOAD=$PRELOAD:./libproton.so ./app").out,
                 "old subscribed\nold detached\nnew subscribed\n");
    EXPECT_EQUAL(traced("VERSION=130001 LD_PRELOAD=$PRELOAD:./libproton.so ./app").out,
                 "new subscribed\n");
    EXPECT_EQUAL(gaps(report_of("")), "cupti-taken");
}

Test(harmless, python_gets_the_cupti_that_it_would_import)
{
    static const char *const places[] = {"lib/python3.12/site-packages/nvidia/cuda_cupti/lib",
                                         "local/lib/python3.12/dist-packages/nvidia/cu12/lib",
                                         "lib", "../user/site-packages/nvidia/cuda_cupti/lib"};
    make_two_cuptis("0");
    make_files("library user/site-packages/libpython3.so libpython3.so 'char *Py_GetVersion() { "
               "return \"2.7\"; }'");
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        make_files(text("rm -rf env; mkdir -p env/bin env/%1$s; ln -s ../../app env/bin/python; "
                        "ln wheel/libcupti.so.12 env/%1$s",
                        places[i]));
        EXPECT_EQUAL(
            traced("PATH=env/bin LD_PRELOAD=$PRELOAD:user/site-packages/libpython3.so python").out,
            "new subscribed\nnew subscribed\n");
        EXPECT_CONTAINS(traced("env/bin/python").out, "old subscribed\n");
    }
}

Test(harmless, a_cupti_that_names_no_callback_is_a_gap)
{
    make_two_cuptis("1");
    traced("./app libm.so.6");
    EXPECT_EQUAL(gaps(report_of("")), "cupti-failed");
}

Test(harmless, settling_after_a_library_was_closed)
{
    static const char *const closers[] = {
        "dlclose", /* and glibc's own, as a library that was loaded with RTLD_DEEPBIND has it */
        "((int (*)())dlsym(dlopen(\"libc.so.6\", RTLD_NOW), \"dlclose\") ?: dlclose)"};
    for (size_t i = 0; i < G_N_ELEMENTS(closers); i++) {
        make_files(text("program app 'void *p, *runtime = dlopen(words[1], RTLD_NOW); "
                        "void (*settle)() = dlsym(0, \"cudatrace_v1_settle\"); "
                        "((int (*)())dlsym(runtime, \"cudaMalloc\"))(&p, 1L << 50); %s(runtime); "
                        "dlopen(\"libabsent.so\", RTLD_NOW); if (settle) settle(); "
                        "return puts(dlerror()) < 0;'",
                        closers[i]));
        EXPECT_CONTAINS(unchanged("./app $TESTS/fakes/echo/libcudart.so.12"),
                        "libabsent.so: cannot open");
        cr_expect(call_count("cudaMalloc") == 1);
    }
}

Test(harmless, settling_waits_unless_a_capture_is_open)
{
    static const char *const ended[] = {"stream_destroyed", "context_destroyed", "thread_ended",
                                        "graphics_ended"};
    static const char *const open[] = {"settles open", "settles recapture", "settles graphics",
                                       "many_captures"};
    for (size_t i = 0; i < G_N_ELEMENTS(ended); i++) {
        traced(text("settling settles %s", ended[i]));
        cr_expect(call_count("cuCtxSynchronize") == 1, "%s", ended[i]);
        EXPECT_EQUAL(traced(text("CUDATRACE_PINPOINT=1 settling %s", open[i])).out, "");
        cr_expect(call_count("cuCtxSynchronize") == 0, "%s", open[i]);
    }
    EXPECT_CONTAINS(shell("cudatrace report -v").out, "table of open captures was full");
}

Test(harmless, a_full_table_is_a_gap)
{
    traced("steps $(seq -f begin:%g 15) launch");
    EXPECT_EQUAL(gaps(report_of("")), "");
    traced("steps $(seq -f begin:%g 20) launch");
    EXPECT_EQUAL(gaps(report_of("")), "table-full");
    make_files("library libdeep.so libdeep.so 'again(long n) { return n < 9 && "
               "cuLaunchHostFunc(0L, again, n + 1); }' "
               "$TESTS/fakes/echo/libcuda.so.1 -Wl,-rpath,$TESTS/fakes/echo; program app 'return "
               "again(0L);' ./libdeep.so -Wl,-rpath,$PWD");
    EXPECT_CONTAINS(expect_check("-- ./app", "error[partly-blind]"),
                    "table of nested calls was full");
}

Test(harmless, no_thread_of_ours_keeps_a_process_alive)
{
    static const char *const cases[] = {"before_cuda", "after_cuda"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct result result =
            shell("timeout -s KILL 20 env " PRETENDING "ending main_leaves_first %s", cases[i]);
        cr_expect(result.status == 0);
        EXPECT_EQUAL(result.out, "buffered");
        EXPECT_CONTAINS(dump(""), "+++ exited with status 0 +++");
    }
}

Test(harmless, a_python_with_another_layout_is_not_believed)
{
    /* Every word of its structures is the same wild address, or leads to more of them. */
    make_files(
        "library libpython3.so libpython3.so 'char PyCode_Type, PyUnicode_Type; long words[512]; "
        "char *getenv(); char *Py_GetVersion() { return getenv(\"VERSION\"); } Py_IsFinalizing() { "
        "return 0; } "
        "long *PyGILState_GetThisThreadState() { int i; long choices[4]; choices[0] = (long)words; "
        "choices[1] = (long)&PyCode_Type; choices[2] = (long)&PyUnicode_Type; choices[3] = "
        "0x7ead0000dead0000; "
        "for (i = 0; i < 512; i++) words[i] = choices[rand() % 7 % 4]; "
        "write(1, \".\", 1); return words; }'; "
        "program app 'int i; for (i = 0; i < 3000; i++) cuLaunchKernel(\"k\", 0, 1, 1, 1, 1, 1, 0, "
        "0L, 0L, 0L); return 0;' "
        "./libpython3.so $TESTS/fakes/echo/libcuda.so.1 -Wl,-rpath,$PWD:$TESTS/fakes/echo");
    for (int minor = 9; minor <= 14; minor++) {
        struct result result = traced(text("VERSION=3.%d.0 ./app", minor));
        cr_expect(result.status == 0 && strlen(result.out) >= 3000, "3.%d: %d", minor,
                  result.status);
    }
}

Test(harmless, thousands_of_libraries_come_and_go)
{
    make_files(
        "echo 'int value;' | gcc -shared -xc - -o plain.so; python3 -c 'import shutil\n"
        "for i in range(1000): shutil.copy(\"plain.so\", f\"{i}.so\")'; "
        "program app 'static void *all[1000]; char name[20]; int i; for (i = 0; i < 1000; i++) { "
        "sprintf(name, \"./%d.so\", i); all[i] = dlopen(name, RTLD_NOW); if (i % 3 == 2) "
        "dlclose(all[i - 1]); } "
        "return ((int (*)())dlsym(dlopen(words[1], RTLD_NOW), \"step\"))(\"bad\") != 1;'");
    cr_expect(shell("cudatrace run ./app $TESTS/programs/stateful/libsteps.so").status == 0);
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "from: launch_badly at steps.c:");
    EXPECT_COUNT(
        shell("cudatrace dump --format jsonl | grep '\"object\"' | grep -E '/[0-9]+[.]so'").out,
        "\n", == 667);
}
