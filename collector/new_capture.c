#include "collector/new_capture.h"

#include <errno.h>
#include <fcntl.h>

#include "common/alloc.h"

extern const char capture_schema[];

struct error *new_capture_create(const char *path, sqlite3 **out) {
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    TRY(db_open_writable(path, &db));
    TRY(db_execute(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                       "PRAGMA locking_mode = EXCLUSIVE; BEGIN"));
    TRY(db_execute(db, capture_schema));
    *out = TAKE(db);
    return NULL;
}

struct error *new_capture_commit(sqlite3 *db) {
    TRY(db_execute(db, "COMMIT"));
    CLEANUP(close_at) int fd = open(sqlite3_db_filename(db, "main"), O_RDONLY | O_CLOEXEC);
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return NULL;
}

static int rename_new(const char *path, const char *destination) {
    int status = renameat2(AT_FDCWD, path, AT_FDCWD, destination, RENAME_NOREPLACE);
    if (status == 0 || errno != EINVAL)
        return status;
    /* NFS and Lustre know no such flag. */
    if (access(destination, F_OK) != 0)
        return rename(path, destination);
    errno = EEXIST;
    return -1;
}

/* SQLite finds these by name, and would apply an earlier database's changes to this one. */
static struct error *remove_journals(const char *path) {
    static const char *const endings[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        AUTO_FREE char *journal = text_format("%s%s", path, endings[i]);
        if (unlink(journal) != 0 && errno != ENOENT)
            return error_from_errno("wrote %s, but cannot remove the earlier %s", path, journal);
    }
    return NULL;
}

struct error *new_capture_place(const char *path, const char *destination, bool replace) {
    CLEANUP(close_at) int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) != 0 || (replace ? rename : rename_new)(path, destination) != 0)
        return error_from_errno("cannot write %s", destination);
    return remove_journals(destination);
}
