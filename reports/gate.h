/* The verdict of a gate, for people and for CI systems. */
#pragma once

#include "analyzer/gate/gate.h"
#include "reports/document.h"

/* For the terminal and for Markdown. The caller destroys it. */
struct document *gate_document(const struct gate *gate);

/* One test case for each check. */
void gate_write_junit(const struct gate *gate, FILE *out);
