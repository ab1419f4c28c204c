#pragma once

/* This process's rank under MPI, Slurm or torchrun, or -1. */
int rank_from_environment(void);
