/* The variables through which the command and the user steer the preload. */
#pragma once

#define VARIABLE_DIR "CUDATRACE_DIR"
#define VARIABLE_RUN "CUDATRACE_RUN"
#define VARIABLE_QUIET "CUDATRACE_QUIET"
#define VARIABLE_CUPTI "CUDATRACE_CUPTI"
#define VARIABLE_RING_MB "CUDATRACE_RING_MB"
#define VARIABLE_FOLDER_MB "CUDATRACE_FOLDER_MB"
#define VARIABLE_DELETE_CLEAN "CUDATRACE_DELETE_CLEAN"
#define VARIABLE_MODE "CUDATRACE_MODE"
#define VARIABLE_STDERR "CUDATRACE_STDERR"
#define VARIABLE_NVTX "CUDATRACE_NVTX"
#define VARIABLE_PINPOINT "CUDATRACE_PINPOINT"
#define VARIABLE_TENSORRT_LOG "CUDATRACE_TENSORRT_LOG"
#define VARIABLE_LAUNCHER "CUDATRACE_LAUNCHER"
#define VARIABLE_INJECT "CUDATRACE_INJECT"
#define VARIABLE_SCOPE "CUDATRACE_SCOPE"
#define VARIABLE_EXPECT "CUDATRACE_EXPECT"
#define VARIABLE_USAGE "CUDATRACE_USAGE"

/* These are between the user, `check` and the pytest plugin. */
#define VARIABLE_UPDATE "CUDATRACE_UPDATE"
#define VARIABLE_CHECK "CUDATRACE_CHECK"
#define VARIABLE_BASELINE "CUDATRACE_BASELINE"
#define VARIABLE_SUPPRESSIONS "CUDATRACE_SUPPRESSIONS"

/* A torchrun job with no id has only its master's address, which later jobs will have too. Each
 * node is then a run named torchrun-ADDRESS-PORT+NODE+ID, and the reader joins them. */
#define RUN_PART_PREFIX "torchrun-"
#define RUN_PART_SEPARATOR '+'

#define DEFAULT_FOLDER "cudatrace-traces"
#define DEFAULT_RING_MB 64
#define MAX_RING_MB 1024 /* every chunk is a mapping, and Linux allows a process 65,530 */
#define MIN_FOLDER_MB 4
#define MAX_FOLDER_MB 100000000
#define PRELOAD_FILE_NAME "libcudatrace.so"
