#include "inject/source/cubins.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>

#include "inject/spool.h"

enum { MAX_KEPT_MIB = 1024 };

/* Copies are never freed: counts may arrive after their module is unloaded. */
struct cubin {
    struct cubin *next;
    uint32_t crc;
    size_t size;
    _Alignas(16) char bytes[];
};

static _Atomic(struct cubin *) cubins;
static _Atomic size_t kept_bytes;

static const struct cubin *find(uint32_t crc) {
    const struct cubin *cubin = cubins;
    while (cubin && cubin->crc != crc)
        cubin = cubin->next;
    return cubin;
}

void cubins_add(const CUpti_ModuleResourceData *module) {
    static const char section[] = ".debug_line";
    if (!memmem(module->pCubin, module->cubinSize, section, sizeof section))
        return;
    CUpti_GetCubinCrcParams crc = {CUpti_GetCubinCrcParamsSize, module->cubinSize, module->pCubin};
    CLEANUP(error_destroy_at) struct error *error = CUPTI_CALL(GetCubinCrc, &crc);
    if (error || find((uint32_t)crc.cubinCrc))
        return;
    bool fits = atomic_fetch_add(&kept_bytes, module->cubinSize) + module->cubinSize <=
                (size_t)MAX_KEPT_MIB << 20;
    struct cubin *cubin = fits ? malloc(sizeof *cubin + module->cubinSize) : NULL;
    if (!cubin) {
        spool_notice(false,
                     "Some kernels are shown by offset: at most %d MiB of device code with line "
                     "tables is kept. Compile only the files of interest with `-lineinfo`.",
                     MAX_KEPT_MIB);
        return;
    }
    *cubin = (struct cubin){cubins, (uint32_t)crc.cubinCrc, module->cubinSize};
    memcpy(cubin->bytes, module->pCubin, module->cubinSize);
    while (!atomic_compare_exchange_weak(&cubins, &cubin->next, cubin))
        continue;
}

struct source_place cubins_locate(uint32_t crc, const char *function, uint32_t offset) {
    const struct cubin *cubin = find(crc);
    if (!cubin)
        return (struct source_place){0};
    CUpti_GetSassToSourceCorrelationParams place = {
        .size = CUpti_GetSassToSourceCorrelationParamsSize,
        .cubin = cubin->bytes,
        .cubinSize = cubin->size,
        .functionName = function,
        .pcOffset = offset,
    };
    CLEANUP(error_destroy_at) struct error *error = CUPTI_CALL(GetSassToSourceCorrelation, &place);
    AUTO_FREE char *file = place.fileName, *directory = place.dirName;
    if (error || !file || !place.lineNumber)
        return (struct source_place){0};
    char path[PATH_MAX];
    bool is_whole = *file == '/' || !directory || !*directory;
    snprintf(path, sizeof path, "%s%s%s", is_whole ? "" : directory, is_whole ? "" : "/", file);
    return (struct source_place){spool_string(path), place.lineNumber};
}
