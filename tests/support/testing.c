#include "tests/support/testing.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <sys/wait.h>

#include "common/vec.h"

static char *folder;
static VEC(char *) paths;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!folder) {
        folder = text_format("%s/gpuprof-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    return *VEC_ADD(&paths) = text_format("%s/%s", folder, name);
}

void file_write(const char *path, const void *bytes, size_t size) {
    CLEANUP(fclose_at) FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
}

char *file_read(const char *path, size_t *size) {
    CLEANUP(close_at) int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    char *bytes = NEW(char, status.st_size + 1);
    assert_int_equal(read(fd, bytes, status.st_size), status.st_size);
    if (size)
        *size = status.st_size;
    return bytes;
}

struct outcome run_gpuprof(const char *const *arguments) {
    VEC(const char *) words = {0};
    *VEC_ADD(&words) = GPUPROF_PROGRAM;
    do
        *VEC_ADD(&words) = *arguments;
    while (*arguments++);

    const char *out = scratch_path("stdout"), *err = scratch_path("stderr");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, out, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, err, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t pid;
    assert_int_equal(
        posix_spawn(&pid, GPUPROF_PROGRAM, &actions, NULL, (char **)words.items, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    VEC_FREE(&words);

    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return (struct outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            file_read(out, NULL), file_read(err, NULL)};
}

void outcome_release(struct outcome *outcome) {
    free(outcome->out);
    free(outcome->err);
}
