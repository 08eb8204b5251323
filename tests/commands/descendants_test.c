/* `check` sees a failure in every descendant, or says which one it could not follow. */
#include "harness/harness.h"

SUITE(descendants);

#define GOOD "calling one_launch 1"
#define BAD "$TESTS/programs/echo/calling one_launch 2048"
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

static const char *const ways[] = {
    "execve",  "execv",    "execvp", "execvpe", "execl",  "execle", "execlp",      "fexecve",
    "syscall", "execveat", "null",   "vfork",   "system", "popen",  "posix_spawn", "posix_spawnp"};

/* A healthy sibling keeps the check from failing merely because it saw nothing. */
static const char *expect_beside_sibling(const char *script, const char *expected)
{
    write_file("script", text(GOOD "\n%s\n", script));
    return expect_check("-- bash script", expected);
}

Test(descendants, however_it_is_started_with_an_empty_environment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        expect_beside_sibling(text("starting %s " BAD, ways[i]), "error[launch-config]");
        const char *command = text("starting %s /usr/bin/env", ways[i]);
        struct result plain = shell("%s", command);
        cr_expect(plain.status == 0, "%s", command);
        EXPECT_EQUAL(shell("cudatrace run %s", command).out, plain.out);
    }
}

Test(descendants, whatever_is_left_of_its_environment)
{
    static const char *const changes[] = {
        "env -i",
        "env -i sh -c 'env -i \"$@\"' sh",
        "env -u LD_PRELOAD",
        "env LD_PRELOAD=",
        "env LD_PRELOAD=libm.so.6",
        "env LD_PRELOAD=/gone/libcudatrace.so",
        "env -i LD_PRELOAD=$LD_PRELOAD",
        "env CUDATRACE_REGISTRY= CUDATRACE_LAUNCHER= CUDATRACE_RUN= CUDATRACE_DIR=",
        "env CUDATRACE_DIR=elsewhere CUDATRACE_RUN=other",
        "python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:], env={})'",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        expect_beside_sibling(text("%s " BAD, changes[i]), "error[launch-config]");
        expect_beside_sibling(text("%s $TESTS/programs/echo/" GOOD, changes[i]), "");
        cr_expect(json_integer_value(
                      json_object_get(json_object_get(last_check(), "run"), "processes")) >= 2,
                  "%s", changes[i]);
    }
}

Test(descendants, it_sees_the_environment_that_it_was_given)
{
    static const char *const given[] = {"", "LD_PRELOAD=", "A=1 LD_PRELOAD=libm.so.6 Z=2",
                                        "CUDATRACE_QUIET=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        const char *command =
            text("sh -c \"env -i %1$s env; env -i %1$s cat /proc/self/environ | "
                 "tr -d '\\\\0'; env -i %1$s grep -c libcudatrace /proc/self/maps >count\"",
                 given[i]);
        const char *plain = shell("%s", command).out;
        EXPECT_EQUAL(shell("cudatrace run %s", command).out, plain);
        cr_expect(strtol(shell("cat count").out, NULL, 10) > 0);
    }
    /* The preload on its own follows nobody. */
    EXPECT_EQUAL(traced("bash -c '" GOOD "; env -i grep -c libcudatrace /proc/self/maps'").out,
                 "0\n");
}

Test(descendants, with_another_library_path_where_the_preload_needs_it)
{
    shell("mkdir -p 'my tools'/{bin,lib}; cp $PRELOAD 'my tools/lib'; cp $(command -v cudatrace) "
          "'my tools/bin'");
    struct result result = shell("'my tools/bin/cudatrace' check -- sh -c '" GOOD "; export "
                                 "LD_LIBRARY_PATH=/opt; " BAD "; printenv LD_LIBRARY_PATH'");
    EXPECT_EQUAL(result.out, "/opt\n");
    EXPECT_CONTAINS(result.err, "error[launch-config]");
    EXPECT_LACKS(result.err, "ld.so");
}

Test(descendants, as_another_user)
{
    require_root();
    shell("chmod 755 .; mkdir bin lib; cp $PRELOAD lib; cp $(command -v cudatrace) bin; "
          "cp $TESTS/programs/echo/calling $TESTS/fakes/echo/*.so* .");
    g_setenv("PATH", text("%1$s/bin:%1$s:%2$s", here(), g_getenv("PATH")), TRUE);
    expect_beside_sibling(AS_NOBODY "./calling long_run 20000", "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    expect_beside_sibling("env -i " AS_NOBODY "./calling one_launch 2048", "error[launch-config]");
    expect_beside_sibling(AS_NOBODY "./calling long_run 0 >/dev/null", "error[launch-config]");
    expect_beside_sibling(AS_NOBODY "./" GOOD, "");
    EXPECT_CONTAINS(
        expect_beside_sibling("setpriv --euid 65534 ./" GOOD " || true", "error[partly-blind]"),
        "/calling runs with other rights than its caller");
    shell("chmod 700 lib");
    EXPECT_CONTAINS(expect_beside_sibling(AS_NOBODY "./" GOOD, "error[partly-blind]"),
                    "that cannot reach cudatrace's library");
}

Test(descendants, though_the_folder_is_deleted)
{
    expect_beside_sibling(BAD "; rm -r cudatrace-traces", "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    expect_beside_sibling("rm -r cudatrace-traces; " GOOD, "");
    /* A process that runs on can still grow its trace. */
    expect_beside_sibling(
        "coproc enduring on_demand; echo 1 >&${COPROC[1]}; read -r <&${COPROC[0]}; "
        "rm -r cudatrace-traces; printf '20000\\nbad\\n' >&${COPROC[1]}; "
        "exec {COPROC[1]}>&-; wait",
        "error[launch-config]");
    EXPECT_EQUAL(gaps(last_check()), "");
    struct result result =
        shell("cudatrace check -- sh -c '" BAD "; rm -r cudatrace-traces; touch cudatrace-traces'");
    cr_expect(result.status != 0);
    EXPECT_CONTAINS(result.err, "the command deleted ");
}

Test(descendants, a_static_program_matters_only_if_it_can_reach_cuda)
{
    make_files(
        "static() { echo \"extern char **environ; int main(int c, char **v) { $2; }\" | "
        "gcc -w -std=gnu89 -static -x c - -o $1; }; "
        "static passes 'execve(v[1], v + 1, environ)'; static clears 'execve(v[1], v + 1, 0)'; "
        "static loads 'return !puts(\"libcuda.so.1\")'; echo '#!./clears /bin/true' >script.sh; "
        "chmod +x script.sh");
    expect_beside_sibling("statically_linked; env -i $TESTS/programs/echo/statically_linked; "
                          "PATH=$PATH:/sbin ldconfig -p >/dev/null; ./missing 2>/dev/null; true",
                          "");
    expect_beside_sibling("./passes " BAD, "error[launch-config]");
    expect_beside_sibling("./passes /bin/true; python3 -c 'import os; os.waitpid(os.posix_spawn("
                          "\"passes\", [\"passes\", \"/bin/true\"], os.environ), 0)'",
                          "");
    static const char *const blind[] = {"./clears " BAD, "env -i ./passes " BAD, "./loads",
                                        "./script.sh", "starting posix_spawn ./passes /bin/true"};
    for (size_t i = 0; i < G_N_ELEMENTS(blind); i++)
        EXPECT_CONTAINS(expect_beside_sibling(blind[i], "error[partly-blind]"),
                        " is statically linked; any use of CUDA in it");
    EXPECT_EQUAL(shell("cudatrace run env -i ./passes /usr/bin/env").out, "");
}

Test(descendants, that_loses_its_way_to_the_trace)
{
    require_root();
    static const char *const changes[] = {"setuid(65534)", "seteuid(65534)", "setresuid(1, 1, 1)",
                                          "chroot(\"jail\")"};
    const char *driver = "$TESTS/fakes/echo/libcuda.so.1 -Wl,-rpath,$TESTS/fakes/echo";
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        make_files(text("mkdir -p jail; program app 'int i; cuInit(0); if (%s) return 9; for (i = "
                        "0; i <= 20000; i++) "
                        "cuLaunchKernel(\"k\", i < 20000 || count < 2, 1, 1, 1, 1, 1, 0, 0L, 0L, "
                        "0L); return 0;' %s",
                        changes[i], driver));
        expect_check("-- ./app", "");
        traced("./app badly");
        EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    }
}

Test(descendants, with_mounts_of_its_own)
{
    require_command("unshare -Urm mount -t tmpfs none .");
    expect_beside_sibling("unshare -Urm sh -c 'mount -t tmpfs none $PWD; " BAD "'",
                          "error[launch-config]");
}

Test(descendants, one_that_no_hook_saw_start_is_noticed)
{
    make_files(
        "program waits 'dlopen(words[1], RTLD_NOW); return sleep(1);'; "
        "program starter 'long words_of[8]; clearenv(); return wordexp(words[1], words_of, 0);'");
    EXPECT_CONTAINS(
        expect_beside_sibling("./starter \"\\$(./waits $TESTS/fakes/echo/libcuda.so.1)\"",
                              "error[partly-blind]"),
        "/waits loaded the CUDA driver, and had been started without the preload");
    expect_beside_sibling("./starter '$(./waits libm.so.6)'; ldd ./waits >/dev/null", "");
}

Test(descendants, from_a_crash_handlers_small_stack)
{
    /* The kernel's frame takes 1 to 4 KiB, by the processor, so the handler itself uses up all
     * but 4.5 KiB, which is what 8 KiB leave with AVX-512. */
    write_file(
        "app.c",
        "#include <signal.h>\n#include <sys/mman.h>\n"
        "char *bottom, **words;"
        "void restart() { char *used = __builtin_alloca((char *)&used - bottom - 4608); "
        "execvpe(words[1], words + 1, words + 3); }\n"
        "int main(int count, char **given) { words = given; "
        "char *space = mmap(0, 24 << 12, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); "
        "mprotect(space, 18 << 12, 0); bottom = space + (18 << 12); "
        "sigaltstack(&(stack_t){bottom, 0, 6 << 12}, 0); "
        "sigaction(SIGUSR1, &(struct sigaction){.sa_handler = restart, .sa_flags = SA_ONSTACK}, "
        "0); return raise(SIGUSR1); }");
    require_command("gcc -w -std=gnu99 app.c -o app -Wl,-z,now && ./app echo again && "
                    "printf '#!/bin/echo\\n' >script && chmod +x script");
    EXPECT_EQUAL(shell("cudatrace run ./app echo again").out, "again\n");
    EXPECT_EQUAL(gaps(report_of("")), "");
    EXPECT_EQUAL(shell("cudatrace run ./app ./script again").out, "./script again\n");
    EXPECT_EQUAL(gaps(report_of("")), "");
}

Test(descendants, nothing_is_left_in_the_temporary_folder)
{
    const char *registry =
        g_strchomp((char *)shell("cudatrace run printenv CUDATRACE_REGISTRY").out);
    EXPECT_CONTAINS(registry, "/cudatrace-");
    cr_expect(shell("test -e $(dirname %s)", registry).status == 1);
}
