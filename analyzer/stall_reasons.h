/* Why a warp waits, in plain words. */
#pragma once

struct stall_reason {
    const char *key;     /* CUPTI's word, such as long_scoreboard. */
    const char *title;   /* Such as "global memory". */
    const char *meaning; /* A sentence. */
    const char *remedy;  /* A sentence. */
};

/* The reason with this key. Keys that a later CUPTI adds give the entry for `misc`. */
const struct stall_reason *stall_reason_find(const char *key);
