#include "intercept/symbol_hooks.h"

#include <string.h>
#include <sys/mman.h>

#include "common/function_table.h"
#include "process/hooks.h"
#include "store/writer.h"
#include "watch/driver.h"

static bool is_api(const struct object *object, const ElfW(Sym) * symbol, const char *name)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
        symbol->st_shndx == SHN_ABS)
        return false;
    enum cuda_library library = object->name.library;
    if (library <= CUDA_LIBRARY_RUNTIME && strncmp(name, "cu", 2) == 0)
        return true;
    /* The other libraries export much that is private. */
    return function_table_find(library, name, strlen(name), object->name.major) != NULL;
}

static void edit_symbols(const struct object *object, ElfW(Sym) * symbols)
{
    const char *strings = elf_image_table(&object->image, DT_STRTAB);
    for (ElfW(Sym) *symbol = symbols; symbol < symbols + object->symbol_count; symbol++) {
        const char *name = strings + symbol->st_name;
        if (!is_api(object, symbol, name))
            continue;
        const struct hook *hook = hooks_add(&(struct hook){
            .real = (void *)(object->image.bias + symbol->st_value),
            .name = name,
            .name_length = (uint16_t)strlen(name),
            .provider = object->id,
            .size = (uint32_t)symbol->st_size,
            .library = (uint8_t)object->name.library,
            .major = (uint8_t)object->name.major,
            .is_exported = true,
        });
        if (!hook) {
            writer_note_gap("unhooked-library", object->path);
            return;
        }
        symbol->st_value = (uintptr_t)hook_stub(hook) - object->image.bias;
    }
}

static bool replace_symbol_table(struct object *object)
{
    const struct elf_image *image = &object->image;
    object->original_symbols = elf_image_table(image, DT_SYMTAB);
    object->symbol_count = elf_image_symbol_count(image);
    if (!object->original_symbols || !object->symbol_count)
        return false;

    /* A copy, because NVIDIA's tables share pages with code. */
    size_t size = object->symbol_count * sizeof(ElfW(Sym));
    ElfW(Sym) *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    object->edited_symbols = memcpy(copy, object->original_symbols, size);
    edit_symbols(object, copy);
    mprotect(copy, size, PROT_READ);

    /* Where the loader left the entry without the bias, it adds the bias at each use. */
    const ElfW(Dyn) *entry = elf_image_entry(image, DT_SYMTAB);
    uintptr_t missing_bias = (uintptr_t)object->original_symbols - entry->d_un.d_ptr;
    if (elf_image_store(image, &entry->d_un.d_ptr, (uintptr_t)copy - missing_bias))
        return true;
    symbol_hooks_release(object);
    return false;
}

bool symbol_hooks_install(struct object *object)
{
    enum cuda_library library = object->name.library;
    if (object->edited_symbols)
        return true;
    if (library == CUDA_LIBRARY_NONE || library == CUDA_LIBRARY_OTHER || !writer_is_open())
        return false;
    if (!function_table_supports(object->name)) {
        /* NVIDIA's own all bear a version; a plugin such as libnccl-net.so need not. */
        if (library == CUDA_LIBRARY_RUNTIME || object->name.major)
            writer_note_gap(library == CUDA_LIBRARY_RUNTIME ? "unsupported-runtime"
                                                            : "unsupported-library",
                            object->path);
        return false;
    }
    if (replace_symbol_table(object))
        return true;
    writer_note_gap("unhooked-library", object->path);
    return false;
}

void symbol_hooks_release(struct object *object)
{
    if (!object->edited_symbols)
        return;
    driver_forget(object->id);
    hooks_release(object->id);
    munmap(object->edited_symbols, object->symbol_count * sizeof(ElfW(Sym)));
    object->edited_symbols = NULL;
}

/* The hook that a relocated slot bypasses, or NULL. */
static const struct hook *bypassed_hook(const struct object *object, const ElfW(Sym) * symbols,
                                        const char *strings, const ElfW(Rela) * relocation)
{
    const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
    /* A library's own uses of its functions are not calls into it. */
    if (symbol->st_shndx != SHN_UNDEF)
        return NULL;
    void *bound = NULL;
    memcpy(&bound, (const void *)(object->image.bias + relocation->r_offset), sizeof bound);
    const char *name = strings + symbol->st_name;
    return hooks_find(bound, "", 0) ? hooks_find(bound, name, strlen(name)) : NULL;
}

static size_t visit_slots(const struct object *object, bool should_patch)
{
    const struct elf_image *image = &object->image;
    const char *strings = elf_image_table(image, DT_STRTAB);
    const ElfW(Sym) *symbols = object_symbols(object);
    struct relocation_walk walk = {.image = image};
    size_t left = 0;
    for (const ElfW(Rela) *relocation = NULL;
         symbols && strings && (relocation = elf_image_next_address_slot(&walk));) {
        const struct hook *hook = bypassed_hook(object, symbols, strings, relocation);
        const void *slot = (const void *)(image->bias + relocation->r_offset);
        if (hook && !(should_patch && elf_image_store(image, slot, (uintptr_t)hook_stub(hook))))
            left++;
    }
    return left;
}

void symbol_hooks_patch_slots(const struct object *object)
{
    if (visit_slots(object, true) > 0)
        writer_note_gap("unhooked-caller", object_path(object));
}

bool symbol_hooks_are_bypassed(const struct object *object)
{
    return visit_slots(object, false) > 0;
}
