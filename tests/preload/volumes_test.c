/* Where the trace goes must cost the program neither its life nor its disk. */
#include "harness/harness.h"

SUITE(volumes);

/* Runs a command in the folder "disk", with a file system of its own. */
static struct result on_volume(const char *mount, const char *command)
{
    write_file("inner", text("mkdir -p disk; %s && cd disk || exit 99; %s", mount, command));
    struct result result = shell("unshare -m bash inner");
    if (result.status == 99 || g_str_has_prefix(result.err, "unshare:"))
        cr_skip_test("this cannot be mounted here: %s", mount);
    return result;
}

Test(volumes, only_one_that_overwrites_in_place_is_mapped)
{
    static const char *const unsafe[] = {
        "FS_TYPE=9123683e",            /* btrfs */
        "FS_TYPE=2fc12fc1",            /* ZFS */
        "FS_TYPE=65735546",            /* FUSE */
        "FS_TYPE=01021997",            /* 9p */
        "FS_TYPE=12345678",            /* one that is not invented yet */
        "FS_TYPE=794c7630 FS_FILES=0", /* an overlay on btrfs */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unsafe); i++) {
        EXPECT_EQUAL(shell("%s " PRETENDING "calling long_run 5000", unsafe[i]).out, "done\n");
        cr_expect(call_count("cuLaunchKernel") == 5001, "%s", unsafe[i]);
    }
    /* The pretender aborts at a mapping. */
    cr_expect(shell("FS_TYPE=ef53 " PRETENDING "calling one_launch 1").status == 134);
    cr_expect(shell("FS_TYPE=794c7630 FS_FILES=999 " PRETENDING "calling one_launch 1").status ==
              134);
}

/* The service's orders go through a pipe, so that the disk changes at a known moment. */
#define SERVICE \
    "coproc { LD_PRELOAD=$PRELOAD exec enduring on_demand; }; service=$COPROC_PID; " \
    "tell() { echo $1 >&${COPROC[1]}; read -r <&${COPROC[0]}; }; " \
    "finish() { exec {COPROC[1]}>&-; wait $service; echo \"status $?\"; }; "

Test(volumes, a_copy_on_write_disk_that_fills_up)
{
    require_command("truncate -s 256M image && PATH=$PATH:/sbin mkfs.btrfs -q image");
    struct result result =
        on_volume("mount -o loop image disk", SERVICE
                  "tell bad; tell 100000; cp -r cudatrace-traces ..; for i in 1 2 3; do sync -f .; "
                  "cat /dev/zero >>filler; done; tell 300000; tell bad; finish");
    EXPECT_EQUAL(result.out, "status 0\n");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
}

Test(volumes, a_fuse_mount_that_goes_away)
{
    struct result result = on_volume(
        "mkdir real; bindfs -f real disk & daemon=$!; for i in $(seq 50); do mountpoint -q disk && "
        "break; sleep 0.1; done; mountpoint -q disk",
        SERVICE "tell bad; kill -KILL $daemon; tell 50000; tell bad; finish");
    EXPECT_EQUAL(result.out, "status 0\n");
    EXPECT_EQUAL(verdict(report_of("real/cudatrace-traces")), "error[launch-config]");
}

Test(volumes, a_live_trace_on_a_copy_on_write_disk_is_kept_and_a_dead_one_is_not)
{
    shell(
        "export FS_TYPE=9123683e CUDATRACE_FOLDER_MB=4; export " PRETENDING "; "
        "coproc { CUDATRACE_RUN=live exec enduring on_demand; }; echo 1 >&${COPROC[1]}; "
        "read -r <&${COPROC[0]}; for i in $(seq 9); do CUDATRACE_RUN=run$i calling long_run 20000; "
        "done; ls cudatrace-traces >listing");
    EXPECT_EQUAL(shell("grep -E 'live|[19]' listing").out, "live.trace\nrun9.trace\n");
}

Test(volumes, the_last_space_is_left_to_the_program)
{
    static const char *const ways[] = {"LD_PRELOAD=$PRELOAD", PRETENDING, "cudatrace run"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        struct result result = on_volume("mount -t tmpfs -o size=32m none disk",
                                         text("CUDATRACE_RING_MB=64 %s calling long_run 600000 && "
                                              "head -c 14M /dev/zero >checkpoint && "
                                              "echo saved; cp -r cudatrace-traces ..",
                                              ways[i]));
        EXPECT_EQUAL(result.out, "done\nsaved\n");
        EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
        EXPECT_CONTAINS(gaps(report_of("")), "ring-wrapped");
        EXPECT_LACKS(gaps(report_of("")), "write-failed");
    }
}

Test(volumes, so_it_is_by_many_processes)
{
    struct result result =
        on_volume("mount -t tmpfs -o size=8m none disk",
                  "for i in $(seq 60); do CUDATRACE_DIR=t LD_PRELOAD=$PRELOAD calling "
                  "long_run 3000; done >/dev/null; head -c 2000k /dev/zero >checkpoint && "
                  "ls t | wc -l");
    long traces = strtol(result.out, NULL, 10);
    cr_expect(traces > 5 && traces < 60, "%s", result.out);
    EXPECT_CONTAINS(result.err, "No space left on device; the program runs on untraced");
}

Test(volumes, a_working_folder_that_cannot_be_written_gives_way_to_a_private_one)
{
    static const char *const mounts[] = {"mount -t tmpfs -o ro none disk",
                                         "mount -t tmpfs -o size=16k none disk"};
    static const char *const ways[] = {"LD_PRELOAD=$PRELOAD", "cudatrace run --output /dev/null",
                                       "cudatrace check --output /dev/null",
                                       "eval \"$(cudatrace env)\";"};
    g_setenv("TMPDIR", text("%s/tmp", here()), TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(mounts) * G_N_ELEMENTS(ways); i++) {
        shell("rm -rf tmp; mkdir tmp");
        struct result result = on_volume(
            mounts[i % 2], text("(%s calling one_launch 2048); cudatrace report", ways[i / 2]));
        EXPECT_CONTAINS(result.out, "error[launch-config]");
        EXPECT_COUNT(result.err, text("; recording to %s/tmp/cudatrace-", here()), == 1);
        EXPECT_EQUAL(shell("stat -c %%a tmp/*").out, "700\n");
    }
    EXPECT_CONTAINS(shell("mkdir gone; cd gone; rmdir ../gone; cudatrace env").out,
                    text("CUDATRACE_DIR=%s/tmp/cudatrace-", here()));
    /* Somebody else could read or have planted this one. */
    shell("chmod 777 tmp/*");
    struct result result =
        on_volume(mounts[0], "LD_PRELOAD=$PRELOAD calling one_launch 1; cudatrace report");
    EXPECT_CONTAINS(result.err, "the program runs on untraced");
    EXPECT_CONTAINS(result.err, "no trace in");
}
