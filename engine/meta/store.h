/* A table's directory as it was when opened: one branch, one schema, one snapshot. */
#pragma once

#include "engine/meta/context.h"
#include "engine/meta/history/branch.h"

enum { PM_BUCKET_DYNAMIC = -1, PM_BUCKET_POSTPONE = -2 };

/* The options that planning and reading ask about often. */
typedef struct pm_settings {
  int32_t buckets;
  int32_t levels;
  bool deletion_vectors;
  bool first_row;
  bool combines_records; /* A merged row may be in no file: partial-update and aggregation. */
  bool needs_lookup; /* Whatever lifts a record from level 0 must look its key up in the rest. */
  bool hides_level_zero;
  bool unsorted_files; /* pk-clustering-override. */
  bool snapshot_ordering;
  bool row_tracking;
  bool data_evolution;
  bool file_indexes;
  bool legacy_partition_names;
  bool indexes_beside_data;
} pm_settings;

/* Shared (engine/base/object.h). */
typedef struct pm_store {
  pm_object object;
  pm_arena arena;
  paimon_context *context;
  const char *path; /* The table's directory, whatever the branch. */
  pm_branch branch;
  pm_options overrides; /* As the caller gave them. */
  pm_options options;   /* The latest schema's, with the overrides. */
  pm_settings settings;
  const pm_schema *latest;     /* The schema that gave the options; NULL for bare files. */
  const char *given_schema;    /* Its JSON if the caller gave it, so that no file need have it. */
  const pm_schema *schema;     /* The latest, or that of a snapshot chosen by the options. */
  const pm_snapshot *snapshot; /* NULL if nothing was committed. */
  bool in_the_past;
  /* If not NULL, why the newest snapshot cannot be read. `snapshot` is then NULL too, although the
   * table is not empty. Only PM_OPEN_DESPITE_DAMAGE gives such a store. */
  const char *damage;
  /* For bare files, which have no snapshot: a manifest that lists them. Otherwise NULL. */
  const struct pm_manifest *listing;
  const struct pm_overlay *overlay; /* Changes that are not committed, or NULL. */
  const struct pm_store *origin;    /* The store whose memory this one borrows, or NULL. */

  struct pm_loaded_schema *_Atomic schemas; /* A list that only grows. */
} pm_store;

/* Opens the Paimon table at `path` on `fs`. Refuses, by name, options that we cannot honour. */
paimon_status pm_store_open(pm_store **out, paimon_context *context, const pm_fs *fs,
                            const char *path, const pm_options *overrides, paimon_error *err);

typedef enum pm_open_mode {
  PM_OPEN_PLAINLY,
  /* A stream may start at a snapshot that has expired or is yet to come, so this stays at the
   * latest if the chosen one is missing. */
  PM_OPEN_FOR_STREAM,
  PM_OPEN_DESPITE_DAMAGE, /* See `damage` in pm_store. */
} pm_open_mode;

/* As pm_store_open, with the JSON of the latest schema given instead of read; NULL to read it. */
paimon_status pm_store_open_given(pm_store **out, paimon_context *context, const pm_fs *fs,
                                  const char *path, const pm_options *overrides, const char *schema,
                                  pm_open_mode mode, paimon_error *err);

/* What an earlier opening found. */
typedef struct pm_store_pin {
  const char *given_schema;
  int64_t latest_id;
  int64_t schema_id;
  const pm_snapshot *snapshot;
  bool in_the_past;
} pm_store_pin;

/* Opens the table as it was then, without asking what is latest now. */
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

/* Returns `status`. If that is a missing file and the store's snapshot is gone too, says so. */
paimon_status pm_store_explain_absence(const pm_store *store, paimon_status status,
                                       paimon_error *err);

/* Fails if the store was opened despite a damaged snapshot. */
static inline paimon_status pm_store_check_intact(const pm_store *store, paimon_error *err) {
  return store->damage == NULL ? PAIMON_OK : pm_corrupt(err, "%s", store->damage);
}

/* 0 if it has none. */
static inline int64_t pm_store_snapshot_id(const pm_store *store) {
  return store->snapshot == NULL ? 0 : store->snapshot->id;
}

static inline bool pm_store_has_key(const pm_store *store) {
  return store->schema->key.count > 0;
}
