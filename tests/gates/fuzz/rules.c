/* What the reader accepts must also be safe to judge by and to write. */
#include "analyzer/gate/rules.h"
#include "analyzer/compare/baseline.h"
#include "reports/gate.h"
#include "tests/gates/fuzz/fuzz.h"

static void use(const struct rules *rules) {
    static struct profile *sound;
    static struct comparison *comparison;
    if (!sound && baseline_read(SOUND_BASELINE, &sound))
        abort();
    comparison = comparison ?: comparison_create(sound, sound);
    CLEANUP(gate_destroy_at) struct gate *gate = NULL;
    error_destroy(gate_judge(comparison, rules, &gate));
    if (!gate)
        return;
    document_destroy(gate_document(gate));
    CLEANUP(fclose_at) FILE *out = must(fopen("/dev/null", "we"));
    gate_write_junit(gate, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(rules_clear) struct rules rules = {0};
    CLEANUP(error_destroy_at) struct error *error = rules_parse((const char *)data, size, &rules);
    if (!error)
        use(&rules);
    return 0;
}
