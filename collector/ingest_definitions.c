/* The records that define ids. Processes share the rows of devices, stacks, ranges and shapes. */
#include "collector/demangle.h"
#include "collector/ingest_state.h"
#include "collector/stacks.h"
#include "common/gpu_uuid.h"

/* Ids count up, so one far ahead is damage, and must not make the table huge. */
enum { MAX_ID_GAP = 256 };

static bool may_define(struct spool *spool, enum id_kind kind, uint32_t id) {
    bool is_new = id && id <= spool->ids[kind].count + MAX_ID_GAP && !spool_lookup(spool, kind, id);
    if (!is_new)
        spool_reject(spool);
    return is_new;
}

static void define(struct spool *spool, enum id_kind kind, uint32_t id, intptr_t value) {
    while (spool->ids[kind].count <= id)
        VEC_ADD(&spool->ids[kind]);
    spool->ids[kind].items[id] = value;
}

void read_string(struct spool *spool, const void *record) {
    const struct record_string *string = record;
    if (may_define(spool, ID_STRING, string->id))
        define(spool, ID_STRING, string->id, (intptr_t)ingest_keep(spool->ingest, string->text));
}

void read_device(struct spool *spool, const void *record) {
    const struct record_device *given = record;
    struct ingest *ingest = spool->ingest;
    if (!may_define(spool, ID_DEVICE, given->device + 1))
        return;
    bool added;
    struct device *device =
        map_intern(&ingest->devices, given->uuid, sizeof given->uuid, sizeof *device, &added);
    define(spool, ID_DEVICE, given->device + 1, (intptr_t)device);
    if (!added)
        return;
    device->id = (int64_t)map_count(&ingest->devices) - 1;
#define X(column, attribute) , given->column < 0 ? CELL_NULL : given->column
    ROWS_ADD(ingest->rows.devices, device->id,
             cell_text(ingest_keep(ingest, gpu_uuid_format(given->uuid).text)),
             cell_text(spool->host), cell_text(ingest_keep(ingest, given->text)),
             given->memory_bytes DEVICE_ATTRIBUTES(X));
#undef X
}

int64_t ingest_device(const struct ingest *ingest, const uint8_t uuid[16]) {
    const struct device *device = map_find(&ingest->devices, uuid, 16);
    return device ? device->id : CELL_NULL;
}

void read_context(struct spool *spool, const void *record) {
    const struct record_context *context = record;
    struct device *device = (void *)spool_lookup(spool, ID_DEVICE, context->device + 1);
    if (!device || device->in_use)
        return;
    device->in_use = true;
    const struct ingest_options *options = &spool->ingest->options;
    if (options->device_in_use)
        options->device_in_use(options->context, map_key(device));
}

void read_thread(struct spool *spool, const void *record) {
    const struct record_thread *thread = record;
    struct ingest *ingest = spool->ingest;
    if (!may_define(spool, ID_THREAD, thread->id))
        return;
    define(spool, ID_THREAD, thread->id, ++ingest->last_thread);
    ROWS_ADD(ingest->rows.threads, ingest->last_thread, spool->process_id, thread->tid,
             cell_text(*thread->text ? ingest_keep(ingest, thread->text) : NULL));
}

void read_module(struct spool *spool, const void *record) {
    const struct record_module *module = record;
    if (module->build_id_size > sizeof module->build_id)
        spool_reject(spool);
    else if (may_define(spool, ID_MODULE, module->id))
        define(spool, ID_MODULE, module->id,
               (intptr_t)stacks_binary(spool->ingest->stacks, module->text, module->build_id,
                                       module->build_id_size));
}

static struct location *locate(struct spool *spool, const struct stack_frame *frame) {
    struct stacks *stacks = spool->ingest->stacks;
    if (frame->function)
        return stacks_python_location(stacks, spool_string(spool, frame->source) ?: "",
                                      spool_string(spool, frame->function) ?: "",
                                      (uint32_t)frame->address);
    struct binary *binary = (void *)spool_lookup(spool, ID_MODULE, frame->source);
    return binary ? stacks_native_location(stacks, binary, frame->address) : NULL;
}

void read_stack(struct spool *spool, const void *record) {
    const struct record_stack *stack = record;
    if (stack->count > (record_size(record) - sizeof *stack) / sizeof *stack->frames) {
        spool_reject(spool);
        return;
    }
    if (!may_define(spool, ID_STACK, stack->id))
        return;
    AUTO_FREE struct location **locations = NEW(struct location *, stack->count);
    size_t count = 0;
    for (uint32_t i = 0; i < stack->count; i++)
        if ((locations[count] = locate(spool, &stack->frames[i])))
            count++;
    define(spool, ID_STACK, stack->id, stacks_add(spool->ingest->stacks, locations, count));
}

void read_range_path(struct spool *spool, const void *record) {
    const struct record_range_path *path = record;
    struct ingest *ingest = spool->ingest;
    if (!may_define(spool, ID_RANGE_PATH, path->id))
        return;
    const char *name = spool_string(spool, path->name) ?: "";
    intptr_t parent = spool_lookup(spool, ID_RANGE_PATH, path->parent);
    AUTO_FREE char *key = text_format("%td %s", parent, name);
    int64_t *id = map_intern(&ingest->range_paths, key, strlen(key), sizeof *id, NULL);
    if (!*id) {
        VEC_ADD(&ingest->range_totals);
        *id = (int64_t)ingest->range_totals.count;
        ROWS_ADD(ingest->rows.range_paths, *id, cell_nonzero(parent), cell_text(name));
    }
    define(spool, ID_RANGE_PATH, path->id, *id);
}

void read_origin(struct spool *spool, const void *record) {
    const struct record_origin *origin = record;
    if (origin->api_class >= API_CLASS_COUNT) {
        spool_reject(spool);
        return;
    }
    if (!may_define(spool, ID_ORIGIN, origin->id))
        return;
    *VEC_ADD(&spool->ingest->origins) = (struct origin){
        .api = spool_string(spool, origin->api),
        .thread = (uint32_t)spool_lookup(spool, ID_THREAD, origin->thread),
        .stack = (uint32_t)spool_lookup(spool, ID_STACK, origin->stack),
        .range_path = (uint32_t)spool_lookup(spool, ID_RANGE_PATH, origin->range_path),
        .api_class = origin->api_class,
    };
    define(spool, ID_ORIGIN, origin->id, (intptr_t)spool->ingest->origins.count);
}

int64_t ingest_function(struct ingest *ingest, const char *mangled) {
    int64_t *id = map_intern(&ingest->functions, mangled, strlen(mangled), sizeof *id, NULL);
    if (!*id) {
        *id = (int64_t)map_count(&ingest->functions);
        AUTO_FREE char *name = demangle_signature(mangled);
        stacks_add_kernel(ingest->stacks, name);
        ROWS_ADD(ingest->rows.functions, *id, cell_text(ingest_keep(ingest, name)),
                 cell_text(map_key(id)));
    }
    return *id;
}

void read_shape(struct spool *spool, const void *record) {
    const struct record_shape *given = record;
    struct ingest *ingest = spool->ingest;
    if (!may_define(spool, ID_SHAPE, given->id))
        return;
    struct shape_key key = given->key;
    int64_t device = spool_device(spool, key.device);
    key.name = (uint32_t)ingest_function(ingest, spool_string(spool, key.name) ?: "(unknown)");
    key.device = device == CELL_NULL ? key.device : (uint32_t)device;
    struct shape *shape = map_intern(&ingest->shapes, &key, sizeof key, sizeof *shape, NULL);
    shape->id = shape->id ?: (int64_t)map_count(&ingest->shapes);
    shape->shared_config_bytes = shape->shared_config_bytes ?: given->shared_config_bytes;
    shape->max_active_clusters = shape->max_active_clusters ?: given->max_active_clusters;
    define(spool, ID_SHAPE, given->id, (intptr_t)shape);
}

static void write_shapes(struct ingest *ingest) {
    struct rows *rows = ingest_rows(
        ingest, "shapes",
        "id, function_id, device, grid_x, grid_y, grid_z, block_x, block_y, block_z, cluster_x, "
        "cluster_y, cluster_z, registers, static_shared_bytes, dynamic_shared_bytes, local_bytes, "
        "carveout_pct, cache_config, shared_config_bytes, max_active_clusters, skip_reason");
    MAP_FOREACH (struct shape, shape, &ingest->shapes) {
        const struct shape_key *key = map_key(shape);
        ROWS_ADD(rows, shape->id, key->name, key->device, key->grid[0], key->grid[1], key->grid[2],
                 key->block[0], key->block[1], key->block[2], cell_nonzero(key->cluster[0]),
                 cell_nonzero(key->cluster[1]), cell_nonzero(key->cluster[2]), key->registers,
                 key->static_shared_bytes, key->dynamic_shared_bytes, key->local_bytes,
                 key->carveout_pct < 0 ? CELL_NULL : key->carveout_pct, key->cache_config,
                 cell_nonzero(shape->shared_config_bytes), cell_nonzero(shape->max_active_clusters),
                 cell_text(shape->skip_reason));
    }
}

static void write_origins(struct ingest *ingest) {
    struct rows *rows =
        ingest_rows(ingest, "origins", "id, thread_id, api, api_class, stack_id, range_path_id");
    struct rows *totals = ingest_rows(ingest, "call_totals", "origin_id, calls, total_ns");
    VEC_FOREACH (origin, &ingest->origins) {
        int64_t id = origin - ingest->origins.items + 1;
        const char *api = stacks_runtime_function(ingest->stacks, origin->stack, origin->api_class);
        ROWS_ADD(rows, id, cell_nonzero(origin->thread), cell_text(api ?: origin->api),
                 cell_text(api_class_words[origin->api_class]), cell_nonzero(origin->stack),
                 cell_nonzero(origin->range_path));
        if (origin->calls.count)
            ROWS_ADD(totals, id, origin->calls.count, origin->calls.total_ns);
    }
}

void write_definitions(struct ingest *ingest) {
    stacks_write(ingest->stacks);
    write_origins(ingest);
    write_shapes(ingest);
    struct rows *rows = ingest_rows(ingest, "range_totals", "path_id, ranges, total_ns");
    VEC_FOREACH (total, &ingest->range_totals)
        if (total->count)
            ROWS_ADD(rows, total - ingest->range_totals.items + 1, total->count, total->total_ns);
}
