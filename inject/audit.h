/* Checks the records that came against the work that was launched. CUPTI does not say when another
 * of its clients has turned records off or taken them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

/* From the launching thread, for work that CUPTI was set to trace. */
void audit_kernel_launched(struct thread *thread);
void audit_graph_launched(void);
/* A kernel has gone into some graph, so graphs can be expected to give records. */
void audit_graph_has_kernel(void);

/* Kernel records that came, outside graphs and from them, and records that CUPTI says it dropped.
 */
void audit_records_came(uint64_t eager, uint64_t from_graphs);
void audit_records_dropped(uint64_t count);

struct audit {
    uint64_t kernels, graphs;
};

/* Before and after the last flush: other threads may still be launching. What is missing is written
 * as a loss, and, unless it is `explained` already, with a notice. */
struct audit audit_begin(void);
void audit_finish(const struct audit *launched, bool explained);
