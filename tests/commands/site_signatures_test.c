/* A site's own signatures: the notation, the order of causes, and what is refused. */
#include "harness/harness.h"

SUITE_STATEFUL(site_signatures);

#define WORDS "cause = of the site\nfix = ask\n"
#define QUOTA \
    "[site-quota]\nmessage = quota of {team} is used up\ntitle = {team} has no GPU hours left\n" \
    "cause = each team has\n  a monthly quota\nfix = ask for more: quota request {team}\n" \
    "example = quota of vision is used up\nnear-miss = quota of vision is half used\n"

static void use_signatures(const char *stanzas)
{
    shell("mkdir -p site");
    write_file("site/own.ini", stanzas);
    g_setenv("CUDATRACE_SIGNATURES", "site", TRUE);
}

/* A stanza for a message that is its own example and title. */
static const char *stanza(const char *rule, const char *message, const char *more)
{
    return text("[%s]\nmessage = %s\ntitle = %s\n" WORDS "example = %s\nnear-miss = fine\n%s\n",
                rule, message, message, message, more);
}

Test(site_signatures, one_stanza_makes_a_finding_and_a_rule)
{
    expect_log("Error: Quota of 'speech' is used up.", "error[no-known-cause]");
    shell("mkdir given");
    write_file("given/own.ini", QUOTA);
    json_t *report = findings_of("cudatrace explain --signatures given log");
    EXPECT_EQUAL(verdict(report), "error[site-quota]");
    EXPECT_EQUAL(finding_text(report, 0),
                 "speech has no GPU hours left\nline: 1: Error: Quota of 'speech' is used up.\n"
                 "cause: each team has a monthly quota\nfix: ask for more: quota request speech\n");
    EXPECT_EQUAL(json_string_value(finding_fact(report, 0, "team")), "speech");
    EXPECT_CONTAINS(shell("cudatrace explain --signatures given site-quota").out, "monthly quota");
    EXPECT_CONTAINS(shell("cudatrace explain --signatures given --rules").out, "\nsite-quota\n");
    EXPECT_LACKS(shell("cudatrace explain --rules").out, "site-quota");
}

Test(site_signatures, a_file_from_windows_reads_the_same)
{
    use_signatures(QUOTA);
    shell("sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/ \\r/' site/own.ini");
    EXPECT_CONTAINS(expect_log("quota of a is used up", "error[site-quota]"), "a monthly quota\n");
}

Test(site_signatures, a_part_stays_text_in_a_fix_and_a_secret_is_masked)
{
    use_signatures(QUOTA);
    EXPECT_CONTAINS(expect_log("quota of $(id);x is used up", "error[site-quota]"),
                    "quota request '$(id);x'\n");
    EXPECT_CONTAINS(expect_log("quota of \"a b\" is used up", "error[site-quota]"),
                    "request 'a b'\n");
    use_signatures(QUOTA "fix = echo \"{team}\"\n");
    EXPECT_CONTAINS(expect_log("quota of a is used up", "error[site-quota]"), "echo \"a\"");
    EXPECT_LACKS(expect_log("quota of $(id) is used up", "error[site-quota]"), "echo");
    EXPECT_LACKS(
        expect_log("quota of https://a:hunter2hunter2@b/c is\nused up", "error[site-quota]"),
        "hunter2");
}

Test(site_signatures, the_most_telling_cause_comes_first_and_alone)
{
    use_signatures(text("%s%s%s%s%s%s",
                        stanza("mount", "mount failed", "rank = general\nexplains = stage"),
                        stanza("disk", "scratch is full", "explains = no-device"),
                        stanza("stage", "staging failed", "rank = general"),
                        stanza("wrapper", "job step ended", "rank = consequence"),
                        stanza("noise", "licence check skipped", "severity = note"),
                        "[done]\nrank = success\nmessage = all steps passed\n"
                        "example = all steps passed\nnear-miss = 2 steps passed\n"));
    static const char *const rows[][2] = {
        {"Error: job step ended\nstaging failed\nscratch is full", "error[disk]"},
        {"Error: job step ended\nstaging failed", "error[stage]"},
        {"Error: job step ended\nKeyError: 'a'", "error[no-known-cause]"},
        {"staging failed\nmount failed", "error[mount]"},
        {"Error: job step ended", "error[wrapper]"},
        {"Error: job step ended: CUDA error: invalid device ordinal", "error[bad-ordinal]"},
        {"Error: CUDNN_STATUS_INTERNAL_ERROR\nstaging failed", "error[stage]"},
        {"staging failed\nCUDA error: invalid device ordinal", "error[bad-ordinal]"},
        {"Error: No CUDA GPUs are available\nscratch is full", "error[disk]"},
        {"$ a\nstaging failed\n$ b\nscratch is full", "error[stage] error[disk]"},
        {"ERROR: licence check skipped\nERROR: licence check skipped", "note[noise]"},
        {"ERROR: licence check skipped\nERROR: other", "error[no-known-cause] note[noise]"},
        {"scratch is full\nERROR: retrying\nall steps passed", ""},
        {"all steps passed\nscratch is full", "error[disk]"},
        {"$ a\nscratch is full\n$ b\nall steps passed", "error[disk]"},
        {"NVRM: Xid (PCI:0000:3b:00): 79, pid=1\nall steps passed", "error[gpu-off-bus]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        expect_log(rows[i][0], rows[i][1]);
}

Test(site_signatures, a_fix_that_is_left_out_leaves_no_or)
{
    use_signatures("[own]\nmessage = gone: {what}\nmessage = all gone\ntitle = a\ncause = b\n"
                   "fix = fetch {what}\nfix = or, ask\nexample = gone: x\nexample = all "
                   "gone\nnear-miss = here\n");
    EXPECT_CONTAINS(expect_log("gone: x", "error[own]"), "fix: fetch x\nfix: or, ask\n");
    EXPECT_CONTAINS(expect_log("all gone", "error[own]"), "\nfix: ask\n");
}

Test(site_signatures, a_message_in_any_script)
{
    use_signatures(stanza("own", "错误：显存不足，„a“ &lt; C:\\new", ""));
    expect_log("错误：显存不足，„a“ &lt; C:\\new", "error[own]");
}

Test(site_signatures, conditions_look_at_the_whole_log)
{
    use_signatures("[old-node]\nmessage = step crashed\nwith = node {node:a\\d+} | rack {node}\n"
                   "unless = patched image\ntitle = {node} is old\n" WORDS
                   "example = step crashed\n node a1\nnear-miss = step crashed\n");
    EXPECT_CONTAINS(expect_log("on node a17\n\nstep crashed", "error[old-node]"), "a17 is old");
    EXPECT_CONTAINS(expect_log("step crashed\nin rack r4", "error[old-node]"), "r4 is old");
    expect_log("on node b17\nError: step crashed", "error[no-known-cause]");
    expect_log("on node a17\nError: step crashed\npatched image", "error[no-known-cause]");
}

Test(site_signatures, a_sites_wins_over_a_built_in_one)
{
    expect_log("Duplicate GPU detected : rank 2 and rank 3 both on CUDA device 65000",
               "error[nccl-duplicate-gpu]");
    use_signatures(stanza("own", "CUDA out of memory", "rank = general"));
    expect_log("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.",
               "error[own]");
    use_signatures(stanza("own", "Duplicate GPU", ""));
    expect_log("Duplicate GPU detected : rank 2 and rank 3 both on CUDA device 65000",
               "error[own]");
}

Test(site_signatures, the_same_stanza_serves_a_log_and_a_trace)
{
    use_signatures(text("%s%s", stanza("peer", "remote process exited", ""),
                        stanza("vault", "engine vault is sealed", "")));
    expect_log("NCCL WARN remote process exited", "error[peer]");
    json_t *report = diagnose("rank loses_peer 0");
    EXPECT_EQUAL(verdict(report), "error[peer]");
    EXPECT_CONTAINS(finding_text(report, 0), "ncclAllReduce");
    expect_run("--tensorrt-log", "inference 100300 1 '1: engine vault is sealed'", "error[vault]");
}

Test(site_signatures, a_loaders_error_in_a_trace_gets_the_signatures_fix)
{
    make_files("opener; library libnvinfer.so.10 libnvinfer.so.10 'f() { site_licence(); }'; "
               "library libcudnn.so.9 libcudnn.so.9 'f() { other(); }'");
    use_signatures(stanza("missing-symbol", "undefined symbol: site_licence", ""));
    EXPECT_CONTAINS(expect_run("", "./opener ./libnvinfer.so.10", "error[missing-symbol]"),
                    "\nfix: ask\n");
    EXPECT_LACKS(expect_run("", "./opener ./libcudnn.so.9", "error[missing-symbol]"), "fix: ask");
}

Test(site_signatures, a_malformed_one_is_refused_with_its_line)
{
    static const char *const rows[][3] = {
        {"[site-quota]", "[Site Quota]", "own.ini:1: a stanza starts with a rule's name"},
        {"[site-quota]\n", "", "own.ini:1: expected \"[rule]\""},
        {"title =", "titel =", "own.ini:3: there is no key \"titel\""},
        {"title =", "title", "own.ini:3: expected \"key = value\""},
        {"fix =", "# fix =", "own.ini:1: [site-quota] has no fix"},
        {"{team} is used", "{team is used",
         "own.ini:2: \"{team is used up\" does not start a part"},
        {"{team} is used", "{team:(} is used", "own.ini:2: missing closing parenthesis"},
        {"{team} is used", "{team:(?<a>b)} is used",
         "own.ini:2: a regular expression cannot have a named"},
        {"quota of {team} is used up", "{team} a", "own.ini:2: a template needs 3 bytes"},
        {"request {team}", "request {taem}", "own.ini:6: this text uses a {part} that no template"},
        {"vision is used up", "vision is gone",
         "own.ini:7: the stanza does not match this example"},
        {"is half used", "is used up", "own.ini:8: the stanza matches this near miss"},
        {"title =", "message = another\ntitle =", "own.ini:3: no example matches this message"},
        {"title =", "rank = high\ntitle =", "own.ini:3: \"high\" is not one of specific, general"},
        {"title =", "same-as = status x\ntitle =", "own.ini:3: no status is named \"x\""},
        {"title =", "explains = nothing\ntitle =", "own.ini:3: no rule is named \"nothing\""},
        {"[site-quota]",
         "[done]\nrank = success\nmessage = all done\nexample = Build succeeded\nnear-miss = "
         "no\n[a]",
         "own.ini:4: the stanza does not match this example"},
        {"monthly", "m\xf6nthly", "own.ini is not UTF-8"},
    };
    write_file("log", "fine\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) stanzas = g_string_new(QUOTA);
        cr_assert(g_string_replace(stanzas, rows[i][0], rows[i][1], 1) == 1);
        use_signatures(stanzas->str);
        struct result result = shell("cudatrace explain log");
        cr_expect(result.status == 2, "%s", rows[i][1]);
        EXPECT_CONTAINS(result.err, rows[i][2]);
    }
    cr_expect(shell("cudatrace run -- touch ran").status == 125);
    EXPECT_LACKS(shell("ls").out, "ran");
    EXPECT_CONTAINS(shell("cudatrace explain --signatures none log").err, "none");
    EXPECT_CONTAINS(shell("cudatrace explain --signatures . log").err, "no file of signatures");
}
