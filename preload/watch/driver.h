/* The preload's own questions to the driver. They go to the real functions, never to the
 * runtime, whose last error they would set. Called without the lock, inside the guard. */
#pragma once

#include "process/call.h"

#define MAX_DEVICES 64

struct attribute {
    enum field key;
    int number;
};

#define ATTRIBUTE_ROW(key, name, number) {FIELD_##key, number},

/* Any of these is NULL in a driver that predates it. */
struct driver {
    uint32_t provider;
    int version; /* 13000 for CUDA 13.0, or 0 */
    int (*get_version)(int *version);
    int (*get_device_count)(int *count);
    int (*get_device_name)(char *name, int capacity, int device);
    int (*get_device_uuid)(unsigned char *uuid, int device);
    int (*get_device_memory)(size_t *bytes, int device);
    int (*get_device_attribute)(int *value, int attribute, int device);
    int (*get_context)(void **context);
    int (*get_context_device)(int *device);
    int (*get_function_name)(const char **name, uintptr_t function);
    int (*get_kernel_name)(const char **name, uintptr_t kernel);
    int (*get_kernel_function)(uintptr_t *function, uintptr_t kernel);
    int (*get_function_attribute)(int *value, int attribute, uintptr_t function);
    int (*get_resident_blocks)(int *blocks, uintptr_t function, int threads, size_t shared);
    int (*get_memory)(size_t *free_bytes, size_t *total_bytes);
    int (*get_pool)(uintptr_t *pool, int device);
    int (*get_pool_attribute)(uintptr_t pool, int attribute, uint64_t *value);
    int (*is_capturing)(uintptr_t stream, int *status);
    int (*exchange_capture_mode)(int *mode);
    int (*register_host_memory)(void *memory, size_t size, unsigned flags);
    int (*get_device_address)(uint64_t *address, void *memory, unsigned flags);
    int (*write_value)(uintptr_t stream, uint64_t address, uint32_t value, unsigned flags);
    int (*get_nodes)(uintptr_t graph, uintptr_t *nodes, size_t *count);
    int (*get_node_type)(uintptr_t node, int *type);
    int (*get_kernel_node)(uintptr_t node, struct kernel_node *parameters);
    int (*get_child_graph)(uintptr_t node, uintptr_t *graph);
    int (*get_function_parameter)(uintptr_t function, size_t index, size_t *offset, size_t *size);
    int (*get_kernel_parameter)(uintptr_t kernel, size_t index, size_t *offset, size_t *size);
    int (*count_function_parameters)(uintptr_t function, size_t *count);
    int (*count_kernel_parameters)(uintptr_t kernel, size_t *count);
    int (*get_core_setting)(int setting, void *value, size_t *size);
    int (*set_core_setting)(int setting, const void *value, size_t *size);
    void *register_log_callback;
};

extern struct driver driver;

/* After cuInit has succeeded. The first time, records the driver and its devices, and starts
 * listening to its log. Returns whether it was the first time. */
bool driver_initialised(uint32_t provider);

/* An object is gone, and with it any functions that we had from it. Needs the lock. */
void driver_forget(uint32_t provider);

/* Writes the 32 digits of a device's UUID. False if the driver cannot say. */
#define UUID_TEXT_SIZE 33
bool driver_device_uuid(int device, char text[UUID_TEXT_SIZE]);

void driver_record_version(uint32_t provider, int version);
