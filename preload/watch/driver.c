#include "watch/driver.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/abi.h"
#include "common/array.h"
#include "process/hooks.h"
#include "watch/driver_log.h"

static const struct attribute device_attributes[] = {DEVICE_ATTRIBUTES(ATTRIBUTE_ROW)};

struct driver driver;

/* Returns false if this driver has been set up before. */
static bool find_functions(uint32_t provider)
{
    LOCKED;
    if (driver.provider == provider)
        return false;
    driver.provider = provider;
    driver.get_version = hooks_real_address(provider, "cuDriverGetVersion");
    driver.get_device_count = hooks_real_address(provider, "cuDeviceGetCount");
    driver.get_device_name = hooks_real_address(provider, "cuDeviceGetName");
    driver.get_device_uuid = hooks_real_address(provider, "cuDeviceGetUuid_v2");
    driver.get_device_memory = hooks_real_address(provider, "cuDeviceTotalMem_v2");
    driver.get_device_attribute = hooks_real_address(provider, "cuDeviceGetAttribute");
    driver.get_context = hooks_real_address(provider, "cuCtxGetCurrent");
    driver.get_context_device = hooks_real_address(provider, "cuCtxGetDevice");
    driver.get_function_name = hooks_real_address(provider, "cuFuncGetName");
    driver.get_kernel_name = hooks_real_address(provider, "cuKernelGetName");
    driver.get_kernel_function = hooks_real_address(provider, "cuKernelGetFunction");
    driver.get_function_attribute = hooks_real_address(provider, "cuFuncGetAttribute");
    driver.get_resident_blocks =
        hooks_real_address(provider, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    driver.get_memory = hooks_real_address(provider, "cuMemGetInfo_v2");
    driver.get_pool = hooks_real_address(provider, "cuDeviceGetMemPool");
    driver.get_pool_attribute = hooks_real_address(provider, "cuMemPoolGetAttribute");
    driver.is_capturing = hooks_real_address(provider, "cuStreamIsCapturing");
    driver.exchange_capture_mode =
        hooks_real_address(provider, "cuThreadExchangeStreamCaptureMode");
    driver.register_host_memory = hooks_real_address(provider, "cuMemHostRegister_v2");
    driver.get_device_address = hooks_real_address(provider, "cuMemHostGetDevicePointer_v2");
    driver.write_value = hooks_real_address(provider, "cuStreamWriteValue32_v2");
    driver.get_nodes = hooks_real_address(provider, "cuGraphGetNodes");
    driver.get_node_type = hooks_real_address(provider, "cuGraphNodeGetType");
    driver.get_kernel_node = hooks_real_address(provider, "cuGraphKernelNodeGetParams_v2");
    driver.get_child_graph = hooks_real_address(provider, "cuGraphChildGraphNodeGetGraph");
    driver.get_function_parameter = hooks_real_address(provider, "cuFuncGetParamInfo");
    driver.get_kernel_parameter = hooks_real_address(provider, "cuKernelGetParamInfo");
    driver.count_function_parameters = hooks_real_address(provider, "cuFuncGetParamCount");
    driver.count_kernel_parameters = hooks_real_address(provider, "cuKernelGetParamCount");
    driver.get_core_setting = hooks_real_address(provider, "cuCoredumpGetAttributeGlobal");
    driver.set_core_setting = hooks_real_address(provider, "cuCoredumpSetAttributeGlobal");
    driver.register_log_callback = hooks_real_address(provider, "cuLogsRegisterCallback");
    return true;
}

void driver_forget(uint32_t provider)
{
    if (driver.provider == provider)
        memset(&driver, 0, sizeof driver);
}

void driver_record_version(uint32_t provider, int version)
{
    static struct {
        uint32_t generation;
        uint32_t provider;
    } recorded;
    LOCKED;
    driver.version = version;
    if (recorded.generation == guard_generation() && recorded.provider == provider)
        return;
    recorded.generation = guard_generation();
    recorded.provider = provider;
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_DRIVER);
    fields_add(record, FIELD_object, "%" PRIu32, provider);
    fields_add(record, FIELD_version, "%d", version);
    writer_end(ALLOTMENT_OBJECTS);
}

bool driver_device_uuid(int device, char text[UUID_TEXT_SIZE])
{
    unsigned char uuid[UUID_TEXT_SIZE / 2];
    if (!driver.get_device_uuid || driver.get_device_uuid(uuid, device) != 0)
        return false;
    for (size_t i = 0; i < sizeof uuid; i++)
        snprintf(text + 2 * i, sizeof "ff", "%02x", uuid[i]);
    return true;
}

static void record_device(int device)
{
    _Alignas(uint64_t) char buffer[1024];
    struct record_builder record;
    fields_init(&record, buffer, sizeof buffer, CUDATRACE_RECORD_DEVICE, guard_thread_id(),
                arch_ticks());
    fields_add(&record, FIELD_ordinal, "%d", device);

    char name[128] = "";
    char uuid[UUID_TEXT_SIZE];
    size_t memory = 0;
    if (driver.get_device_name && driver.get_device_name(name, sizeof name - 1, device) == 0)
        fields_add(&record, FIELD_name, "%s", name);
    if (driver.get_device_memory && driver.get_device_memory(&memory, device) == 0)
        fields_add(&record, FIELD_memory, "%zu", memory);
    if (driver_device_uuid(device, uuid))
        fields_add(&record, FIELD_uuid, "%s", uuid);
    for (size_t i = 0; driver.get_device_attribute && i < LENGTH(device_attributes); i++) {
        int value = 0;
        if (driver.get_device_attribute(&value, device_attributes[i].number, device) == 0)
            fields_add(&record, device_attributes[i].key, "%d", value);
    }
    fields_finish(&record);
    LOCKED;
    writer_emit(ALLOTMENT_OBJECTS, buffer);
}

bool driver_initialised(uint32_t provider)
{
    if (!find_functions(provider))
        return false;
    int version = 0;
    int count = 0;
    if (driver.get_version && driver.get_version(&version) == 0)
        driver_record_version(provider, version);
    if (driver.get_device_count && driver.get_device_count(&count) != 0)
        count = 0;
    for (int device = 0; device < count && device < MAX_DEVICES; device++)
        record_device(device);
    driver_log_start(driver.register_log_callback);
    return true;
}
