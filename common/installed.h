#pragma once

/* The absolute path of a file in lib/gpuprof, beside the bin that holds the running program. The
 * caller frees it. The file may not exist. */
char *installed_path(const char *name);
