#include "tests/findings/script.h"

#include "analyzer/amount.h"
#include "analyzer/kernels.h"

struct script script_start(void) {
    struct script script = {test_capture(NULL, NULL), .host_ns = MS};
    assert_ok(db_execute(script.db,
                         "INSERT INTO functions VALUES (1, 'step(int)', '_Z4stepi');"
                         "INSERT INTO shapes(id, function_id, device, grid_x, grid_y, grid_z,"
                         "  block_x, block_y, block_z, registers)"
                         " VALUES (1, 1, 0, 100000, 1, 1, 256, 1, 1, 32)"));
    return script;
}

void script_clear(struct script *script) {
    findings_clear(&script->findings);
    db_close(script->db);
}

int64_t read_number(sqlite3 *db, const char *sql) {
    int64_t number;
    assert_ok(db_read_int(db, sql, &number));
    return number;
}

int64_t random_below(unsigned *seed, int64_t limit) {
    return rand_r(seed) % limit;
}

int64_t script_origin(struct script *script, const char *site, const char *api,
                      enum api_class api_class) {
    QUERY(known, script->db, "SELECT id FROM stacks WHERE site = ?", DB_TEXT(site));
    if (query_next(&known))
        return query_int(&known, 0);
    assert_ok(DB_RUN(script->db, "INSERT INTO stacks(site) VALUES (?)", DB_TEXT(site)));
    int64_t id = sqlite3_last_insert_rowid(script->db);
    assert_ok(DB_RUN(script->db, "INSERT INTO origins VALUES (?1, 1, ?2, ?3, ?1, NULL)", DB_INT(id),
                     DB_TEXT(api), DB_TEXT(api_class_words[api_class])));
    return id;
}

/* Returns the start. */
static int64_t enqueue(struct script *script, int64_t duration_ns) {
    int64_t start_ns = most(script->host_ns + LATENCY_NS, script->gpu_ns + US);
    script->gpu_ns = start_ns + duration_ns;
    return start_ns;
}

void script_launch(struct script *script, const char *site, int64_t duration_ns) {
    int64_t start_ns = enqueue(script, duration_ns);
    assert_ok(DB_RUN(
        script->db, "INSERT INTO launches VALUES (NULL, 1, 1, ?, ?, ?, ?, ?, NULL, NULL)",
        DB_INT(script_origin(script, site, "cudaLaunchKernel", API_LAUNCH)), DB_INT(start_ns),
        DB_INT(duration_ns), DB_INT(start_ns - script->host_ns), DB_INT(CALL_NS)));
    script->host_ns += CALL_NS;
}

void script_counted_launch(struct script *script, const char *site, int64_t duration_ns,
                           int64_t profiler_ns) {
    int64_t start_ns = script->host_ns;
    script->host_ns = most(script->host_ns, script->gpu_ns) + profiler_ns / 2;
    script_launch(script, site, duration_ns);
    script->host_ns = script->gpu_ns + profiler_ns / 2;
    assert_ok(DB_RUN(script->db, "INSERT INTO spans VALUES (NULL, 'profiler_counting', 1, 1, ?, ?)",
                     DB_INT(start_ns), DB_INT(script->host_ns - start_ns)));
}

void script_copy(struct script *script, const char *site, enum direction direction, bool pageable,
                 int64_t bytes, int64_t duration_ns) {
    int64_t start_ns = enqueue(script, duration_ns);
    int64_t call_ns = pageable ? script->gpu_ns + CALL_NS - script->host_ns : CALL_NS;
    assert_ok(DB_RUN(
        script->db, "INSERT INTO transfers VALUES (NULL, 1, ?, ?, ?, ?, ?, NULL, ?, ?, ?, 1, NULL)",
        DB_INT(script_origin(script, site, "cudaMemcpyAsync", API_COPY)), DB_INT(start_ns),
        DB_INT(duration_ns), DB_INT(start_ns - script->host_ns), DB_INT(call_ns), DB_INT(bytes),
        DB_TEXT(direction_words[direction]), DB_INT(pageable)));
    script->host_ns += call_ns;
}

int64_t script_call(struct script *script, const char *site, const char *api,
                    enum api_class api_class, int64_t duration_ns) {
    int64_t origin = script_origin(script, site, api, api_class);
    assert_ok(DB_RUN(script->db, "INSERT INTO calls VALUES (NULL, ?, ?, ?, 0)", DB_INT(origin),
                     DB_INT(script->host_ns), DB_INT(duration_ns)));
    script->host_ns += duration_ns;
    return origin;
}

void script_sync(struct script *script, const char *site) {
    script_call(script, site, "cudaDeviceSynchronize", API_SYNC,
                most(script->gpu_ns - script->host_ns, 0) + CALL_NS);
}

void script_finish(struct script *script) {
    assert_ok(db_execute(
        script->db,
        "INSERT INTO launch_totals SELECT shape_id, origin_id, count(*), sum(duration_ns)"
        " FROM launches GROUP BY 1, 2;"
        "INSERT INTO transfer_totals SELECT origin_id, 0, direction, pageable,"
        "  1 + floor(log2(bytes)), count(*), sum(bytes), sum(duration_ns)"
        " FROM transfers GROUP BY 1, 3, 4, 5, duration_ns IS NULL;"
        "INSERT INTO call_totals SELECT origin_id, count(*), sum(duration_ns) FROM calls GROUP BY "
        "1;"
        "INSERT INTO range_totals SELECT path_id, count(*), sum(duration_ns) FROM range_spans"
        " GROUP BY 1"));
    assert_ok(DB_RUN(script->db, "UPDATE capture SET value = ? WHERE key = 'wall_ns'",
                     DB_INT(most(script->host_ns, script->gpu_ns) + MS)));
    derive_findings(script->db, &script->findings);
}

void derive_findings(sqlite3 *db, struct findings *findings) {
    assert_ok(derive_all(db));
    CLEANUP(kernel_set_destroy_at) struct kernel_set *kernels = NULL;
    assert_ok(kernel_set_load(db, &kernels));
    assert_ok(findings_load(db, kernels, findings));
}

const struct finding *find_finding(const struct findings *findings, const char *rule) {
    VEC_FOREACH (finding, &findings->list)
        if (strcmp(finding->rule, rule) == 0)
            return finding;
    return NULL;
}
