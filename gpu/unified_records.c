#include "gpu/unified_records.h"

#include "gpu/cupti.h"

struct error *unified_records_start(void) {
#define KIND(name)                                                    \
    {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, \
     CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name, .enable = 1}
    CUpti_ActivityUnifiedMemoryCounterConfig kinds[] = {
        KIND(BYTES_TRANSFER_HTOD),  KIND(BYTES_TRANSFER_DTOH), KIND(BYTES_TRANSFER_DTOD),
        KIND(CPU_PAGE_FAULT_COUNT), KIND(GPU_PAGE_FAULT),      KIND(THRASHING),
        KIND(THROTTLING),
    };
#undef KIND
    TRY(CUPTI_CALL(ActivityConfigureUnifiedMemoryCounter, kinds, COUNT_OF(kinds)));
    return CUPTI_CALL(ActivityEnable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}
