/* Reads the metadata that Java records for single columns of a Parquet or ORC file. It is in the
 * file's ARROW:schema entry, which is an Arrow IPC message in base64. */
#pragma once

#include "engine/base/arena.h"

typedef struct pm_field_metadata {
  pm_slice message;
  size_t pairs; /* The offset of the column's keys and values in `message`, or 0. */
} pm_field_metadata;

/* Finds the metadata of a top-level column in `encoded`, the ARROW:schema text, which it decodes
 * into `arena`. As in Java, a malformed schema gives no metadata and no error. */
paimon_status pm_field_metadata_read(pm_field_metadata *out, pm_arena *arena, pm_slice encoded,
                                     const char *column, paimon_error *err);
/* Returns the value of `key`. Its `data` is NULL if there is no such key. */
pm_slice pm_field_metadata_get(const pm_field_metadata *metadata, const char *key);
