#include "collector/symbol_table.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/param.h>

#include "common/vec.h"

enum { SYMBOLS_PER_READ = 4096, MAX_NAME_BYTES = 16384 };

struct symbol {
    uint64_t address;
    uint32_t size, name;
};

struct symbol_table {
    int fd;
    bool is_full;
    uint64_t names_offset;
    VEC(struct symbol) symbols; /* By address. */
};

static bool read_at(int fd, void *buffer, size_t size, uint64_t offset) {
    return pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static void read_symbols(struct symbol_table *table, const Elf64_Shdr *section) {
    AUTO_FREE Elf64_Sym *batch = NEW(Elf64_Sym, SYMBOLS_PER_READ);
    uint64_t total = section->sh_size / sizeof *batch;
    for (uint64_t done = 0; done < total; done += SYMBOLS_PER_READ) {
        size_t count = MIN(total - done, SYMBOLS_PER_READ);
        if (!read_at(table->fd, batch, count * sizeof *batch,
                     section->sh_offset + done * sizeof *batch))
            return;
        for (const Elf64_Sym *symbol = batch; symbol < batch + count; symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
                symbol->st_shndx != SHN_UNDEF)
                *VEC_ADD(&table->symbols) =
                    (struct symbol){symbol->st_value, (uint32_t)symbol->st_size, symbol->st_name};
    }
}

static void read_sections(struct symbol_table *table) {
    Elf64_Ehdr file;
    if (!read_at(table->fd, &file, sizeof file, 0) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    AUTO_FREE Elf64_Shdr *sections = NEW(Elf64_Shdr, file.e_shnum);
    if (!read_at(table->fd, sections, file.e_shnum * sizeof *sections, file.e_shoff))
        return;
    const Elf64_Shdr *best = NULL;
    for (const Elf64_Shdr *section = sections; section < sections + file.e_shnum; section++)
        if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && !best))
            best = section;
    if (!best || best->sh_link >= file.e_shnum)
        return;
    table->is_full = best->sh_type == SHT_SYMTAB;
    table->names_offset = sections[best->sh_link].sh_offset;
    read_symbols(table, best);
}

static int compare_symbols(const void *left, const void *right) {
    const struct symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->name > b->name) - (a->name < b->name);
}

struct symbol_table *symbol_table_open(const char *path) {
    struct symbol_table *table = NEW(struct symbol_table, 1);
    table->fd = open(path, O_RDONLY | O_CLOEXEC);
    read_sections(table);
    VEC_SORT(&table->symbols, compare_symbols);
    return table;
}

void symbol_table_destroy(struct symbol_table *table) {
    if (!table)
        return;
    close_at(&table->fd);
    VEC_FREE(&table->symbols);
    free(table);
}

bool symbol_table_is_full(const struct symbol_table *table) {
    return table->is_full;
}

char *symbol_table_find(const struct symbol_table *table, uint64_t address) {
    size_t after = 0;
    for (size_t last = table->symbols.count; after < last;) {
        size_t middle = (after + last) / 2;
        if (table->symbols.items[middle].address <= address)
            after = middle + 1;
        else
            last = middle;
    }
    const struct symbol *symbol = after ? &table->symbols.items[after - 1] : NULL;
    if (!symbol || address - symbol->address >= symbol->size)
        return NULL;
    char name[MAX_NAME_BYTES];
    ssize_t size = pread(table->fd, name, sizeof name, (off_t)(table->names_offset + symbol->name));
    return size > 0 && *name ? must(strndup(name, (size_t)size)) : NULL;
}
