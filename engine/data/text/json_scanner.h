/* Reads the JSON that spells a cell's value, such as an array or a variant. Metadata goes through
 * cJSON (engine/base/json.h). Values cannot: their strings may hold NUL, and cJSON would allocate
 * for each node of each row. */
#pragma once

#include "engine/base/arena.h"

typedef enum pm_json_kind {
  PM_JSON_NULL,
  PM_JSON_BOOLEAN,
  PM_JSON_NUMBER,
  PM_JSON_STRING,
  PM_JSON_ARRAY,
  PM_JSON_OBJECT,
} pm_json_kind;

typedef struct pm_json_value {
  pm_json_kind kind;
  pm_slice name; /* The key, if this is an object's member. Like `text`, a NUL follows it. */
  pm_slice text; /* A string's content, or the spelling of a number, "true" or "false". */
  size_t count;  /* The number of items or members. */
  const struct pm_json_value *first;
  const struct pm_json_value *next;
} pm_json_value;

/* Parses one document, after any byte-order mark, into `arena`. Fails with PAIMON_CORRUPT. */
paimon_status pm_json_scan(const pm_json_value **out, pm_arena *arena, pm_slice text,
                           paimon_error *err);
