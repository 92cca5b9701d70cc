/* Serializes splits, so that another process can read them. */
#include "engine/api/serial/table_serial.h"
#include "engine/read/read_builder.h"
#include "engine/scan/overlay.h"

enum { SPLIT_VERSION = 1 };

/* ---- Writing ---- */

static void put_vector(pm_buffer *out, const pm_index_entry *file, const pm_deletion_range *range) {
  pm_serial_put_int(out, file != NULL);
  if (file != NULL) {
    pm_index_entry narrowed = *file;
    narrowed.ranges = range;
    narrowed.range_count = 1;
    pm_serial_put_index_entry(out, &narrowed);
  }
}

static paimon_status put_file(pm_buffer *out, pm_arena *arena, const pm_store *store,
                              const pm_live_file *file, paimon_error *err) {
  pm_entry entry = *file->entry;
  /* Only planning needs the statistics, and they would make up most of the bytes. */
  entry.file.key_stats = entry.file.value_stats = (pm_stats){0};
  entry.file.stats_columns = (pm_names){0};
  if (store->listing != NULL) {
    entry.file.rows = 0;
    PM_TRY(pm_portable_path(&entry.file.external_path, arena, store->branch.fs,
                            entry.file.external_path, err));
  }
  pm_serial_put_entry(out, &entry);
  pm_serial_put_int(out, file->ordinal);
  put_vector(out, file->deletion_file, file->deletion_range);
  put_vector(out, file->only_file, file->only_range);
  return PAIMON_OK;
}

static paimon_status put_split(pm_buffer *out, pm_arena *arena, const paimon_split *split,
                               paimon_error *err) {
  if (pm_split_is_uncommitted(split)) {
    return pm_unsupported(err,
                          "serializing a real-time split is not supported: its uncommitted "
                          "rows are in this process");
  }
  int64_t identity;
  PM_TRY(pm_store_identity(&identity, split->store, err));
  pm_serial_put_int(out, identity);
  pm_serial_put_int(out, pm_store_snapshot_id(split->store));
  pm_serial_put_int(out, split->stamp.snapshot_id);
  pm_serial_put_int(out, split->stamp.drops_retractions);
  pm_serial_put_int(out, split->stamp.as_deletions);
  pm_serial_put_int(out, (int64_t)split->section_count);
  for (size_t s = 0; s < split->section_count; s++) {
    const pm_section *section = &split->sections[s];
    pm_serial_put_int(out, section->mode);
    pm_serial_put_int(out, (int64_t)section->run_count);
    pm_serial_put_int(out, (int64_t)section->before_runs);
    for (size_t r = 0; r < section->run_count; r++) {
      pm_serial_put_int(out, (int64_t)section->runs[r].count);
      for (size_t f = 0; f < section->runs[r].count; f++) {
        PM_TRY(put_file(out, arena, split->store, &section->runs[r].files[f], err));
      }
    }
  }
  return PAIMON_OK;
}

paimon_status paimon_split_serialize(paimon_bytes *out, const paimon_split *split,
                                     paimon_error *err) {
  pm_buffer buffer = {0};
  pm_arena arena = {0};
  pm_serial_begin(&buffer, PM_SERIAL_SPLIT, SPLIT_VERSION);
  const paimon_status status = put_split(&buffer, &arena, split, err);
  pm_arena_release(&arena);
  return pm_serial_finish(out, &buffer, status, err);
}

/* ---- Reading ---- */

static paimon_status get_vector(const pm_index_entry **file, const pm_deletion_range **range,
                                pm_serial *s, paimon_error *err) {
  if (!pm_serial_flag(s)) {
    return PAIMON_OK;
  }
  pm_index_entry *entry = PM_NEW(s->arena, pm_index_entry, 1);
  PM_ALLOCATED(*file = entry);
  pm_serial_index_entry(entry, s);
  pm_serial_require(s, entry->range_count == 1);
  *range = entry->ranges;
  return PAIMON_OK;
}

static bool is_same_file(const pm_entry *listed, const pm_entry *sent) {
  return strcmp(listed->file.name, sent->file.name) == 0 ||
         strcmp(listed->file.name, sent->file.external_path) == 0;
}

/* For a table of bare files (data files with no Paimon metadata), each process numbers the schemas
 * as it lists the files, so the sender's id may not be ours. This finds the file in our `listing`,
 * starting at `line`, its position in the sender's, and takes our id. */
static paimon_status adopt_schema_id(pm_entry *entry, const pm_manifest *listing, size_t line,
                                     paimon_error *err) {
  for (size_t i = 0; i < listing->count; i++) {
    const pm_entry *listed = PM_ITEMS(listing->lines, pm_entry) + (line + i) % listing->count;
    if (is_same_file(listed, entry)) {
      entry->file.schema_id = listed->file.schema_id;
      return PAIMON_OK;
    }
  }
  return pm_fail(err, PAIMON_NOT_FOUND, "'%s' was not among the files when they were listed",
                 entry->file.external_path);
}

static paimon_status get_file(pm_live_file *out, pm_serial *s, const pm_store *store,
                              pm_section_mode mode, paimon_error *err) {
  pm_entry *entry = PM_NEW(s->arena, pm_entry, 1);
  PM_ALLOCATED(out->entry = entry);
  pm_serial_entry(entry, s);
  pm_serial_require(s, mode != PM_SECTION_COLUMNS || entry->file.first_row_id >= 0);
  if (store->listing != NULL) {
    entry->file.rows = -1;
    pm_serial_require(s, entry->file.external_path != NULL);
  }
  out->ordinal = pm_serial_within(s, 0, PM_OVERLAY_ORDINALS - 1);
  PM_TRY(get_vector(&out->deletion_file, &out->deletion_range, s, err));
  PM_TRY(get_vector(&out->only_file, &out->only_range, s, err));
  PM_TRY(pm_serial_check(s, err));
  return store->listing != NULL && store->latest == NULL
             ? adopt_schema_id(entry, store->listing, (size_t)out->ordinal, err)
             : PAIMON_OK;
}

/* Whether this table could have such a section (a group of files). If not, the bytes are bad. */
static bool is_possible(const pm_section *section, const pm_store *store) {
  switch (section->mode) {
    case PM_SECTION_FILE:
      return section->run_count == 1 && section->runs[0].count == 1;
    case PM_SECTION_MERGE:
      return pm_store_has_key(store) && section->run_count > 0;
    case PM_SECTION_COLUMNS:
      return store->settings.data_evolution && section->run_count == 1;
    default:
      return pm_store_has_key(store);
  }
}

static paimon_status get_section(pm_section *out, pm_serial *s, const pm_store *store,
                                 paimon_error *err) {
  out->mode = (pm_section_mode)pm_serial_within(s, PM_SECTION_FILE, PM_SECTION_DIFF);
  pm_run *runs = pm_serial_array(s, &out->run_count, sizeof *runs);
  out->runs = runs;
  out->before_runs = (size_t)pm_serial_within(s, 0, (int64_t)out->run_count);
  for (size_t r = 0; r < out->run_count; r++) {
    pm_live_file *files = pm_serial_array(s, &runs[r].count, sizeof *files);
    runs[r].files = files;
    pm_serial_require(s, runs[r].count > 0);
    for (size_t f = 0; f < runs[r].count; f++) {
      PM_TRY(get_file(&files[f], s, store, out->mode, err));
    }
  }
  pm_serial_require(s, is_possible(out, store));
  PM_TRY(pm_section_list_files(out, s->arena, err));
  return pm_serial_check(s, err);
}

static paimon_status get_store(const pm_store **out, pm_serial *s, const paimon_table *table,
                               paimon_error *err) {
  const int64_t identity = pm_serial_int(s);
  const int64_t snapshot = pm_serial_int(s);
  PM_TRY(pm_serial_check(s, err));
  const pm_store *stores[] = {table->store, table->fallback};
  for (size_t i = 0; i < PM_COUNT(stores) && (*out = stores[i]) != NULL; i++) {
    int64_t own;
    PM_TRY(pm_store_identity(&own, *out, err));
    if (own == identity) {
      return snapshot == pm_store_snapshot_id(*out)
                 ? PAIMON_OK
                 : pm_invalid(err, "the split is of snapshot %lld of '%s', and the builder of %lld",
                              (long long)snapshot, table->name,
                              (long long)pm_store_snapshot_id(*out));
    }
  }
  return pm_invalid(err, "the split is of another table or schema than '%s'", table->name);
}

static paimon_status get_split(paimon_scan *scan, const paimon_read_builder *builder,
                               const void *bytes, size_t size, paimon_error *err) {
  const paimon_table *table = builder->table;
  pm_serial s;
  const pm_store *store;
  PM_TRY(pm_serial_open(&s, &scan->arena, PM_SERIAL_SPLIT, SPLIT_VERSION, bytes, size, err));
  PM_TRY(get_store(&store, &s, table, err));
  PM_TRY(pm_hold(&scan->stores, pm_retain(store), err));
  pm_stamp stamp = {.snapshot_id = pm_serial_within(&s, 0, INT64_MAX)};
  stamp.drops_retractions = pm_serial_flag(&s);
  stamp.as_deletions = pm_serial_flag(&s);
  size_t count;
  pm_section *sections = pm_serial_array(&s, &count, sizeof *sections);
  for (size_t i = 0; i < count; i++) {
    PM_TRY(get_section(&sections[i], &s, store, err));
  }
  PM_TRY(pm_serial_end(&s, err));
  if ((count == 0) != (table->view == PM_VIEW_METADATA) ||
      (stamp.snapshot_id != 0) != (table->view == PM_VIEW_CHANGES)) {
    return pm_invalid(err, "the split is of another view of the table than '%s'", table->name);
  }
  PM_TRY(pm_scan_add_split(scan, store, sections, count, err));
  paimon_split *split = *PM_ITEMS(scan->splits, paimon_split *);
  split->stamp = stamp;
  return PAIMON_OK;
}

paimon_status paimon_split_deserialize(paimon_scan **out, const paimon_read_builder *builder,
                                       const void *bytes, size_t size, paimon_error *err) {
  PM_TRY(pm_scan_new(out, err));
  return pm_release_if_failed(out, get_split(*out, builder, bytes, size, err));
}
