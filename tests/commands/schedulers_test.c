/* What a scheduler reads: exit codes, the brief format, and the lines of `report --follow`. */
#include "harness/harness.h"

SUITE_STATEFUL(exit_codes);
SUITE_STATEFUL(brief);
SUITE_STATEFUL(follow);

#define CODES "--exit-code machine=75,program=70 --exit-code unknown=71"
#define FAULTS "steps launch:fault sync"
#define HAS_ECC_ERROR "env FAULT_STATUS=214 " FAULTS
#define MAX_MESSAGE_BYTES 4096

static int status_of(const char *options, const char *command)
{
    return shell("cudatrace run %s -- %s", options, command).status;
}

Test(exit_codes, follow_the_fault_of_a_failed_command)
{
    cr_expect(status_of(CODES, HAS_ECC_ERROR " exit:3") == 75);
    cr_expect(status_of(CODES, "steps bad exit:3") == 70);
    cr_expect(status_of(CODES, FAULTS " exit:3") == 71);
    cr_expect(status_of(CODES, "sh -c 'steps bad; kill -ABRT $$'") == 70);
    cr_expect(status_of(CODES " --timeout 0.2", "sleep 100") == 71);
}

Test(exit_codes, leave_any_other_status_alone)
{
    struct result result = shell("cudatrace run " CODES " -- " HAS_ECC_ERROR);
    cr_expect(result.status == 0);
    EXPECT_CONTAINS(result.err, "the machine's; a retry on another GPU or node can help");
    result = shell("cudatrace run " CODES " -- steps launch exit:3");
    cr_expect(result.status == 3);
    EXPECT_CONTAINS(result.err, "No findings in ");
    cr_expect(status_of("", HAS_ECC_ERROR " exit:3") == 3);
    cr_expect(status_of("--exit-code machine=75", "steps bad exit:3") == 3);
    cr_expect(status_of("--exit-code machine=75 --timeout 0.2", "sleep 100") == 124);
    cr_expect(status_of(CODES, "sh -c 'steps bad; kill -INT $$'") == 130);
    cr_expect(status_of(CODES, "./missing") == 127);
}

Test(exit_codes, the_machine_comes_first_and_the_unknown_last)
{
    cr_expect(status_of(CODES, "sh -c 'steps bad; " HAS_ECC_ERROR " exit:3'") == 75);
    cr_expect(
        g_str_has_prefix(shell("cudatrace report --format brief").out, "error[device-fault]"));
    cr_expect(status_of(CODES, "sh -c '" FAULTS "; steps bad exit:3'") == 70);
}

Test(exit_codes, a_bad_value_stops_the_command_from_starting)
{
    static const char *const cases[][2] = {
        {"75", "takes FAULT=N"},
        {"''", "takes FAULT=N"},
        {"machine=75,", "takes FAULT=N"},
        {"gpu=75", "one of program, environment, machine, unknown; not \"gpu\""},
        {"machine=0", "must be from 1 to 255, not \"0\""},
        {"machine=256", "must be from 1 to 255"},
        {"machine=75,machine=76", "gives machine two statuses"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct result result = shell("cudatrace run --exit-code %s -- touch ran", cases[i][0]);
        cr_expect(result.status == 125 && !g_file_test("ran", G_FILE_TEST_EXISTS));
        EXPECT_CONTAINS(result.err, cases[i][1]);
    }
}

Test(brief, has_what_is_needed_and_is_written_in_place)
{
    shell("seq 5000 > message; ln message mounted; "
          "RANK=3 cudatrace run --format brief --output message -- steps bad exit:1");
    const char *message = shell("cat mounted").out;
    cr_expect(g_regex_match_simple(
                  "\\Aerror\\[launch-config\\]: empty was launched .*\n"
                  "  fault: program; retry: no; fingerprint: [0-9a-f]{16}\n"
                  "  in: rank 3, steps\\[\\d+\\] on .*, GPU-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0\n"
                  "  at: launch_badly at steps.c:\\d+.*\n"
                  "  fix: .*\n"
                  "cudatrace: 1 error in .* exited with status 1.\n\\z",
                  message, 0, 0),
              "%s", message);
    EXPECT_CONTAINS(message, json_string_value(first_finding_member("fingerprint")));
}

Test(brief, of_a_healthy_run_is_one_line_unless_it_was_blind)
{
    const char *message = shell("cudatrace run --format brief -- steps launch").err;
    EXPECT_CONTAINS(message, "cudatrace: No findings in ");
    EXPECT_COUNT(message, "\n", == 1);
    EXPECT_CONTAINS(
        shell("cudatrace report --format brief $TESTS/recorded/gpu/story-without-cupti-static-12")
            .out,
        "\n  coverage: ");
}

Test(brief, fits_however_many_and_long_the_findings_are)
{
    const char *many =
        shell("cudatrace report --format brief $TESTS/recorded/gpu/driver-static-13").out;
    cr_expect(strlen(many) <= MAX_MESSAGE_BYTES && strlen(many) > MAX_MESSAGE_BYTES / 2);
    EXPECT_CONTAINS(many, " did not fit.\ncudatrace: ");
    shell("mkdir site");
    write_file("log", "the fan has stopped\n");
    for (int shift = 0; shift < 3; shift++) {
        g_autoptr(GString) words = g_string_new(text("%.*s", shift, "xx"));
        while (words->len < MAX_MESSAGE_BYTES)
            g_string_append(words, "\u20ac");
        write_file("site/own.ini", text("[site-fan]\nmessage = the fan has stopped\ntitle = %s\n"
                                        "cause = dust\nfix = %s\nexample = the fan has stopped\n"
                                        "near-miss = the fan runs\n",
                                        words->str, words->str));
        const char *message = shell("cudatrace explain --signatures site --format brief log").out;
        cr_expect(strlen(message) <= MAX_MESSAGE_BYTES && g_utf8_validate(message, -1, NULL));
        EXPECT_COUNT(message, "\u20ac...\n", == 2);
    }
}

/* Runs a script beside a follower of the folder t. In it, `next` waits for one line and prints its
 * severity, rule and command. The follower is then ended, and whatever else it said is printed. */
static const char *follow(const char *options, const char *script)
{
    write_file("describe.py", "import json, sys\nfor line in sys.stdin:\n"
                              "    it = json.loads(line)\n"
                              "    print(it['severity'], it['rule'], it['run']['command'])\n");
    write_file("script",
               text("rm -f lines; mkfifo lines; cudatrace report --follow %s t >lines 2>errors &\n"
                    "follower=$!; exec 5<lines\n"
                    "next() { read -r -t 100 line <&5; echo \"$line\" | python3 describe.py; }\n"
                    "record() { LD_PRELOAD=$PRELOAD CUDATRACE_DIR=t \"$@\"; }\n"
                    "%s\n"
                    "kill $follower; python3 describe.py <&5; wait $follower; echo \"ended $?\"\n",
                    options, script));
    return shell("bash script").out;
}

/* A server that takes each step as it is told to, and says when it has. */
#define SERVER \
    "mkfifo in out; record python3 -uc 'import ctypes, os, sys\n" \
    "steps = ctypes.CDLL(os.environ[\"TESTS\"] + \"/programs/stateful/libsteps.so\")\n" \
    "for line in sys.stdin: print(steps.step(line.strip().encode()))' <in >out & server=$!\n" \
    "exec 3>in 4<out; ask() { for word; do echo $word >&3; read -r <&4; done; }\n"

Test(follow, gives_each_finding_of_each_run_once)
{
    EXPECT_EQUAL(follow("", "export CUDATRACE_RUN=same; record steps bad; next\n"
                            "record steps launch; record steps bad bad; next\n"
                            "record " FAULTS "; next"),
                 "error launch-config steps bad\nerror launch-config steps bad bad\n"
                 "error device-fault " FAULTS "\nended 0\n");
    EXPECT_EQUAL(shell("cat errors").out, "");
}

Test(follow, notices_a_live_server_whose_context_died_and_no_healthy_one)
{
    /* Another run's line shows that the follower has looked at the server meanwhile. */
    const char *lines = follow("", SERVER "ask launch alloc:2000 alloc:1 launch sync\n"
                                          "record steps bad; next; record steps bad; next\n"
                                          "ask launch:fault sync; next\n"
                                          "ask launch sync; record steps bad; next\n"
                                          "exec 3>&-; wait $server; record steps bad; next");
    cr_expect(g_regex_match_simple("\\A(error launch-config steps bad\n){2}"
                                   "error device-fault .*python3 .*\n"
                                   "(error launch-config steps bad\n){2}ended 0\n\\z",
                                   lines, 0, 0),
              "%s", lines);
}

Test(follow, takes_a_process_of_another_host_for_alive_while_its_heart_beats)
{
    const char *lines = follow(
        "", SERVER "ask launch; trace=$(ls t/*.trace)\n"
                   "at=$(grep -abo boot= $trace | head -n 1 | cut -d: -f1)\n"
                   "printf boot=x | dd of=$trace bs=1 seek=$at conv=notrunc\n"
                   "ask alloc:2000; cudatrace report t >reported\n"
                   "for each in 1 2 3; do record steps bad; next; done; exec 3>&-; wait $server");
    EXPECT_CONTAINS(shell("cat reported").out, "is still running");
    EXPECT_LACKS(shell("cat reported").out, "error[");
    EXPECT_EQUAL(lines, "error launch-config steps bad\nerror launch-config steps bad\n"
                        "error launch-config steps bad\nended 0\n");
}

Test(follow, gives_a_finding_again_when_its_severity_rises)
{
    const char *lines = follow("-v", SERVER "ask alloc:2000; next; echo exit:1 >&3; next");
    cr_expect(g_regex_match_simple("\\Anote out-of-memory .*\nerror out-of-memory .*\nended 0\n\\z",
                                   lines, 0, 0),
              "%s", lines);
}

Test(follow, honours_since_and_suppressions)
{
    traced("CUDATRACE_DIR=t steps bad");
    EXPECT_EQUAL(follow("", "next"), "error launch-config steps bad\nended 0\n");
    EXPECT_EQUAL(follow("--since $(date -u +%FT%T.%6NZ | tee now)",
                        "until [ -s now ]; do sleep 0.1; done; record " FAULTS "; next"),
                 "error device-fault " FAULTS "\nended 0\n");
    write_file("known", "suppress launch-config because it is known\n");
    EXPECT_EQUAL(follow("--suppressions known", "next"),
                 "error device-fault " FAULTS "\nended 0\n");
}

Test(follow, names_an_unreadable_trace_once)
{
    shell("mkdir t; echo junk > t/junk.trace");
    EXPECT_EQUAL(follow("", "until [ -s errors ]; do sleep 0.1; done; record steps bad; next\n"
                            "record steps bad; next"),
                 "error launch-config steps bad\nerror launch-config steps bad\nended 0\n");
    EXPECT_COUNT(shell("cat errors").out, "junk.trace", == 1);
}

Test(follow, ends_when_it_cannot_write)
{
    traced("steps bad");
    struct result result = shell("set -o pipefail; cudatrace report --follow | head -n 1");
    cr_expect(result.status == 0);
    EXPECT_CONTAINS(result.out, "\"fault\":\"program\"");
    result = shell("cudatrace report --follow >/dev/full");
    cr_expect(result.status == 2);
    EXPECT_CONTAINS(result.err, "cannot write the output: No space left");
}

Test(follow, refuses_what_it_cannot_follow)
{
    static const char *const cases[][2] = {{"file", "takes folders, and file is not one"},
                                           {"--format html", "--format cannot be \"html\""},
                                           {"--run name", "takes no --run, --pid or --scope"}};
    write_file("file", "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct result result = shell("cudatrace report --follow %s", cases[i][0]);
        cr_expect(result.status == 2);
        EXPECT_CONTAINS(result.err, cases[i][1]);
    }
}
