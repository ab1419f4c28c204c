#include "common/vocabulary.h"

#include <stddef.h>

#define WORD(id, word) word,
#define DEFINE(name, list, count) const char *const name##_words[count] = {list(WORD)};
VOCABULARIES(DEFINE)
