#include "engine/meta/bare/bare_files.h"

#include "engine/data/text/parse.h"
#include "engine/format/registry.h"
#include "engine/meta/bare/bare_columns.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/options/option_rules.h"

/* Refuses a Paimon table's bucket directory, whose files also hold replaced and deleted rows. */
static paimon_status refuse_bucket(const pm_store *store, const pm_bare_file *first,
                                   paimon_error *err) {
  const char *slash = strrchr(store->path, '/');
  if (strcmp(first->path, store->path) != 0 &&
      strncmp(slash == NULL ? store->path : slash + 1, "bucket-", 7) == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND,
                   "'%s' is one bucket of a Paimon table: name the table's own directory, the one "
                   "with schema/ and snapshot/",
                   store->path);
  }
  return PAIMON_OK;
}

static bool means_null(const pm_store *store, pm_slice value) {
  const char *own = pm_opt_given(&store->options, PM_OPT_PARTITION_DEFAULT_NAME);
  return own != NULL ? pm_slice_is(value, own)
                     : pm_slice_is(value, "__DEFAULT_PARTITION__") ||
                           pm_slice_is(value, "__HIVE_DEFAULT_PARTITION__");
}

static bool same_key(const char *a, const char *b) {
  return pm_same_word(pm_slice_of(a), b);
}

static paimon_status check_keys(const pm_bare_file *files, size_t count, paimon_error *err) {
  const pm_folders *first = &files[0].folders;
  for (size_t i = 1; i < count; i++) {
    bool same = files[i].folders.depth == first->depth;
    for (size_t key = 0; same && key < first->depth; key++) {
      same = same_key(files[i].folders.keys[key], first->keys[key]);
    }
    if (!same) {
      return pm_invalid(err, "'%s' and '%s' are in folders with different keys", files[0].path,
                        files[i].path);
    }
  }
  return PAIMON_OK;
}

static bool are_values_of(const paimon_type *type, const pm_store *store, const pm_bare_file *files,
                          size_t count, size_t key) {
  bool all = true;
  for (size_t i = 0; all && i < count; i++) {
    const pm_slice text = files[i].folders.values[key];
    pm_value value;
    paimon_error ignored;
    all = means_null(store, text) || pm_value_parse(&value, type, text, &ignored) == PAIMON_OK;
  }
  return all;
}

/* Chooses the type of the partition column that key=value folders define. `held` is the type of the
 * files' own column of that name, or NULL. A float or decimal `held` is used if every value parses
 * as one. Otherwise it is BIGINT if the values are integers, some perhaps empty, and no number has
 * two spellings (1 and 01), and else STRING. If `held` is text, any leading zero makes it
 * STRING. */
static paimon_status key_type(const paimon_type **out, const pm_store *store,
                              const pm_bare_file *files, size_t count, size_t key,
                              const paimon_type *held, paimon_error *err) {
  if (held != NULL && pm_type_is_number(held) && !pm_type_is_integer(held) &&
      are_values_of(held, store, files, count, key)) {
    *out = held;
    return PAIMON_OK;
  }
  const bool is_text = held != NULL && pm_type_is_string(held);
  bool has_value = false;
  bool has_empty = false;
  pm_map spelled_by = {0};
  paimon_status status = PAIMON_OK;
  bool integers = true;
  for (size_t i = 0; integers && status == PAIMON_OK && i < count; i++) {
    const pm_slice text = files[i].folders.values[key];
    int64_t number = 0;
    has_empty |= text.size == 0;
    if (text.size == 0 || means_null(store, text)) {
      continue;
    }
    has_value = true;
    integers = pm_parse_int64(&number, text) && text.data[0] != '+';
    const pm_slice as_key = {(const uint8_t *)&number, sizeof number};
    const size_t other = pm_map_get(&spelled_by, as_key);
    if (other != PM_ABSENT) {
      integers = integers && pm_slice_equal(text, files[other].folders.values[key]);
    } else if (integers) {
      const bool padded = text.size > 1 && text.data[text.data[0] == '-'] == '0';
      integers = !(padded && is_text);
      status = pm_map_put(&spelled_by, as_key, i, err);
    }
  }
  pm_map_release(&spelled_by);
  *out = integers && (has_value || !has_empty) ? &pm_type_bigint : &pm_type_string;
  return status;
}

/* The position of the files' column named `key`, in any letter case, or PM_ABSENT. */
static size_t find_key(const paimon_type *stored, const char *key) {
  size_t found = pm_type_find_name(stored, key, 0);
  for (size_t i = 0; found == PM_ABSENT && i < stored->field_count; i++) {
    found = same_key(stored->fields[i].name, key) ? i : PM_ABSENT;
  }
  return found;
}

static paimon_status make_schema(pm_schema *schema, pm_manifest *listing, const pm_store *store,
                                 const pm_bare_search *s, paimon_error *err) {
  pm_bare_file *files = PM_ITEMS(s->files, pm_bare_file);
  const size_t file_count = PM_ITEM_COUNT(s->files, pm_bare_file);
  const pm_folders *folders = &files[0].folders;
  pm_arena *arena = &schema->arena;
  const paimon_type *stored;
  PM_TRY(check_keys(files, file_count, err));
  const char **clashes;
  PM_TRY(pm_bare_columns_find(&stored, &clashes, listing, store, files, file_count, err));
  PM_ALLOCATED(stored = pm_type_copy(arena, stored));
  size_t count = stored->field_count;
  pm_field *fields = PM_NEW(arena, pm_field, count + folders->depth);
  size_t *partition = PM_NEW(arena, size_t, folders->depth);
  PM_ALLOCATED(fields);
  PM_ALLOCATED(partition);
  PM_ALLOCATED(schema->clashes = PM_NEW(arena, const char *, count + folders->depth));
  for (size_t i = 0; clashes != NULL && i < count; i++) {
    if (clashes[i] != NULL) {
      PM_ALLOCATED(schema->clashes[i] = pm_arena_text(arena, clashes[i]));
    }
  }
  pm_copy(fields, stored->fields, count * sizeof *fields);
  for (size_t i = 0; i < folders->depth; i++) {
    const size_t column = find_key(stored, folders->keys[i]);
    const paimon_type *held =
        column != PM_ABSENT && schema->clashes[column] == NULL ? stored->fields[column].type : NULL;
    partition[i] = column != PM_ABSENT ? column : count++;
    PM_TRY(key_type(&fields[partition[i]].type, store, files, file_count, i, held, err));
    PM_ALLOCATED(fields[partition[i]].name = pm_arena_text(arena, folders->keys[i]));
  }
  for (size_t i = 0; i < count; i++) {
    fields[i].id = (int32_t)i;
  }
  schema->partition = (pm_columns){partition, folders->depth};
  PM_ALLOCATED(schema->row = pm_type_row(arena, fields, count));
  PM_ALLOCATED(schema->partition_row = pm_columns_type(arena, schema->row, &schema->partition));
  PM_ALLOCATED(schema->key_row = pm_type_row(arena, NULL, 0));
  return PAIMON_OK;
}

static paimon_status partition_of(pm_value *values, const pm_store *store, const pm_bare_file *file,
                                  paimon_error *err) {
  const paimon_type *keys = store->schema->partition_row;
  bool fits = file->folders.depth == keys->field_count;
  for (size_t i = 0; fits && i < keys->field_count; i++) {
    fits = same_key(file->folders.keys[i], keys->fields[i].name);
  }
  if (!fits) {
    return pm_invalid(err, "its folders are not the table's partition columns");
  }
  for (size_t i = 0; i < keys->field_count; i++) {
    const pm_slice text = file->folders.values[i];
    const paimon_type *type = keys->fields[i].type;
    values[i] = (pm_value){.bytes = text, .null = means_null(store, text)};
    if (!values[i].null && type->layout != PAIMON_LAYOUT_BYTES) {
      PM_TRY(pm_within(pm_value_parse(&values[i], type, text, err), err, "partition column '%s'",
                       keys->fields[i].name));
    }
  }
  return PAIMON_OK;
}

static paimon_status add_entry(pm_manifest *listing, const pm_store *store,
                               const pm_bare_file *file, paimon_error *err) {
  pm_value values[PM_MOST_FOLDER_KEYS];
  PM_TRY(pm_within(partition_of(values, store, file, err), err, "file '%s'", file->path));
  pm_buffer row = {0};
  pm_row_encode(&row, store->schema->partition_row, values);
  const pm_entry entry = {
      .partition = pm_arena_take(&listing->arena, &row),
      .total_buckets = -1,
      .file = {.name = file->path,
               .external_path = file->path,
               .size = file->size,
               .rows = -1,
               .schema_id = file->schema_id != 0 ? file->schema_id : store->schema->id,
               .first_row_id = -1}};
  PM_ALLOCATED(entry.partition.data);
  pm_buffer_append(&listing->lines, &entry, sizeof entry);
  listing->count++;
  return pm_buffer_check(&listing->lines, err);
}

static paimon_status check_options(const pm_store *store, paimon_error *err) {
  for (size_t i = 0; i < store->overrides.count; i++) {
    const pm_option_id id = pm_opt_find(store->overrides.items[i].key);
    if (id == PM_OPT_UNKNOWN) {
      continue;
    }
    const char *key = pm_opt_key(id);
    if (strncmp(key, "scan.", 5) == 0 || strncmp(key, "incremental-", 12) == 0 ||
        id == PM_OPT_BRANCH) {
      return pm_invalid(err,
                        "'%s' is not a Paimon table and has no history, which option '%s' needs",
                        store->path, key);
    }
  }
  return PAIMON_OK;
}

static paimon_status infer_schema(pm_store *store, pm_manifest *listing, const pm_bare_search *s,
                                  paimon_error *err) {
  if (s->files.size == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND, "there is no table or data file in '%s'", store->path);
  }
  PM_TRY(refuse_bucket(store, PM_ITEMS(s->files, pm_bare_file), err));
  PM_TRY(pm_options_check_overrides(&store->overrides, NULL, err));
  PM_TRY(check_options(store, err));
  pm_schema *schema;
  PM_TRY(pm_schema_new(&schema, err));
  store->schema = schema;
  store->options = store->overrides;
  return make_schema(schema, listing, store, s, err);
}

static paimon_status list(pm_store *store, paimon_error *err) {
  pm_manifest *listing;
  PM_TRY(pm_manifest_new(&listing, err));
  store->listing = listing;
  store->settings.buckets = PM_BUCKET_DYNAMIC;
  pm_bare_search s = {.fs = store->branch.fs,
                      .root = store->path,
                      .arena = &listing->arena,
                      .has_schema = store->schema != NULL};
  paimon_status status;
  PM_STEP(pm_bare_search_run(&s, err));
  if (!s.has_schema) {
    PM_STEP(infer_schema(store, listing, &s, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(s.files, pm_bare_file); i++) {
    PM_STEP(add_entry(listing, store, PM_ITEMS(s.files, pm_bare_file) + i, err));
  }

done:
  pm_buffer_release(&s.files);
  return status;
}

paimon_status pm_bare_files_open(pm_store **out, paimon_context *context, const pm_fs *fs,
                                 const char *path, const pm_options *overrides, paimon_error *err) {
  PM_TRY(pm_store_new(out, context, fs, path, overrides, err));
  return pm_release_if_failed(out, list(*out, err));
}

static paimon_status check_format_table(const pm_store *store, paimon_error *err) {
  const pm_option_id only_values = PM_OPT_FORMAT_TABLE_PARTITION_PATH_ONLY_VALUE;
  const pm_format *format = pm_format_named(pm_opt_text(&store->options, PM_OPT_FILE_FORMAT));
  if (!pm_format_holds(format, PM_HOLDS_ROWS)) {
    return pm_unsupported(err, "a format table of '%s' files is not supported",
                          pm_opt_given(&store->options, PM_OPT_FILE_FORMAT));
  }
  if (!pm_opt_is_default(&store->options, only_values)) {
    return pm_opt_refuse(&store->options, only_values, err);
  }
  if (store->schema->primary_key.count > 0) {
    return pm_invalid(err, "a format table cannot have a primary key");
  }
  return pm_options_allow_except(&store->options, PM_OPT_TYPE, PM_READING, err);
}

paimon_status pm_format_table_list(pm_store *store, paimon_error *err) {
  PM_TRY(pm_within(check_format_table(store, err), err, "table '%s'", store->path));
  PM_TRY(check_options(store, err));
  return list(store, err);
}
