/* Byte strings that identify files and buckets, for use as keys of maps. Each function replaces the
 * content of `out`. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* The entries that add and delete the same file get the same name. */
static inline paimon_status pm_entry_name(pm_buffer *out, const pm_entry *entry,
                                          paimon_error *err) {
  out->size = 0;
  pm_entry_identity(out, entry);
  return pm_buffer_check(out, err);
}

static inline paimon_status pm_bucket_name(pm_buffer *out, pm_slice partition, int32_t bucket,
                                           paimon_error *err) {
  out->size = 0;
  pm_buffer_append(out, &bucket, sizeof bucket);
  return pm_buffer_push(out, partition.data, partition.size, err);
}
