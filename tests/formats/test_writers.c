#include "reports/escape.h"
#include "reports/formats.h"
#include "tests/support/testing.h"

static const struct column columns[] = {
    {"name", "Kernel", UNIT_TEXT},
    {"total_ns", "Total time", UNIT_NS},
    {"share_pct", "Share", UNIT_PERCENT, COLUMN_BAR},
    {"bytes", "Bytes", UNIT_BYTES, COLUMN_OPTIONAL},
    {"id", "Id", UNIT_ID, COLUMN_DETAIL},
};

static struct document *example(const char *name) {
    struct document *document = document_create(NULL);
    struct section *section = document_add_section(document, "top", "Top");
    section_add_fact(section, "wall_ns", "Wall time", UNIT_NS, cell_number(1234567));
    struct table *table = SECTION_ADD_TABLE(section, "kernels", NULL, columns);
    table->row_limit = 2;
    TABLE_ADD_ROW(table, cell_text(name), cell_number(1500), cell_number(75),
                  cell_quantity((struct quantity){2048, 100, METHOD_SAMPLED}), cell_number(1));
    TABLE_ADD_ROW(table, cell_name("b", "b(int)"), cell_number(500), cell_number(25),
                  cell_missing("not counted"), cell_number(2));
    TABLE_ADD_ROW(table, cell_text("c"), cell_number(0.5), cell_number(0), cell_number(0),
                  cell_number(3));
    section_add_note(section, TONE_WARNING, "Try `a | b`.");
    document_add_section(document, "empty", "Empty");
    return document;
}

static char *written(void (*write)(const struct document *, FILE *), const char *name) {
    CLEANUP(document_destroy_at) struct document *document = example(name);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write(document, out);
    fclose(out);
    return text;
}

static void text_is_aligned_with_footnotes(void **state) {
    (void)state;
    setenv("COLUMNS", "60", 1);
    AUTO_FREE char *text = written(document_write_text, "a");
    assert_string_equal(text, "Top ────────────────────────────────────────────────────────\n"
                              "  Wall time  1.23 ms\n"
                              "\n"
                              "            Total\n"
                              "  Kernel     time  Share                     Bytes\n"
                              "  a       1.50 µs  75.0% ███████▌    ~2.00 KiB ±5%\n"
                              "  b        500 ns  25.0% ██▌                    -¹\n"
                              "  … and 1 more.  ¹ not counted.  ~ sampled, with its error.\n"
                              "\n"
                              "  Try `a | b`.\n");
}

static void markdown_keeps_names_as_text(void **state) {
    (void)state;
    AUTO_FREE char *text = written(document_write_markdown, "<b>|[x](http://y)`*_a_b_");
    assert_contains(text, "| Kernel | Total time | Share | Bytes |\n|---|--:|--:|--:|\n");
    assert_contains(text, "| \\<b\\>\\|\\[x\\](http\\://y)\\`\\*\\_a_b\\_ | 1.50 µs |");
    assert_contains(text, "> Try `a | b`.");
    assert_null(strstr(text, "Empty"));
}

static void csv_has_every_row_and_no_formula(void **state) {
    (void)state;
    AUTO_FREE char *text = written(document_write_csv, "=f(\"a\",\n1)");
    assert_contains(text, "top.facts\nkey,value,missing\nwall_ns,1234567,\n\n"
                          "top.kernels\nname,total_ns,share_pct,bytes,id,missing,bytes_error\n"
                          "\"'=f(\"\"a\"\", 1)\",1500,75,2048,1,,100\n"
                          "b(int),500,25,,2,not counted,\n"
                          "c,0.5,0,0,3,,\n");
}

static void json_annotates_its_values(void **state) {
    (void)state;
    AUTO_FREE char *text = written(document_write_json, "a");
    json_auto_t *actual = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    json_auto_t *expected = json_pack(
        "{si s{si s[{ss si si si si s{ss} s{si}} {ss si si sn si s{ss}} {ss sf si si si}] s[s]}}",
        "format", 1, "top", "wall_ns", 1234567, "kernels", "name", "a", "total_ns", 1500,
        "share_pct", 75, "bytes", 2048, "id", 1, "methods", "bytes", "sampled", "errors", "bytes",
        100, "name", "b(int)", "total_ns", 500, "share_pct", 25, "bytes", "id", 2, "missing",
        "bytes", "not counted", "name", "c", "total_ns", 0.5, "share_pct", 0, "bytes", 0, "id", 3,
        "notes", "Try `a | b`.");
    assert_true(json_equal(actual, expected));
}

static char *some_name(void) {
    static const char *const pieces[] = {
        "a",  "bc ", "\033[2J",  "\n", "\xff", "\xed\xa0\x80",    "\"",
        "\\", "核",  "\xc2\x9b", "é",  "|",    "\xf4\x90\x80\x80"};
    char *name = NEW(char, 400);
    for (int i = lrand48() % 80; i >= 0; i--)
        strcat(name, pieces[lrand48() % COUNT_OF(pieces)]);
    return name;
}

/* Whatever a name holds, text fits its width and holds no control, and JSON parses. */
static void any_name_stays_text(void **state) {
    (void)state;
    srand48(4);
    for (int round = 0; round < 300; round++) {
        AUTO_FREE char *name = some_name();
        int width = 40 + lrand48() % 100;
        setenv("COLUMNS", FORMATTED(UNIT_ID, width), 1);
        AUTO_FREE char *text = written(document_write_text, name);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
            AUTO_FREE char *printable = text_printable(line);
            assert_string_equal(line, printable);
            assert_in_range(text_columns(line, SIZE_MAX), 0, width);
            assert_null(strpbrk(line, "\033\xff"));
        }
        AUTO_FREE char *json = written(document_write_json, name);
        AUTO_FREE char *valid = text_valid(name);
        json_auto_t *root = json_loads(json, 0, NULL);
        const char *found;
        assert_int_equal(json_unpack(root, "{s{s[{ss}]}}", "top", "kernels", "name", &found), 0);
        assert_string_equal(found, valid);
    }
}

static void numbers_read_well(void **state) {
    (void)state;
    static const struct {
        enum unit unit;
        double value;
        const char *text;
    } cases[] = {
        {UNIT_NS, 999.6, "1.00 µs"},
        {UNIT_NS, 99960, "100 µs"},
        {UNIT_NS, -2.5e9, "-2.50 s"},
        {UNIT_BYTES, 1 << 26, "64.0 MiB"},
        {UNIT_BYTES, 0, "0 B"},
        {UNIT_COUNT, -1234567, "-1,234,567"},
        {UNIT_PERCENT, 99.99, "100%"},
        {UNIT_NUMBER, 1.0 / 12, "0.083"},
        {UNIT_BYTES_PER_S, 3e12, "3.00 TB/s"},
        {UNIT_COUNT, 1e300, "1.00e+300"},
        {UNIT_PERCENT, NAN, "-"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(FORMATTED(cases[i].unit, cases[i].value), cases[i].text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_aligned_with_footnotes),
        cmocka_unit_test(markdown_keeps_names_as_text),
        cmocka_unit_test(csv_has_every_row_and_no_formula),
        cmocka_unit_test(json_annotates_its_values),
        cmocka_unit_test(any_name_stays_text),
        cmocka_unit_test(numbers_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
