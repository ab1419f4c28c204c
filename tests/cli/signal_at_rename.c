/* A preload that raises the signal numbered $RENAME_SIGNAL just before a file is put in place. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((visibility("default"))) int rename(const char *old, const char *new) {
    raise((int)strtol(getenv("RENAME_SIGNAL") ?: "0", NULL, 10));
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}
