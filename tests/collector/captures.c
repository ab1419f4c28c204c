#include "tests/collector/captures.h"

#include <glob.h>

#include "collector/new_capture.h"

const char *new_directory(void) {
    return mkdtemp((char *)scratch_path("spools-XXXXXX"));
}

const char *generate(const char *settings) {
    const char *directory = new_directory();
    AUTO_FREE char *command = text_format("'" SPOOLGEN "' '%s' %s", directory, settings);
    assert_int_equal(system(command), 0);
    return directory;
}

char *spool_path(const char *directory) {
    AUTO_FREE char *pattern = text_format("%s/*" SPOOL_SUFFIX, directory);
    CLEANUP(globfree) glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    assert_int_equal(found.gl_pathc, 1);
    return text_copy(found.gl_pathv[0]);
}

sqlite3 *capture_of(const char *directory, const char *path) {
    sqlite3 *db = NULL;
    if (path)
        unlink(path);
    assert_ok(new_capture_create(path ?: ":memory:", &db));
    CLEANUP(collector_destroy_at)
    struct collector *collector = collector_create(directory, db, &(struct ingest_options){0});
    assert_ok(collector_finish(collector));
    assert_ok(db_execute(db, "COMMIT; PRAGMA locking_mode = NORMAL; SELECT * FROM capture"));
    return db;
}

char *rows_text(sqlite3 *db, const char *sql) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    QUERY(rows, db, sql);
    for (int row = 0; query_next(&rows); row++)
        for (int i = 0; i < sqlite3_column_count(rows.statement); i++)
            fprintf(out, "%s%s", i ? "|" : row ? " " : "", query_text_or(&rows, i, ""));
    fclose(out);
    assert_ok(query_finish(&rows));
    return text;
}
