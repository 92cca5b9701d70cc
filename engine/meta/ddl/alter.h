/* Changes to a schema, as paimon_table_alter takes them:
 *
 *   ADD [COLUMN] path type [DEFAULT constant] [COMMENT 'text'] [FIRST | AFTER name]
 *   DROP [COLUMN] path
 *   RENAME [COLUMN] path TO name
 *   ALTER [COLUMN] path { [SET DATA] TYPE type | SET NOT NULL | DROP NOT NULL }
 *   ALTER [COLUMN] path { SET DEFAULT constant | DROP DEFAULT | COMMENT 'text' }
 *   ALTER [COLUMN] path { FIRST | AFTER name }
 *   SET (key = value, ...)
 *   RESET (key, ...)
 *   COMMENT 'text'
 *
 * A path is a column, or leads into one: `address.city`, `items.element.price`, `m.value.x`. */
#pragma once

#include "engine/data/type/tokens.h"
#include "engine/meta/ddl/draft.h"

typedef struct pm_change {
  pm_draft *draft;
  pm_parser parser;
  bool has_data; /* Whether the table has a snapshot. */
  bool retypes;  /* Set if a type has changed, or has become NOT NULL. */
  /* With `retypes`: the position of the top-level column that holds that type. */
  size_t column;
  const char *placed; /* The top-level column that was added or moved, or NULL. */
  bool appends;       /* Whether `placed` was added at the end, with no FIRST or AFTER. */
} pm_change;

/* Parses the change and applies it to the draft, which the caller must then validate as a whole. */
paimon_status pm_change_apply(pm_change *change);
/* Parses and applies the list of options after SET, or after RESET if `resets`. */
paimon_status pm_change_options(pm_change *change, bool resets);

/* Fails unless a table that has data may go from the options `before` to those `after`. */
paimon_status pm_options_check_change(const pm_options *before, const pm_options *after,
                                      paimon_error *err);
