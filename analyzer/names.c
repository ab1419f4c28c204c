#include "analyzer/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#include "common/alloc.h"
#include "common/prefix.h"

/* Template arguments up to this long are kept whole. */
enum { MAX_ARGUMENTS = 36 };

static const char ANONYMOUS[] = "(anonymous namespace)::";

/* Words in template arguments that say nothing of what a kernel does. */
// clang-format off
static const char *const plumbing[] = {
    "bool", "char", "short", "int", "long", "unsigned", "signed", "float", "double", "void",
    "const", "true", "false", "lambda", "operator", "auto", "decltype", "[Aa]rray", "tuple", "pair",
    "complex", "integral_constant", "*[Hh]alf", "*[Ff]loat16", "__nv_*", "*olicy*",
    /* PyTorch's wrappers of functors. */
    "TensorIterator*", "gpu_kernel_impl*", "*naryFunctor", "*naryOp*Functor", "ReduceOp",
    "func_wrapper_t", "TensorList*Metadata", "*OffsetCalculator", "*With*Cast", "OpaqueType",
    "Scalar",
};
// clang-format on

static bool is_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

/* Drops namespaces and classes from each name, in place. */
static void drop_scopes(char *text) {
    char *end = text;
    for (const char *at = text; *at;) {
        if (starts_with(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (at[0] == ':' && at[1] == ':' && end > text && is_word(end[-1])) {
            while (end > text && is_word(end[-1]))
                end--;
            at += 2;
        } else if (at[0] == ' ' && at[1] == '>') {
            at++;
        } else {
            *end++ = *at++;
        }
    }
    *end = '\0';
}

/* If the text ends in `close`, cuts it at the matching `open` and returns what was between. */
static char *cut_brackets(char *text, char open, char close) {
    size_t length = strlen(text);
    if (!length || text[length - 1] != close)
        return NULL;
    int depth = 0;
    for (char *at = text + length - 1; at > text; at--) {
        depth += (*at == close) - (*at == open);
        if (depth == 0) {
            *at = text[length - 1] = '\0';
            return at + 1;
        }
    }
    return NULL;
}

/* The first word of the arguments that is not plumbing, such as a functor's name, or NULL. */
static const char *telling_word(char *arguments) {
    for (char *word; (word = strsep(&arguments, " ,<>(){}[]&*:#-"));) {
        bool tells = strlen(word) > 2 && !isdigit((unsigned char)*word);
        for (size_t i = 0; tells && i < COUNT_OF(plumbing); i++)
            tells = fnmatch(plumbing[i], word, 0) != 0;
        if (tells)
            return word;
    }
    return NULL;
}

char *kernel_short_name(const char *name) {
    AUTO_FREE char *text = text_copy(name);
    drop_scopes(text);
    bool is_function = cut_brackets(text, '(', ')') != NULL;
    char *arguments = cut_brackets(text, '<', '>');
    /* A return type stands before the last space. */
    const char *space = is_function ? strrchr(text, ' ') : NULL;
    const char *base = space ? space + 1 : text;
    if (!*base)
        return text_copy(name);
    /* After its tile size, the name of a cuBLAS kernel gives only details of its tuning. */
    char *tuning = fnmatch("sm*_tilesize*", base, 0) == 0 ? strstr(base, "_tilesize") : NULL;
    if (tuning)
        *strchrnul(tuning + 1, '_') = '\0';
    if (!arguments)
        return text_copy(base);
    if (fnmatch("Kernel*", base, 0) == 0 && fnmatch("cutlass_*", arguments, 0) == 0)
        return text_copy(telling_word(arguments) ?: base);
    if (strlen(arguments) <= MAX_ARGUMENTS)
        return text_format("%s<%s>", base, arguments);
    return text_format("%s<%s>", base, telling_word(arguments) ?: "…");
}
