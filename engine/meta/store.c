#include "engine/meta/store.h"

#include "engine/base/options/merge_engines.h"
#include "engine/data/text/parse.h"
#include "engine/meta/bare/bare_columns.h"
#include "engine/meta/bare/bare_files.h"
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/history/branch_listing.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/history/travel.h"
#include "engine/meta/options/option_rules.h"

typedef struct pm_loaded_schema {
  struct pm_loaded_schema *next;
  pm_schema *schema;
} pm_loaded_schema;

static void store_clear(void *self) {
  pm_store *store = self;
  for (pm_loaded_schema *loaded = store->schemas, *next; loaded != NULL; loaded = next) {
    next = loaded->next;
    pm_release(loaded->schema);
    free(loaded);
  }
  pm_release(store->listing);
  pm_release(store->overlay);
  pm_release(store->origin);
  pm_release(store->snapshot);
  pm_release(store->schema);
  pm_release(store->latest);
  pm_release(store->context);
  pm_arena_release(&store->arena);
}

static paimon_status name_store(pm_store *store, const pm_fs *fs, const char *path,
                                const pm_options *overrides, paimon_error *err) {
  PM_ALLOCATED(store->path = pm_arena_text(&store->arena, path));
  PM_TRY(pm_options_merge(&store->overrides, &store->arena, NULL, overrides, err));
  return pm_branch_init(&store->branch, &store->arena, fs, store->context, store->path,
                        pm_opt_given(overrides, PM_OPT_BRANCH), err);
}

paimon_status pm_store_new(pm_store **out, paimon_context *context, const pm_fs *fs,
                           const char *path, const pm_options *overrides, paimon_error *err) {
  pm_store *store = *out = pm_object_new(sizeof *store, store_clear);
  PM_ALLOCATED(store);
  store->context = pm_retain(context);
  return pm_release_if_failed(out, name_store(store, fs, path, overrides, err));
}

paimon_status pm_store_derive(pm_store **out, const pm_store *base, const pm_snapshot *snapshot,
                              paimon_error *err) {
  pm_store *store = *out = pm_object_new(sizeof *store, store_clear);
  PM_ALLOCATED(store);
  store->origin = pm_retain(base->origin != NULL ? base->origin : base);
  store->context = pm_retain(base->context);
  store->schema = pm_retain(base->schema);
  store->latest = pm_retain(base->latest);
  store->given_schema = base->given_schema;
  store->snapshot = pm_retain(snapshot);
  store->damage = snapshot == NULL ? base->damage : NULL;
  store->path = base->path;
  store->branch = base->branch;
  store->overrides = base->overrides;
  store->options = base->options;
  store->settings = base->settings;
  return PAIMON_OK;
}

static paimon_status read_settings(pm_settings *out, const pm_options *options, bool has_key,
                                   paimon_error *err) {
  bool merge_on_read;
  *out = (pm_settings){0};
  const struct {
    pm_option_id id;
    bool *flag;
  } flags[] = {{PM_OPT_DELETION_VECTORS_ENABLED, &out->deletion_vectors},
               {PM_OPT_DELETION_VECTORS_MERGE_ON_READ, &merge_on_read},
               {PM_OPT_FORCE_LOOKUP, &out->needs_lookup},
               {PM_OPT_PK_CLUSTERING_OVERRIDE, &out->unsorted_files},
               {PM_OPT_SEQUENCE_SNAPSHOT_ORDERING, &out->snapshot_ordering},
               {PM_OPT_ROW_TRACKING_ENABLED, &out->row_tracking},
               {PM_OPT_DATA_EVOLUTION_ENABLED, &out->data_evolution},
               {PM_OPT_FILE_INDEX_READ_ENABLED, &out->file_indexes},
               {PM_OPT_PARTITION_LEGACY_NAME, &out->legacy_partition_names},
               {PM_OPT_INDEX_FILE_IN_DATA_FILE_DIR, &out->indexes_beside_data}};
  for (size_t i = 0; i < PM_COUNT(flags); i++) {
    PM_TRY(pm_opt_flag(flags[i].flag, options, flags[i].id, err));
  }
  PM_TRY(pm_opt_check_choice(options, PM_OPT_BATCH_SCAN_MODE, err));
  PM_TRY(pm_opt_check_choice(options, PM_OPT_TABLE_READ_SEQUENCE_NUMBER_ENABLED, err));
  int64_t buckets;
  int64_t trigger;
  PM_TRY(pm_opt_number(&buckets, options, PM_OPT_BUCKET, err));
  PM_TRY(pm_opt_number(&trigger, options, PM_OPT_NUM_SORTED_RUN_COMPACTION_TRIGGER, err));
  int64_t levels = PM_MIN(trigger, (int64_t)INT32_MAX - 1) + 1;
  PM_TRY(pm_opt_number(&levels, options, PM_OPT_NUM_LEVELS, err));
  if (buckets != (int32_t)buckets || levels != (int32_t)levels) {
    return pm_invalid(err, "option 'bucket' or 'num-levels' is out of range");
  }
  out->buckets = (int32_t)buckets;
  out->levels = (int32_t)levels;
  const unsigned merging = pm_merge_engine_flags(options);
  out->first_row = has_key && (merging & PM_MERGE_KEEPS_FIRST) != 0;
  out->combines_records = has_key && !out->first_row && (merging & PM_MERGE_KEEPS_LAST) == 0;
  out->needs_lookup = has_key && (out->needs_lookup || out->first_row || out->deletion_vectors ||
                                  pm_opt_is(options, PM_OPT_CHANGELOG_PRODUCER, "lookup"));
  out->hides_level_zero = has_key && (out->deletion_vectors ? !merge_on_read : out->first_row) &&
                          pm_opt_is(options, PM_OPT_BATCH_SCAN_MODE, "none");
  return PAIMON_OK;
}

static paimon_status use_schema(pm_store *store, int64_t id, paimon_error *err) {
  const pm_schema *schema;
  PM_TRY(pm_store_schema(&schema, store, id, err));
  pm_retain(schema);
  pm_release(store->schema);
  store->schema = schema;
  return PAIMON_OK;
}

static paimon_status choose_snapshot(pm_store *store, bool for_stream, paimon_error *err) {
  if (for_stream && pm_travel_names_a_start(&store->options)) {
    return PAIMON_OK;
  }
  pm_snapshot *selected;
  const paimon_status status = pm_travel(&selected, &store->branch, &store->options, err);
  if (status == PAIMON_NOT_FOUND && for_stream &&
      pm_opt_given(&store->options, PM_OPT_SCAN_TAG_NAME) == NULL) {
    return PAIMON_OK;
  }
  PM_TRY(status);
  if (selected == NULL) {
    return PAIMON_OK;
  }
  pm_release(store->snapshot);
  store->snapshot = selected;
  store->in_the_past = true;
  return use_schema(store, selected->schema_id, err);
}

/* Sets the store's schema and options from the JSON `given`, or if that is NULL from the schema
 * `id`, where -1 means the latest. */
static paimon_status load_schema(pm_store *store, const char *given, int64_t id,
                                 paimon_error *err) {
  pm_schema *schema;
  const pm_branch_ops *catalog = pm_catalog_ops(&store->branch);
  if ((given != NULL || id >= 0) && catalog->check_access != NULL) {
    PM_TRY(catalog->check_access(&store->branch, err));
  }
  if (given != NULL) {
    PM_ALLOCATED(store->given_schema = pm_arena_text(&store->arena, given));
    PM_TRY(pm_within(pm_blame_caller(pm_schema_parse(&schema, pm_slice_of(given), err), err), err,
                     "the schema given for '%s'", store->path));
  } else {
    PM_TRY(id < 0 ? pm_branch_latest_schema(&schema, &store->branch, err)
                  : pm_branch_schema(&schema, &store->branch, id, err));
  }
  store->latest = schema;
  store->schema = pm_retain(schema);
  PM_TRY(pm_options_check_overrides(&store->overrides, &schema->options, err));
  PM_TRY(pm_options_override(&store->options, &store->arena, &schema->options, &store->overrides,
                             err));
  if (pm_opt_is(&store->options, PM_OPT_TYPE, "format-table")) {
    pm_release(store->snapshot);
    store->snapshot = NULL;
    return pm_format_table_list(store, err);
  }
  paimon_status status = pm_options_allow(&store->options, PM_READING, err);
  if (status == PAIMON_OK) {
    status = read_settings(&store->settings, &store->options, schema->key.count > 0, err);
  }
  return pm_within(status, err, "table '%s'", store->path);
}

/* As in Java, a snapshot is read with the latest options. But if a REPLACE TABLE came after the
 * snapshot, this switches to the last options before the replacement (see generations.h). Even the
 * latest snapshot can need that, if the table was replaced while we opened it, or Java rolled back
 * past a replacement. */
static paimon_status keep_to_generation(pm_store *store, paimon_error *err) {
  const pm_snapshot *snapshot = store->snapshot;
  if (snapshot == NULL || snapshot->schema_id >= store->latest->id ||
      (!store->in_the_past &&
       (snapshot->total_records == 0 || pm_snapshot_begins_replace(snapshot)))) {
    return PAIMON_OK;
  }
  const pm_schema *written_with;
  int64_t end = -1;
  const paimon_status status = pm_store_schema(&written_with, store, snapshot->schema_id, err);
  /* A missing or damaged schema is reported later, by the code that needs it. */
  PM_TRY(status == PAIMON_NOT_FOUND || status == PAIMON_CORRUPT ? PAIMON_OK : status);
  if (status == PAIMON_OK && !pm_schemas_agree(written_with, store->latest)) {
    PM_TRY(pm_generation_end(&end, store, written_with, store->latest, err));
  }
  if (end < 0) {
    return PAIMON_OK;
  }
  pm_release(store->latest);
  pm_release(store->schema);
  store->latest = store->schema = NULL;
  store->given_schema = NULL;
  PM_TRY(load_schema(store, NULL, end, err));
  return store->in_the_past ? use_schema(store, snapshot->schema_id, err) : PAIMON_OK;
}

static paimon_status load(pm_store *store, const char *given, pm_open_mode mode,
                          paimon_error *err) {
  /* Load the snapshot before the schema, so that the schema is at least as new as any of its files.
   * A failure to load it is reported only if the options select no other snapshot. */
  pm_snapshot *latest;
  paimon_error latest_error;
  const paimon_status latest_status =
      pm_branch_latest_snapshot(&latest, &store->branch, &latest_error);
  store->snapshot = latest;
  PM_TRY(load_schema(store, given, -1, err));
  if (store->listing != NULL) {
    return PAIMON_OK;
  }
  PM_TRY(choose_snapshot(store, mode == PM_OPEN_FOR_STREAM, err));
  if (latest_status == PAIMON_CORRUPT && mode == PM_OPEN_DESPITE_DAMAGE && !store->in_the_past) {
    PM_ALLOCATED(store->damage = pm_arena_text(&store->arena, latest_error.message));
  } else if (latest_status != PAIMON_OK && !store->in_the_past) {
    *err = latest_error;
    return latest_status;
  }
  if (given != NULL && store->snapshot != NULL && store->snapshot->schema_id > store->schema->id) {
    return pm_invalid(err, "the schema given for '%s' has the id %lld, but the table is at %lld",
                      store->path, (long long)store->schema->id,
                      (long long)store->snapshot->schema_id);
  }
  return keep_to_generation(store, err);
}

static paimon_status list_and_load(pm_store *store, const char *given, pm_open_mode mode,
                                   paimon_error *err) {
  const pm_branch branch = store->branch;
  pm_branch_listing listing;
  paimon_status status =
      pm_branch_listing_take(&store->branch.fs, &listing, &branch,
                             pm_context_requests(store->context), given == NULL, err);
  if (status == PAIMON_OK) {
    status = load(store, given, mode, err);
  }
  store->branch = branch;
  pm_branch_listing_release(&listing);
  return status;
}

paimon_status pm_store_open_given(pm_store **out, paimon_context *context, const pm_fs *fs,
                                  const char *path, const pm_options *overrides, const char *schema,
                                  pm_open_mode mode, paimon_error *err) {
  PM_TRY(pm_store_new(out, context, fs, path, overrides, err));
  return pm_release_if_failed(out, list_and_load(*out, schema, mode, err));
}

paimon_status pm_store_open(pm_store **out, paimon_context *context, const pm_fs *fs,
                            const char *path, const pm_options *overrides, paimon_error *err) {
  return pm_store_open_given(out, context, fs, path, overrides, NULL, PM_OPEN_PLAINLY, err);
}

static paimon_status load_pinned(pm_store *store, const pm_store_pin *pin, paimon_error *err) {
  store->snapshot = pm_retain(pin->snapshot);
  store->in_the_past = pin->in_the_past;
  PM_TRY(load_schema(store, pin->given_schema, pin->latest_id, err));
  return use_schema(store, pin->schema_id, err);
}

paimon_status pm_store_open_pinned(pm_store **out, paimon_context *context, const pm_fs *fs,
                                   const char *path, const pm_options *overrides,
                                   const pm_store_pin *pin, paimon_error *err) {
  PM_TRY(pm_store_new(out, context, fs, path, overrides, err));
  return pm_release_if_failed(out, load_pinned(*out, pin, err));
}

/* Loads a schema into the store's list. Threads that race each add a copy. There is no lock,
 * because a child of fork() could inherit it locked. */
static paimon_status add_schema(const pm_schema **out, pm_store *store, int64_t id,
                                paimon_error *err) {
  pm_loaded_schema *loaded = malloc(sizeof *loaded);
  PM_ALLOCATED(loaded);
  const paimon_status status = pm_branch_schema(&loaded->schema, &store->branch, id, err);
  if (status != PAIMON_OK) {
    free(loaded);
    return status;
  }
  *out = loaded->schema;
  loaded->next = store->schemas;
  while (!atomic_compare_exchange_weak(&store->schemas, &loaded->next, loaded)) {
  }
  return PAIMON_OK;
}

paimon_status pm_store_schema(const pm_schema **out, const pm_store *store, int64_t id,
                              paimon_error *err) {
  *out = store->schema;
  if (store->listing != NULL && id != store->schema->id) {
    return pm_bare_columns_schema(out, store, id, err);
  }
  for (const pm_loaded_schema *loaded = store->schemas; (*out)->id != id; loaded = loaded->next) {
    if (loaded == NULL) {
      *out = NULL;
      return add_schema(out, (pm_store *)store, id, err);
    }
    *out = loaded->schema;
  }
  return PAIMON_OK;
}

paimon_status pm_store_explain_absence(const pm_store *store, paimon_status status,
                                       paimon_error *err) {
  if (status != PAIMON_NOT_FOUND || store->snapshot == NULL) {
    return status;
  }
  const long long id = store->snapshot->id;
  pm_snapshot *present;
  paimon_error ignored;
  const bool gone = pm_branch_snapshot(&present, &store->branch, id, &ignored) == PAIMON_NOT_FOUND;
  pm_release(present);
  return gone ? pm_within(status, err, "snapshot %lld of '%s' has expired or been rolled back", id,
                          store->path)
              : status;
}
