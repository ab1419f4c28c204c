/* The module of a kernel whose code shows that it waits. Other kernels come with no code. */
#include <elf.h>
#include <string.h>

#include "tests/double/driver/driver.h"

enum { CODE = 1, SYMBOLS, NAMES, SECTION_COUNT, IS_KERNEL = 16 };

struct cubin {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    uint64_t code[6];
    Elf64_Sym symbol;
    char name[sizeof((struct double_kernel *)0)->name];
};

#define PART(type, member, ...)                                       \
    {                                                                 \
        .sh_type = type, .sh_offset = offsetof(struct cubin, member), \
        .sh_size = sizeof((struct cubin *)0)->member, __VA_ARGS__     \
    }

void cubin_announce(struct double_kernel *kernel) {
    if (!kernel->polls || !tool || __atomic_exchange_n(&kernel->announced, true, __ATOMIC_RELAXED))
        return;
    uint64_t scope = kernel->polls == DOUBLE_POLLS_SYSTEM ? 10 : 7;
    struct cubin cubin = {
        {ELFMAG, .e_flags = 90, .e_shoff = offsetof(struct cubin, sections),
         .e_shnum = SECTION_COUNT},
        {[CODE] = PART(SHT_PROGBITS, code),
         [SYMBOLS] = PART(SHT_SYMTAB, symbol, .sh_link = NAMES),
         [NAMES] = PART(SHT_STRTAB, name)},
        /* A load, a branch back to it, and an exit. */
        {0x7981, scope << 13, 0xfffffffc00f80947, 0x383ffff, 0x794d, 0x3800000},
        {.st_info = STT_FUNC, .st_other = IS_KERNEL, .st_shndx = CODE},
    };
    memcpy(cubin.name, kernel->name, sizeof cubin.name);
    CUpti_ModuleResourceData module = {1, sizeof cubin, (const char *)&cubin};
    tool->callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
                   &(CUpti_ResourceData){.resourceDescriptor = &module});
}
