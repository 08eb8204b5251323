/* The examples of examples/testing, the pytest plugin and the Python package. */
#include "harness/harness.h"

SUITE_STATEFUL(frameworks);

#define SUITE_FILE "$TESTS/programs/stateful/suite_for_plugin.py"

/* What became of each test that did not pass, by name. */
static const char *outcomes(const char *check_options, const char *arguments)
{
    shell("cp " SUITE_FILE " test_it.py");
    shell("cudatrace check %s -- $TESTS/python -m pytest -v -rN %s > out 2> err", check_options,
          arguments);
    return shell("sed -nE 's/^\\[gw.*\\] (FAILED|ERROR|SKIPPED|XFAIL) \\S*::(\\S+).*/\\2 \\1/p; "
                 "s/^\\S*::(\\S+) (FAILED|ERROR|SKIPPED|XFAIL).*/\\1 \\2/p' out | sed -E "
                 "'s/x{9,}/long/' | LC_ALL=C sort")
        .out;
}

Test(frameworks, ctest_runs_the_examples_under_check)
{
    const char *ctest = "cp $TESTS/testing/CTestTestfile.cmake . && ctest --output-on-failure";
    EXPECT_CONTAINS(shell("%s", ctest).out, "100% tests passed, 0 tests failed out of 2");
    const char *out = shell("export WIDTH=2048; %s", ctest).out;
    EXPECT_CONTAINS(out, "2 tests failed out of 2");
    EXPECT_COUNT(out, "error[launch-config]: blur_row(float*) was launched with 2048 threads",
                 == 2);
    EXPECT_CONTAINS(out, "  in       wide_row\n");
    EXPECT_CONTAINS(out, "[FAIL] blur::wide_row");
    EXPECT_LACKS(out, "[FAIL] blur::narrow_row");
    EXPECT_CONTAINS(out, "  in       Blur.WideRow\n");
    EXPECT_CONTAINS(out, "  note     the width is from the environment\n");
    EXPECT_CONTAINS(out, "[  FAILED  ] Blur.WideRow");
    EXPECT_CONTAINS(out, "[       OK ] Blur.NarrowRow");
}

Test(frameworks, the_cmake_function_passes_its_arguments_on)
{
    cr_assert(g_file_set_contents(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\nenable_testing()\n"
        "include($ENV{TESTS}/cmake/Cudatrace.cmake)\n"
        "cudatrace_add_test(NAME t COMMAND steps \"begin:a b;c\" sync launch BASELINE \"my b\" "
        "BUDGET syncs launches REQUIRE_GPU)\n",
        -1, NULL));
    cr_assert(shell("cmake -S . -B build").status == 0);
    EXPECT_CONTAINS(shell("cd build; ctest --output-on-failure").out, "/my b does not exist");
    EXPECT_CONTAINS(shell("cd build; CUDATRACE_UPDATE=1 ctest && ctest").out, "100% tests passed");
    EXPECT_CONTAINS(shell("cat 'my b'").out, "budget scope='a b;c' launches=1 syncs=1\n");
}

Test(frameworks, the_pytest_example)
{
    shell("cp $TESTS/testing/test_blur.py .");
    g_setenv("BLUR_LIBRARY", text("%s/fakes/echo/libblur.so", g_getenv("TESTS")), TRUE);
    EXPECT_CONTAINS(shell("$TESTS/python -m pytest").out, "3 passed in");
    expect_check("-- $TESTS/python -m pytest", "note[launch-config]");
    g_setenv("WIDTH", "2048", TRUE);
    EXPECT_EQUAL(outcomes("", "test_blur.py"), "test_wide_row FAILED\n");
    EXPECT_CONTAINS(shell("cat out").out,
                    "error[launch-config]: blur_row(float*) was launched with 2048");
    /* Outside a check, the plugin only names the test. */
    struct result watched = shell("cudatrace run -- $TESTS/python -m pytest test_blur.py");
    cr_expect(watched.status == 0);
    EXPECT_CONTAINS(watched.err, "  in       test_blur.py::test_wide_row\n");
}

Test(frameworks, the_next_test_does_not_read_the_error)
{
    shell("cat > test_stale.py <<END\nimport ctypes\nengine = "
          "ctypes.CDLL('$TESTS/fakes/echo/libengine.so')\n"
          "def test_a(): engine.engine_launch_badly()\ndef test_b(): assert "
          "engine.engine_execute() == 0\nEND");
    EXPECT_EQUAL(outcomes("", "test_stale.py"), "test_a FAILED\n");
    EXPECT_EQUAL(outcomes("", "test_stale.py -o cudatrace_settle=false"),
                 "test_a FAILED\ntest_b FAILED\n");
}

Test(frameworks, only_the_test_that_caused_a_finding_fails)
{
    const char *expected =
        "test_blame[bad] FAILED\ntest_blame[long] FAILED\ntest_blame[thread:bad] FAILED\n"
        "test_blame_child[bad] FAILED\ntest_blame_fixture ERROR\ntest_blame_own_failure FAILED\n";
    EXPECT_EQUAL(outcomes("", "-k 'blame or steady'"), expected);
    EXPECT_CONTAINS(shell("cat out").out, "warning[out-of-memory]");
    EXPECT_EQUAL(outcomes("", "-k 'blame or steady' -n 3"), expected);
}

Test(frameworks, what_the_baseline_knows_fails_no_test)
{
    EXPECT_EQUAL(outcomes("--baseline b --update", "-k 'blame and not own'"), "");
    EXPECT_CONTAINS(shell("cat b").out, "kernel=empty file=test_it.py function=step\n");
    EXPECT_EQUAL(outcomes("--baseline b", "-k 'blame and not own' -n 2"), "");
    EXPECT_LACKS(shell("cat err").out, "error[");
}

Test(frameworks, a_marker_expects_its_rule)
{
    EXPECT_EQUAL(outcomes("", "-k marked"),
                 "test_marked[launch] FAILED\ntest_marked_for_another_rule "
                 "FAILED\ntest_marked_xfail XFAIL\ntest_marked_xfail_child XFAIL\n");
    EXPECT_CONTAINS(shell("cat out").out,
                    "is marked cudatrace_expect, but it caused no launch-config finding");
    EXPECT_COUNT(shell("cat err").out, "error[launch-config]", == 1);
}

Test(frameworks, tests_after_a_dead_context_are_not_blamed)
{
    const char *expected = "test_dead_culprit FAILED\ntest_dead_user[0] SKIPPED\ntest_dead_user[1] "
                           "SKIPPED\ntest_dead_victim SKIPPED\ntest_dead_with_its_own_bug FAILED\n";
    EXPECT_EQUAL(outcomes("", "-k dead"), expected);
    EXPECT_CONTAINS(shell("cat err").out, "  in       test_it.py::test_dead_culprit\n");
    EXPECT_EQUAL(outcomes("", "-k dead -n 1"), expected);
    /* With the fault excused, nothing else would say that tests were lost. */
    shell("echo 'suppress device-fault because known' > s");
    EXPECT_EQUAL(outcomes("--suppressions s", "-k 'culprit or victim'"),
                 "test_dead_victim FAILED\n");
    EXPECT_CONTAINS(shell("cat out").out, "launched by test_it.py::test_dead_culprit faulted");
}

Test(frameworks, a_baseline_does_not_depend_on_the_workers)
{
    const char *options = "--update --budget launches,syncs,copied,peak,leaked --baseline";
    EXPECT_EQUAL(outcomes(text("%s serial", options), "-k steady"), "");
    const char *serial = shell("cat serial").out;
    EXPECT_CONTAINS(serial, "\nbudget scope='test_it.py::test_steady[1]' launches=1 syncs=0 "
                            "copied=0 peak=1MiB leaked=0\n");
    EXPECT_COUNT(serial, "\nbudget ", == 6);
    EXPECT_EQUAL(outcomes(text("%s parallel", options), "-k steady -n 4"), "");
    EXPECT_EQUAL(shell("cat parallel").out, serial);
}

Test(frameworks, a_tests_mocks_do_not_reach_the_plugin)
{
    EXPECT_EQUAL(outcomes("", "-k mocked"), "test_mocked[bad] FAILED\n");
}

Test(frameworks, a_shared_fixture_is_no_tests_doing)
{
    EXPECT_EQUAL(outcomes("", "-k shared"), "");
    EXPECT_COUNT(shell("cat err").out, "error[launch-config]", == 1);
    EXPECT_CONTAINS(shell("cat err").out, "\n  in       fixture careless\n");
    EXPECT_EQUAL(outcomes("--baseline b --update --budget syncs", "-k shared"), "");
    EXPECT_COUNT(shell("cat b").out, " syncs=0\n", == 2);
    EXPECT_COUNT(shell("cat b").out, "\nbudget ", == 2);
}

Test(frameworks, a_worker_that_outlives_a_test_serves_the_next)
{
    outcomes("", "-k served");
    EXPECT_CONTAINS(shell("cat err").out, "\n  in       test_it.py::test_served[bad]\n");
}

Test(frameworks, subtests_are_judged_with_their_test)
{
    EXPECT_EQUAL(outcomes("", "-k subtests"), "");
    EXPECT_LACKS(shell("cat err").out, "error[");
}

Test(frameworks, a_notebook_asks_about_itself)
{
    shell("cat > cell.py <<END\nimport ctypes, os, cudatrace\nprint(cudatrace.report())\n"
          "step = ctypes.CDLL('$TESTS/programs/stateful/libsteps.so').step\nos.chdir('/')\n"
          "with cudatrace.scope('-good'): step(b'launch')\nwith cudatrace.scope('bad'): "
          "step(b'bad')\n"
          "print(cudatrace.report(scope='-good'), len(cudatrace.report().errors), "
          "cudatrace.report('bad'))\nEND");
    const char *out = traced("PATH=/bin $TESTS/python cell.py").out;
    cr_expect(g_str_has_prefix(
                  out, "No findings.\nNo findings. 1 error[launch-config]: empty was launched"),
              "%s", out);
    EXPECT_CONTAINS(out, "\n  in       bad\n");
}

static void write_script(const char *name, const char *code)
{
    cr_assert(g_file_set_contents(name, code, -1, NULL));
}

#define LAUNCH_BADLY \
    "import ctypes, os\n" \
    "ctypes.CDLL(os.environ['TESTS'] + '/programs/stateful/libsteps.so').step(b'bad')\n"
#define BAD_LAUNCH "error[launch-config]: empty was launched"
#define MODULE "$TESTS/python -m cudatrace "

/* A stand-in for as much of IPython as the package looks at. */
#define IN_JUPYTER \
    "import sys\nfrom types import SimpleNamespace as S\n" \
    "shell = S(kernel=1, compile=S(_filename_map={'/tmp/ipykernel_1/123.py': 7}))\n" \
    "sys.modules['IPython'] = S(get_ipython=lambda: shell)\n"

Test(frameworks, a_process_that_never_touched_cuda_has_no_findings)
{
    traced("steps bad");
    EXPECT_EQUAL(preloaded("$TESTS/python -c 'import cudatrace; print(cudatrace.report())'").out,
                 "No findings.\n");
}

Test(frameworks, the_package_has_the_version_of_the_command)
{
    EXPECT_EQUAL(
        shell("$TESTS/python -c 'import cudatrace as c; print(\"cudatrace\", c.__version__)'").out,
        shell("cudatrace --version").out);
}

Test(frameworks, without_the_preload_the_package_is_silent)
{
    struct result result = shell(
        "$TESTS/python -W error -c 'import cudatrace as c\nwith c.scope(\"a\"): c.note(\"n\"); "
        "c.expect(); c.settle(); print(c.is_loaded(), c.failed_calls())' 2>&1; ls");
    EXPECT_EQUAL(result.out, "False 0\n");
}

Test(frameworks, a_script_is_told_how_to_turn_recording_on)
{
    /* Its name is a command's, and it has an argument that needs quotes. */
    write_script("report", LAUNCH_BADLY "import cudatrace, sys\n"
                                        "print(cudatrace.report(), sys.argv[1:], __debug__)\n");
    const char *advice = shell("$TESTS/python -O report 'a b' 2>&1 | tee advice").out;
    EXPECT_CONTAINS(advice, "cudatrace.Error: cudatrace is not recording this process.");
    EXPECT_CONTAINS(advice, " -O -m cudatrace ./report 'a b'\n");
    const char *out =
        shell("grep -A1 'again with' advice | tail -1 | PYTHONPATH=$TESTS/site sh").out;
    EXPECT_CONTAINS(out, BAD_LAUNCH);
    EXPECT_CONTAINS(out, " ['a b'] False\n");

    /* Here, python -m would not find the package. */
    write_script("own_path.py", "import os, sys\nsys.path.append(os.environ['TESTS'] + '/site')\n"
                                "import cudatrace\nprint(cudatrace.report())\n");
    EXPECT_EQUAL(shell("python3 -S own_path.py 2>&1 | grep -A1 'again with' | tail -1 | sh").out,
                 "No findings.\n");
}

Test(frameworks, a_notebook_is_told_how_to_turn_recording_on)
{
    write_script("123.py", IN_JUPYTER LAUNCH_BADLY "import cudatrace\nprint(cudatrace.report())\n");
    const char *advice = shell("$TESTS/python 123.py").err;
    EXPECT_CONTAINS(advice, "the kernel must be restarted");
    EXPECT_CONTAINS(advice, "/bin/cudatrace run -- jupyter lab\n");
    EXPECT_CONTAINS(advice, text(" --env LD_PRELOAD %s", shell("realpath $PRELOAD").out));
    EXPECT_CONTAINS(traced("$TESTS/python 123.py").out, "<module> at In[7]:6\n");
    EXPECT_CONTAINS(traced("sh -c 'mv 123.py 124.py; $TESTS/python 124.py'").out, " at 124.py:6\n");

    write_script("magic.py",
                 IN_JUPYTER "import runpy\nrunpy.run_module('cudatrace', {}, '__main__')");
    EXPECT_CONTAINS(shell("$TESTS/python magic.py 124.py").err, "would end the notebook's kernel");
}

Test(frameworks, python_m_records_and_reports)
{
    write_script("job.py", LAUNCH_BADLY "import sys\nprint(sys.argv[1:])\nsys.exit(3)\n");
    const char *programs[] = {"job.py",
                              "-m job",
                              "-mjob",
                              "-c 'import job'",
                              "- <job.py",
                              "-- job.py",
                              "--pinpoint job.py",
                              "--pinpoint stacks job.py",
                              "--timeout 99 --color=never -k -m job",
                              "-qo report job.py"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        struct result result = shell(MODULE "%s --help -- -o ''", programs[i]);
        cr_expect(result.status == 3, "%s: %s", programs[i], result.err);
        EXPECT_EQUAL(result.out, "['--help', '--', '-o', '']\n");
        EXPECT_CONTAINS(result.err, BAD_LAUNCH);
    }
    struct result report = shell(MODULE "report report");
    cr_expect(report.status == 1);
    EXPECT_CONTAINS(report.out, BAD_LAUNCH);
    cr_expect(shell(MODULE "-c 'import os; os.kill(os.getpid(), 15)'").status == 128 + 15);
}

Test(frameworks, python_m_explains_a_wrong_command_line)
{
    struct result bare = shell(MODULE);
    cr_expect(bare.status == 2);
    EXPECT_CONTAINS(bare.err, "Usage: python -m cudatrace");
    EXPECT_EQUAL(shell(MODULE "--help").out, bare.err);
    EXPECT_EQUAL(shell(MODULE "reprot").err, shell("cudatrace reprot").err);
    EXPECT_CONTAINS(shell(MODULE "-u job.py").err, "put it before -m cudatrace");
    struct result no_script = shell(MODULE "--core");
    cr_expect(no_script.status == 125);
    EXPECT_CONTAINS(no_script.err, "name a script");
    EXPECT_CONTAINS(shell("echo 'print(6 * 7)' >train; " MODULE "train").out, "42\n");
}

Test(frameworks, python_m_takes_no_file_of_the_users_for_a_standard_module)
{
    shell("mkdir scripts; for name in token json signal shlex copy scripts/job; do "
          "echo \"print('$name ran')\" > $name.py; done");
    EXPECT_EQUAL(shell(MODULE "scripts/job.py").out, "scripts/job ran\n");
    EXPECT_EQUAL(shell("$TESTS/python -umcudatrace copy.py a ''").out, "copy ran\n");

    cr_expect(shell("mkdir gone; cd gone; rmdir ../gone; " MODULE "--version").status == 0);

    /* Another package that imports this one keeps its path. */
    shell("mkdir -p other/own; cd other; echo 'import cudatrace' > own/__init__.py; "
          "echo 'import near' > own/__main__.py; echo 'print(1)' > near.py");
    EXPECT_EQUAL(shell("cd other; $TESTS/python -m own cudatrace").out, "1\n");
}

/* An option that takes a value swallows `true`, which leaves run without a command. */
Test(frameworks, python_m_knows_the_commands_and_the_options_of_run)
{
    write_script(
        "lists.py",
        "import os, re, subprocess\nfrom cudatrace.__main__ import COMMANDS, split_options\n"
        "commands = re.findall(r'(?m)^ +([a-z]+)  ', subprocess.getoutput('cudatrace -h'))\n"
        "print(len(commands) > 10, [c for c in commands if not re.fullmatch(COMMANDS, c)])\n"
        "help = subprocess.getoutput('cudatrace run -h')\n"
        "options = re.findall(r'(?m)^  (?:(-.), )?(--[a-z-]+)', help)\n"
        "names = {name for pair in options for name in pair} - {'', '--pinpoint'}\n"
        "print(len(names) > 20, [name for name in names if\n"
        "  bool(os.system(f'cudatrace run {name} true >&2')) == bool(split_options([name, "
        "'a'])[1])])");
    EXPECT_EQUAL(shell("$TESTS/python lists.py").out, "True []\nTrue []\n");
}

/* In the C locale, Python sets LC_CTYPE. It always ignores SIGPIPE and SIGXFSZ. */
#define PLAIN_START "env --default-signal -u LC_ALL -u LC_CTYPE LANG=C PYTHONPATH=$TESTS/site "

Test(frameworks, python_m_leaves_the_program_unchanged)
{
    require_command("env --default-signal true");
    write_script("state.py",
                 "import os, subprocess, sys\n"
                 "print(sys.executable, sys.argv, sys.path, sys.flags, sys.warnoptions)\n"
                 "print(sys._xoptions, sys.stdout.write_through, os.listdir('/proc/self/fd'))\n"
                 "print([entry for entry in open('/proc/self/environ').read().split('\\0')\n"
                 "       if not entry.startswith(('CUDATRACE_', 'LD_PRELOAD='))], flush=True)\n"
                 "subprocess.run('grep -E \"Sig(Ign|Blk)\" /proc/self/status', shell=True)\n");
    const char *flags[][2] = {
        {"", "-m cudatrace"},
        {"-u -OO -X utf8=0 -Wignore::ImportWarning -bW error --check-hash-based-pycs never -s",
         "-u -OO -X utf8=0 -Wignore::ImportWarning -bW error --check-hash-based-pycs never "
         "-smcudatrace"},
    };
    /* Python 3.9 has no sys.orig_argv. */
    const char *chosen = shell("grep -E '^python3$|-3\\.(9|15)/' $TESTS/pythons").out;
    g_auto(GStrv) pythons = g_strsplit(chosen, "\n", -1);
    for (char **python = pythons; **python; python++) {
        for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
            const char *direct =
                shell(PLAIN_START "%s -B %s state.py -m x", *python, flags[i][0]).out;
            EXPECT_CONTAINS(direct, "SigIgn");
            EXPECT_EQUAL(shell(PLAIN_START "%s -B %s state.py -m x", *python, flags[i][1]).out,
                         direct);
        }
    }
    /* A traced Python would hide a leak by doing the same again. */
    const char *probe = "sh -c 'echo \"[$LC_CTYPE]\"; grep SigIgn /proc/self/status'";
    EXPECT_EQUAL(shell(PLAIN_START MODULE "run -- %s", probe).out,
                 shell(PLAIN_START "%s", probe).out);
}
