#include "inject/cubin.h"

#include <elf.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* Bits of `st_other`, and the section type of `.nv.callgraph`. */
enum { SYMBOL_IS_MANAGED = 4, SYMBOL_IS_KERNEL = 16, SECTION_CALL_GRAPH = SHT_LOPROC + 1 };

struct bytes {
    const char *start;
    size_t size;
};

struct cubin {
    struct bytes file, sections, symbols, names, calls;
    unsigned architecture;
};

static bool read_item(struct bytes from, uint64_t offset, void *out, size_t size) {
    return offset <= from.size && size <= from.size - offset &&
           memcpy(out, from.start + offset, size);
}
#define READ_NTH(from, index, out) \
    read_item(from, (uint64_t)(index) * sizeof *(out), out, sizeof *(out))

static struct bytes slice(struct bytes from, uint64_t offset, uint64_t size) {
    return offset <= from.size && size <= from.size - offset
               ? (struct bytes){from.start + offset, size}
               : (struct bytes){0};
}

/* What cannot be found is empty. */
static struct cubin open_cubin(const void *start, size_t size) {
    struct bytes file = {start, start ? size : 0};
    struct cubin cubin = {0};
    Elf64_Ehdr header;
    if (!READ_NTH(file, 0, &header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return cubin;
    struct bytes sections = slice(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    cubin = (struct cubin){file, sections};
    cubin.architecture = (uint8_t)(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0));
    Elf64_Shdr section, names;
    for (size_t i = 0; READ_NTH(sections, i, &section); i++) {
        if (section.sh_type == SECTION_CALL_GRAPH)
            cubin.calls = slice(file, section.sh_offset, section.sh_size);
        if (section.sh_type == SHT_SYMTAB && READ_NTH(sections, section.sh_link, &names)) {
            cubin.symbols = slice(file, section.sh_offset, section.sh_size);
            cubin.names = slice(file, names.sh_offset, names.sh_size);
        }
    }
    return cubin;
}

/* "" unless the symbol is a function. */
static const char *function_name(const struct cubin *cubin, uint64_t index) {
    Elf64_Sym symbol;
    if (!READ_NTH(cubin->symbols, index, &symbol) || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        symbol.st_name >= cubin->names.size)
        return "";
    const char *name = cubin->names.start + symbol.st_name;
    return memchr(name, '\0', cubin->names.size - symbol.st_name) ? name : "";
}

bool cubin_has_managed_variable(const void *start, size_t size) {
    struct cubin cubin = open_cubin(start, size);
    Elf64_Sym symbol;
    for (size_t i = 0; READ_NTH(cubin.symbols, i, &symbol); i++)
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && symbol.st_other & SYMBOL_IS_MANAGED)
            return true;
    return false;
}

/* The call graph lists pairs of caller and callee. In a module that prints, any call but that of a
 * failed assertion may lead there. */
bool cubin_find_printers(const void *start, size_t size, void (*found)(const char *name)) {
    struct cubin cubin = open_cubin(start, size);
    bool prints = false, any_found = false;
    for (size_t i = 0; i < cubin.symbols.size / sizeof(Elf64_Sym) && !prints; i++)
        prints = strcmp(function_name(&cubin, i), "vprintf") == 0;
    struct {
        uint32_t caller, callee;
    } call;
    for (size_t i = 0; prints && READ_NTH(cubin.calls, i, &call); i++) {
        const char *caller = function_name(&cubin, call.caller);
        if (*caller && strcmp(function_name(&cubin, call.callee), "__assertfail") != 0) {
            found(caller);
            any_found = true;
        }
    }
    return !prints || any_found;
}

/* Empty unless the symbol is a kernel, or else a function, with a section of its own. */
static struct machine_code code_of(const struct cubin *cubin, const Elf64_Sym *symbol,
                                   bool is_kernel) {
    Elf64_Shdr section;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_value ||
        (bool)(symbol->st_other & SYMBOL_IS_KERNEL) != is_kernel ||
        !READ_NTH(cubin->sections, symbol->st_shndx, &section))
        return (struct machine_code){0};
    struct bytes code = slice(cubin->file, section.sh_offset, section.sh_size);
    return (struct machine_code){code.start, code.size, cubin->architecture};
}

/* A call out of a kernel may lead to any of the module's functions. */
void cubin_find_pollers(const void *start, size_t size,
                        void (*found)(const char *name, enum polling polling)) {
    struct cubin cubin = open_cubin(start, size);
    enum polling of_functions = POLLS_NOTHING;
    Elf64_Sym symbol;
    for (size_t i = 0; READ_NTH(cubin.symbols, i, &symbol); i++) {
        enum polling polling = polling_of(code_of(&cubin, &symbol, false));
        of_functions = MAX(of_functions, polling);
    }
    for (size_t i = 0; READ_NTH(cubin.symbols, i, &symbol); i++) {
        struct machine_code code = code_of(&cubin, &symbol, true);
        enum polling polling = polling_of(code);
        if (of_functions > polling && polling_calls_out(code))
            polling = of_functions;
        if (polling)
            found(function_name(&cubin, i), polling);
    }
}
