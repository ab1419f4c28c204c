#include "analyzer/gate/rules.h"

#include <ctype.h>
#include <ini.h>
#include <strings.h>

#include "analyzer/compare/text_file.h"
#include "analyzer/gate/rule_values.h"
#include "common/nearest.h"

#define MAX_PATTERN_BYTES 4096

const char *const rule_kind_words[RULE_OFF] = {"max", "min", "tolerance"};

struct reader {
    const char *at, *end;
    int line;
    enum scope scope; /* 0 before the first section. */
    char *pattern;
    struct rules *rules;
    struct error *error; /* The first. It ends the reading. */
};

static char *trimmed(const char *start, const char *end) {
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return must(strndup(start, end - start));
}

static char *unquoted(char *text) {
    size_t length = strlen(text);
    if (length < 2 || *text != '"' || text[length - 1] != '"')
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

/* The index of `typed` among `words`, or an error that names the nearest. */
static struct error *find_word(const char *what, const char *typed, const char *const *words,
                               int count, int *index) {
    struct nearest search = {typed};
    for (*index = 0; *index < count; ++*index) {
        if (!strcasecmp(typed, words[*index]))
            return NULL;
        nearest_consider(&search, words[*index]);
    }
    return error_create(ERROR_INPUT, "unknown %s '%.80s'; the nearest is '%s'", what, typed,
                        search.name);
}

/* The bracket that closes a heading is the first with nothing but a comment after it. */
static const char *heading_end(const char *heading) {
    for (const char *end = strchr(heading, ']'); end; end = strchr(end + 1, ']'))
        if (strchr(";#", end[1 + strspn(end + 1, " \t")]))
            return end;
    return NULL;
}

static struct error *read_heading(struct reader *reader, const char *heading) {
    const char *end = heading_end(heading);
    if (!end)
        return error_create(ERROR_INPUT, "a section's heading must end in ']'");
    if (end - heading > MAX_PATTERN_BYTES)
        return error_create(ERROR_INPUT, "a heading has at most %d bytes", MAX_PATTERN_BYTES);
    AUTO_FREE char *inside = trimmed(heading + 1, end);
    size_t length = strcspn(inside, " \t:");
    AUTO_FREE char *word = must(strndup(inside, length));
    const char *words[] = {scope_word(SCOPE_RUN), scope_word(SCOPE_KERNEL),
                           scope_word(SCOPE_RANGE)};
    int index;
    TRY(find_word("section", word, words, COUNT_OF(words), &index));
    reader->scope = 1 << index;

    const char *pattern = unquoted(inside + length + strspn(inside + length, " \t:"));
    if (reader->scope == SCOPE_RUN && *pattern)
        return error_create(ERROR_INPUT, "[run] takes no pattern");
    if (reader->scope != SCOPE_RUN && !*pattern)
        return error_create(ERROR_INPUT, "[%s] needs a pattern; [%s *] matches all", word, word);
    free(reader->pattern);
    reader->pattern = *pattern ? text_copy(pattern) : NULL;
    return NULL;
}

static struct error *find_measure(const char *name, enum scope scope, enum measure *measure) {
    *measure = measure_find(name, 0);
    bool known = *measure < MEASURE_COUNT;
    if (known && measure_info(*measure).scopes & scope)
        return NULL;
    struct nearest search = {name};
    for (int other = 0; other < MEASURE_COUNT; other++)
        if (measure_info(other).scopes & scope)
            nearest_consider(&search, measure_info(other).name);
    return error_create(ERROR_INPUT,
                        known ? "'%s' is no metric of a %s; the nearest is '%s'"
                              : "unknown metric '%s' of a %s; the nearest is '%s'",
                        name, scope_word(scope), search.name);
}

static struct error *read_defaults(struct reader *reader, const char *value) {
    if (reader->scope != SCOPE_RUN)
        return error_create(ERROR_INPUT, "'defaults' belongs under [run]");
    reader->rules->without_defaults = strcasecmp(value, "off") == 0;
    if (!reader->rules->without_defaults && strcasecmp(value, "on") != 0)
        return error_create(ERROR_INPUT, "unknown value '%.80s'; write on or off", value);
    return NULL;
}

static struct error *refuse_plain_key(const char *key, enum scope scope) {
    struct nearest search = {key};
    nearest_consider(&search, "defaults");
    if (nearest_likely(&search))
        return error_create(ERROR_INPUT, "unknown key '%s'; the nearest is 'defaults'", key);
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        if (measure_info(measure).scopes & scope)
            nearest_consider(&search, measure_info(measure).name);
    const char *name = strcmp(search.name, "defaults") != 0 ? search.name : "launches";
    return error_create(ERROR_INPUT,
                        "unknown key '%s'; the nearest are '%s.max', '%s.min' and '%s.tolerance'",
                        key, name, name, name);
}

static struct error *read_rule(struct reader *reader, const char *key, const char *value) {
    if (!reader->scope)
        return error_create(ERROR_INPUT,
                            "'%s' needs [run], [kernel PATTERN] or [range PATTERN] above it", key);
    if (!strcasecmp(key, "defaults"))
        return read_defaults(reader, value);
    const char *dot = strrchr(key, '.');
    if (!dot)
        return refuse_plain_key(key, reader->scope);
    if (reader->rules->list.count == RULES_MAX_COUNT)
        return error_create(ERROR_INPUT, "a file holds at most %d rules", RULES_MAX_COUNT);

    struct rule rule = {reader->line, reader->scope};
    AUTO_FREE char *name = trimmed(key, dot);
    TRY(find_measure(name, reader->scope, &rule.measure));
    int kind;
    TRY(find_word("key", dot + 1, rule_kind_words, RULE_OFF, &kind));
    rule.kind = kind == RULE_TOLERANCE && !strcasecmp(value, "off") ? RULE_OFF : kind;
    if (rule.kind == RULE_TOLERANCE && !measure_in_baseline(rule.measure))
        return error_create(ERROR_INPUT, "a baseline does not keep %s; give it a min or a max",
                            name);
    if (rule.kind == RULE_TOLERANCE)
        TRY(rule_parse_tolerance(value, rule.measure, &rule.tolerance));
    else if (rule.kind != RULE_OFF)
        TRY(rule_parse_limit(value, rule.measure, &rule.limit));
    rule.pattern = text_copy(reader->pattern);
    *VEC_ADD(&reader->rules->list) = rule;
    return NULL;
}

static int take_pair(void *context, const char *section, const char *key, const char *value) {
    (void)section;
    struct reader *reader = context;
    AUTO_FREE char *bare = trimmed(value, value + strcspn(value, "#;"));
    reader->error = read_rule(reader, key, unquoted(bare));
    return 1;
}

/* Hands inih one line, without the indent that it would take for a continuation. Headings are read
 * here, because inih cuts them at 49 bytes and at the first ']', and kernel names outgrow both. */
static char *next_line(char *buffer, int size, void *context) {
    struct reader *reader = context;
    if (reader->error || reader->at == reader->end)
        return NULL;
    const char *end = reader->at;
    while (end < reader->end && *end != '\n' && *end != '\r')
        end++;
    AUTO_FREE char *raw = must(strndup(reader->at, end - reader->at));
    /* Text pasted from a web page has no-break spaces, of two bytes each. */
    for (char *space = raw; (space = strstr(space, "\u00a0"));)
        space[0] = space[1] = ' ';
    AUTO_FREE char *line = trimmed(raw, strchr(raw, '\0'));
    reader->at = end + (end < reader->end);
    if (reader->at < reader->end && end[0] == '\r' && end[1] == '\n')
        reader->at++;
    reader->line++;

    *buffer = '\0';
    if (*line == '[')
        reader->error = read_heading(reader, line);
    else if (!strchr(";#", *line) && snprintf(buffer, size, "%s", line) >= size - 1)
        reader->error = error_create(ERROR_INPUT, "a rule has at most %d bytes", size - 2);
    return reader->error ? NULL : buffer;
}

struct error *rules_parse(const char *text, size_t size, struct rules *rules) {
    TRY(text_file_begin(&text, &size));
    struct reader reader = {text, text + size, .rules = rules};
    int bad_line = ini_parse_stream(next_line, &reader, take_pair, &reader);
    free(reader.pattern);
    if (bad_line) {
        error_destroy(reader.error);
        return error_create(ERROR_INPUT, "line %d: expected a rule such as 'launches.max = 100'",
                            bad_line);
    }
    return error_context(reader.error, "line %d", reader.line);
}

struct error *rules_read(const char *path, struct rules *rules) {
    AUTO_FREE char *text = NULL;
    size_t size;
    TRY(text_file_read(path, RULES_MAX_BYTES, &text, &size));
    return error_context(rules_parse(text, size, rules), "%s", path);
}

void rules_clear(struct rules *rules) {
    VEC_FOREACH (rule, &rules->list)
        free(rule->pattern);
    VEC_FREE(&rules->list);
}
