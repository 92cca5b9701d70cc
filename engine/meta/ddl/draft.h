/* A draft is a schema that is being created or altered, and has not been published yet. */
#pragma once

#include "engine/base/json.h"
#include "engine/meta/schema.h"

/* A draft owns nothing. All that it points to is in `arena`, or outlives it. */
typedef struct pm_draft {
  pm_arena *arena;
  int64_t id;
  const paimon_type *row;
  int32_t next_field_id;
  pm_names partition;
  pm_names primary_key;
  pm_options options;
  const char *comment;     /* Or NULL. */
  const pm_json *previous; /* The JSON of the previous schema, or NULL. */
} pm_draft;

/* Starts the successor of `schema`, which was parsed from `text` and must outlive the draft. */
paimon_status pm_draft_after(pm_draft *out, pm_arena *arena, const pm_schema *schema, pm_slice text,
                             paimon_error *err);

/* Adds the members of a schema file to the empty object `schema`. */
void pm_draft_to_json(pm_json *schema, const pm_draft *draft);
/* Appends the file's text. Members of the previous file that we do not know are carried over, in
 * fields and types too. */
paimon_status pm_draft_print(pm_buffer *out, const pm_draft *draft, paimon_error *err);
