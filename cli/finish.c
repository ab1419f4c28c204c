#include "cli/finish.h"

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/derive.h"
#include "cli/output.h"
#include "cli/say.h"
#include "cli/temporary.h"
#include "collector/new_capture.h"
#include "common/alloc.h"
#include "common/shell.h"
#include "reports/html/html.h"
#include "reports/report.h"

static char *html_path_of(const char *path) {
    const char *extension = strrchr(path, '.');
    size_t length =
        extension && strcasecmp(extension, ".db") == 0 ? (size_t)(extension - path) : strlen(path);
    return text_format("%.*s.html", (int)length, path);
}

static struct error *check_output(const char *path, bool force) {
    struct stat file;
    if (lstat(path, &file) != 0)
        return errno == ENOENT ? NULL : error_from_errno("cannot write %s", path);
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return error_create(ERROR_INPUT, "cannot write %s: it is %s", path,
                            S_ISDIR(file.st_mode) ? "a directory" : "not a regular file");
    if (!force)
        return error_create(ERROR_INPUT, "%s exists: add --force to replace it, or change -o",
                            path);
    return NULL;
}

struct error *draft_open(struct draft *draft, const struct arguments *arguments, const char *path,
                         const char *purpose) {
    if (!*path || strcmp(path, "-") == 0)
        return error_create(ERROR_INPUT, "a capture is a file: give -o a file name");
    draft->path = path;
    draft->force = argument_given(arguments, "force");
    TRY(check_output(path, draft->force));
    if (!argument_given(arguments, "no-html")) {
        draft->html_path = html_path_of(path);
        TRY(check_output(draft->html_path, draft->force));
    }
    AUTO_FREE char *directory = text_format("%s.%s-XXXXXX", path, purpose);
    if (!temporary_create_directory(directory) || !(draft->directory = realpath(directory, NULL)))
        return error_from_errno("cannot write %s", path);
    draft->temporary_path = text_format("%s/draft.db", draft->directory);
    temporary_add(draft->temporary_path);
    return error_context(new_capture_create(draft->temporary_path, &draft->db), "cannot write %s",
                         path);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

void draft_release(struct draft *draft) {
    db_close(draft->db);
    if (draft->temporary_path)
        unlink(draft->temporary_path);
    if (draft->directory && !draft->keep_directory)
        nftw(draft->directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    free(draft->temporary_path);
    free(draft->directory);
    free(draft->html_path);
}

static struct error *write_html(const struct draft *draft) {
    CLEANUP(output_release) struct output output = {0};
    TRY(output_open(&output, draft->html_path));
    TRY(html_write_report(draft->db, draft->path, output.stream));
    return output_commit(&output);
}

struct error *draft_finish(struct draft *draft) {
    TRY(new_capture_commit(draft->db));
    TRY(derive_all(draft->db));
    db_close(TAKE(draft->db));
    TRY(new_capture_place(draft->temporary_path, draft->path, draft->force));
    draft->is_placed = true;

    TRY(error_context(db_open_capture(draft->path, &draft->db), "wrote %s, but", draft->path));
    TRY(error_context(report_write_brief(draft->db, draft->path, stderr),
                      "wrote %s, but not its summary", draft->path));
    if (draft->html_path)
        TRY(error_context(write_html(draft), "wrote %s, but not its HTML report", draft->path));
    fputc('\n', stderr);
    say("wrote %s%s%s", draft->path, draft->html_path ? " and " : "", draft->html_path ?: "");
    AUTO_FREE char *next = *draft->path == '-' ? SHELL_LINE("gpuprof", "report", "--", draft->path)
                                               : SHELL_LINE("gpuprof", "report", draft->path);
    say("for the full report, run: %s", next);
    return NULL;
}
