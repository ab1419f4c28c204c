#pragma once

/* A chunk is the rows of an event table whose id, divided by this, is the same. */
#define CHUNK_ROWS 1024
