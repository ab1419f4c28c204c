#include "inject/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>

#include "inject/lock.h"
#include "inject/spool.h"
#include "inject/table.h"

struct module {
    uintptr_t address; /* The one that is looked for. */
    uintptr_t bias;
    bool is_own;
    struct {
        uint8_t build_id[32];
        uint32_t build_id_size;
        char path[PATH_MAX];
    } identity;
};

struct known_module {
    uint32_t id;
    uintptr_t address; /* Inside it, while it is loaded. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table modules; /* By identity, up to the end of the path. */
static _Atomic uint64_t unloads;

static bool contains(const struct dl_phdr_info *object, uintptr_t address) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static void read_build_id(const char *notes, size_t size, size_t alignment, struct module *module) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t contents = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        if (contents + note->n_descsz > size)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= sizeof module->identity.build_id) {
            memcpy(module->identity.build_id, notes + contents, note->n_descsz);
            module->identity.build_id_size = note->n_descsz;
        }
        at = (contents + note->n_descsz + alignment - 1) & -alignment;
    }
}

static int match(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct module *module = data;
    if (!contains(object, module->address))
        return 0;
    module->bias = object->dlpi_addr;
    module->is_own = contains(object, (uintptr_t)modules_locate);
    snprintf(module->identity.path, PATH_MAX, "%s",
             *object->dlpi_name ? object->dlpi_name : "/proc/self/exe");
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            read_build_id((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                          segment->p_align == 8 ? 8 : 4, module);
    }
    return 1;
}

static uint32_t module_id(const struct module *module) {
    const char *path = module->identity.path;
    size_t key_size = (size_t)(path - (const char *)&module->identity) + strlen(path);
    LOCK(&lock);
    struct known_module *known =
        table_find(&modules, &module->identity, key_size)
            ?: table_add(&modules, &module->identity, key_size, sizeof *known);
    if (!known)
        return 0;
    known->address = module->address;
    if (known->id)
        return known->id;
    AUTO_FREE char *real = realpath(path, NULL);
    path = real ?: path;
    struct record_module record = {.build_id_size = module->identity.build_id_size};
    memcpy(record.build_id, module->identity.build_id, sizeof record.build_id);
    return known->id = spool_define(RECORD_MODULE, &record, offsetof(struct record_module, text),
                                    path, strlen(path) + 1);
}

bool modules_locate(uintptr_t address, struct stack_frame *frame) {
    struct module module = {.address = address - 1};
    *frame = (struct stack_frame){.address = address};
    if (!dl_iterate_phdr(match, &module))
        return true;
    if (module.is_own)
        return false;
    if ((frame->source = module_id(&module)))
        frame->address -= module.bias;
    return true;
}

void modules_count_unloads(void) {
    LOCK(&lock);
    TABLE_FOREACH (struct known_module, known, &modules) {
        if (known->address &&
            _dl_find_object((void *)known->address, &(struct dl_find_object){0})) {
            known->address = 0;
            unloads++;
        }
    }
}

uint64_t modules_unloads(void) {
    return atomic_load_explicit(&unloads, memory_order_relaxed);
}

const char *modules_own_path(void) {
    static char path[PATH_MAX];
    Dl_info self;
    if (!*path && !(dladdr(modules_own_path, &self) && realpath(self.dli_fname, path)))
        *path = '\0';
    return path;
}
