/* What a resolved call stack shows, and which of its frames is the user's own line. */
#pragma once

#include "collector/map.h"
#include "collector/symbolizer.h"

typedef VEC(struct frame *) frame_path;

/* Replaces `path` with the frames to show, innermost first. Python's frames stand in place of the
 * interpreter's. */
void site_arrange(struct location *const *locations, size_t count, frame_path *path);

/* Marks the frames that turn out not to be the user's: the host functions of `kernels`, whose keys
 * are signatures, and the insides of libraries that are linked into the program. */
void site_disown(frame_path *path, const struct map *kernels);

/* NULL if none of the frames is the user's. */
const struct frame *site_choose(frame_path *path);
/* "function at file:line", or as much of that as is known. The caller frees it. */
char *site_describe(const struct frame *frame);
