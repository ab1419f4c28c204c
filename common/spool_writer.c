#include "common/spool_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/clock.h"

enum { BUFFER_BYTES = 1 << 20, COMMAND_BYTES = 4096 };

struct spool_writer {
    int fd;
    int errnum;
    dev_t device;
    ino_t inode;
    size_t used, written;
    char *held; /* What was flushed before the file was opened. */
    size_t held_size;
    _Alignas(8) char buffer[BUFFER_BYTES];
};

static void put_process(struct spool_writer *writer, int64_t start_ns, bool is_helper) {
    char text[HOST_NAME_MAX + 1 + COMMAND_BYTES] = {0};
    gethostname(text, HOST_NAME_MAX);
    char *command = text + strlen(text) + 1;
    CLEANUP(close_at) int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, command, COMMAND_BYTES - 1);
    for (ssize_t i = 0; i < length - 1; i++)
        command[i] = command[i] ?: ' ';

    struct record_process record = {
        .version = SPOOL_VERSION,
        .magic = SPOOL_MAGIC,
        .pid = getpid(),
        .parent_pid = getppid(),
        .start_ns = start_ns,
        .open_ns = clock_now_ns(),
        .open_unix_ns = clock_read_ns(CLOCK_REALTIME),
        .is_helper = is_helper,
    };
    spool_writer_put(writer, RECORD_PROCESS, &record, offsetof(struct record_process, text), text,
                     (size_t)(command - text) + strlen(command) + 1);
}

/* The program may close descriptors that it does not know, and reuse their numbers. */
static bool owns_descriptor(const struct spool_writer *writer) {
    struct stat file;
    return fstat(writer->fd, &file) == 0 && file.st_dev == writer->device &&
           file.st_ino == writer->inode;
}

void spool_writer_abandon(struct spool_writer *writer) {
    if (owns_descriptor(writer))
        close(writer->fd);
    writer->fd = -1;
    writer->errnum = EBADF;
}

void spool_writer_destroy(struct spool_writer *writer) {
    if (!writer)
        return;
    spool_writer_flush(writer);
    spool_writer_abandon(writer);
    free(writer->held);
    free(writer);
}

/* Writing past the file-size limit would raise SIGXFSZ, which kills the program. */
static bool within_size_limit(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static void hold(struct spool_writer *writer, const char *data, size_t size) {
    size_t total = writer->held_size + size;
    char *held = realloc(writer->held, total);
    if (!held) {
        writer->errnum = ENOMEM;
        return;
    }
    memcpy(held + writer->held_size, data, size);
    writer->held = held;
    writer->held_size = total;
}

static void write_all(struct spool_writer *writer, const char *data, size_t size) {
    if (!size || writer->errnum)
        return;
    if (writer->fd < 0) {
        hold(writer, data, size);
        return;
    }
    if (!owns_descriptor(writer))
        writer->errnum = EBADF;
    else if (!within_size_limit(writer->written + size))
        writer->errnum = EFBIG;
    int cancellation; /* It would end one of the program's threads with our locks held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    while (size && !writer->errnum) {
        ssize_t written = write(writer->fd, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
            writer->written += (size_t)written;
        } else if (errno != EINTR) {
            writer->errnum = errno;
        }
    }
    pthread_setcancelstate(cancellation, NULL);
}

int spool_writer_flush(struct spool_writer *writer) {
    write_all(writer, writer->buffer, writer->used);
    writer->used = 0;
    return writer->errnum;
}

static char *reserve(struct spool_writer *writer, size_t size) {
    if (writer->used + size > BUFFER_BYTES)
        spool_writer_flush(writer);
    writer->used += size;
    return writer->buffer + writer->used - size;
}

void *spool_writer_put(struct spool_writer *writer, enum record_type type, const void *fixed,
                       size_t fixed_size, const void *tail, size_t tail_size) {
    if (tail_size > RECORD_MAX_BYTES - fixed_size)
        tail_size = RECORD_MAX_BYTES - fixed_size - 1;
    size_t size = (fixed_size + tail_size + 7) & ~(size_t)7;
    char *record = reserve(writer, size);
    memset(record + size - 8, 0, 8);
    memcpy(record, fixed, fixed_size);
    if (tail_size)
        memcpy(record + fixed_size, tail, tail_size);
    *(struct record_header *)record = (struct record_header){type, (uint16_t)(size / 8)};
    return record;
}

void spool_writer_append(struct spool_writer *writer, const void *records, size_t size) {
    if (size <= BUFFER_BYTES) {
        memcpy(reserve(writer, size), records, size);
        return;
    }
    spool_writer_flush(writer);
    write_all(writer, records, size);
}

void spool_writer_fact(struct spool_writer *writer, const char *key, const char *value) {
    AUTO_FREE char *text = NULL;
    int length = asprintf(&text, "%s%c%s", key, '\0', value);
    if (length < 0) {
        text = NULL;
        return;
    }
    spool_writer_put(writer, RECORD_FACT, &(struct record_fact){0},
                     offsetof(struct record_fact, text), text, (size_t)length + 1);
}

void spool_writer_notice(struct spool_writer *writer, bool makes_incomplete, const char *text) {
    spool_writer_put(writer, RECORD_NOTICE,
                     &(struct record_notice){.makes_incomplete = makes_incomplete},
                     offsetof(struct record_notice, text), text, strlen(text) + 1);
}

struct spool_writer *spool_writer_create_held(void) {
    struct spool_writer *writer = calloc(1, sizeof *writer);
    if (writer)
        writer->fd = -1;
    return writer;
}

struct error *spool_writer_open(struct spool_writer *writer, const char *directory,
                                int64_t start_ns, bool is_helper) {
    if ((errno = spool_writer_flush(writer)))
        return error_from_errno("cannot create a spool in %s", directory);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d-XXXXXX" SPOOL_SUFFIX, directory, getpid());
    if ((writer->fd = mkostemps(path, strlen(SPOOL_SUFFIX), O_CLOEXEC)) < 0)
        return error_from_errno("cannot create a spool in %s", directory);
    flock(writer->fd, LOCK_EX);
    struct stat file = {0};
    fstat(writer->fd, &file);
    writer->device = file.st_dev;
    writer->inode = file.st_ino;
    put_process(writer, start_ns, is_helper);
    spool_writer_flush(writer);
    AUTO_FREE char *held = TAKE(writer->held);
    write_all(writer, held, writer->held_size);
    return NULL;
}

struct error *spool_writer_create(const char *directory, int64_t start_ns, bool is_helper,
                                  struct spool_writer **out) {
    CLEANUP(spool_writer_destroy_at) struct spool_writer *writer = spool_writer_create_held();
    if (!writer)
        return error_from_errno("cannot create a spool in %s", directory);
    TRY(spool_writer_open(writer, directory, start_ns, is_helper));
    *out = TAKE(writer);
    return NULL;
}
