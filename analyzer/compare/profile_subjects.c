#include "analyzer/compare/profile_subjects.h"

#include "analyzer/memory.h"
#include "analyzer/ranges.h"
#include "db/query.h"

struct share {
    char *site;
    enum measure measure;
    double amount;
};

typedef VEC(struct share) share_list;

static void shares_clear(share_list *shares) {
    VEC_FOREACH (share, shares)
        free(share->site);
    VEC_FREE(shares);
}

static void add_share(share_list *shares, const char *site, enum measure measure, double amount) {
    if (site && amount > 0)
        *VEC_ADD(shares) = (struct share){text_copy(site), measure, amount};
}

static void add_total(struct subject *subject, enum measure measure, double amount) {
    struct reading *total = &subject->totals[measure];
    *total = reading_of(total->value + (isfinite(amount) ? fmax(amount, 0) : 0), 0);
}

/* `sql` gives a site, then a sum for each of `measures`. */
static struct error *add_sums(sqlite3 *db, const char *sql, const enum measure *measures, int count,
                              struct profile *profile, share_list *shares) {
    for (int i = 0; i < count; i++)
        add_total(&profile->run, measures[i], 0);
    QUERY(rows, db, sql);
    while (query_next(&rows))
        for (int i = 0; i < count; i++) {
            add_total(&profile->run, measures[i], query_real(&rows, 1 + i));
            if (measure_info(measures[i]).unit != UNIT_NS)
                add_share(shares, query_text(&rows, 0), measures[i], query_real(&rows, 1 + i));
        }
    return query_finish(&rows);
}

static struct error *add_transfers(sqlite3 *db, struct profile *profile, share_list *shares) {
    static const enum measure measures[] = {MEASURE_COPIES, MEASURE_COPY_BYTES,
                                            MEASURE_PAGEABLE_BYTES, MEASURE_COPY_TIME,
                                            MEASURE_MEMSETS};
    return add_sums(db,
                    "SELECT k.site,"
                    " total(t.transfers) FILTER (WHERE t.direction IS NOT NULL),"
                    " total(t.bytes) FILTER (WHERE t.direction IS NOT NULL),"
                    " total(t.bytes) FILTER (WHERE t.direction IS NOT NULL AND t.pageable),"
                    " total(t.total_ns) FILTER (WHERE t.direction IS NOT NULL),"
                    " total(t.transfers) FILTER (WHERE t.direction IS NULL) "
                    "FROM transfer_totals t"
                    " LEFT JOIN origins o ON o.id = t.origin_id"
                    " LEFT JOIN stacks k ON k.id = o.stack_id "
                    "GROUP BY k.site",
                    measures, COUNT_OF(measures), profile, shares);
}

static struct error *add_syncs(sqlite3 *db, struct profile *profile, share_list *shares) {
    return add_sums(db,
                    "SELECT k.site, total(t.calls) "
                    "FROM origins o"
                    " JOIN call_totals t ON t.origin_id = o.id"
                    " LEFT JOIN stacks k ON k.id = o.stack_id "
                    "WHERE o.api_class = 'sync' GROUP BY k.site",
                    &(enum measure){MEASURE_SYNCS}, 1, profile, shares);
}

static struct error *add_memory(sqlite3 *db, struct profile *profile, share_list *shares) {
    CLEANUP(memory_clear) struct memory memory = {0};
    TRY(memory_load(db, &memory));
    add_total(&profile->run, MEASURE_ALLOCATIONS, memory.totals.allocations);
    add_total(&profile->run, MEASURE_PEAK_BYTES, memory.totals.peak_bytes);
    add_total(&profile->run, MEASURE_PINNED_BYTES, memory.totals.host_peak_bytes);
    /* A program that was stopped with memory in hand might yet have freed it. */
    profile->run.totals[MEASURE_LEAKED_BYTES] =
        reading_of(memory.totals.unproven_bytes ? NAN : (double)memory.totals.leaked_bytes, 0);
    VEC_FOREACH (holder, &memory.holders) {
        enum measure peak =
            holder->device == HOST_MEMORY ? MEASURE_PINNED_BYTES : MEASURE_PEAK_BYTES;
        add_share(shares, holder->site, MEASURE_ALLOCATIONS, holder->allocations);
        add_share(shares, holder->site, peak, holder->peak_bytes);
        add_share(shares, holder->site, MEASURE_LEAKED_BYTES, holder->leaked_bytes);
    }
    return NULL;
}

static double migrated_bytes(const struct unified_traffic *traffic) {
    return (double)traffic->to_device_bytes + traffic->to_host_bytes + traffic->peer_bytes;
}

static void add_unified(const struct unified *unified, struct profile *profile,
                        share_list *shares) {
    const struct unified_traffic *traffic = &unified->totals.traffic;
    add_total(&profile->run, MEASURE_PAGE_FAULTS,
              (double)traffic->cpu_faults + traffic->gpu_faults);
    add_total(&profile->run, MEASURE_MIGRATED_BYTES, migrated_bytes(traffic));
    VEC_FOREACH (allocation, &unified->allocations) {
        add_share(shares, allocation->site, MEASURE_MIGRATED_BYTES,
                  migrated_bytes(&allocation->traffic));
        VEC_FOREACH (toucher, &allocation->touchers)
            add_share(shares, toucher->site, MEASURE_PAGE_FAULTS, toucher->faults);
    }
}

static int by_site(const void *a, const void *b) {
    return strcmp(((const struct share *)a)->site, ((const struct share *)b)->site);
}

static void add_sites(share_list *shares, struct profile *profile) {
    VEC_SORT(shares, by_site);
    struct subject *site = NULL;
    VEC_FOREACH (share, shares) {
        if (!site || strcmp(site->name, share->site) != 0) {
            site = VEC_ADD(&profile->sites);
            site->name = TAKE(share->site);
        }
        add_total(site, share->measure, share->amount);
    }
}

static int by_times_opened(const void *a, const void *b) {
    const struct range_total *left = a, *right = b;
    if (left->work.ranges != right->work.ranges)
        return left->work.ranges > right->work.ranges ? -1 : 1;
    return strcmp(left->name, right->name);
}

static struct error *add_ranges(sqlite3 *db, struct profile *profile) {
    CLEANUP(ranges_clear) struct ranges ranges = {0};
    TRY(ranges_load(db, &ranges));
    profile->ranges_left_off = ranges.totals.count > PROFILE_MAX_RANGES;
    VEC_SORT(&ranges.totals, by_times_opened);
    for (size_t i = 0; i < ranges.totals.count && i < PROFILE_MAX_RANGES; i++) {
        const struct range_work *work = &ranges.totals.items[i].work;
        struct subject *range = VEC_ADD(&profile->ranges);
        range->name = text_copy(ranges.totals.items[i].name);
        add_total(range, MEASURE_RANGES, work->ranges);
        add_total(range, MEASURE_LAUNCHES, work->launches);
        add_total(range, MEASURE_COPIES, work->copies);
        add_total(range, MEASURE_COPY_BYTES, work->copy_bytes);
        add_total(range, MEASURE_MEMSETS, work->memsets);
        add_total(range, MEASURE_SYNCS, work->syncs);
        add_total(range, MEASURE_ALLOCATIONS, work->allocations);
        /* Its launches' own scatter is unknown, so it takes its share of the run's variance. */
        struct reading all = profile->run.totals[MEASURE_KERNEL_TIME];
        double share = all.value > 0 ? fmin(work->kernel_ns / all.value, 1) : 0;
        range->totals[MEASURE_KERNEL_TIME] = reading_of(work->kernel_ns, all.error * sqrt(share));
        add_total(range, MEASURE_COPY_TIME, work->copy_ns);
        add_total(range, MEASURE_WALL_TIME, work->host_ns);
    }
    return NULL;
}

struct error *profile_add_subjects(sqlite3 *db, const struct unified *unified,
                                   struct profile *profile) {
    CLEANUP(shares_clear) share_list shares = {0};
    TRY(add_transfers(db, profile, &shares));
    TRY(add_syncs(db, profile, &shares));
    TRY(add_memory(db, profile, &shares));
    add_unified(unified, profile, &shares);
    add_sites(&shares, profile);
    return add_ranges(db, profile);
}
