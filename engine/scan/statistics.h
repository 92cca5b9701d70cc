/* Tests a filter against the statistics in manifests, to rule out manifests, partitions and files.
 * The predicates here are over the columns of the store's schema. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* Whether every value stored as `from` reads unchanged as `to`, so that statistics and indexes of
 * older files still hold. */
bool pm_type_keeps_values(const paimon_type *from, const paimon_type *to);

bool pm_manifest_may_match(const pm_schema *schema, const pm_manifest_meta *meta,
                           const pm_predicate *predicate);
bool pm_partition_may_match(const pm_schema *schema, pm_slice partition,
                            const pm_predicate *predicate);
/* Whether any record of the file may match. */
paimon_status pm_file_may_match(bool *out, const pm_store *store, const pm_entry *entry,
                                const pm_predicate *predicate, paimon_error *err);
/* The bounds of a column of `schema` in a file that was written with that schema. */
pm_bounds pm_file_column_bounds(const pm_schema *schema, const pm_data_file *file, size_t column);
