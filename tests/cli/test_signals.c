/* What a command leaves behind when a signal ends it. */
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>

#include "tests/support/capture.h"

static const char *app, *spools;

static int prepare(void **state) {
    (void)state;
    app = scratch_path("app.db");
    AUTO_CLOSE_DB sqlite3 *db = test_capture(app, "");
    assert_ok(derive_all(db));
    spools = scratch_path("spools");
    assert_int_equal(mkdir(spools, 0700), 0);
    struct spool_writer *writer;
    assert_ok(spool_writer_create(spools, 1, true, &writer));
    spool_writer_destroy(writer);

    setenv("LD_PRELOAD", SIGNAL_AT_RENAME, 1);
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1);
    return 0;
}

/* Moves to an empty folder, and chooses the signal and what gpuprof inherits for it. */
static void begin(int number, sighandler_t inherited) {
    assert_int_equal(chdir(mkdtemp((char *)scratch_path("out-XXXXXX"))), 0);
    AUTO_FREE char *text = text_format("%d", number);
    setenv("RENAME_SIGNAL", text, 1);
    signal(number, inherited);
}

static void assert_only_file(const char *name) {
    CLEANUP(globfree) glob_t found = {0};
    glob("*", 0, NULL, &found);
    assert_int_equal(found.gl_pathc, 1);
    assert_string_equal(found.gl_pathv[0], name);
}

static void a_signal_leaves_the_old_output_and_nothing_else(void **state) {
    (void)state;
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const char *const commands[][6] = {
        {"export", app, "-o", "out"},
        {"report", app, "-o", "out"},
        {"merge", app, "-o", "out", "--force"},
        {"recover", spools, "-o", "out", "--force"},
    };
    for (size_t s = 0; s < COUNT_OF(signals); s++) {
        for (size_t c = 0; c < COUNT_OF(commands); c++) {
            begin(signals[s], SIG_DFL);
            file_write("out", "old", 3);
            CLEANUP(outcome_release) struct outcome result = run_gpuprof(commands[c]);
            assert_int_equal(result.status, 128 + signals[s]);
            assert_only_file("out");
            AUTO_FREE char *text = file_read("out", NULL);
            assert_string_equal(text, "old");
        }
    }
}

/* Without --force the capture is placed by another call, so the signal comes at its HTML. */
static void a_capture_that_is_in_place_stays(void **state) {
    (void)state;
    begin(SIGINT, SIG_DFL);
    RUN_GPUPROF(result, "merge", app, "-o", "out.db");
    assert_int_equal(result.status, 128 + SIGINT);
    assert_only_file("out.db");
}

static void an_ignored_signal_stays_ignored(void **state) {
    (void)state;
    begin(SIGHUP, SIG_IGN);
    RUN_GPUPROF(result, "export", app, "-o", "out");
    assert_int_equal(result.status, 0);
    assert_only_file("out");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_leaves_the_old_output_and_nothing_else),
        cmocka_unit_test(a_capture_that_is_in_place_stays),
        cmocka_unit_test(an_ignored_signal_stays_ignored),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
