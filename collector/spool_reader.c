#include "collector/spool_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "collector/ingest.h"
#include "common/alloc.h"

enum { BUFFER_BYTES = 1 << 20 };
_Static_assert(BUFFER_BYTES > RECORD_MAX_BYTES, "a record must fit the buffer");

struct spool_reader {
    int fd;
    bool has_begun;
    const char *damage;
    size_t next, end;
    char *buffer;
};

struct error *spool_reader_open(const char *path, struct spool_reader **out) {
    CLEANUP(close_at) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        return error_from_errno("cannot read %s", path);
    if (!S_ISREG(file.st_mode))
        return error_create(ERROR_INPUT, "%s is not a regular file", path);
    *out = NEW(struct spool_reader, 1);
    (*out)->fd = fd;
    (*out)->buffer = must(malloc(BUFFER_BYTES));
    fd = -1;
    return NULL;
}

void spool_reader_destroy(struct spool_reader *reader) {
    if (!reader)
        return;
    close(reader->fd);
    free(reader->buffer);
    free(reader);
}

bool spool_reader_fill(struct spool_reader *reader) {
    if (reader->damage)
        return false;
    reader->end -= reader->next;
    memmove(reader->buffer, reader->buffer + reader->next, reader->end);
    reader->next = 0;
    ssize_t size = TEMP_FAILURE_RETRY(
        read(reader->fd, reader->buffer + reader->end, BUFFER_BYTES - reader->end));
    if (size < 0)
        reader->damage = strerror(errno);
    if (size <= 0)
        return false;
    reader->end += (size_t)size;
    reader->has_begun = true;
    return true;
}

const struct record_header *spool_reader_next(struct spool_reader *reader) {
    size_t available = reader->end - reader->next;
    if (available < sizeof(struct record_header))
        return NULL;
    const struct record_header *header = (const void *)(reader->buffer + reader->next);
    if (header->words == 0) {
        reader->damage = "a record has no length";
        return NULL;
    }
    if (record_size(header) > available)
        return NULL;
    reader->next += record_size(header);
    return header;
}

const char *spool_reader_damage(const struct spool_reader *reader) {
    return reader->damage;
}

bool spool_reader_is_torn(const struct spool_reader *reader) {
    return reader->next != reader->end;
}

enum spool_writer_state spool_reader_writer(const struct spool_reader *reader) {
    if (!reader->has_begun)
        return WRITER_UNKNOWN;
    if (flock(reader->fd, LOCK_SH | LOCK_NB) == 0)
        return WRITER_GONE;
    return errno == EWOULDBLOCK ? WRITER_PRESENT : WRITER_UNKNOWN;
}

const char *record_text(const struct record_header *header, size_t offset) {
    const char *text = (const char *)header + offset;
    size_t size = record_size(header);
    return offset < size && memchr(text, '\0', size - offset) ? text : NULL;
}
