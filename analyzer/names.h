#pragma once

/* A demangled kernel name without its return type, parameters and namespaces, and with only as
 * much of its template arguments as reads well. The caller frees it. */
char *kernel_short_name(const char *name);
