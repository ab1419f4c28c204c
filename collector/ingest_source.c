/* Sums the counts of `--source` for each instruction, and stores the source lines that they name.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "collector/ingest.h"
#include "collector/map.h"
#include "common/prefix.h"
#include "common/record_source.h"
#include "common/vec.h"
#include "db/query.h"

enum { MAX_FILE_BYTES = 64 << 20, MAX_LINE_BYTES = 1000 };

/* Read when first named, because a run-time compiler may delete its files later. */
struct source_file {
    char *text; /* NULL if it could not be read. */
    VEC(char *) lines;
    VEC(uint32_t) named_lines;
};

struct sum {
    const char *metric;
    uint64_t value;
};

struct instruction {
    int64_t function_id;
    uint32_t offset, line;
    const struct source_file *file;
    VEC(struct sum) sums;
};

/* The instructions of one spool, by id less 1. */
struct spool_instructions {
    const struct spool *spool;
    VEC(struct instruction) instructions;
};

struct source_ingest {
    struct ingest *ingest;
    struct rows *metrics;
    struct map files;  /* By path. */
    struct map spools; /* Of `struct spool_instructions`, by the spool's address. */
};

static void *create(struct ingest *ingest) {
    struct source_ingest *source = NEW(struct source_ingest, 1);
    source->ingest = ingest;
    source->metrics = ingest_rows(ingest, "instruction_metrics",
                                  "function_id, pc_offset, file, line, metric, value");
    return source;
}

/* A line table can name anything, such as a pipe, so only plain files are read. */
static char *read_plain_file(const char *path) {
    CLEANUP(close_at) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > MAX_FILE_BYTES)
        return NULL;
    AUTO_FREE char *text = NEW(char, (size_t)file.st_size + 1);
    return read(fd, text, (size_t)file.st_size) == file.st_size ? TAKE(text) : NULL;
}

static struct source_file *find_file(struct source_ingest *source, const char *path) {
    bool added;
    struct source_file *file = map_intern(&source->files, path, strlen(path), sizeof *file, &added);
    if (!added)
        return file;
    char *rest = file->text = read_plain_file(path);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (starts_with(rest, byte_order_mark))
        rest += strlen(byte_order_mark);
    while (rest && *rest) {
        char *line = strsep(&rest, "\n");
        size_t length = strcspn(line, "\r");
        line[length < MAX_LINE_BYTES ? length : MAX_LINE_BYTES] = '\0';
        *VEC_ADD(&file->lines) = line;
    }
    return file;
}

static struct spool_instructions *find_spool(struct source_ingest *source,
                                             const struct spool *spool) {
    struct spool_instructions *known =
        map_intern(&source->spools, &spool, sizeof spool, sizeof *known, NULL);
    known->spool = spool;
    return known;
}

static bool read_instruction(struct source_ingest *source, struct spool_instructions *known,
                             const struct record_instruction *record) {
    if (record_size(&record->header) < sizeof *record ||
        record->id != known->instructions.count + 1)
        return false;
    const char *function = spool_string(known->spool, record->function);
    const char *path = spool_string(known->spool, record->file);
    struct source_file *file = path ? find_file(source, path) : NULL;
    if (file)
        *VEC_ADD(&file->named_lines) = record->line;
    *VEC_ADD(&known->instructions) =
        (struct instruction){function ? ingest_function(source->ingest, function) : CELL_NULL,
                             record->offset, record->line, file};
    return function != NULL;
}

static void add_sum(struct instruction *instruction, const char *metric, uint64_t value) {
    VEC_FOREACH (sum, &instruction->sums)
        if (sum->metric == metric) {
            sum->value += value;
            return;
        }
    *VEC_ADD(&instruction->sums) = (struct sum){metric, value};
}

static bool read_counts(struct spool_instructions *known,
                        const struct record_instruction_counts *record) {
    if (record->count > (record_size(&record->header) - sizeof *record) / sizeof *record->counts)
        return false;
    for (uint32_t i = 0; i < record->count; i++) {
        const struct instruction_count *count = &record->counts[i];
        const char *metric = spool_string(known->spool, count->metric);
        if (!metric || !count->instruction || count->instruction > known->instructions.count)
            return false;
        struct instruction *instruction = &known->instructions.items[count->instruction - 1];
        add_sum(instruction, metric, count->value);
        if (starts_with(metric, STALL_PREFIX))
            add_sum(instruction, STALL_SAMPLES, count->value);
    }
    return true;
}

static void read_record(void *state, struct spool *spool, const struct record_header *header) {
    struct spool_instructions *known = find_spool(state, spool);
    bool sound = false;
    if (header->type == RECORD_INSTRUCTION)
        sound = read_instruction(state, known, (const void *)header);
    else if (header->type == RECORD_INSTRUCTION_COUNTS)
        sound = read_counts(known, (const void *)header);
    if (!sound)
        spool_reject(spool);
}

static void forget_spool(struct source_ingest *source, struct spool_instructions *known) {
    VEC_FOREACH (instruction, &known->instructions)
        VEC_FREE(&instruction->sums);
    VEC_FREE(&known->instructions);
    map_remove(&source->spools, known);
}

static void end_spool(void *state, struct spool *spool) {
    struct source_ingest *source = state;
    struct spool_instructions *known = find_spool(source, spool);
    VEC_FOREACH (instruction, &known->instructions) {
        const struct source_file *file = instruction->file;
        VEC_FOREACH (sum, &instruction->sums)
            ROWS_ADD(source->metrics, instruction->function_id, instruction->offset,
                     cell_text(file ? map_key(file) : NULL), file ? instruction->line : CELL_NULL,
                     cell_text(sum->metric), (int64_t)sum->value);
    }
    rows_flush(source->metrics);
    forget_spool(source, known);
}

static void store_text(struct query *insert, struct source_file *file) {
    VEC_FOREACH (named, &file->named_lines)
        for (int64_t line = (int64_t)*named - SOURCE_CONTEXT_LINES;
             line <= (int64_t)*named + SOURCE_CONTEXT_LINES; line++) {
            if (line < 1 || line > (int64_t)file->lines.count || !file->lines.items[line - 1])
                continue;
            const char *text = TAKE(file->lines.items[line - 1]);
            QUERY_RUN(insert, DB_TEXT(map_key(file)), DB_INT(line), DB_TEXT(text));
        }
}

static void finish(void *state) {
    struct source_ingest *source = state;
    QUERY(insert, ingest_db(source->ingest), "INSERT INTO source_text VALUES(?, ?, ?)");
    MAP_FOREACH (struct source_file, file, &source->files)
        store_text(&insert, file);
    ingest_check(source->ingest, query_finish(&insert));
}

static void destroy(void *state) {
    struct source_ingest *source = state;
    MAP_FOREACH (struct spool_instructions, known, &source->spools)
        forget_spool(source, known);
    MAP_FOREACH (struct source_file, file, &source->files) {
        free(file->text);
        VEC_FREE(&file->lines);
        VEC_FREE(&file->named_lines);
    }
    map_clear(&source->files);
    free(source);
}

const struct ingest_extension ingest_source_extension = {create, read_record, end_spool, finish,
                                                         destroy};
