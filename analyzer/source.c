#include "analyzer/source.h"

#include "analyzer/units.h"
#include "common/prefix.h"
#include "db/query.h"

/* Holds every sum of a damaged capture far from overflow. Real counts stay well below it. */
#define MAX_COUNT (INT64_C(1) << 61)

const char source_line_table_advice[] =
    "Compile with `-lineinfo` (nvcc and NVRTC) to see lines in place of offsets. For Triton, "
    "leave TRITON_DISABLE_LINE_INFO unset.";

static const char *const sass_words[SASS_METRIC_COUNT] = {
#define X(id, word, metric) word,
    SASS_METRICS(X)
#undef X
};

static void add_count(int64_t *sum, int64_t amount) {
    if (amount > 0)
        *sum = amount < MAX_COUNT - *sum ? *sum + amount : MAX_COUNT;
}

static void add_stall(stall_list *stalls, const struct stall_reason *reason, int64_t samples) {
    VEC_FOREACH (stall, stalls)
        if (stall->reason == reason) {
            add_count(&stall->samples, samples);
            return;
        }
    struct stall_count *stall = VEC_ADD(stalls);
    stall->reason = reason;
    add_count(&stall->samples, samples);
}

static void add_counts(struct source_counts *sum, const struct source_counts *counts) {
    add_count(&sum->stall_samples, counts->stall_samples);
    VEC_FOREACH (stall, &counts->stalls)
        add_stall(&sum->stalls, stall->reason, stall->samples);
    for (int metric = 0; metric < SASS_METRIC_COUNT; metric++)
        add_count(&sum->sass[metric], counts->sass[metric]);
    add_count(&sum->excess_sectors, counts->excess_sectors);
    add_count(&sum->excess_wavefronts, counts->excess_wavefronts);
}

/* Rows come sorted, so that each instruction's, each line's and each kernel's are neighbours. */
struct reader {
    struct source *source;
    struct source_kernel *kernel;
    struct source_line *line;
    int64_t line_most_samples;
    int64_t pc_offset;
    struct source_counts instruction;
};

static void end_instruction(struct reader *reader) {
    struct source_counts *counts = &reader->instruction;
    const int64_t *sass = counts->sass;
    add_count(&counts->excess_sectors, sass[SASS_SECTORS] - sass[SASS_IDEAL_SECTORS]);
    add_count(&counts->excess_wavefronts, sass[SASS_WAVEFRONTS] - sass[SASS_IDEAL_WAVEFRONTS]);
    if (reader->line) {
        add_counts(&reader->line->counts, counts);
        if (counts->stall_samples > reader->line_most_samples) {
            reader->line_most_samples = counts->stall_samples;
            reader->line->pc_offset = reader->pc_offset;
        }
    }
    VEC_FREE(&counts->stalls);
    *counts = (struct source_counts){0};
}

static bool is_line(const struct source_line *line, const char *file, int64_t number) {
    return line->file && file && line->line == number && strcmp(line->file, file) == 0;
}

enum { FUNCTION_ID, FILE_PATH, LINE, PC_OFFSET, METRIC, VALUE };

static void move_to_instruction(struct reader *reader, const struct query *row) {
    const char *file = query_text(row, FILE_PATH);
    int64_t number = file ? query_int(row, LINE) : 0, pc_offset = query_int(row, PC_OFFSET);
    bool same_kernel = reader->kernel && reader->kernel->function_id == query_int(row, FUNCTION_ID);
    bool same_line = same_kernel && (file ? is_line(reader->line, file, number)
                                          : !reader->line->file && reader->pc_offset == pc_offset);
    if (same_line && reader->pc_offset == pc_offset)
        return;
    end_instruction(reader);
    reader->pc_offset = pc_offset;
    if (!same_kernel) {
        reader->kernel = VEC_ADD(&reader->source->kernels);
        reader->kernel->function_id = query_int(row, FUNCTION_ID);
    }
    if (!same_line) {
        reader->line = VEC_ADD(&reader->kernel->lines);
        *reader->line = (struct source_line){text_copy(file), number, pc_offset};
        reader->line_most_samples = 0;
        reader->kernel->has_lines |= file != NULL;
    }
}

static void read_metric(struct reader *reader, const struct query *row) {
    const char *metric = query_text_or(row, METRIC, "");
    int64_t value = query_int(row, VALUE);
    int sass = query_word(row, METRIC, sass_words, SASS_METRIC_COUNT);
    if (sass >= 0) {
        add_count(&reader->instruction.sass[sass], value);
        reader->kernel->has_memory = true;
    } else if (starts_with(metric, STALL_PREFIX)) {
        add_stall(&reader->instruction.stalls, stall_reason_find(metric + strlen(STALL_PREFIX)),
                  value);
        add_count(&reader->instruction.stall_samples, value);
        reader->kernel->has_stalls = true;
    }
}

static struct error *read_counts(sqlite3 *db, struct source *source) {
    QUERY(rows, db,
          "SELECT function_id, file, line, pc_offset, metric, value "
          "FROM instruction_metrics WHERE metric <> '" STALL_SAMPLES "' "
          "ORDER BY function_id, file, line, pc_offset");
    struct reader reader = {source};
    while (query_next(&rows)) {
        move_to_instruction(&reader, &rows);
        read_metric(&reader, &rows);
    }
    end_instruction(&reader);
    return query_finish(&rows);
}

static int compare_lines(const void *left, const void *right) {
    const struct source_line *a = left, *b = right;
    return strcmp(a->file ?: "", b->file ?: "")
               ?: ORDER(a->line, b->line) ?: ORDER(a->pc_offset, b->pc_offset);
}

/* Gives each line its text, and adds the lines around it. */
static void read_text(struct query *text, struct source_kernel *kernel) {
    for (size_t i = 0, measured = kernel->lines.count; i < measured; i++) {
        const char *file = kernel->lines.items[i].file;
        QUERY_RESTART(text, DB_TEXT(file), DB_INT(kernel->lines.items[i].line),
                      DB_INT(SOURCE_CONTEXT_LINES));
        while (query_next(text))
            *VEC_ADD(&kernel->lines) = (struct source_line){text_copy(file), query_int(text, 0),
                                                            INT64_MAX, query_copy(text, 1)};
    }
    /* Their offset sorts the added lines after the measured line that they repeat. */
    VEC_SORT(&kernel->lines, compare_lines);
    struct source_line *kept = NULL;
    VEC_FOREACH (line, &kernel->lines) {
        if (kept && is_line(kept, line->file, line->line) && line->pc_offset == INT64_MAX) {
            kept->text = kept->text ?: TAKE(line->text);
            free(line->file);
            free(line->text);
        } else {
            kept = kept ? kept + 1 : line;
            *kept = *line;
            kept->pc_offset = kept->pc_offset == INT64_MAX ? 0 : kept->pc_offset;
        }
    }
    kernel->lines.count = kept ? (size_t)(kept - kernel->lines.items) + 1 : 0;
}

static int compare_stalls(const void *left, const void *right) {
    const struct stall_count *a = left, *b = right;
    return ORDER(b->samples, a->samples) ?: strcmp(a->reason->key, b->reason->key);
}

static int compare_kernels(const void *left, const void *right) {
    const struct source_kernel *a = left, *b = right;
    const int64_t *sass_a = a->counts.sass, *sass_b = b->counts.sass;
    return ORDER(b->counts.stall_samples, a->counts.stall_samples)
               ?: ORDER(sass_b[SASS_WARP_INSTRUCTIONS], sass_a[SASS_WARP_INSTRUCTIONS])
                      ?: ORDER(a->function_id, b->function_id);
}

static void total_kernel(struct source_kernel *kernel) {
    VEC_FOREACH (line, &kernel->lines) {
        add_counts(&kernel->counts, &line->counts);
        VEC_SORT(&line->counts.stalls, compare_stalls);
    }
    VEC_SORT(&kernel->counts.stalls, compare_stalls);
    VEC_FOREACH (line, &kernel->lines)
        for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
            line->heat = fmax(line->heat, source_flaw_share(kernel, line, flaw));
}

struct error *source_load(sqlite3 *db, struct source *source) {
    TRY(read_counts(db, source));
    QUERY(
        text, db,
        "SELECT line, text FROM source_text WHERE file = ?1 AND line BETWEEN ?2 - ?3 AND ?2 + ?3");
    QUERY(name, db, "SELECT name FROM functions WHERE id = ?");
    VEC_FOREACH (kernel, &source->kernels) {
        QUERY_RESTART(&name, DB_INT(kernel->function_id));
        kernel->name = text_copy((query_next(&name) ? query_text(&name, 0) : NULL) ?: "(unknown)");
        read_text(&text, kernel);
        total_kernel(kernel);
        add_count(&source->stall_samples, kernel->counts.stall_samples);
        VEC_FOREACH (stall, &kernel->counts.stalls)
            add_stall(&source->stalls, stall->reason, stall->samples);
    }
    VEC_SORT(&source->kernels, compare_kernels);
    VEC_SORT(&source->stalls, compare_stalls);
    TRY(query_finish(&name));
    return query_finish(&text);
}

void source_clear(struct source *source) {
    VEC_FOREACH (kernel, &source->kernels) {
        VEC_FOREACH (line, &kernel->lines) {
            free(line->file);
            free(line->text);
            VEC_FREE(&line->counts.stalls);
        }
        free(kernel->name);
        VEC_FREE(&kernel->lines);
        VEC_FREE(&kernel->counts.stalls);
    }
    VEC_FREE(&source->kernels);
    VEC_FREE(&source->stalls);
}
