/* What TensorRT says to the program's loggers and error recorders. Called without the lock. */
#pragma once

#include <stdbool.h>

/* `version` is that of the program's headers. */
void tensorrt_log_listen_to_logger(const void *logger, int version);
void tensorrt_log_listen_to_recorder(const void *recorder, int version);

/* Warnings wait in memory, since a healthy build has thousands. This records the latest. */
void tensorrt_log_record_warnings(void);

void tensorrt_log_reset(void);

/* While it is on, what TensorRT logs on this thread is the preload's doing, and the program does
 * not get it. */
void tensorrt_log_mute(bool is_on);
