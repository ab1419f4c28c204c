/* A second client of CUPTI, in a library that the program loads for itself alone. */
#pragma once

/* Returns 0, or what went wrong. */
__attribute__((visibility("default"))) int rival_act(const char *deed);
