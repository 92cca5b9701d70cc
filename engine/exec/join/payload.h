/* Gathers a variable of a join's table for the rows that have matched. Numbers are read where the
 * collector has them. Strings are put into one dictionary first, so that a match copies only a
 * code. */
#pragma once

#include "engine/exec/join/table.h"

typedef struct pm_payload_column {
  size_t variable;
  paimon_layout layout;
  /* These are indexed by pm_row_id_frame. Entry 0 is a frame of one NULL. */
  const void **values; /* The numbers, or the codes of the strings. */
  const uint8_t **validities;
  bool has_nulls; /* Whether any other frame may have a NULL. */
  paimon_vector *dictionary;
} pm_payload_column;

/* The column lives in `memory`. It declines a nested layout. */
paimon_status pm_payload_column_init(pm_payload_column *out, pm_join_memory *memory,
                                     const pm_join_table *table, pm_payload payload,
                                     paimon_error *err);

/* Makes a vector of the listed rows. If `may_lack_rows`, an id may be 0, which gives NULL. The
 * caller releases `*out`, even on failure. */
paimon_status pm_payload_gather(paimon_vector **out, const pm_payload_column *column,
                                const pm_row_id *ids, size_t count, bool may_lack_rows,
                                paimon_error *err);
