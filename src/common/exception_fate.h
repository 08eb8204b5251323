/* What became of a recorded exception, as the field "fate" has it. */
#pragma once

#define FATE_UNCAUGHT "uncaught" /* it ended the process */
#define FATE_THREAD "thread"     /* it ended another thread than the main one */
#define FATE_THROWN "thrown"     /* a framework raised it, and it may have been caught */

/* These follow the exception that they belong to, and have its time. */
#define FATE_CAUSE "cause"
#define FATE_WORKER "worker" /* another process raised it, and sent its traceback here */
