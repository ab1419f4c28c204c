#include "analyzer/gate/rules.h"
#include "tests/gates/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(rules_clear) struct rules rules = {0};
    error_destroy(rules_parse((const char *)data, size, &rules));
    return 0;
}
