/* Feeds every command damaged copies of real captures. Each must end well or refuse in one line.
 *
 * For a longer search: cli.damaged ROUNDS SEED CAPTURE... */
#include <glob.h>
#include <sys/resource.h>

#include "cli/options.h"
#include "tests/support/capture.h"

enum { CPU_SECONDS = 30 };

static int rounds = 2;
static char **captures;

/* These words stand for paths. */
static const char BAD[] = "BAD", GOOD[] = "GOOD", OUT[] = "OUT", BASELINE[] = "BASELINE";

static const char *const invocations[][8] = {
    {"report", BAD},
    {"report", BAD, "--format", "json"},
    {"report", BAD, "--format", "html"},
    {"query", BAD, "SELECT * FROM kernels, capture LIMIT 100"},
    {"diff", GOOD, BAD},
    {"diff", BAD, GOOD, "--format", "html"},
    {"baseline", BAD, "-o", OUT},
    {"gate", BAD, "--baseline", BASELINE},
    {"export", BAD, "--format", "chrome", "-o", OUT},
    {"export", BAD, "--format", "folded", "-o", OUT},
    {"merge", "-o", OUT, GOOD, BAD},
};

static const char *synthetic, *bad, *baseline, *out;

static void check_outcome(const struct outcome *outcome, const char *command, const char *damage,
                          const char *refusal) {
    const char *line_end = strchr(outcome->err, '\n');
    bool refused = outcome->status == 2 && line_end && !line_end[1];
    /* A gate that cannot judge says why in its report. */
    bool judged = strcmp(command, "gate") == 0 && outcome->status <= 2 && !*outcome->err;
    if (refusal ? !refused || !strstr(outcome->err, refusal)
                : !refused && !judged && outcome->status != 0)
        fail_msg("%s exited %d: %.400s\nafter %s", command, outcome->status, outcome->err, damage);
    assert_null(strchr(outcome->out, '\033'));
}

static void run_every_command(const char *good, const char *damage, const char *refusal) {
    for (size_t i = 0; i < COUNT_OF(invocations); i++) {
        const char *words[COUNT_OF(*invocations)] = {0};
        for (size_t at = 0; invocations[i][at]; at++) {
            const char *word = invocations[i][at];
            words[at] = word == BAD        ? bad
                        : word == GOOD     ? good
                        : word == OUT      ? out
                        : word == BASELINE ? baseline
                                           : word;
        }
        unlink(out);
        CLEANUP(outcome_release) struct outcome outcome = run_gpuprof(words);
        check_outcome(&outcome, words[0], damage, refusal);
    }
}

static void copy_changed(const char *good, const char *sql) {
    size_t size;
    AUTO_FREE char *bytes = file_read(good, &size);
    file_write(bad, bytes, size);
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_writable(bad, &db));
    assert_ok(db_execute(db, "PRAGMA synchronous = OFF; BEGIN"));
    assert_ok(db_execute(db, sql));
    assert_ok(db_execute(db, "COMMIT"));
}

/* Not every capture makes a baseline: that of a failed run does not. */
static void make_baseline(const char *good) {
    RUN_GPUPROF(made, "baseline", good, "-o", baseline);
    if (made.status != 0 && good != synthetic)
        make_baseline(synthetic);
    assert_int_equal(access(baseline, R_OK), 0);
}

static void every_reader_is_listed(void **state) {
    (void)state;
    for (const struct command *const *command = command_table; *command; command++) {
        bool listed = false;
        for (size_t i = 0; i < COUNT_OF(invocations); i++)
            listed |= strcmp(invocations[i][0], (*command)->name) == 0;
        assert_int_equal(listed, (*command)->reads_captures);
    }
}

static void other_files_are_refused(void **state) {
    (void)state;
    const char *good = captures[0];
    make_baseline(good);
    unlink(bad);
    run_every_command(good, "removal", "No such file");
    file_write(bad, "", 0);
    run_every_command(good, "emptying", "empty");
    file_write(bad, "name,time\n", 10);
    run_every_command(good, "replacement", " not ");
    copy_changed(good, "PRAGMA application_id = 7");
    run_every_command(good, "another application's id", "not a gpuprof capture");
    copy_changed(good, "PRAGMA user_version = 2");
    run_every_command(good, "a newer format", "upgrade");
    copy_changed(good, "");
    assert_int_equal(truncate(bad, 10000), 0);
    run_every_command(good, "truncation", "truncated");
}

/* Statements that put awkward values in some rows of one column in `one_in`. */
static char *some_updates(const char *good, int one_in) {
    static const char *const values[] = {
        "NULL",
        "0",
        "1",
        "2",
        "-1",
        "1000000",
        "4294967296",
        "9223372036854775807",
        "-9223372036854775808",
        "1e308",
        "-9e999",
        "0.5",
        "''",
        "char(27, 91, 10, 37, 110)",
        "x'ff00fe'",
    };
    AUTO_CLOSE_DB sqlite3 *db = NULL;
    assert_ok(db_open_capture(good, &db));
    QUERY(columns, db,
          "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
          " WHERE t.type = 'table' AND NOT c.pk");
    char *sql = text_copy("");
    while (query_next(&columns)) {
        if (lrand48() % one_in)
            continue;
        const char *column = query_text(&columns, 1);
        AUTO_FREE char *before = sql;
        sql = text_format(
            "%sUPDATE OR IGNORE %s SET \"%s\" = %s WHERE ifnull(\"%s\", 0) %% %d = 0;\n", before,
            query_text(&columns, 0), column, values[lrand48() % COUNT_OF(values)], column,
            1 + (int)(lrand48() % 2));
    }
    assert_ok(query_finish(&columns));
    return sql;
}

static void any_values_are_survived(void **state) {
    (void)state;
    for (char **good = captures; *good; good++) {
        make_baseline(*good);
        for (int round = 0; round < rounds; round++) {
            AUTO_FREE char *sql = some_updates(*good, round % 2 ? 4 : 16);
            copy_changed(*good, sql);
            run_every_command(*good, sql, NULL);
        }
    }
}

static void any_bytes_are_survived(void **state) {
    (void)state;
    for (char **good = captures; *good; good++) {
        make_baseline(*good);
        for (int round = 0; round < (rounds + 2) / 3; round++) {
            size_t size;
            AUTO_FREE char *bytes = file_read(*good, &size);
            for (size_t i = 0; i < size / 4096; i++)
                bytes[size / 8 + lrand48() % (size - size / 8)] = lrand48();
            file_write(bad, bytes, size);
            run_every_command(*good, "random bytes", NULL);
        }
    }
}

static const char *make_capture(void) {
    const char *path = scratch_path("good.db");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(path, "");
    test_launches(db, TEST_SHAPE(db, "copy(float*)", "main at a.cu:9"), 20, 100000);
    TEST_MEASUREMENT(db, 1, 100000, {COUNTER_DRAM_READ, 9e7}, {COUNTER_DRAM_WRITE, 9e7});
    assert_ok(derive_all(db));
    return path;
}

int main(int argc, char **argv) {
    /* The first entry is a capture made here, and the real ones follow. */
    glob_t fixtures = {0};
    synthetic = make_capture();
    glob(synthetic, 0, NULL, &fixtures);
    glob(SOURCE_DIR "/tests/fixtures/*.db", GLOB_APPEND, NULL, &fixtures);
    captures = argc > 3 ? argv + 3 : fixtures.gl_pathv;
    rounds = argc > 1 ? atoi(argv[1]) : rounds;
    srand48(argc > 2 ? atoi(argv[2]) : 1);
    bad = scratch_path("bad.db"), baseline = scratch_path("base.json"), out = scratch_path("out");
    /* Each command inherits this, so one that would never end fails. */
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reader_is_listed),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(any_values_are_survived),
        cmocka_unit_test(any_bytes_are_survived),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    globfree(&fixtures);
    return failures;
}
