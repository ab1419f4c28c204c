#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "db/open.h"

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static struct error *open_beside(struct output *output, mode_t mode) {
    AUTO_FREE char *temporary = text_format("%s.XXXXXX", output->path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot write %s", output->path);
    output->temporary_path = TAKE(temporary);
    output->stream = must(fdopen(fd, "w"));
    /* Some file systems have no modes, and the file is as good without. */
    (void)fchmod(fd, mode);
    return NULL;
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
    /* A device or a pipe is written in place, and so is what /dev/stdout leads to. */
    if (!S_ISREG(status.st_mode) || strncmp(path, "/dev/std", 8) == 0) {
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
