#include "common/record_builder.h"

#include <elf.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"

#if defined(__x86_64__)
#define THIS_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define THIS_MACHINE EM_AARCH64
#else
#error "cudatrace supports x86-64 and aarch64 only"
#endif

void fields_init(struct record_builder *builder, void *buffer, size_t capacity,
                 enum cudatrace_record_kind kind, uint32_t thread, uint64_t ticks)
{
    *(struct cudatrace_fields *)buffer =
        (struct cudatrace_fields){.thread = thread, .ticks = ticks};
    *builder =
        (struct record_builder){buffer, capacity, sizeof(struct cudatrace_fields), kind, NO_OPTION};
}

/* The reader opens these, and masks them only to show them. */
static bool is_path_to_open(const char *field)
{
    static const enum field keys[] = {
        FIELD_path,        FIELD_file,         FIELD_real_file, FIELD_program,   FIELD_folder,
        FIELD_caller_path, FIELD_library_path, FIELD_name,      FIELD_needed_by, FIELD_searched};
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const char *value = field_value(field, keys[i]);
        if (value)
            return strchr(value, '/') && !strchr(value, '?') && !strstr(value, "://") &&
                   (*value == '/' || keys[i] != FIELD_name);
    }
    return false;
}

static size_t room_up_to(const struct record_builder *builder, size_t limit)
{
    size_t room = builder->capacity - builder->length;
    return room < limit ? room : limit;
}

/* Takes in the field that has been printed into `room` bytes, and would have been `length` long. */
static void finish_field(struct record_builder *builder, size_t room, size_t length)
{
    char *field = builder->data + builder->length;
    if (length >= room && room > sizeof CUT_MARK)
        memcpy(field + room - sizeof CUT_MARK, CUT_MARK, sizeof CUT_MARK);
    if (!is_path_to_open(field))
        secrets_mask_field(field, room, &builder->secret_context);
    builder->length += strlen(field) + 1;
}

__attribute__((format(printf, 4, 0))) static void add(struct record_builder *builder,
                                                      enum field key, size_t limit,
                                                      const char *format, va_list arguments)
{
    size_t room = room_up_to(builder, limit);
    size_t key_size = strlen(field_name(key)) + 1;
    if (room <= key_size)
        return;
    char *value = stpcpy(stpcpy(builder->data + builder->length, field_name(key)), "=");
    int length = vsnprintf(value, room - key_size, format, arguments);
    if (length >= 0)
        finish_field(builder, room, key_size + (size_t)length);
}

void fields_add(struct record_builder *builder, enum field key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(builder, key, SIZE_MAX, format, arguments);
    va_end(arguments);
}

void fields_add_at_most(struct record_builder *builder, enum field key, size_t limit,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(builder, key, limit, format, arguments);
    va_end(arguments);
}

void fields_add_whole(struct record_builder *builder, const char *field, size_t limit)
{
    size_t room = room_up_to(builder, limit);
    if (room == 0)
        return;
    snprintf(builder->data + builder->length, room, "%s", field);
    finish_field(builder, room, strlen(field));
}

void fields_extend(struct record_builder *builder, const char *format, ...)
{
    size_t room = builder->capacity - builder->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(builder->data + builder->length - 1, room + 1, format, arguments);
    va_end(arguments);
    if (length > 0)
        builder->length += (size_t)length < room ? (size_t)length : room;
}

void fields_add_numbers(struct record_builder *builder, enum field key, const int64_t *numbers,
                        int count)
{
    fields_add(builder, key, "%s", "");
    for (int i = 0; i < count; i++)
        fields_extend(builder, "%s%" PRId64, i ? " " : "", numbers[i]);
}

size_t fields_finish(struct record_builder *builder)
{
    size_t size = CUDATRACE_PADDED(builder->length);
    memset(builder->data + builder->length, 0, size - builder->length);
    ((struct cudatrace_fields *)builder->data)->commit = CUDATRACE_COMMIT(builder->kind, size);
    return size;
}

void trace_header_init(struct cudatrace_header *header, enum cudatrace_role role, const char *run,
                       size_t header_size)
{
    *header = (struct cudatrace_header){
        .version = CUDATRACE_FORMAT_VERSION,
        .header_size = (uint32_t)header_size,
        .chunk_size = CUDATRACE_CHUNK_SIZE,
        .machine = THIS_MACHINE,
        .role = (uint16_t)role,
    };
    memcpy(header->magic, CUDATRACE_MAGIC, sizeof header->magic);
    secrets_copy(header->run, sizeof header->run, run);
}

void trace_file_stem(const char *run, char *name, size_t capacity)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    secrets_copy(name, capacity, run);
    for (char *at = name; *at; at++) {
        bool would_mislead = at == name && (*at == '.' || *at == '-');
        if (would_mislead || !strchr(safe, *at))
            *at = '_';
    }
}
