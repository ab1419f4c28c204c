/* The cap on the memory of commands that read captures, which anyone may have made. */
#pragma once

/* Beyond it, allocation fails, and the command ends with one line and exit status 2. */
void memory_cap_apply(void);
/* Call before starting another program, which would inherit the cap. */
void memory_cap_lift(void);
