/* The recent launches of a shape, each as the variant that it fell in, and what comes next.
 * Programs repeat themselves, so the prediction is the launch one period earlier. */
#pragma once

#include <stdint.h>

enum { HISTORY_LENGTH = 512 };

struct history {
    uint8_t variants[HISTORY_LENGTH];
    uint32_t count;
    uint32_t period, count_at_period;
};

void history_add(struct history *history, uint8_t variant);

/* The likely variant of the launch with this ordinal. The history is not empty. */
uint8_t history_predict(struct history *history, uint32_t ordinal);
