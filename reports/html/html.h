/* The HTML report: one file that needs nothing else. Neither function closes `out`. */
#pragma once

#include <stdio.h>

#include "common/error.h"

struct capture;
struct comparison;

struct error *html_write_report(struct capture *capture, FILE *out);
struct error *html_write_diff(const struct comparison *comparison, FILE *out);
