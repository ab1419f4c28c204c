#include "analyzer/rules/link.h"

/* Copies of 4 MiB or more. */
#define LARGE_SIZE_CLASS 23

struct error *link_rate(const struct inquiry *inquiry, int device, double *rate) {
    int64_t major = capture_device(inquiry->kernels->capture, device)->compute_major;
    QUERY(row, inquiry->db,
          "SELECT total(bytes) / total(total_ns) FROM transfer_totals"
          " WHERE device = ? AND direction IN ('HtoD', 'DtoH') AND NOT pageable AND size_class >= ?"
          " AND total_ns IS NOT NULL",
          DB_INT(device), DB_INT(LARGE_SIZE_CLASS));
    *rate = query_next(&row) && query_real(&row, 0) > 0 ? query_real(&row, 0)
            : major >= 9                                ? 50
            : major == 8                                ? 25
                                                        : 12;
    return query_finish(&row);
}
