#include "inject/source/tally.h"

#include <string.h>

#include "common/record_source.h"
#include "inject/lock.h"
#include "inject/source/cubins.h"
#include "inject/spool.h"
#include "inject/table.h"

enum { BATCH_COUNTS = 1024 };

struct function {
    uint32_t name; /* A string id. */
    bool launched, chosen, counted;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table functions; /* By name, with its NUL. Guarded by the lock. */

static struct table instructions; /* Ids, by cubin, function and offset. */
static uint32_t last_instruction;
static struct instruction_count batch[BATCH_COUNTS];
static uint32_t batch_count;

static struct function *find_function(const char *name) {
    size_t size = strlen(name) + 1;
    return table_find(&functions, name, size)
               ?: table_add(&functions, name, size, sizeof(struct function));
}

void tally_launch(const char *name, bool chosen) {
    LOCK(&lock);
    struct function *function = find_function(name);
    if (function) {
        function->launched = true;
        function->chosen |= chosen;
    }
}

/* Nodes of graphs and functions that kernels call are never seen to be launched, and are kept. */
static uint32_t wanted_name(const char *name) {
    LOCK(&lock);
    struct function *function = find_function(name);
    if (!function || (function->launched && !function->chosen))
        return 0;
    function->counted = true;
    return function->name = function->name ?: spool_string(name);
}

uint32_t tally_instruction(uint32_t cubin_crc, const char *function, uint32_t offset) {
    const uint32_t name = function ? wanted_name(function) : 0, key[] = {cubin_crc, name, offset};
    if (!name)
        return 0;
    uint32_t *id = table_find(&instructions, key, sizeof key);
    if (id || !(id = table_add(&instructions, key, sizeof key, sizeof *id)))
        return id ? *id : 0;
    *id = ++last_instruction;
    struct source_place place = cubins_locate(cubin_crc, function, offset);
    SPOOL_PUT(RECORD_INSTRUCTION, record_instruction, .id = *id, .function = name, .offset = offset,
              .file = place.file, .line = place.line);
    return *id;
}

void tally_add(uint32_t instruction, uint32_t metric, uint64_t value) {
    if (instruction && value)
        batch[batch_count++] = (struct instruction_count){instruction, metric, value};
    if (batch_count == BATCH_COUNTS)
        tally_flush();
}

void tally_flush(void) {
    if (batch_count)
        spool_put(RECORD_INSTRUCTION_COUNTS,
                  &(struct record_instruction_counts){.count = batch_count},
                  sizeof(struct record_instruction_counts), batch, batch_count * sizeof *batch);
    batch_count = 0;
}

struct tally_coverage tally_coverage(void) {
    struct tally_coverage coverage = {0};
    LOCK(&lock);
    TABLE_FOREACH (struct function, function, &functions) {
        coverage.chosen += function->chosen;
        if (function->chosen && !function->counted && !coverage.uncounted++)
            coverage.example = table_key(function);
    }
    return coverage;
}
