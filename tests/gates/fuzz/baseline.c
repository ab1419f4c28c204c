/* What the reader accepts must also be safe to compare, judge and write. */
#include "analyzer/compare/baseline.h"
#include "reports/baseline.h"
#include "reports/diff.h"
#include "reports/gate.h"
#include "tests/gates/fuzz/fuzz.h"

static void use(const struct profile *before, const struct profile *after, FILE *out) {
    CLEANUP(comparison_destroy_at) struct comparison *comparison = comparison_create(before, after);
    document_destroy(diff_document(comparison, 0));
    CLEANUP(gate_destroy_at) struct gate *gate = NULL;
    if (gate_judge(comparison, &(struct rules){0}, &gate))
        abort();
    document_destroy(gate_document(gate));
    gate_write_junit(gate, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct profile *sound;
    if (!sound && baseline_read(SOUND_BASELINE, &sound))
        abort();
    CLEANUP(profile_destroy_at) struct profile *profile = NULL;
    error_destroy(baseline_parse((const char *)data, size, &profile));
    if (!profile)
        return 0;
    profile->path = text_copy("fuzzed.json");
    CLEANUP(fclose_at) FILE *out = must(fopen("/dev/null", "we"));
    use(profile, sound, out);
    use(sound, profile, out);
    error_destroy(baseline_write(profile, out));
    return 0;
}
