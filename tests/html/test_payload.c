#include <resolv.h>
#include <zlib.h>

#include "reports/html/payload.h"
#include "tests/support/testing.h"

static int64_t random_number(unsigned *seed) {
    uint64_t bits = (uint64_t)rand_r(seed) << 42 ^ (uint64_t)rand_r(seed) << 21 ^ rand_r(seed);
    return (int64_t)bits >> rand_r(seed) % 64;
}

static int64_t read_varint(const unsigned char **at) {
    uint64_t bits = 0;
    int shift = 0;
    do {
        bits |= (uint64_t)(**at & 127) << shift;
        shift += 7;
    } while (*(*at)++ > 127);
    return (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
}

static void assert_round_trip(size_t count, enum packing packing) {
    struct number_column column = {0};
    unsigned seed = count;
    for (size_t i = 0; i < count; i++)
        number_column_add(&column, random_number(&seed));
    AUTO_FREE unsigned char *owned = column.bytes;
    AUTO_FREE char *html = NULL;
    size_t size;
    FILE *out = open_memstream(&html, &size);
    payload_write_column("name", &column, packing, out);
    fclose(out);

    char *text = strchr(html, '>') + 1;
    assert_string_equal(strchr(text, '<'), "</script>\n");
    *strchr(text, '<') = '\0';
    AUTO_FREE unsigned char *packed = NEW(unsigned char, size);
    int packed_size = b64_pton(text, packed, size);
    assert_true(packed_size > 0);
    uLongf plain_size = column.size + 1;
    AUTO_FREE unsigned char *plain = NEW(unsigned char, plain_size);
    assert_int_equal(uncompress(plain, &plain_size, packed, packed_size), Z_OK);

    const unsigned char *at = plain;
    seed = count;
    for (size_t i = 0; i < count; i++)
        assert_int_equal(read_varint(&at), random_number(&seed));
    assert_int_equal(at - plain, plain_size);
}

static void columns_come_back_as_they_went(void **state) {
    (void)state;
    for (size_t count = 0; count < 200000; count = 3 * count + 1) {
        assert_round_trip(count, PACK_NOISE);
        assert_round_trip(count, PACK_REPEATS);
    }
}

/* Either would end a script early, or hide the end of one. */
static void no_asset_holds_markup_of_its_own(void **state) {
    (void)state;
    extern const char html_page_head[];
    for (const char *at = html_page_head; (at = strstr(at, "<script"));) {
        const char *end = strcasestr(at, "</script"), *comment = strstr(at, "<!--");
        assert_non_null(end);
        assert_int_equal(end[-1], '\n');
        assert_true(!comment || comment > end);
        at = end;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_come_back_as_they_went),
        cmocka_unit_test(no_asset_holds_markup_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
