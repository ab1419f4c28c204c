/* Shorthand for the page's JSON, whose types stand in page/types.d.ts. */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"
#include "reports/escape.h"

static inline json_t *json_from_flag(bool flag) {
    return json_boolean(flag);
}

static inline json_t *json_as_it_is(json_t *value) {
    return value;
}

/* Text, a flag, a number, or JSON, which is taken over. NULL and NAN give null. */
#define JSON_OF(value) \
    _Generic((value),                   \
        char *: json_from_text,         \
        const char *: json_from_text,   \
        bool: json_from_flag,           \
        json_t *: json_as_it_is,        \
        default: json_from_number)(value)

#define PUT(object, key, value) json_object_set_new_nocheck(object, key, JSON_OF(value))
/* A member of a struct, under its own name. */
#define PUT_MEMBER(object, from, member) PUT(object, #member, (from)->member)
#define APPEND(array, value) json_array_append_new(array, JSON_OF(value))

/* These return an empty container that its parent owns. */
static inline json_t *put_array(json_t *object, const char *key) {
    json_t *array = must(json_array());
    PUT(object, key, array);
    return array;
}

static inline json_t *put_object(json_t *object, const char *key) {
    json_t *inner = must(json_object());
    PUT(object, key, inner);
    return inner;
}

static inline json_t *append_object(json_t *array) {
    json_t *object = must(json_object());
    APPEND(array, object);
    return object;
}
