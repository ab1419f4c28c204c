#include "reports/report.h"

#include "reports/formats.h"
#include "reports/sections.h"

enum { BRIEF_ROWS = 5, USUAL_ROWS = 10, NAMED_ROWS = 100 };

const struct section_info section_table[] = {
#define X(key, title, in_brief) {#key, title, section_##key, in_brief},
    SECTIONS(X)
#undef X
        {0},
};

size_t report_row_limit(const struct report *report) {
    return report->brief ? BRIEF_ROWS : report->by_name ? NAMED_ROWS : USUAL_ROWS;
}

struct error *report_build(const struct report *report, const char *key, struct document **out) {
    CLEANUP(document_destroy_at) struct document *document = document_create(NULL);
    document->for_people = report->for_people;
    for (const struct section_info *info = section_table; info->key; info++) {
        bool is_named = key && strcmp(key, info->key) == 0;
        if (key ? !is_named && info->build != section_notices : report->brief && !info->in_brief)
            continue;
        struct section *section = document_add_section(document, info->key, info->title);
        TRY(info->build(report, section));
        if (is_named && !section->blocks.count)
            section_add_note(section, TONE_PLAIN, "This capture has nothing for this section.");
    }
    *out = TAKE(document);
    return NULL;
}

struct error *report_write_brief(sqlite3 *db, const char *path, FILE *out) {
    CLEANUP(kernel_set_destroy_at) struct kernel_set *kernels = NULL;
    TRY(kernel_set_load(db, &kernels));
    CLEANUP(document_destroy_at) struct document *document = NULL;
    struct report report = {db, path, kernels, .brief = true, .for_people = true};
    TRY(report_build(&report, NULL, &document));
    document_write_text(document, out);
    return NULL;
}
