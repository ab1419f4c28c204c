#pragma once

#include "analyzer/kernels.h"
#include "tests/support/capture.h"

static inline struct kernel_set *derive_and_load(sqlite3 *db) {
    struct kernel_set *set = NULL;
    assert_ok(derive_all(db));
    assert_ok(kernel_set_load(db, &set));
    return set;
}

#define LOADED(name, db) \
    CLEANUP(kernel_set_destroy_at) struct kernel_set *name = derive_and_load(db)
