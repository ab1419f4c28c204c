#include "collector/collector.h"

#include <dirent.h>
#include <fnmatch.h>

#include "collector/map.h"
#include "collector/spool_reader.h"
#include "common/clock.h"
#include "common/vec.h"

/* Listing a directory is costly on a shared file system. */
#define SCAN_INTERVAL_NS (20 * NS_PER_MS)

/* A spool that has begun and has not been read to its end. */
struct source {
    char *path;
    pid_t pid;
    bool is_helper;
    int64_t start_ns, start_unix_ns;
    struct spool_reader *reader; /* These two are NULL until it is first read. */
    struct spool *spool;
    enum spool_writer_state writer;
};

struct collector {
    const char *directory;
    struct ingest_options options;
    struct ingest *ingest;
    struct map seen; /* File names. */
    VEC(struct source) sources;
    size_t spool_count;
    struct error *first_refusal;
    int64_t last_scan_ns;
};

struct collector *collector_create(const char *spool_directory, sqlite3 *db,
                                   const struct ingest_options *options) {
    struct collector *collector = NEW(struct collector, 1);
    collector->directory = spool_directory;
    collector->options = *options;
    collector->ingest = ingest_create(db, options);
    return collector;
}

static void close_source(struct collector *collector, struct source *source) {
    if (source->spool) {
        const char *damage = spool_reader_damage(source->reader);
        bool is_running = source->writer == WRITER_PRESENT;
        if (damage)
            ingest_incomplete(collector->ingest, "the spool of process %d is damaged: %s",
                              source->pid, damage);
        if (!is_running && spool_reader_is_torn(source->reader))
            spool_reject(source->spool);
        spool_finish(source->spool, is_running);
    }
    spool_reader_destroy(source->reader);
    free(source->path);
    *source = (struct source){0};
}

void collector_destroy(struct collector *collector) {
    if (!collector)
        return;
    VEC_FOREACH (source, &collector->sources)
        close_source(collector, source);
    VEC_FREE(&collector->sources);
    ingest_destroy(collector->ingest);
    map_clear(&collector->seen);
    error_destroy(collector->first_refusal);
    free(collector);
}

/* The first record lasts until the reader is filled again. */
static struct error *open_spool(const char *path, struct spool_reader **reader,
                                const struct record_process **process) {
    TRY(spool_reader_open(path, reader));
    spool_reader_fill(*reader);
    const struct record_header *first = spool_reader_next(*reader);
    const char *refusal = first ? spool_refusal(first) : "it is empty or is not a spool";
    *process = (const void *)first;
    return refusal ? error_create(ERROR_INPUT, "cannot read %s: %s", path, refusal) : NULL;
}

static void refuse(struct collector *collector, struct error *error) {
    ingest_incomplete(collector->ingest, "%s", error->message);
    if (collector->first_refusal)
        error_destroy(error);
    else
        collector->first_refusal = error;
}

static void add_source(struct collector *collector, const char *name, bool is_last_chance) {
    AUTO_FREE char *path = text_format("%s/%s", collector->directory, name);
    struct spool_reader *reader = NULL;
    const struct record_process *process;
    struct error *error = open_spool(path, &reader, &process);
    if (!error) {
        map_intern(&collector->seen, name, strlen(name), 0, NULL);
        *VEC_ADD(&collector->sources) =
            (struct source){TAKE(path), process->pid, process->is_helper, process->start_ns,
                            spool_start_unix_ns(process)};
        collector->spool_count++;
    } else if (is_last_chance) {
        refuse(collector, error);
    } else {
        error_destroy(error);
    }
    spool_reader_destroy(reader);
}

static int is_spool_name(const struct dirent *entry) {
    return fnmatch("*" SPOOL_SUFFIX, entry->d_name, 0) == 0;
}

static int compare_starts(const void *left, const void *right) {
    const struct source *a = left, *b = right;
    int64_t a_ns = a->start_unix_ns, b_ns = b->start_unix_ns;
    return a_ns != b_ns ? (a_ns > b_ns) - (a_ns < b_ns) : strcmp(a->path, b->path);
}

static struct error *scan(struct collector *collector, bool is_last_chance) {
    collector->last_scan_ns = clock_now_ns();
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(collector->directory, &entries, is_spool_name, alphasort);
    if (count < 0)
        return error_from_errno("cannot read %s", collector->directory);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!map_find(&collector->seen, name, strlen(name)))
            add_source(collector, name, is_last_chance);
        free(entries[i]);
    }
    VEC_SORT(&collector->sources, compare_starts);
    return NULL;
}

/* Returns false once all that has been written so far has been read. */
static bool read_more(struct collector *collector, struct source *source) {
    if (source->spool) {
        if (!spool_reader_fill(source->reader))
            return false;
    } else if (source->writer == WRITER_GONE) {
        return false;
    } else {
        const struct record_process *process;
        struct error *error = open_spool(source->path, &source->reader, &process);
        if (error) {
            refuse(collector, error);
            source->writer = WRITER_GONE;
            return false;
        }
        source->spool = spool_create(collector->ingest, process);
    }
    for (const struct record_header *record; (record = spool_reader_next(source->reader));)
        spool_read(source->spool, record);
    return true;
}

/* The writer is asked about before the read, so that its last records cannot be missed. */
static bool advance(struct collector *collector, struct source *source) {
    if (source->spool && source->writer != WRITER_GONE) {
        source->writer = spool_reader_writer(source->reader);
        if (source->writer == WRITER_GONE && collector->options.process_gone)
            collector->options.process_gone(collector->options.context, source->pid,
                                            source->start_ns);
    }
    return read_more(collector, source);
}

bool collector_poll(struct collector *collector) {
    if (ingest_has_failed(collector->ingest))
        return false;
    if (clock_now_ns() - collector->last_scan_ns >= SCAN_INTERVAL_NS)
        error_destroy(scan(collector, false));
    bool progress = false;
    size_t kept = 0;
    VEC_FOREACH (source, &collector->sources) {
        if (advance(collector, source))
            progress = true;
        else if (source->writer == WRITER_GONE)
            close_source(collector, source);
        if (source->path)
            collector->sources.items[kept++] = *source;
    }
    collector->sources.count = kept;
    return progress;
}

pid_t collector_recording_process(struct collector *collector) {
    if (ingest_has_failed(collector->ingest))
        return 0;
    error_destroy(scan(collector, false));
    VEC_FOREACH (source, &collector->sources) {
        if (!source->spool)
            read_more(collector, source);
        if (source->spool && !source->is_helper &&
            spool_reader_writer(source->reader) == WRITER_PRESENT)
            return source->pid;
    }
    return 0;
}

struct error *collector_finish(struct collector *collector) {
    TRY(scan(collector, true));
    if (!collector->spool_count)
        return TAKE(collector->first_refusal)
                   ?: error_create(ERROR_INPUT, "%s holds no spools", collector->directory);
    VEC_FOREACH (source, &collector->sources) {
        while (!ingest_has_failed(collector->ingest) && advance(collector, source))
            continue;
        close_source(collector, source);
    }
    return ingest_finish(collector->ingest);
}
