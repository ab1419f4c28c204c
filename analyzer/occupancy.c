/* Reads the stored occupancy, and works out how a grid fills it. */
#include "analyzer/kernels.h"

const char *const limiter_words[LIMITER_COUNT] = {"none", "block size", "registers",
                                                  "shared memory", "clusters"};
const char *const knob_words[KNOB_COUNT] = {"block_size", "registers", "shared_bytes"};

static void read_occupancy(const struct query *row, struct shape *shape) {
    struct occupancy *occupancy = &shape->occupancy;
    int at = 1;
    occupancy->theoretical_pct = query_real(row, at++);
    occupancy->blocks_per_sm = query_int(row, at++);
    int limiter = query_word(row, at++, limiter_words, LIMITER_COUNT);
    occupancy->limiter = limiter < 0 ? LIMITER_NONE : limiter;
    double resident = occupancy->resident_blocks = query_real(row, at++);
    for (int knob = 0; knob < KNOB_COUNT; knob++, at += 2)
        occupancy->better[knob] =
            (struct occupancy_point){query_int(row, at), query_real(row, at + 1)};
    occupancy->curves_id = query_int(row, at);

    occupancy->waves = ratio(shape_blocks(shape), resident);
    occupancy->tail_pct = 100 - percent(occupancy->waves, ceil(occupancy->waves));
    /* Achieved occupancy leaves out the SMs that get no block. */
    double blocks = fmax(shape_blocks(shape), shape->device->sm_count);
    occupancy->grid_pct = occupancy->theoretical_pct * fmin(1, ratio(blocks, resident));
}

struct error *occupancy_load(sqlite3 *db, struct kernel_set *set) {
    VEC_FOREACH (shape, &set->shapes)
        (*shape)->occupancy = (struct occupancy){.theoretical_pct = NAN,
                                                 .waves = NAN,
                                                 .tail_pct = NAN,
                                                 .grid_pct = NAN,
                                                 .better = {{0, NAN}, {0, NAN}, {0, NAN}}};
    QUERY(rows, db,
          "SELECT shape_id, theoretical_pct, blocks_per_sm, limiter, resident_blocks,"
          "  better_block_size, better_block_size_pct, better_registers, better_registers_pct,"
          "  better_shared_bytes, better_shared_bytes_pct, curves_shape_id FROM shape_occupancy");
    while (query_next(&rows)) {
        struct shape *shape = kernel_set_shape(set, query_int(&rows, 0));
        if (shape)
            read_occupancy(&rows, shape);
    }
    return query_finish(&rows);
}

struct error *occupancy_curves_load(sqlite3 *db, const struct occupancy *occupancy,
                                    struct occupancy_curves *out) {
    if (isnan(occupancy->theoretical_pct))
        return NULL;
    QUERY(rows, db,
          "SELECT knob, setting, pct FROM occupancy_curves WHERE shape_id = ?"
          " ORDER BY knob, setting",
          DB_INT(occupancy->curves_id));
    while (query_next(&rows)) {
        int knob = query_word(&rows, 0, knob_words, KNOB_COUNT);
        if (knob >= 0)
            *VEC_ADD(&out->points[knob]) =
                (struct occupancy_point){query_int(&rows, 1), query_real(&rows, 2)};
    }
    return query_finish(&rows);
}

void occupancy_curves_release(struct occupancy_curves *curves) {
    for (int knob = 0; knob < KNOB_COUNT; knob++)
        VEC_FREE(&curves->points[knob]);
}

char *occupancy_advice(const struct occupancy *occupancy) {
    static const char *const phrases[KNOB_COUNT][2] = {
        [KNOB_BLOCK_SIZE] = {"a block of ", " threads"},
        [KNOB_REGISTERS] = {"at most ", " registers"},
        [KNOB_SHARED_BYTES] = {"at most ", " shared bytes"},
    };
    /* Room for more blocks is of no use to a grid that leaves most of the present room empty. */
    if (occupancy->waves < 0.5)
        return text_format("a larger grid; the GPU holds %s such blocks at once",
                           FORMATTED(UNIT_COUNT, occupancy->resident_blocks));
    char *advice = NULL;
    for (int knob = KNOB_COUNT - 1; knob >= 0; knob--) {
        const struct occupancy_point *better = &occupancy->better[knob];
        if (isnan(better->pct))
            continue;
        AUTO_FREE char *before = advice;
        advice = text_format("%s%s%s%s%s gives %s", before ?: "", before ? "; " : "",
                             phrases[knob][0], FORMATTED(UNIT_COUNT, better->setting),
                             phrases[knob][1], FORMATTED(UNIT_PERCENT, better->pct));
    }
    return advice;
}
