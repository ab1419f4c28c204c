/* Turns code addresses into a module and an offset, for the collector to resolve. */
#pragma once

#include <stdbool.h>

#include "common/record.h"

/* Fills `frame` for a return address. Returns false if the address is in this library. */
bool modules_locate(uintptr_t address, struct stack_frame *frame);
