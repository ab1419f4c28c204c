#pragma once

#include "analyzer/capture.h"
#include "analyzer/sampled/evidence.h"

/* Adds a notice if a process that was not traced used the device, since the counters cannot tell
 * whose work they count. */
struct error *sampled_note_strangers(sqlite3 *db, const struct device *device,
                                     const struct evidence *evidence);
