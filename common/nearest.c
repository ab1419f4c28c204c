#include "common/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_COMPARED = 64, MIN_PREFIX = 3 };

static bool same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, MAX_COMPARED), columns = strnlen(b, MAX_COMPARED);
    int cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void nearest_consider(struct nearest *search, const char *name) {
    size_t distance = edit_distance(search->typed, name);
    size_t length = strlen(search->typed);
    if (length >= MIN_PREFIX && strncasecmp(search->typed, name, length) == 0)
        distance = MIN(distance, 1);
    if (!search->name || distance < search->distance) {
        search->name = name;
        search->distance = distance;
    }
}

const char *nearest_likely(const struct nearest *search) {
    return search->distance <= 1 + strlen(search->typed) / 4 ? search->name : NULL;
}
