#pragma once

/* The words, which end with NULL, as a line that a shell reads back as them. The caller frees it.
 */
char *shell_join(const char *const *words);
#define SHELL_LINE(...) shell_join((const char *const[]){__VA_ARGS__, NULL})
