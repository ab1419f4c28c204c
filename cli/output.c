#include "cli/output.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/temporary.h"
#include "common/alloc.h"
#include "db/open.h"

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static struct error *open_beside(struct output *output, mode_t mode) {
    AUTO_FREE char *temporary = text_format("%s.XXXXXX", output->path);
    int fd = temporary_create_file(temporary);
    if (fd < 0)
        return error_from_errno("cannot write %s", output->path);
    output->temporary_path = TAKE(temporary);
    output->stream = must(fdopen(fd, "w"));
    /* Some file systems have no modes, and the file is as good without. */
    (void)fchmod(fd, mode);
    return NULL;
}

/* Of a file that need not exist. */
static char *full_path(const char *path) {
    const char *name = basename(path);
    AUTO_FREE char *folder = text_format("%.*s.", (int)(name - path), path);
    AUTO_FREE char *real = realpath(folder, NULL);
    return text_format("%s/%s", real ?: folder, name);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat left, right;
    if (stat(a, &left) != 0 || stat(b, &right) != 0) {
        AUTO_FREE char *full_a = full_path(a);
        AUTO_FREE char *full_b = full_path(b);
        return strcmp(full_a, full_b) == 0;
    }
    return S_ISREG(left.st_mode) && left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

struct error *output_check_apart(const char *path, const char *const *others, size_t count) {
    for (size_t i = 0; path && i < count; i++)
        if (others[i] && is_same_file(path, others[i]))
            return error_create(ERROR_INPUT,
                                "%s is both an output and another file of this command: name "
                                "another output",
                                path);
    return NULL;
}

/* What such a name leads to is open already, perhaps as a log that holds more. */
static bool names_descriptor(const char *path) {
    return fnmatch("/dev/std*", path, 0) == 0 || fnmatch("/dev/fd/*", path, 0) == 0 ||
           fnmatch("/proc/*/fd/*", path, 0) == 0;
}

struct error *output_open(struct output *output, const char *path) {
    if (!path || strcmp(path, "-") == 0) {
        output->stream = stdout;
        return NULL;
    }
    struct stat status;
    if (stat(path, &status) != 0) {
        output->path = text_copy(path);
        return open_beside(output, default_mode());
    }
    if (!S_ISREG(status.st_mode) || names_descriptor(path)) {
        output->path = text_copy(path);
        output->stream = fopen(path, "ae");
        return output->stream ? NULL : error_from_errno("cannot write %s", path);
    }
    if (db_is_database(path))
        return error_create(ERROR_INPUT,
                            "%s is a database, and stays as it is: name another output", path);
    output->path = realpath(path, NULL);
    if (!output->path || access(path, W_OK) != 0)
        return error_from_errno("cannot write %s", path);
    return open_beside(output, status.st_mode & 0777);
}

struct error *output_commit(struct output *output) {
    FILE *stream = TAKE(output->stream);
    bool written = !ferror(stream);
    written &= (stream == stdout ? fflush(stream) : fclose(stream)) == 0;
    if (!written || (output->temporary_path && rename(output->temporary_path, output->path) != 0))
        return error_from_errno("cannot write %s", output->path ?: "to standard output");
    free(TAKE(output->temporary_path));
    return NULL;
}

void output_release(struct output *output) {
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary_path)
        unlink(output->temporary_path);
    free(output->temporary_path);
    free(output->path);
    *output = (struct output){0};
}
