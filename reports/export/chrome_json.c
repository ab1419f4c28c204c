#include "reports/export/chrome_json.h"

#include <inttypes.h>
#include <string.h>

#include "common/alloc.h"
#include "reports/escape.h"

/* Slices and flows are nearly all of a trace, and printf would take most of its time. */
struct line {
    char text[400], *end;
};

static void add_text(struct line *line, const char *text) {
    line->end = stpcpy(line->end, text);
}

/* With the last `decimals` digits after a point. */
static void add_number(struct line *line, const char *before, int64_t number, int decimals) {
    add_text(line, before);
    if (number < 0)
        *line->end++ = '-';
    char digits[24];
    int count = 0;
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
         rest || count <= decimals; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    while (count) {
        if (count == decimals)
            *line->end++ = '.';
        *line->end++ = digits[--count];
    }
}

/* The format's times are microseconds. */
static void add_place(struct line *line, const char *phase, struct chrome_lane lane,
                      int64_t time_ns) {
    add_text(line, ",\n{\"ph\":");
    add_text(line, phase);
    add_number(line, ",\"pid\":", lane.pid, 0);
    add_number(line, ",\"tid\":", lane.tid, 0);
    add_number(line, ",\"ts\":", time_ns, 3);
}

static void put_line(FILE *out, struct line *line) {
    fwrite_unlocked(line->text, 1, line->end - line->text, out);
    line->end = line->text;
}

/* Takes over `event`. */
static void put_event(FILE *out, json_t *event) {
    fputs(",\n", out);
    json_dumpf(event, out, JSON_COMPACT);
    json_decref(event);
}

int chrome_pid(bool on_device, int64_t id) {
    /* An unknown id, which is below zero, gets a process of its own. */
    return 2 * (int)(id < 0 ? 0 : id % 0x100000 + 1) + 1 + on_device;
}

void chrome_begin(FILE *out) {
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"Host\"}}",
            chrome_pid(false, -1));
}

void chrome_end(FILE *out, const char *command, const char *incomplete) {
    json_auto_t *facts =
        json_pack("{s:s, s:o, s:o}", "version", "gpuprof " GPUPROF_VERSION, "command",
                  json_from_text(command), "incomplete", json_from_text(incomplete));
    fputs("\n],\"otherData\":", out);
    json_dumpf(facts, out, JSON_COMPACT);
    fputs("}\n", out);
}

void chrome_name_process(FILE *out, int pid, const char *name) {
    put_event(out, json_pack("{s:s, s:i, s:s, s:{s:o}}", "ph", "M", "pid", pid, "name",
                             "process_name", "args", "name", json_from_text(name)));
}

static void put_lane_fact(FILE *out, struct chrome_lane lane, const char *fact, const char *key,
                          json_t *value) {
    put_event(out, json_pack("{s:s, s:i, s:i, s:s, s:{s:o}}", "ph", "M", "pid", lane.pid, "tid",
                             lane.tid, "name", fact, "args", key, value));
}

void chrome_name_lane(FILE *out, struct chrome_lane lane, const char *name, int64_t order) {
    put_lane_fact(out, lane, "thread_name", "name", json_from_text(name));
    put_lane_fact(out, lane, "thread_sort_index", "sort_index", json_integer(order));
}

/* Leaves "args" open, for a slice to add to. */
json_text *chrome_describe(const char *name, const char *category, const char *site,
                           const char *shape) {
    json_auto_t *members =
        json_pack("{s:o, s:o, s:{s:o*, s:o*}}", "name", json_from_text(name), "cat",
                  json_from_text(category), "args", "site", site ? json_from_text(site) : NULL,
                  "shape", shape ? json_from_text(shape) : NULL);
    json_text *text = must(json_dumps(members, JSON_COMPACT));
    text[0] = ',';
    text[strlen(text) - strlen("}}")] = '\0';
    return text;
}

void chrome_slice(FILE *out, struct chrome_lane lane, const json_text *description,
                  int64_t start_ns, int64_t duration_ns, const struct track_row *amounts) {
    struct line line;
    line.end = line.text;
    add_place(&line, "\"X\"", lane, start_ns);
    add_number(&line, ",\"dur\":", duration_ns, 3);
    put_line(out, &line);
    size_t length = strlen(description);
    fwrite_unlocked(description, 1, length, out);

    /* Each key begins with a comma, which the first argument does without. */
    int skip = description[length - 1] == '{';
    if (amounts && amounts->bytes) {
        add_number(&line, &",\"bytes\":"[skip], amounts -> bytes, 0);
        skip = 0;
    }
    if (amounts && amounts->count > 1) {
        add_number(&line, &",\"count\":"[skip], amounts -> count, 0);
        skip = 0;
    }
    if (amounts && amounts->address)
        line.end +=
            sprintf(line.end, "%s\"address\":\"%#" PRIx64 "\"", skip ? "" : ",", amounts->address);
    add_text(&line, "}}");
    put_line(out, &line);
}

void chrome_flow(FILE *out, int64_t id, struct chrome_lane from, int64_t from_ns,
                 struct chrome_lane to, int64_t to_ns) {
    static const char kind[] = ",\"name\":\"launch\",\"cat\":\"flow\",\"id\":";
    struct line line;
    line.end = line.text;
    add_place(&line, "\"s\"", from, from_ns);
    add_number(&line, kind, id, 0);
    add_text(&line, "}");
    add_place(&line, "\"f\",\"bp\":\"e\"", to, to_ns);
    add_number(&line, kind, id, 0);
    add_text(&line, "}");
    put_line(out, &line);
}

void chrome_counter(FILE *out, int pid, const char *name, const char *unit, int64_t time_ns,
                    double value) {
    if (isfinite(value))
        put_event(out, json_pack("{s:s, s:i, s:f, s:o, s:{s:o}}", "ph", "C", "pid", pid, "ts",
                                 time_ns / 1e3, "name", json_from_text(name), "args", unit,
                                 json_from_number(value)));
}
