/* Writes the rows of a user's query as they come, in constant memory. Values are never rounded. */
#pragma once

#include "db/query.h"

/* Each steps the query to its end, or until the stream fails. The caller then finishes it. */
void result_write_text(struct query *query, FILE *out);
void result_write_csv(struct query *query, FILE *out);
/* An array of objects. */
void result_write_json(struct query *query, FILE *out);
