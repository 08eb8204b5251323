/* The layout of a trace file. docs/trace-format.md says what the fields mean.
 *
 * Every number is little-endian. Layouts only ever grow at their end, and kinds are never
 * renumbered: a trace must open in every later version. */
#ifndef CUDATRACE_FORMAT_H
#define CUDATRACE_FORMAT_H

#include <stdint.h>

#define CUDATRACE_MAGIC "\177CUTRACE"
#define CUDATRACE_FORMAT_VERSION 1
#define CUDATRACE_FILE_SUFFIX ".trace"
#define CUDATRACE_CHUNK_SIZE 65536
#define CUDATRACE_CHUNK_MAGIC 0x4b4e4843 /* "CHNK" */
#define CUDATRACE_MAX_DEPTH 8

enum cudatrace_role {
    CUDATRACE_ROLE_PROCESS = 0,
    CUDATRACE_ROLE_LAUNCHER = 1,
    CUDATRACE_ROLE_ANNEX = 2, /* what `cudatrace pack` found out about a run */
};

enum cudatrace_ending {
    CUDATRACE_ENDING_UNKNOWN = 0,
    CUDATRACE_ENDING_EXIT = 1,
    CUDATRACE_ENDING_SIGNAL = 2,
};

enum cudatrace_header_flag {
    CUDATRACE_HAS_TROUBLE = 1,     /* something happened that a report may call an error */
    CUDATRACE_MAY_EXIT_UNSEEN = 2, /* so an unknown ending is no sign of a crash */
    CUDATRACE_NAME_IS_UNIQUE = 4,  /* no other run has it */
    CUDATRACE_NAME_IS_OF_ANCESTOR = 8,
    CUDATRACE_HAS_FAILURE = 16,     /* the trouble is more than a refused question */
    CUDATRACE_WATCHES_PYTHON = 32,  /* an uncaught Python exception would be recorded */
    CUDATRACE_HAS_HEARTBEAT = 64,   /* active_ticks is renewed twice a second, to the very end */
    CUDATRACE_LISTS_RUNTIMES = 128, /* they are known without the ring */
};

struct cudatrace_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t required_features; /* a reader refuses a file with a bit that it does not know */
    uint32_t chunk_size;
    uint16_t machine; /* ELF's e_machine */
    uint16_t role;
    uint64_t start_ticks;
    uint64_t start_unix_ns;
    char run[128];

    /* The rest changes while the process runs. */
    uint64_t ns_per_tick; /* fixed point, 32 fractional bits */
    uint32_t chunk_count;
    uint32_t ending;
    int32_t status; /* the exit status, or the signal */
    uint32_t write_errno;
    uint64_t end_ticks;
    uint64_t overwritten_chunks;
    uint64_t dropped_records;
    uint32_t preload_seen; /* in a launcher's file, set by every process that loads the preload */
    uint32_t keeps_calls_before_fault; /* all of them, whatever was overwritten later */
    uint64_t overwritten_until;        /* no later call is lost, up to the first device fault */
    uint32_t untraced_errno; /* in a launcher's file, why a process could not write its own */
    uint32_t flags;

    /* These are 0 in the traces of release 0.1, whose header may end here. */
    uint64_t launch;       /* the same for the processes that one command started on one host */
    uint64_t host;         /* a hash of its name */
    uint64_t rank;         /* a hash of its rank and of what gave it; 0 if it has none */
    uint64_t active_ticks; /* it was still running then */
};

enum cudatrace_chunk_kind {
    CUDATRACE_CHUNK_KEPT = 1,
    CUDATRACE_CHUNK_RING = 2,
};

struct cudatrace_chunk {
    uint32_t magic;
    uint32_t kind;
    uint64_t sequence;
};

enum cudatrace_record_kind {
    CUDATRACE_RECORD_VACANT = 1,
    CUDATRACE_RECORD_CALL = 2,
    CUDATRACE_RECORD_THREAD = 3,
    CUDATRACE_RECORD_TOTALS = 4,
    CUDATRACE_RECORD_SITE = 5,
    CUDATRACE_RECORD_FAILURE = 6,
    CUDATRACE_RECORD_NEXT_SUCCESS = 7,
    CUDATRACE_RECORD_MEMORY = 8,
    CUDATRACE_RECORD_MARK = 9,
    CUDATRACE_RECORD_PROGRESS = 10,
    CUDATRACE_RECORD_COMMUNICATOR = 11,
    CUDATRACE_RECORD_SCOPE = 12,
    CUDATRACE_RECORD_USAGE = 13,
    CUDATRACE_RECORD_RANGE = 14,
    CUDATRACE_RECORD_MEMORY_CHANGE = 15,
    CUDATRACE_RECORD_STACKS = 16,
    CUDATRACE_RECORD_BUSY_STREAMS = 17,
    CUDATRACE_RECORD_BLOCKING_STREAM = 18,
    CUDATRACE_RECORD_ACTIVITY = 19,
    CUDATRACE_RECORD_SEQUENCE = 20,
    CUDATRACE_RECORD_EXCHANGE = 21,

    /* These are all a struct cudatrace_fields. */
    CUDATRACE_RECORD_PROCESS = 256,
    CUDATRACE_RECORD_ENVIRONMENT = 257,
    CUDATRACE_RECORD_OBJECT = 258,
    CUDATRACE_RECORD_UNLOAD = 259,
    CUDATRACE_RECORD_LOAD_REQUEST = 260,
    CUDATRACE_RECORD_LOAD_RESULT = 261,
    CUDATRACE_RECORD_FUNCTION = 262,
    CUDATRACE_RECORD_KERNEL = 263,
    CUDATRACE_RECORD_DRIVER = 264,
    CUDATRACE_RECORD_DEVICE = 265,
    CUDATRACE_RECORD_LOG = 266,
    CUDATRACE_RECORD_GAP = 267,
    CUDATRACE_RECORD_DETAILS = 268,
    CUDATRACE_RECORD_SYMBOL = 269,
    CUDATRACE_RECORD_INSTALLED = 270,
    CUDATRACE_RECORD_PROBLEM = 271,
    CUDATRACE_RECORD_SURVEY = 272,
    CUDATRACE_RECORD_ORIGIN = 273,
    CUDATRACE_RECORD_PYTHON = 274,
    CUDATRACE_RECORD_INITIALISED = 275,
    CUDATRACE_RECORD_CONTEXT = 276,
    CUDATRACE_RECORD_RESOURCE = 277,
    CUDATRACE_RECORD_HOLDINGS = 278,
    CUDATRACE_RECORD_DEVICE_CODE = 279,
    CUDATRACE_RECORD_CAPTURE = 280,
    CUDATRACE_RECORD_LATE_EXIT = 281,
    CUDATRACE_RECORD_TENSORRT = 282,
    CUDATRACE_RECORD_GPU_USER = 283,
    CUDATRACE_RECORD_FIRST_LAUNCH = 284,
    CUDATRACE_RECORD_GRAPH = 285,
    CUDATRACE_RECORD_TIMEOUT = 286,
    CUDATRACE_RECORD_NOTE = 287,
    CUDATRACE_RECORD_EXPECTED = 288,
    CUDATRACE_RECORD_INJECTION = 289,
    CUDATRACE_RECORD_PACKED = 290,
    CUDATRACE_RECORD_OUTPUT_FINDING = 291,
    CUDATRACE_RECORD_ASSERTION = 292,
    CUDATRACE_RECORD_ARGUMENTS = 293,
    CUDATRACE_RECORD_ALLOCATION = 294,
    CUDATRACE_RECORD_BAD_ACCESS = 295,
    CUDATRACE_RECORD_CORE = 296,
    CUDATRACE_RECORD_EXCEPTION = 297,
    CUDATRACE_RECORD_TENSORRT_CALL = 298,
    CUDATRACE_RECORD_TENSOR = 299,
    CUDATRACE_RECORD_RUNTIME = 300,
    CUDATRACE_RECORD_XID = 301,
    CUDATRACE_RECORD_GPU_HEALTH = 302,
    CUDATRACE_RECORD_INTERPRETER = 303,
    CUDATRACE_RECORD_LIVE_STACK = 304,
    CUDATRACE_RECORD_CHILD_KILLED = 305,
    CUDATRACE_RECORD_TRACES = 306,
    CUDATRACE_RECORD_LAST_FIELDS = 511, /* kinds up to here are set aside for more of them */
};

/* Every record starts with this word, and the writer stores it last. Zero ends a chunk. */
#define CUDATRACE_COMMIT(kind, size) ((uint32_t)(kind) | (uint32_t)((size) / 8) << 16)
#define CUDATRACE_COMMIT_KIND(commit) ((commit)&0xffffU)
#define CUDATRACE_COMMIT_SIZE(commit) ((size_t)((commit) >> 16) * 8)
#define CUDATRACE_PADDED(size) (((size) + 7) & ~(size_t)7)

/* Followed by NUL-terminated "key=value" strings. */
struct cudatrace_fields {
    uint32_t commit;
    uint32_t thread;
    uint64_t ticks;
};

enum cudatrace_call_flag {
    CUDATRACE_CALL_FAILED = 1,
    CUDATRACE_CALL_FROM_CUPTI = 2,
    CUDATRACE_CALL_UNTIMED = 4,  /* a quiet call, whose start was not read */
    CUDATRACE_CALL_CAPTURED = 8, /* it went into a graph, and did not run */
    CUDATRACE_CALL_INJECTED = 16,
    CUDATRACE_CALL_HOLDS_INJECTED = 32, /* it failed, with an injected failure inside it */
    CUDATRACE_CALL_BEGINS_SERIES = 64,  /* launches with no record follow it, until its end */
    CUDATRACE_CALL_GOES_ON = 128,       /* that series has not ended yet */
};

/* Followed by `value_count` 64-bit values, then the bytes of those that are strings. */
struct cudatrace_call {
    uint32_t commit;
    uint32_t thread;
    uint64_t start;
    uint64_t end;
    uint64_t caller;
    uint32_t provider; /* the object that implements the function, or 0 */
    int32_t result;
    uint16_t function;
    uint16_t value_count;
    uint8_t depth;
    uint8_t flags;
    uint16_t context; /* the number of the thread's current context, or 0 */
};

struct cudatrace_open_call {
    uint64_t start; /* 0 for a quiet call */
    uint64_t caller;
    uint32_t provider;
    uint32_t function;
};

/* Rewritten in place: the calls that a thread is inside, outermost first. */
struct cudatrace_thread {
    uint32_t commit;
    uint32_t thread;
    uint32_t depth;
    uint32_t entry_size;
    struct cudatrace_open_call calls[CUDATRACE_MAX_DEPTH];
};

struct cudatrace_total {
    uint64_t calls;
    uint64_t failures;
    uint64_t ticks;
};

/* Rewritten in place. Followed by `count` totals; a reader adds up all that name a function. */
struct cudatrace_totals {
    uint32_t commit;
    uint32_t first_function;
    uint32_t count;
    uint32_t entry_size;
};

/* Rewritten in place: how often one call failed in one way from one place. */
struct cudatrace_site {
    uint32_t commit;
    uint32_t id;
    uint64_t count;
    uint64_t first;
    uint64_t last;
};

/* A failure or a next success. Followed by records of its own: a call, details, perhaps more. */
struct cudatrace_occurrence {
    uint32_t commit;
    uint32_t site; /* 0 when there was no room for another site */
    uint64_t number;
};

/* Rewritten in place: the bytes that the process has allocated on one device. */
struct cudatrace_memory {
    uint32_t commit;
    uint32_t device;
    uint64_t held;
    uint64_t peak;
};

/* Those bytes after an allocation or a release. */
struct cudatrace_memory_change {
    uint32_t commit;
    uint32_t device;
    uint64_t ticks;
    uint64_t held;
};

/* An NVTX range, as it begins and again as it ends. Followed by its domain and its name, which each
 * end with a NUL. */
struct cudatrace_range {
    uint32_t commit;
    uint32_t thread;
    uint64_t start;
    uint64_t end; /* 0 in the first of the two */
};

enum cudatrace_stacks_flag {
    CUDATRACE_STACKS_BACKWARD = 1, /* the thread runs PyTorch's backward passes */
};

/* Where the program is, as it begins a launch, a copy, a collective or a wait. */
struct cudatrace_stacks {
    uint32_t commit;
    uint32_t thread;
    uint64_t start;  /* of that call, whose own record comes when it returns */
    uint32_t origin; /* for the native stack. Each of these three may be 0. */
    uint32_t python;
    uint32_t waiting_python; /* of the thread that asked for the backward pass */
    uint16_t depth;
    uint16_t flags;
};

#define CUDATRACE_MAX_BUSY_STREAMS 32

#define CUDATRACE_DESTROYED_STREAM UINT64_MAX

struct cudatrace_busy_stream {
    uint64_t since;  /* the start of the first such work; 0 for a free entry */
    uint64_t handle; /* 1 for the legacy default stream, and 2 for a thread's own */
    uint64_t waiter; /* a stream that was made to wait for all of that work, or 0 */
    uint64_t waiter_since;
    uint32_t thread;
    uint32_t context;
};

/* Rewritten in place: the streams that a thread has given work and has not waited for since. */
struct cudatrace_busy_streams {
    uint32_t commit;
    uint32_t is_incomplete;
    struct cudatrace_busy_stream streams[CUDATRACE_MAX_BUSY_STREAMS];
};

/* Rewritten in place: a live stream that waits for the legacy one, and the other way round. */
struct cudatrace_blocking_stream {
    uint32_t commit;
    uint32_t context;
    uint64_t made; /* 0 for a free record */
    uint64_t handle;
};

/* Rewritten in place: when the calls of a thread that has had a failure last succeeded. */
struct cudatrace_activity {
    uint32_t commit;
    uint32_t thread;
    uint64_t last_call; /* of those at depth 0 */
    uint64_t last_work; /* a launch, a copy or an allocation */
};

/* A stream was told to count up to `value` after the work of the thread's previous call record.
 * Followed by the NVTX ranges around that call, as a field's text. */
struct cudatrace_mark {
    uint32_t commit;
    uint32_t thread;
    uint64_t ticks;
    uint32_t counter;
    uint32_t value;
    uint32_t origin; /* 0 if the call has a record of its stacks */
    uint32_t reserved;
};

/* Rewritten in place: how far a stream has counted. */
struct cudatrace_progress {
    uint32_t commit;
    uint32_t counter;
    uint32_t issued;
    uint32_t reached;
    uint64_t changed; /* when `reached` was first seen */
    uint64_t checked;
};

enum cudatrace_communicator_flag {
    CUDATRACE_COMMUNICATOR_DESTROYED = 1,
    CUDATRACE_COMMUNICATOR_DOES_NOT_BLOCK = 2, /* the call that makes it returned at once */
};

/* Rewritten in place: one rank of an NCCL communicator. */
struct cudatrace_communicator {
    uint32_t commit;
    uint32_t function; /* of the last call that all ranks must make */
    uint64_t id;       /* the same in every rank */
    int32_t rank;      /* -1 where these are not known */
    int32_t size;
    uint64_t collectives;
    uint64_t entered; /* when that call began */

    /* The records of release 0.1 end here. */
    uint32_t number; /* within the process, from 1 */
    uint32_t parent; /* the number of the one that it was split or shrunk from, or 0 */
    int32_t key;     /* its ranks are in the order of their keys, and then of their parents' */
    uint32_t flags;
    uint64_t aborted; /* when it was aborted, revoked or left for a shrunk one; or 0 */
};

enum cudatrace_operation {
    CUDATRACE_ALL_REDUCE = 1,
    CUDATRACE_ALL_GATHER = 2,
    CUDATRACE_ALL_TO_ALL = 3,
    CUDATRACE_BROADCAST = 4,
    CUDATRACE_GATHER = 5,
    CUDATRACE_REDUCE = 6,
    CUDATRACE_REDUCE_SCATTER = 7,
    CUDATRACE_SCATTER = 8,
    CUDATRACE_SPLIT = 9,
    CUDATRACE_TRANSFER = 10, /* a send or a receive */
};

/* What the ranks of one exchange must agree on. A member that the operation lacks is -1. */
struct cudatrace_terms {
    int64_t count;
    int32_t operation;
    int32_t type;
    int32_t reduction; /* 5 for any that the program made */
    int32_t root;
};

/* One collective, send or receive, as it begins. */
struct cudatrace_exchange {
    uint32_t commit;
    uint32_t sequence;
    uint64_t number; /* in its sequence, from 1 */
    uint64_t ticks;  /* inside a group, when the group began */
    struct cudatrace_terms terms;
    uint64_t hash_before; /* of the terms of its sequence so far */
    uint64_t hash_after;
    uint32_t origin; /* as in a record of stacks */
    uint32_t python;
    uint32_t waiting_python;
    uint32_t expected; /* 0 if its terms were foreseen; else the token of those that were, or 1 */
};

enum cudatrace_direction {
    CUDATRACE_COLLECTIVES = 0,
    CUDATRACE_SENDS = 1,
    CUDATRACE_RECEIVES = 2,
};

/* Rewritten in place: a communicator's collectives, its sends to one peer, or its receives from
 * one. */
struct cudatrace_sequence {
    uint32_t commit;
    uint32_t id;
    uint32_t communicator; /* its number */
    uint32_t direction;
    int32_t peer;
    uint32_t reserved;
    uint64_t first_unkept;               /* the first unforeseen exchange that had no room; or 0 */
    uint64_t first_captured;             /* the first that may have gone into a graph; or 0 */
    struct cudatrace_exchange latest[2]; /* by the lowest bit of their numbers */
};

enum cudatrace_scope_flag {
    CUDATRACE_SCOPE_SHARED = 1,
    CUDATRACE_SCOPE_INHERITED = 2, /* another process began it */
    CUDATRACE_SCOPE_FROM_VARIABLE = 4,
};

/* Followed by its name, which ends with a NUL. */
struct cudatrace_scope {
    uint32_t commit;
    uint32_t id;
    uint32_t parent; /* 0 for none */
    uint32_t flags;
    uint64_t begin;
    uint64_t end; /* rewritten in place; 0 while it lasts */
};

enum cudatrace_metric {
    CUDATRACE_METRIC_LAUNCHES = 0,
    CUDATRACE_METRIC_SYNCS = 1,
    CUDATRACE_METRIC_COPIED = 2,
    CUDATRACE_METRIC_PEAK = 3,
    CUDATRACE_METRIC_LEAKED = 4,
};

/* Rewritten in place: the part of a scope's use of the GPU that has one source. */
struct cudatrace_usage {
    uint32_t commit;
    uint32_t scope; /* 0 for the whole process */
    uint32_t metric;
    uint32_t count;
    uint64_t source; /* a kernel for launches, and else an origin; 0 for any other */
    uint64_t amount;
};

/* A pack is compressed with gzip. It starts with this, and then has `count` traces. */
#define CUDATRACE_PACK_MAGIC "\177CUTPACK"
#define CUDATRACE_PACK_VERSION 1

struct cudatrace_pack {
    char magic[8];
    uint32_t version;
    uint32_t count;
};

/* Followed by `size` bytes of a trace file. */
struct cudatrace_pack_member {
    uint64_t size;
    char name[256];
};

#endif
