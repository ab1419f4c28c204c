/* Times, sizes and counts from a capture, kept in a range where arithmetic cannot overflow. */
#pragma once

#include "analyzer/units.h"
#include "db/query.h"

/* 36 years, or an exbibyte. A few amounts can be added or subtracted without a check. */
#define AMOUNT_MAX (INT64_C(1) << 60)

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t amount(int64_t value) {
    return least(most(value, 0), AMOUNT_MAX);
}

/* NULL reads as 0. */
static inline int64_t query_amount(const struct query *query, int column) {
    return amount(query_int(query, column));
}

static inline void amount_add(int64_t *sum, int64_t value) {
    *sum = amount(*sum + value);
}

/* A parameter that is NULL where the id is 0. */
#define DB_ID(id) DB_INT((id) ?: DB_NULL)
