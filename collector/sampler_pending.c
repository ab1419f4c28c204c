/* Placeholders, each to be deleted when its real definition arrives. */
#include "collector/ingest.h"
#include "collector/sampler_launch.h"

static void *create(struct ingest *ingest) {
    return ingest;
}
static void record(void *state, struct spool *spool, const struct record_header *header) {
    (void)state, (void)header;
    spool_reject(spool);
}
static void nothing(void *state) {
    (void)state;
}
const struct ingest_extension ingest_source_extension = {create, record, NULL, nothing, nothing};
const struct ingest_extension ingest_sampler_extension = {create, record, NULL, nothing, nothing};

struct samplers *samplers_create(const char *program, const char *spool_directory,
                                 int64_t start_ns) {
    (void)program, (void)spool_directory, (void)start_ns;
    return NULL;
}
void samplers_start(struct samplers *samplers, const uint8_t uuid[16]) {
    (void)samplers, (void)uuid;
}
void samplers_destroy(struct samplers *samplers) {
    (void)samplers;
}
