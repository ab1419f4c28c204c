#pragma once

#include "collector/programs/sampler/recorder.h"

struct sampling {
    int device;
    const char *uuid; /* In NVIDIA's text form. */
    struct recorder recorder;
};

/* Samples the device until the run ends or turns out to use another GPU. It rotates the sets of
 * metrics, and lengthens the interval as far as it must to stay within half a core. */
struct error *sampling_run(struct sampling *sampling);
