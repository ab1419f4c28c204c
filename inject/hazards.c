#include "inject/hazards.h"

#include <elf.h>
#include <stdatomic.h>
#include <string.h>

#include "inject/blocks.h"
#include "inject/contexts.h"

/* The bit of `st_other` that marks a managed variable in a cubin. */
enum { SYMBOL_IS_MANAGED = 4 };

static atomic_uint blocking_streams;
static atomic_bool any_nonblocking_stream, any_thread_stream, any_shared;

/* cuStreamCreateWithPriority's parameters begin the same way. */
void hazards_stream_created(const struct call *call) {
    if (((const cuStreamCreate_params *)call->params)->Flags & CU_STREAM_NON_BLOCKING)
        any_nonblocking_stream = true;
    else
        blocking_streams++;
}

void hazards_thread_stream_used(void) {
    if (!any_thread_stream)
        any_thread_stream = true;
}

void hazards_shared(const struct call *call) {
    if (call->result == CUDA_SUCCESS)
        any_shared = true;
}

void hazards_access_set(const struct call *call) {
    const cuMemSetAccess_params *params = call->params;
    for (size_t i = 0; call->result == CUDA_SUCCESS && i < params->count; i++)
        if (params->desc[i].location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
            params->desc[i].location.id != contexts_device(call->context))
            any_shared = true;
}

static bool read_at(const char *file, size_t size, uint64_t offset, void *out, size_t out_size) {
    return offset <= size && out_size <= size - offset && memcpy(out, file + offset, out_size);
}

void hazards_module_loaded(const void *cubin, size_t size) {
    Elf64_Ehdr header;
    Elf64_Shdr section;
    Elf64_Sym symbol;
    if (any_shared || !cubin || !read_at(cubin, size, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    for (size_t i = 0;
         i < header.e_shnum &&
         read_at(cubin, size, header.e_shoff + i * sizeof section, &section, sizeof section);
         i++)
        for (uint64_t at = 0; section.sh_type == SHT_SYMTAB && at < section.sh_size &&
                              read_at(cubin, size, section.sh_offset + at, &symbol, sizeof symbol);
             at += sizeof symbol)
            if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && symbol.st_other & SYMBOL_IS_MANAGED)
                any_shared = true;
}

/* The legacy stream takes turns with every blocking stream. A created stream takes turns with the
 * legacy one, and so is alone while it is the only other. Each thread has a default of its own. */
static bool stream_is_alone(CUstream stream) {
    if (any_nonblocking_stream || stream == CU_STREAM_PER_THREAD)
        return false;
    return stream == CU_STREAM_LEGACY || (blocking_streams == 1 && !any_thread_stream);
}

bool hazards_none(const struct launch *launch) {
    return !any_shared && !blocks_any_shared_with_host() && stream_is_alone(launch->stream) &&
           !launch_points_to_host(launch);
}
