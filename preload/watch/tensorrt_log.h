/* What TensorRT says to the program's loggers and error recorders. Called without the lock. */
#pragma once

#include "common/tensorrt_abi.h"
#include "process/threads.h"

#define MAX_MESSAGE_BYTES 2048

/* Hooks a method through which errors come, unless the log is turned off. */
void tensorrt_log_listen_to(const void *object, enum tensorrt_method method, const void *hook,
                            int version);

/* `version` is that of the program's headers. */
void tensorrt_log_listen_to_logger(const void *logger, int version);
void tensorrt_log_listen_to_recorder(const void *recorder, int version);

/* Starts the record of an error, which then needs its text and tensorrt_record_end. */
void tensorrt_log_begin_error(struct record_builder *record, struct thread *thread);

/* The operator that the ONNX parser last looked for a plugin for on this thread, or "". Before
 * version 10, only its log names it. */
const char *tensorrt_log_unknown_operator(void);

/* Warnings wait in memory, since a healthy build has thousands. This records the latest. */
void tensorrt_log_record_warnings(void);

void tensorrt_log_reset(void);

/* While it is on, what TensorRT logs on this thread is the preload's doing, and the program does
 * not get it. */
void tensorrt_log_mute(bool is_on);
