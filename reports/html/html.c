#include "reports/html/html.h"

#include <sys/stat.h>

#include "analyzer/compare/comparison.h"
#include "reports/html/parts.h"

struct error *html_write_report(sqlite3 *db, const char *path, FILE *out) {
    CLEANUP(kernel_set_destroy_at) struct kernel_set *kernels = NULL;
    TRY(kernel_set_load(db, &kernels));
    CLEANUP(timeline_clear) struct timeline timeline = {0};
    TRY(timeline_load(db, &timeline));

    const struct report report = {.db = db, .path = path, .kernels = kernels};
    json_auto_t *page = must(json_object());
    payload_write_page(out);
    put_run(page, &report, &timeline.whole);
    TRY(put_findings(page, &report));
    TRY(put_sections(page, &report));
    TRY(put_kernels(page, &report, out));
    TRY(put_memory(page, db, out));
    TRY(put_unified(page, db, out));
    TRY(put_stacks(page, db, out));
    TRY(put_source(page, db, out));
    TRY(put_timeline(page, &report, &timeline, out));
    payload_write_json("main", page, out);
    return NULL;
}

bool html_is_report(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    CLEANUP(fclose_at) FILE *file = fopen(path, "re");
    return file && payload_begins_page(file);
}

static void put_side(json_t *object, const struct profile *profile) {
    PUT(object, "file", basename(profile->path));
    PUT_MEMBER(object, profile, command);
    PUT_MEMBER(object, profile, card);
    put_ceilings(object, profile->ceilings);
}

static void put_place(json_t *object, struct roofline_place place, double total_ns) {
    PUT_MEMBER(object, &place, intensity);
    PUT_MEMBER(object, &place, flop_rate);
    PUT(object, "total_ns", total_ns);
}

struct error *html_write_diff(const struct comparison *comparison, const struct document *document,
                              FILE *out) {
    json_auto_t *page = must(json_object());
    json_t *diff = put_object(page, "diff");
    put_side(put_object(diff, "before"), comparison->before);
    put_side(put_object(diff, "after"), comparison->after);
    json_t *kernels = put_array(diff, "kernels");
    VEC_FOREACH (pair, &comparison->kernels) {
        json_t *kernel = append_object(kernels);
        PUT_MEMBER(kernel, pair->kernel, short_name);
        put_place(put_object(kernel, "before"), pair->from, pair->before_ns);
        put_place(put_object(kernel, "after"), pair->to, pair->after_ns);
    }
    json_t *sections = put_array(diff, "sections");
    VEC_FOREACH (section, &document->sections)
        append_section(sections, *section);
    payload_write_page(out);
    payload_write_json("main", page, out);
    return NULL;
}
