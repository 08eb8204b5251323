/* How `run --core --timeout` asks the processes below it for their GPU core dumps. All of it
 * happens in the registry's folder.
 *
 * The driver of each process reads a pipe there. The launcher makes the file CORE_DUE_NAME, and
 * writes to each pipe. A process that has recorded its dump makes a file named as its pipe with
 * CORE_DONE_SUFFIX, and waits to be killed. The pipe itself is no such sign: the driver removes it
 * before the dump has been read. */
#pragma once

#define CORE_PIPE_SUFFIX ".core-pipe"
#define CORE_DUE_NAME "cores-due"
#define CORE_DONE_SUFFIX ".done"

/* The subcommand by which the preload has a dump read. It writes one record to standard output. */
#define CORE_READER_COMMAND "internal-read-core"
#define MAX_CORE_RECORD_SIZE 24576
