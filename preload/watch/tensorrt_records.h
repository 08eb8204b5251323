/* Starts and ends the records about TensorRT that have a stack. Called inside the guard, without
 * the lock. */
#pragma once

#include "process/threads.h"

/* The record is built in the thread's scratch. */
void tensorrt_record_begin(struct record_builder *record, struct thread *thread,
                           enum cudatrace_record_kind kind);
void tensorrt_record_end(struct record_builder *record);

/* Enters the guard, for code that TensorRT or the program has called. Returns NULL, without having
 * entered, if there is nothing to record to. */
struct thread *tensorrt_enter(const void *stack_position);
