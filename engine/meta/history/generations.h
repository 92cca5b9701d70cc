/* Distinguishes REPLACE TABLE from ALTER TABLE in a table's history.
 *
 * A field id keeps its meaning only while each schema is an ALTER of the one before. We call such a
 * run of schemas a generation. Java's Catalog.replaceTable starts a new one: it commits a snapshot
 * that empties the table, and then adds a schema whose fields are numbered from 0 again, with any
 * keys and options. Older snapshots and tags remain, and nothing in the new schema marks it as a
 * replacement. */
#pragma once

#include "engine/meta/store.h"

/* Whether this is the empty snapshot that a REPLACE TABLE commits. It still has the old schema. */
bool pm_snapshot_begins_replace(const pm_snapshot *snapshot);

/* Whether the snapshot begins a REPLACE TABLE whose new schema may still be published at the time
 * `millis`. The schema follows within moments, unless the replacement has failed. */
bool pm_replace_is_under_way(const pm_snapshot *snapshot, int64_t millis);

/* Returns the key of an option that differs between the schemas and defines how files are to be
 * read, or NULL if there is none. */
const char *pm_layout_difference(const pm_schema *a, const pm_schema *b);

/* Whether the schemas have the same keys, no pm_layout_difference, and columns that match by name
 * exactly as they do by id, with equal types. If so, a reader need not know whether they belong to
 * one generation. */
bool pm_schemas_agree(const pm_schema *a, const pm_schema *b);

/* If a REPLACE TABLE lies between the two schemas, gives the id of the last schema before the first
 * such replacement. Otherwise gives -1. This may list the snapshots, so it is cached. */
paimon_status pm_generation_end(int64_t *out, const pm_store *store, const pm_schema *a,
                                const pm_schema *b, paimon_error *err);

/* Like pm_generation_end, for the schema `id` and the store's own, but also gives -1 if
 * pm_schemas_agree. Any other result means that the store would misread files of schema `id`. */
paimon_status pm_store_generation_end(int64_t *out, const pm_store *store, int64_t id,
                                      paimon_error *err);

/* Fails, with advice, if the store would misread the files of `snapshot`. */
paimon_status pm_store_check_generation(const pm_store *store, const pm_snapshot *snapshot,
                                        paimon_error *err);

/* Fails if the data file `name`, written with the schema `id`, is known to belong to an earlier
 * generation whose columns would be mixed up with the present ones. Java lets a job that was
 * started before a replacement commit such files after it. */
paimon_status pm_store_check_file_generation(const pm_store *store, const char *name, int64_t id,
                                             paimon_error *err);

/* Finds out whether the schema `id` has the same partition types as the store's. After a
 * replacement, manifests still have entries for the removed files, whose partitions are of the old
 * types. */
paimon_status pm_store_same_partition_types(bool *out, const pm_store *store, int64_t id,
                                            paimon_error *err);
