#include "engine/meta/bare_files.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "engine/data/parse.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/option_rules.h"

enum { MOST_KEYS = 16 };

/* The key=value folders above a file. */
typedef struct place {
  const char *keys[MOST_KEYS];
  pm_slice values[MOST_KEYS];
  size_t depth;
} place;

typedef struct found_file {
  const char *path;
  int64_t size;
  place place;
} found_file;

typedef struct search {
  const pm_fs *fs;
  const char *root;
  pm_arena *arena;
  pm_buffer files;
  bool has_schema; /* A format table, which may keep it in schema/. */
} search;

static pm_slice unescape(pm_arena *arena, const char *text, size_t size) {
  uint8_t *to = PM_NEW(arena, uint8_t, size + 1);
  size_t length = 0;
  for (size_t i = 0; to != NULL && i < size; i++) {
    if (text[i] == '%' && size - i >= 3 && isxdigit((uint8_t)text[i + 1]) &&
        isxdigit((uint8_t)text[i + 2])) {
      to[length++] = (uint8_t)strtol((char[]){text[i + 1], text[i + 2], 0}, NULL, 16);
      i += 2;
    } else {
      to[length++] = (uint8_t)text[i];
    }
  }
  return (pm_slice){to, length};
}

static paimon_status advise(const search *s, const char *folder, paimon_error *err) {
  const size_t size = strlen(folder);
  if (size > 3 && strcmp(folder + size - 3, ".db") == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND,
                   "'%s' is a warehouse, not a table: name a table such as '%s/%s/<table>', or "
                   "attach it all with paimon_attach()",
                   s->root, s->root, folder);
  }
  if (strncmp(folder, "bucket-", 7) == 0 || strcmp(folder, "manifest") == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND,
                   "'%s' holds parts of a Paimon table but no schema: name the table's own "
                   "directory, the one with schema/ and snapshot/",
                   s->root);
  }
  return pm_fail(err, PAIMON_NOT_FOUND,
                 "'%s' is not a table: it has no schema/, and its folder '%s' is not key=value. If "
                 "it is a database, name one of the tables in it",
                 s->root, folder);
}

static paimon_status visit(search *s, const char *path, place above, paimon_error *err);

static paimon_status visit_entry(search *s, const char *folder, const pm_directory_entry *entry,
                                 place above, paimon_error *err) {
  const char *equals = strchr(entry->name, '=');
  if (entry->name[0] == '.' || (entry->name[0] == '_' && equals == NULL)) {
    return PAIMON_OK;
  }
  if (entry->is_directory) {
    if (s->has_schema && above.depth == 0 && strcmp(entry->name, "schema") == 0) {
      return PAIMON_OK;
    }
    if (equals == NULL || above.depth == MOST_KEYS) {
      return s->has_schema
                 ? pm_invalid(err, "the folder '%s/%s' is no partition", folder, entry->name)
                 : advise(s, entry->name, err);
    }
    const pm_slice key = unescape(s->arena, entry->name, (size_t)(equals - entry->name));
    above.keys[above.depth] = (const char *)key.data;
    above.values[above.depth] = unescape(s->arena, equals + 1, strlen(equals + 1));
    PM_ALLOCATED(key.data);
    PM_ALLOCATED(above.values[above.depth++].data);
  }
  const char *path = pm_arena_format(s->arena, "%s/%s", folder, entry->name);
  PM_ALLOCATED(path);
  return visit(s, path, above, err);
}

static paimon_status visit(search *s, const char *path, place above, paimon_error *err) {
  pm_path_info info;
  PM_TRY(s->fs->stat(&info, s->fs, path, err));
  if (info.kind == PM_PATH_ABSENT) {
    return s->has_schema && path == s->root
               ? PAIMON_OK
               : pm_fail(err, PAIMON_NOT_FOUND, "there is no table or file at '%s'", path);
  }
  if (info.kind == PM_PATH_FILE) {
    const found_file file = {path, (int64_t)info.size, above};
    pm_buffer_append(&s->files, &file, sizeof file);
    return pm_buffer_check(&s->files, err);
  }
  pm_listing listing;
  PM_TRY(s->fs->list(&listing, s->fs, s->arena, path, err));
  for (size_t i = 0; i < listing.count; i++) {
    PM_TRY(visit_entry(s, path, &listing.entries[i], above, err));
  }
  return PAIMON_OK;
}

/* The files of one bucket hold old versions and deleted rows too. */
static paimon_status refuse_bucket(const pm_store *store, const found_file *first,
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

static bool is_plain_integer(int64_t *out, pm_slice text) {
  char again[24];
  if (!pm_parse_int64(out, text)) {
    return false;
  }
  snprintf(again, sizeof again, "%" PRId64, *out);
  return pm_slice_is(text, again);
}

static paimon_status key_type(const paimon_type **out, const pm_store *store, const search *s,
                              size_t key, paimon_error *err) {
  const found_file *files = PM_ITEMS(s->files, found_file);
  *out = &pm_type_bigint;
  for (size_t i = 0; i < PM_ITEM_COUNT(s->files, found_file); i++) {
    const place *at = &files[i].place;
    int64_t ignored;
    if (at->depth != files[0].place.depth ||
        (key < at->depth && strcmp(at->keys[key], files[0].place.keys[key]) != 0)) {
      return pm_invalid(err, "'%s' and '%s' lie under different keys", files[0].path,
                        files[i].path);
    }
    if (key < at->depth && !means_null(store, at->values[key]) &&
        !is_plain_integer(&ignored, at->values[key])) {
      *out = &pm_type_string;
    }
  }
  return PAIMON_OK;
}

static paimon_status describe_file(const paimon_type **out, pm_arena *arena, const pm_store *store,
                                   const char *path, paimon_error *err) {
  pm_file *file;
  pm_footer *footer;
  PM_TRY(store->branch.fs->open(&file, store->branch.fs, path, err));
  paimon_status status = pm_footer_load(&footer, file, NULL, store->context->cache, err);
  if (status == PAIMON_OK) {
    status = footer->format->describe(out, arena, footer, err);
    /* The names may be the footer's. */
    if (status == PAIMON_OK && (*out = pm_type_copy(arena, *out)) == NULL) {
      status = pm_no_memory(err);
    }
    pm_release(footer);
  }
  pm_release(file);
  return pm_within(status, err, "file '%s'", path);
}

static paimon_status make_schema(pm_schema *schema, const pm_store *store, const search *s,
                                 paimon_error *err) {
  const found_file *first = PM_ITEMS(s->files, found_file);
  pm_arena *arena = &schema->arena;
  const paimon_type *stored;
  const paimon_type *type;
  PM_TRY(
      key_type(&type, store, s, 0, err)); /* Also with no keys, all files must lie equally deep. */
  PM_TRY(describe_file(&stored, arena, store, first->path, err));
  size_t count = stored->field_count;
  pm_field *fields = PM_NEW(arena, pm_field, count + first->place.depth);
  size_t *partition = PM_NEW(arena, size_t, first->place.depth);
  PM_ALLOCATED(fields);
  PM_ALLOCATED(partition);
  pm_copy(fields, stored->fields, count * sizeof *fields);
  for (size_t i = 0; i < first->place.depth; i++) {
    partition[i] = pm_type_find_name(stored, first->place.keys[i], 0);
    partition[i] = partition[i] != PM_ABSENT ? partition[i] : count++;
    PM_TRY(key_type(&fields[partition[i]].type, store, s, i, err));
    PM_ALLOCATED(fields[partition[i]].name = pm_arena_text(arena, first->place.keys[i]));
  }
  for (size_t i = 0; i < count; i++) {
    fields[i].id = (int32_t)i;
  }
  schema->partition = (pm_columns){partition, first->place.depth};
  PM_ALLOCATED(schema->row = pm_type_row(arena, fields, count));
  PM_ALLOCATED(schema->partition_row = pm_columns_type(arena, schema->row, &schema->partition));
  PM_ALLOCATED(schema->key_row = pm_type_row(arena, NULL, 0));
  return PAIMON_OK;
}

static paimon_status partition_of(pm_value *values, const pm_store *store, const found_file *file,
                                  paimon_error *err) {
  const paimon_type *keys = store->schema->partition_row;
  bool fits = file->place.depth == keys->field_count;
  for (size_t i = 0; fits && i < keys->field_count; i++) {
    fits = strcmp(file->place.keys[i], keys->fields[i].name) == 0;
  }
  if (!fits) {
    return pm_invalid(err, "its folders are not the table's partition columns");
  }
  for (size_t i = 0; i < keys->field_count; i++) {
    const pm_slice text = file->place.values[i];
    const paimon_type *type = keys->fields[i].type;
    values[i] = (pm_value){.bytes = text, .null = means_null(store, text)};
    if (!values[i].null && type->layout != PAIMON_LAYOUT_BYTES) {
      PM_TRY(pm_within(pm_value_parse(&values[i], type, text, err), err, "partition column '%s'",
                       keys->fields[i].name));
    }
  }
  return PAIMON_OK;
}

static paimon_status add_entry(pm_manifest *listing, const pm_store *store, const found_file *file,
                               paimon_error *err) {
  pm_value values[MOST_KEYS];
  PM_TRY(pm_within(partition_of(values, store, file, err), err, "file '%s'", file->path));
  pm_buffer row = {0};
  pm_row_encode(&row, store->schema->partition_row, values);
  const pm_entry entry = {
      .partition = {row.failed ? NULL : pm_arena_copy(&listing->arena, row.data, row.size),
                    row.size},
      .total_buckets = -1,
      .file = {.name = file->path,
               .external_path = file->path,
               .size = file->size,
               .rows = -1,
               .schema_id = store->schema->id,
               .first_row_id = -1}};
  pm_buffer_release(&row);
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

static paimon_status infer_schema(pm_store *store, const search *s, paimon_error *err) {
  if (s->files.size == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND, "there is no table or data file in '%s'", store->path);
  }
  PM_TRY(refuse_bucket(store, PM_ITEMS(s->files, found_file), err));
  PM_TRY(pm_options_check_overrides(&store->overrides, NULL, err));
  PM_TRY(check_options(store, err));
  pm_schema *schema;
  PM_TRY(pm_schema_new(&schema, err));
  store->schema = schema;
  store->options = store->overrides;
  return make_schema(schema, store, s, err);
}

static paimon_status list(pm_store *store, paimon_error *err) {
  pm_manifest *listing;
  PM_TRY(pm_manifest_new(&listing, err));
  store->listing = listing;
  store->settings.buckets = PM_BUCKET_DYNAMIC;
  search s = {.fs = store->branch.fs,
              .root = store->path,
              .arena = &listing->arena,
              .has_schema = store->schema != NULL};
  paimon_status status;
  PM_STEP(visit(&s, store->path, (place){0}, err));
  PM_STEP(s.has_schema ? PAIMON_OK : infer_schema(store, &s, err));
  for (size_t i = 0; i < PM_ITEM_COUNT(s.files, found_file); i++) {
    PM_STEP(add_entry(listing, store, PM_ITEMS(s.files, found_file) + i, err));
  }

done:
  pm_buffer_release(&s.files);
  return status;
}

paimon_status pm_bare_files_open(pm_store **out, paimon_context *context, const pm_fs *fs,
                                 const char *path, const pm_options *overrides, paimon_error *err) {
  PM_TRY(pm_store_new(out, context, fs, path, overrides, err));
  const paimon_status status = list(*out, err);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}

static paimon_status check_format_table(const pm_store *store, paimon_error *err) {
  const pm_option_id only_values = PM_OPT_FORMAT_TABLE_PARTITION_PATH_ONLY_VALUE;
  static const char *const formats[] = {"parquet", "orc", "avro", "mosaic"};
  bool known = false;
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    known |= pm_opt_is(&store->options, PM_OPT_FILE_FORMAT, formats[i]);
  }
  if (!known) {
    return pm_unsupported(err, "a format table of '%s' files is not supported",
                          pm_opt_given(&store->options, PM_OPT_FILE_FORMAT));
  }
  if (!pm_opt_is_default(&store->options, only_values)) {
    return pm_opt_refuse(&store->options, only_values, err);
  }
  if (store->schema->primary_key.count > 0) {
    return pm_invalid(err, "a format table cannot have a primary key");
  }
  /* The other options that change what a read returns count here too. */
  pm_arena arena = {0};
  pm_options others;
  paimon_status status =
      pm_options_merge(&others, &arena, &store->options,
                       &(pm_options){&(paimon_option){pm_opt_key(PM_OPT_TYPE), NULL}, 1}, err);
  status = status == PAIMON_OK ? pm_options_allow(&others, PM_READING, err) : status;
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_format_table_list(pm_store *store, paimon_error *err) {
  PM_TRY(pm_within(check_format_table(store, err), err, "table '%s'", store->path));
  PM_TRY(check_options(store, err));
  return list(store, err);
}
