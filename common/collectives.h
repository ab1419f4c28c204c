/* SQL conditions on `f`, a row of `functions`. */
#pragma once

/* One of NCCL's kernels, which move data between ranks and wait for them. */
#define SQL_IS_COMMUNICATION "(f.name GLOB 'nccl*' OR f.name GLOB 'void nccl*')"
/* One in which every rank takes part, so that it ends at about the same moment in all. */
#define SQL_IS_COLLECTIVE "(" SQL_IS_COMMUNICATION " AND f.name NOT GLOB '*SendRecv*')"
