/* Stalls and memory traffic by line of source. */
#include "analyzer/source.h"
#include "reports/html/parts.h"

static void put_counts(json_t *object, const struct source_counts *counts) {
    PUT_MEMBER(object, counts, stall_samples);
    PUT(object, "sectors", counts->sass[SASS_SECTORS]);
    PUT(object, "ideal_sectors", counts->sass[SASS_IDEAL_SECTORS]);
    PUT(object, "wavefronts", counts->sass[SASS_WAVEFRONTS]);
    PUT(object, "ideal_wavefronts", counts->sass[SASS_IDEAL_WAVEFRONTS]);
    PUT(object, "divergent_branches", counts->sass[SASS_DIVERGENT]);
    json_t *stalls = put_object(object, "stalls");
    VEC_FOREACH (stall, &counts->stalls)
        PUT(stalls, stall->reason->key, stall->samples);
}

static void put_lines(json_t *object, const struct source_kernel *kernel) {
    PUT_MEMBER(object, kernel, function_id);
    PUT_MEMBER(object, kernel, name);
    PUT_MEMBER(object, kernel, has_lines);
    PUT_MEMBER(object, kernel, has_stalls);
    PUT_MEMBER(object, kernel, has_memory);
    put_counts(object, &kernel->counts);
    json_t *lines = put_array(object, "lines");
    VEC_FOREACH (line, &kernel->lines) {
        json_t *entry = append_object(lines);
        PUT_MEMBER(entry, line, file);
        PUT_MEMBER(entry, line, line);
        PUT_MEMBER(entry, line, pc_offset);
        PUT_MEMBER(entry, line, text);
        PUT_MEMBER(entry, line, heat);
        put_counts(entry, &line->counts);
    }
}

struct error *put_source(json_t *page, sqlite3 *db, FILE *out) {
    CLEANUP(source_clear) struct source source = {0};
    TRY(source_load(db, &source));
    json_t *object = put_object(page, "source");
    PUT(object, "line_table_advice", source_line_table_advice);
    json_t *reasons = put_object(object, "reasons");
    VEC_FOREACH (stall, &source.stalls) {
        json_t *reason = put_object(reasons, stall->reason->key);
        PUT_MEMBER(reason, stall->reason, title);
        PUT_MEMBER(reason, stall->reason, meaning);
        PUT_MEMBER(reason, stall->reason, remedy);
    }
    LIST_BLOCK(kernels, "source", out);
    VEC_FOREACH (kernel, &source.kernels)
        put_lines(list_block_next(kernels), kernel);
    return NULL;
}
