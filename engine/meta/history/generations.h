/* Telling REPLACE TABLE from ALTER TABLE.
 *
 * A field id names one column only while each schema is an ALTER of the one before. We call such a
 * run of schemas a generation. Java's Catalog.replaceTable starts another: it commits a snapshot
 * that empties the table, and then adds a schema whose fields are numbered from 0 again, with any
 * keys and options. Older snapshots and tags stay, and the new schema does not say how it came. */
#pragma once

#include "engine/meta/store.h"

/* Whether this is the empty snapshot that a REPLACE TABLE commits. It still has the old schema. */
bool pm_snapshot_begins_replace(const pm_snapshot *snapshot);

/* Whether it is, and at the time `millis` its schema may still come. That takes moments, unless the
 * replacement has failed. */
bool pm_replace_is_under_way(const pm_snapshot *snapshot, int64_t millis);

/* The key of an option that says what stored files mean and that differs, or NULL if none does. */
const char *pm_layout_difference(const pm_schema *a, const pm_schema *b);

/* Whether the schemas have the same keys and layout options, and matching their columns by id
 * gives the same pairs, of the same types, as matching them by name. It then makes no difference
 * to a reader whether they are of one generation. */
bool pm_schemas_agree(const pm_schema *a, const pm_schema *b);

/* If the table was replaced between the two schemas, gives the id of the last schema of the older
 * one's generation. Otherwise gives -1. This may list the snapshots, so the answer is cached. */
paimon_status pm_generation_end(int64_t *out, const pm_store *store, const pm_schema *a,
                                const pm_schema *b, paimon_error *err);

/* The same for the schema `id` and the store's own, but it also gives -1 if they agree. So any
 * other answer means that the store would misread files of that schema. */
paimon_status pm_store_generation_end(int64_t *out, const pm_store *store, int64_t id,
                                      paimon_error *err);

/* Fails, with advice, if the store would misread the files of `snapshot`. */
paimon_status pm_store_check_generation(const pm_store *store, const pm_snapshot *snapshot,
                                        paimon_error *err);

/* Fails if the data file `name`, of the schema `id`, is known to come from an earlier generation
 * whose columns would be mixed up. Java lets a job that outlives a replacement commit such files.
 */
paimon_status pm_store_check_file_generation(const pm_store *store, const char *name, int64_t id,
                                             paimon_error *err);

/* Whether partitions under the schema `id` have the types of the store's. The manifests of a
 * replaced table go on listing the files that it has lost, with partitions of their own types. */
paimon_status pm_store_same_partition_types(bool *out, const pm_store *store, int64_t id,
                                            paimon_error *err);
