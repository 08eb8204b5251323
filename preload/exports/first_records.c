#include "exports/first_records.h"

#include <stdio.h>
#include <sys/syscall.h>

#include "base/handover.h"
#include "base/notice.h"
#include "common/machine_code.h"
#include "common/variables.h"
#include "intercept/python_endings.h"
#include "process/identity.h"
#include "process/objects.h"
#include "process/scopes.h"
#include "watch/injections.h"

#define CODE_SEARCHED_FOR_EXIT ((size_t)2 << 20)

/* Go's runtime exits by itself, and lies at the start of the program's code. */
static bool may_exit_unseen(void)
{
    const struct object *program = objects_next(NULL);
    for (size_t i = 0; program && i < program->image.segment_count; i++) {
        const ElfW(Phdr) *segment = &program->image.segments[i];
        uintptr_t code = program->image.bias + segment->p_vaddr;
        size_t size = segment->p_type == PT_LOAD ? elf_image_code_size(&program->image, code) : 0;
        size = size < CODE_SEARCHED_FOR_EXIT ? size : CODE_SEARCHED_FOR_EXIT;
        if (size > 0)
            return code_makes_system_call((const void *)code, size, SYS_exit_group) ||
                   code_makes_system_call((const void *)code, size, SYS_exit);
    }
    return false;
}

static void report_ignored_settings(void)
{
    const char *name = NULL;
    for (size_t i = 0; (name = variable_name(i)); i++) {
        char text[256];
        const char *problem = variable_problem(name, handover_setting(name));
        if (!problem)
            continue;
        snprintf(text, sizeof text, "%s was ignored: it %s", name, problem);
        notice("%s", text);
        writer_note_gap("setting-ignored", text);
    }
}

void first_records_write(void)
{
    identity_record_process();
    identity_record_environment();
    objects_record_all();
    functions_record_all();
    scopes_record_all();
    injections_record_all();
    report_ignored_settings();
    python_endings_describe();
    if (may_exit_unseen())
        writer_set_flag(CUDATRACE_MAY_EXIT_UNSEEN);
}
