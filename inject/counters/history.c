#include "inject/counters/history.h"

void history_add(struct history *history, uint8_t variant) {
    history->variants[history->count++ % HISTORY_LENGTH] = variant;
}

static uint8_t ago(const struct history *history, uint32_t launches) {
    return history->variants[(history->count - 1 - launches) % HISTORY_LENGTH];
}

/* The shortest period that fits the recent launches best. */
static uint32_t find_period(const struct history *history) {
    uint32_t length = history->count < HISTORY_LENGTH ? history->count : HISTORY_LENGTH;
    uint32_t half = length / 2, best = 1, fewest = UINT32_MAX;
    for (uint32_t period = 1; period <= half && fewest; period++) {
        uint32_t misses = 0;
        for (uint32_t i = 0; i < half && misses < fewest; i++)
            misses += ago(history, i) != ago(history, i + period);
        if (misses < fewest) {
            fewest = misses;
            best = period;
        }
    }
    return best;
}

uint8_t history_predict(struct history *history, uint32_t ordinal) {
    uint32_t added = history->count - history->count_at_period;
    if (added > history->count / 8 || added > HISTORY_LENGTH / 4) {
        history->period = find_period(history);
        history->count_at_period = history->count;
    }
    uint32_t ahead = ordinal > history->count ? ordinal - history->count : 0;
    return ago(history, history->period - 1 - ahead % history->period);
}
