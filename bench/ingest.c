/* Times the collector alone, without the analyses and the page that `gpuprof recover` adds:
 *
 *     ingest SPOOL_DIR NEW_FILE
 *
 * Prints the CPU seconds of all threads, system time included. */
#include "collector/collector.h"
#include "collector/new_capture.h"
#include "common/clock.h"

static struct error *ingest(const char *spools, const char *path) {
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(new_capture_create(path, &db));
    CLEANUP(collector_destroy_at)
    struct collector *collector = collector_create(spools, db, &(struct ingest_options){0});
    TRY(collector_finish(collector));
    return new_capture_commit(db);
}

int main(int argc, char **argv) {
    CLEANUP(error_destroy_at)
    struct error *error = argc == 3 ? ingest(argv[1], argv[2])
                                    : error_create(ERROR_INPUT, "give SPOOL_DIR and NEW_FILE");
    if (error)
        fprintf(stderr, "ingest: %s\n", error->message);
    else
        printf("%.3f\n", (double)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_S);
    return error != NULL;
}
