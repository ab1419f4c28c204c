/* Baselines as files, and the plan that repeats one's measurements. */
#include <inttypes.h>

#include "analyzer/compare/baseline.h"
#include "analyzer/compare/text_file.h"
#include "db/open.h"

struct error *baseline_read(const char *path, struct profile **out) {
    if (db_is_database(path))
        return profile_from_capture(path, out);
    AUTO_FREE char *text = NULL;
    size_t size;
    TRY(text_file_read(path, BASELINE_MAX_BYTES, &text, &size));

    TRY(error_context(baseline_parse(text, size, out), "%s", path));
    (*out)->path = text_copy(path);
    return NULL;
}

static bool fits_plan(const char *ordinals) {
    return ordinals && *ordinals && !ordinals[strspn(ordinals, "0123456789,")];
}

static void write_plan(FILE *out, const struct profile_kernel *kernel) {
    if (!*kernel->mangled || strpbrk(kernel->mangled, " \t\n\v\f\r"))
        return;
    fprintf(out, "%s\n", kernel->mangled);
    VEC_FOREACH (shape, &kernel->shapes) {
        const struct launch_key *key = &shape->key;
        VEC_FOREACH (measurement, &shape->measurements) {
            if (!fits_plan(measurement->ordinals))
                continue;
            fputs(kernel->mangled, out);
            for (int i = 0; i < 6; i++)
                fprintf(out, " %" PRId64, i < 3 ? key->grid[i] : key->block[i - 3]);
            fprintf(out, " %" PRId64 " %s\n", key->dynamic_shared_bytes, measurement->ordinals);
        }
    }
}

struct error *baseline_plan(const char *path, char **plan) {
    CLEANUP(profile_destroy_at) struct profile *profile = NULL;
    TRY(baseline_read(path, &profile));
    if (!profile_has_counters(profile, false) && profile_has_counters(profile, true))
        return error_create(ERROR_INPUT,
                            "%s has sampled counters: use --counters sampled in place of --like",
                            path);
    size_t size;
    CLEANUP(fclose_at) FILE *out = must(open_memstream(plan, &size));
    VEC_FOREACH (kernel, &profile->kernels)
        write_plan(out, kernel);
    return NULL;
}
