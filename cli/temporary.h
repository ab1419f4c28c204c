/* Files and directories that must not outlast a command that a signal ends. Without a signal, the
 * caller removes or renames them. Make them while the process has one thread. */
#pragma once

#include <stdbool.h>

/* From now on, a signal that asks the process to end first removes what is listed below. The
 * process still dies of that signal, and a signal that is ignored stays so. */
void temporary_remove_on_signals(void);

/* As `mkostemp` with O_CLOEXEC, and as `mkdtemp`. */
int temporary_create_file(char *pattern);
bool temporary_create_directory(char *pattern);
/* Announces a file that is about to be made in such a directory. */
void temporary_add(const char *path);
