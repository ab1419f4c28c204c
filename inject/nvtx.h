#pragma once

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

/* NVTX calls this once for each shared object that uses it. */
__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
