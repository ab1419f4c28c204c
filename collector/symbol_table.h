/* The function symbols of an ELF file, by address.
 *
 * libbfd's own lookup keeps 100 bytes and the name of every symbol, searches them one by one, and
 * does not tell their sizes. In a library of half a million symbols that takes seconds, and in a
 * stripped one it names any address after the nearest exported function. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct symbol_table;

/* Reads the full table, or else the dynamic one. A file that cannot be read gives an empty one. */
struct symbol_table *symbol_table_open(const char *path);
void symbol_table_destroy(struct symbol_table *table);

/* Whether the file has not been stripped. */
bool symbol_table_is_full(const struct symbol_table *table);
/* The symbol that covers the address, which the caller frees, or NULL. */
char *symbol_table_find(const struct symbol_table *table, uint64_t address);
