/* Keys under which a kernel's mangled name is found again in another build. */
#pragma once

enum name_key {
    NAME_KEY_EXACT,
    /* Without the scopes that nvcc names after a file's path, such as an anonymous namespace. */
    NAME_KEY_ANY_FOLDER,
    /* Without template arguments and parameters either. */
    NAME_KEY_FUNCTION,
    NAME_KEY_COUNT,
};

/* The caller frees it. NULL if memory has run out. */
char *mangled_name_key(const char *name, enum name_key key);
