#include "db/open.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/prefix.h"

enum {
    MAX_VALUE_BYTES = 16 << 20,
    /* Work is counted in SQLite's instructions. A scan with a few joins takes 2 for each byte. */
    BASE_INSTRUCTIONS = 50000000,
    INSTRUCTIONS_PER_BYTE = 100,
    INSTRUCTIONS_PER_CHECK = 10000,
};

static const char MAGIC[] = "SQLite format 3";

/* The start of an SQLite file. Numbers are big-endian. */
struct file_header {
    char magic[16];
    uint16_t page_size; /* 1 means 65,536. */
    uint8_t unused_1[10];
    uint32_t page_count;
    uint8_t unused_2[28];
    uint32_t user_version;
    uint32_t unused_3;
    uint32_t application_id;
};

static struct error *check_header(const char *path, int fd, int64_t size) {
    struct file_header header = {0};
    ssize_t length = read(fd, &header, sizeof header);
    if (length < 0)
        return error_from_errno("cannot read %s", path);
    if (length == 0)
        return error_create(ERROR_INPUT, "%s is empty, so it is not a gpuprof capture", path);
    if (strncmp(header.magic, MAGIC, length) != 0)
        return error_create(ERROR_INPUT, "%s is not a gpuprof capture", path);
    bool is_whole = length == sizeof header;
    if (is_whole && be32toh(header.application_id) != CAPTURE_APPLICATION_ID)
        return error_create(ERROR_INPUT, "%s is an SQLite database, but not a gpuprof capture",
                            path);
    uint32_t format = be32toh(header.user_version);
    if (format > CAPTURE_FORMAT)
        return error_create(ERROR_INPUT,
                            "%s has capture format %u, and this gpuprof reads up to %d: upgrade it",
                            path, format, CAPTURE_FORMAT);
    int64_t page_size = be16toh(header.page_size) == 1 ? 65536 : be16toh(header.page_size);
    if (!is_whole || size < page_size * be32toh(header.page_count))
        return error_create(ERROR_INPUT, "%s is truncated: copy it again, or record it again",
                            path);
    if (format == 0)
        return error_create(ERROR_INPUT, "%s is damaged: it has no format version", path);
    return NULL;
}

static struct error *check_file(const char *path, int64_t *size) {
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    CLEANUP(close_at) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_from_errno("cannot open %s", path);
    if (S_ISDIR(status.st_mode))
        return error_create(
            ERROR_INPUT, "%s is a directory, not a capture: `gpuprof recover` reads spools", path);
    if (!S_ISREG(status.st_mode))
        return error_create(ERROR_INPUT, "%s is not a regular file: save the capture first", path);
    *size = status.st_size;
    return check_header(path, fd, *size);
}

static struct error *explain_open_failure(sqlite3 *db, const char *path) {
    /* No system call fails over this limit, so SQLite's errno is that of something earlier. */
    size_t longest = sqlite3_vfs_find(NULL)->mxPathname - strlen("-journal");
    AUTO_FREE char *absolute = realpath(path, NULL);
    if (strlen(absolute ?: path) > longest)
        return error_create(ERROR_INPUT,
                            "cannot open %s: SQLite takes full paths of up to %zu bytes, so use a "
                            "shorter one",
                            path, longest);
    int errnum = sqlite3_system_errno(db);
    return error_create(ERROR_SYSTEM, "cannot open %s: %s", path,
                        errnum ? strerror(errnum) : sqlite3_errmsg(db));
}

static struct error *open_connection(const char *path, int flags, sqlite3 **out) {
    /* SQLite would take "file:..." for a URI, and ":memory:" for a new database. */
    bool is_special = starts_with(path, "file:") || (*path == ':' && flags & SQLITE_OPEN_READONLY);
    AUTO_FREE char *name = text_format("%s%s", is_special ? "./" : "", path);
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    if (sqlite3_open_v2(name, &db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return explain_open_failure(db, path);
    *out = TAKE(db);
    return NULL;
}

static int spend_work(void *instructions_left) {
    return (*(int64_t *)instructions_left -= INSTRUCTIONS_PER_CHECK) < 0;
}

static void limit_work(sqlite3 *db, int64_t file_bytes) {
    int64_t *left = NEW(int64_t, 1);
    *left = BASE_INSTRUCTIONS + INSTRUCTIONS_PER_BYTE * file_bytes;
    sqlite3_progress_handler(db, INSTRUCTIONS_PER_CHECK, spend_work, left);
    /* This hook never runs on a read-only file, but it frees its data with the connection. */
    sqlite3_autovacuum_pages(db, NULL, left, free);
}

static struct error *distrust(sqlite3 *db, const char *path) {
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_drop_modules(db, (const char *[]){"json_each", "json_tree", NULL});
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    /* One transaction, so that each statement need not lock the file anew. */
    TRY(db_execute(db, "PRAGMA cell_size_check = ON; BEGIN"));

    int64_t computed_columns;
    TRY(db_read_int(db,
                    "SELECT count(*) FROM sqlite_schema t, pragma_table_xinfo(t.name) c"
                    " WHERE t.type = 'table' AND c.hidden",
                    &computed_columns));
    if (computed_columns)
        return error_create(ERROR_INPUT, "%s is damaged: it has computed columns", path);
    return NULL;
}

struct error *db_open_capture(const char *path, sqlite3 **out) {
    int64_t size = 0;
    TRY(check_file(path, &size));
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(open_connection(path, SQLITE_OPEN_READONLY, &db));
    limit_work(db, size);
    TRY(distrust(db, path));
    *out = TAKE(db);
    return NULL;
}

struct error *db_admit_user_sql(sqlite3 *db, const char *schema) {
    AUTO_CLOSE_DB sqlite3 *model = NULL;
    TRY(db_open_writable(":memory:", &model));
    TRY(db_execute(model, schema));
    QUERY(views, model,
          "SELECT 'CREATE TEMP' || substr(sql, length('CREATE ')) FROM sqlite_schema"
          " WHERE type = 'view'");
    while (query_next(&views))
        TRY(db_execute(db, query_text(&views, 0)));
    TRY(query_finish(&views));
    sqlite3_progress_handler(db, 0, NULL, NULL);
    /* SQLite would take a misspelt name in double quotes for text, and sum it as zero. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    return db_execute(db, "PRAGMA query_only = ON");
}

bool db_is_database(const char *path) {
    /* A pipe is never one, and looking into it would use up its start. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    CLEANUP(close_at) int fd = open(path, O_RDONLY | O_CLOEXEC);
    char start[sizeof MAGIC];
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
           memcmp(start, MAGIC, sizeof start) == 0;
}

struct error *db_open_writable(const char *path, sqlite3 **out) {
    return open_connection(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, out);
}

void db_close(sqlite3 *db) {
    sqlite3_close_v2(db);
}
