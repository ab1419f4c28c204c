/* Tells a signal that was sent to gpuprof alone from one that reached the program too.
 *
 * A terminal, mpirun and Slurm signal a whole group of processes, and nothing in a signal says so.
 * The witness is an idle process in the same group: if it has the signal, so has the program. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* 0 if there is none. */
    int socket;
};

/* The signals to be asked about must be blocked. Without a witness, no signal was seen. */
struct witness witness_start(void);
void witness_stop(struct witness *witness);

bool witness_saw(const struct witness *witness, int signal_number);
