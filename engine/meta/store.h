/* A store is a table as it was when it was opened: one branch, one schema and one snapshot. */
#pragma once

#include "engine/meta/context.h"
#include "engine/meta/history/branch.h"

enum { PM_BUCKET_DYNAMIC = -1, PM_BUCKET_POSTPONE = -2 };

/* The parsed values of the options that planning and reading use often. */
typedef struct pm_settings {
  int32_t buckets;
  int32_t levels;
  bool deletion_vectors;
  bool first_row;
  /* Whether the records of one key are combined, as by a sum, instead of one being chosen. */
  bool combines_records;
  bool needs_lookup; /* Whether compacting a new (level-0) file looks up its keys' older records. */
  bool hides_level_zero; /* Whether reads skip new files until they are compacted. */
  bool unsorted_files;   /* The option pk-clustering-override: files are not sorted by key. */
  bool snapshot_ordering;
  bool row_tracking;
  bool data_evolution;
  bool file_indexes;
  bool legacy_partition_names;
  bool indexes_beside_data;
} pm_settings;

/* Reference-counted (engine/base/object.h). */
typedef struct pm_store {
  pm_object object;
  pm_arena arena;
  paimon_context *context;
  const char *path; /* The table's directory, whatever the branch. */
  pm_branch branch;
  pm_options overrides; /* The options that the caller opened the table with. */
  pm_options options;   /* The latest schema's options, merged with the overrides. */
  pm_settings settings;
  const pm_schema *latest; /* The schema that gave the options; NULL for bare files. */
  /* The JSON of `latest` if the caller supplied it, and otherwise NULL. */
  const char *given_schema;
  /* The latest schema, or that of the snapshot which the options select. */
  const pm_schema *schema;
  const pm_snapshot *snapshot; /* NULL if nothing was committed. */
  bool in_the_past;            /* Whether the options selected the snapshot, by time travel. */
  /* If not NULL, the reason why the newest snapshot cannot be read. `snapshot` is then NULL,
   * although the table is not empty. This happens only with PM_OPEN_DESPITE_DAMAGE. */
  const char *damage;
  /* For bare files (bare/bare_files.h), a manifest made from listing them. Otherwise NULL. */
  const struct pm_manifest *listing;
  const struct pm_overlay *overlay; /* Changes that are not committed, or NULL. */
  const struct pm_store *origin;    /* The store whose memory this one borrows, or NULL. */

  /* The other schemas loaded so far. The list only grows. */
  struct pm_loaded_schema *_Atomic schemas;
} pm_store;

/* Opens the Paimon table at `path` on `fs`. Fails, naming the option, if it has one that we cannot
 * honour. */
paimon_status pm_store_open(pm_store **out, paimon_context *context, const pm_fs *fs,
                            const char *path, const pm_options *overrides, paimon_error *err);

typedef enum pm_open_mode {
  PM_OPEN_PLAINLY,
  /* For streaming reads, which may start at a snapshot that has expired or does not exist yet. If
   * the selected snapshot is missing, this mode opens the latest. */
  PM_OPEN_FOR_STREAM,
  PM_OPEN_DESPITE_DAMAGE, /* See `damage` in pm_store. */
} pm_open_mode;

/* Like pm_store_open, but if `schema` is not NULL, it is the JSON to use as the latest schema. */
paimon_status pm_store_open_given(pm_store **out, paimon_context *context, const pm_fs *fs,
                                  const char *path, const pm_options *overrides, const char *schema,
                                  pm_open_mode mode, paimon_error *err);

/* Names the schemas and the snapshot at which pm_store_open_pinned opens a table. */
typedef struct pm_store_pin {
  const char *given_schema;
  int64_t latest_id;
  int64_t schema_id;
  const pm_snapshot *snapshot;
  bool in_the_past;
} pm_store_pin;

/* Opens the table at the state in `pin`, without looking for the latest schema or snapshot. */
paimon_status pm_store_open_pinned(pm_store **out, paimon_context *context, const pm_fs *fs,
                                   const char *path, const pm_options *overrides,
                                   const pm_store_pin *pin, paimon_error *err);
/* A store with no schema yet, for the caller to fill. */
paimon_status pm_store_new(pm_store **out, paimon_context *context, const pm_fs *fs,
                           const char *path, const pm_options *overrides, paimon_error *err);
/* A store with the schema and options of `base`, at `snapshot`, which it retains. */
paimon_status pm_store_derive(pm_store **out, const pm_store *base, const pm_snapshot *snapshot,
                              paimon_error *err);

/* The schema with this id, which lives as long as the store. Thread-safe. */
paimon_status pm_store_schema(const pm_schema **out, const pm_store *store, int64_t id,
                              paimon_error *err);

/* Returns `status`. If that is PAIMON_NOT_FOUND and the store's snapshot is gone too, the message
 * then says that the snapshot has expired or been rolled back. */
paimon_status pm_store_explain_absence(const pm_store *store, paimon_status status,
                                       paimon_error *err);

/* Fails if the store was opened despite a damaged snapshot. */
static inline paimon_status pm_store_check_intact(const pm_store *store, paimon_error *err) {
  return store->damage == NULL ? PAIMON_OK : pm_corrupt(err, "%s", store->damage);
}

static inline int64_t pm_store_snapshot_id(const pm_store *store) {
  return store->snapshot == NULL ? 0 : store->snapshot->id;
}

static inline bool pm_store_has_key(const pm_store *store) {
  return store->schema->key.count > 0;
}
