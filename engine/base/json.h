/* JSON. Numbers keep their text, since Paimon's metadata has 64-bit integers and values have
 * 38-digit decimals; strings may hold NUL; nothing depends on the locale or on global state. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

typedef enum pm_json_kind {
  PM_JSON_NULL,
  PM_JSON_BOOLEAN,
  PM_JSON_NUMBER,
  PM_JSON_STRING,
  PM_JSON_ARRAY,
  PM_JSON_OBJECT,
} pm_json_kind;

typedef struct pm_json {
  pm_json_kind kind;
  pm_slice name; /* Of an object's member. Like `text`, it is followed by a NUL. */
  pm_slice text; /* A string's content, or the spelling of a number, "true" or "false". */
  size_t count;  /* Of items or members. */
  const struct pm_json *first;
  const struct pm_json *next;
} pm_json;

/* Parses one document, after any byte-order mark, into `arena`. Fails with PAIMON_CORRUPT. */
paimon_status pm_json_parse(const pm_json **out, pm_arena *arena, pm_slice text, paimon_error *err);

/* A member; NULL if it is absent or null, or if `object` is NULL or no object. */
const pm_json *pm_json_member(const pm_json *object, const char *name);
/* A member's string; NULL if there is none. */
const char *pm_json_string(const pm_json *object, const char *name);
/* Stores an integer member. If it is absent, fails when `required` and else leaves `*out`. */
paimon_status pm_json_integer(int64_t *out, const pm_json *object, const char *name, bool required,
                              paimon_error *err);

/* Appends `text` as a quoted string. */
void pm_json_quote(pm_buffer *out, pm_slice text);
/* Appends `value` without spaces. */
void pm_json_print(pm_buffer *out, const pm_json *value);
