#pragma once

#include "common/error.h"

/* Writes a line for the user to standard error, with control characters made harmless. */
void say(const char *format, ...) PRINTF_LIKE(1);
