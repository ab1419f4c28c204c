/* A libFuzzer target: any bytes as a spool. CMakeLists.txt says how to run it. */
#include "tests/collector/fuzz_spool.h"

#include "collector/new_capture.h"
#include "tests/collector/captures.h"

/* Making the schema takes longer than reading a spool, so one capture serves for all. */
static sqlite3 *empty_capture(void) {
    static sqlite3 *db;
    if (!db) {
        assert_ok(new_capture_create(":memory:", &db));
        assert_ok(db_execute(db, "COMMIT; PRAGMA journal_mode = MEMORY"));
    }
    return db;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *directory;
    directory = directory ?: new_directory();
    AUTO_FREE char *path = text_format("%s/1" SPOOL_SUFFIX, directory);
    file_write(path, data, size);

    sqlite3 *db = empty_capture();
    assert_ok(db_execute(db, "BEGIN"));
    struct collector *collector = collector_create(directory, db, &(struct ingest_options){0});
    CLEANUP(error_destroy_at) struct error *error = collector_finish(collector);
    collector_destroy(collector);
    assert_ok(db_execute(db, "ROLLBACK"));
    /* Once a spool has a sound first record, no damage after it may cost the capture. */
    if (error && !strstr(error->message, SPOOL_SUFFIX)) {
        fprintf(stderr, "%s\n", error->message);
        abort();
    }
    return 0;
}
