/* C++ names as people write them. A name that is not mangled is copied. The caller frees. */
#pragma once

/* With its parameters: `void ns::add<float>(float*, int)`. */
char *demangle_signature(const char *symbol);
/* Without them, and without a compiler's suffix such as `.cold`: `ns::add<float>`. */
char *demangle_name(const char *symbol);
