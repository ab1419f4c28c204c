/* A libFuzzer target: any bytes as a spool. CMakeLists.txt says how to run it. */
#include "tests/collector/fuzz_spool.h"

#include "collector/new_capture.h"
#include "tests/collector/captures.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *directory;
    directory = directory ?: new_directory();
    AUTO_FREE char *path = text_format("%s/1" SPOOL_SUFFIX, directory);
    file_write(path, data, size);

    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(new_capture_create(":memory:", &db));
    CLEANUP(collector_destroy_at)
    struct collector *collector = collector_create(directory, db, &(struct ingest_options){0});
    CLEANUP(error_destroy_at) struct error *error = collector_finish(collector);
    /* Once a spool has a sound first record, no damage after it may cost the capture. */
    if (error && !strstr(error->message, SPOOL_SUFFIX)) {
        fprintf(stderr, "%s\n", error->message);
        abort();
    }
    return 0;
}
