/* The overview: the run, its findings, and sections that the page draws as they are laid out. */
#include "analyzer/findings.h"
#include "reports/formats.h"
#include "reports/html/parts.h"
#include "reports/sections.h"

/* The most rows of any one table that the page gets. It says when there are more. */
#define PAGE_ROWS 2000

static void put_share(json_t *shares, const char *key, const char *label, int64_t ns) {
    json_t *share = append_object(shares);
    PUT(share, "key", key);
    PUT(share, "label", label);
    PUT(share, "ns", ns);
}

static void put_time(json_t *time, const struct time_split *split) {
    PUT_MEMBER(time, split, wall_ns);
    PUT_MEMBER(time, split, busy_ns);
    PUT(time, "profiler_ns", split->part_ns[TIME_PROFILER]);
    PUT(time, "own_ns", time_split_own_ns(split));
    json_t *parts = put_array(time, "parts");
    for (int i = 0; i < TIME_PART_COUNT; i++)
        put_share(parts, time_part_keys[i], time_part_labels[i], split->part_ns[i]);
    json_t *idle = put_array(time, "idle");
    for (int i = 0; i < IDLE_CAUSE_COUNT; i++)
        put_share(idle, idle_cause_keys[i], idle_cause_labels[i], split->idle_ns[i]);
}

static void put_devices(json_t *devices, const struct kernel_set *kernels) {
    VEC_FOREACH (device, &kernels->capture->devices) {
        json_t *object = append_object(devices);
        PUT_MEMBER(object, device, id);
        PUT_MEMBER(object, device, name);
        PUT_MEMBER(object, device, memory_bytes);
        PUT_MEMBER(object, device, compute_major);
        PUT_MEMBER(object, device, compute_minor);
        PUT_MEMBER(object, device, sm_count);
        double ceilings[CEILING_COUNT];
        roofline_device_ceilings(kernels, device, ceilings);
        put_ceilings(object, ceilings);
    }
}

void put_ceilings(json_t *object, const double *ceilings) {
    json_t *list = put_array(object, "ceilings");
    for (int i = 0; i < CEILING_COUNT; i++) {
        if (!(ceilings[i] > 0 && isfinite(ceilings[i])))
            continue;
        json_t *ceiling = append_object(list);
        PUT(ceiling, "key", ceiling_keys[i]);
        PUT(ceiling, "title", ceiling_titles[i]);
        PUT(ceiling, "is_memory", (bool)(i < CEILING_FIRST_COMPUTE));
        PUT(ceiling, "peak", ceilings[i]);
    }
}

void put_run(json_t *page, const struct report *report, const struct time_split *split) {
    const struct capture *capture = report->kernels->capture;
    json_t *run = put_object(page, "run");
    /* The file may be mailed, and the folders around it are nobody's business. */
    PUT(run, "file", basename(report->path));
    PUT_MEMBER(run, capture, command);
    PUT_MEMBER(run, capture, host);
    PUT_MEMBER(run, capture, gpuprof_version);
    PUT_MEMBER(run, capture, cupti_version);
    PUT_MEMBER(run, capture, driver_version);
    PUT_MEMBER(run, capture, counters);
    PUT_MEMBER(run, capture, source);
    PUT(run, "untraced_reason", kernel_set_untraced_reason(report->kernels));
    PUT(run, "untimed_reason", kernel_set_untimed_reason(report->kernels));
    PUT(run, "unknown_faults_reason", kernel_set_unknown_faults_reason(report->kernels));
    AUTO_FREE char *note = source_no_counts_note(report->kernels);
    PUT(run, "no_counts_note", note);
    PUT_MEMBER(run, capture, window);
    PUT_MEMBER(run, capture, complete);
    PUT_MEMBER(run, capture, incomplete_reason);
    PUT_MEMBER(run, capture, exit_status);
    PUT_MEMBER(run, capture, lost_records);
    PUT_MEMBER(run, capture, processes);
    json_t *notices = put_array(run, "notices");
    VEC_FOREACH (notice, &capture->notices)
        APPEND(notices, *notice);
    put_time(put_object(page, "time"), split);
    put_devices(put_array(page, "devices"), report->kernels);
}

struct error *put_findings(json_t *page, const struct report *report) {
    CLEANUP(findings_clear) struct findings findings = {0};
    TRY(findings_load(report->db, report->kernels, &findings));
    json_t *list = put_array(page, "findings");
    VEC_FOREACH (finding, &findings.list) {
        json_t *object = append_object(list);
        PUT_MEMBER(object, finding, title);
        PUT_MEMBER(object, finding, section);
        PUT_MEMBER(object, finding, subject);
        PUT_MEMBER(object, finding, short_subject);
        PUT_MEMBER(object, finding, site);
        PUT_MEMBER(object, finding, saving_ns);
        PUT_MEMBER(object, finding, evidence);
        PUT_MEMBER(object, finding, fix);
        PUT_MEMBER(object, finding, command);
        PUT_MEMBER(object, finding, function_id);
        PUT_MEMBER(object, finding, shape_id);
        PUT_MEMBER(object, finding, stack_id);
        PUT_MEMBER(object, finding, allocation_id);
    }
    return NULL;
}

static bool has_own_view(const char *key) {
    static const char *const keys[] = {"notices",  "findings", "occupancy", "coalescing",
                                       "roofline", "memory",   "unified",   "source"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

void append_section(json_t *sections, const struct section *section) {
    if (!section->blocks.count)
        return;
    json_t *object = section_to_json(section, PAGE_ROWS);
    for (size_t i = section->blocks.count; i-- > 0;) {
        const struct block *block = &section->blocks.items[i];
        if (block->kind == BLOCK_TABLE && block->table->row_limit == TABLE_DETAIL)
            json_array_remove(json_object_get(object, "blocks"), i);
    }
    APPEND(sections, object);
}

struct error *put_sections(json_t *page, const struct report *report) {
    CLEANUP(document_destroy_at) struct document *document = document_create(NULL);
    json_t *sections = put_array(page, "sections");
    for (const struct section_info *info = section_table; info->key; info++) {
        if (has_own_view(info->key))
            continue;
        struct section *section = document_add_section(document, info->key, info->title);
        TRY(info->build(report, section));
        append_section(sections, section);
    }
    return NULL;
}
