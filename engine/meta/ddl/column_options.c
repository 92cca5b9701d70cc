#include "engine/meta/ddl/column_options.h"

#include "engine/data/type/type_text.h"

#define KIND(kind) (1U << PAIMON_##kind)
#define KINDS(first, last) ((KIND(last) << 1) - KIND(first))
#define ANY_KIND KINDS(BOOLEAN, ROW)
#define TIMES KINDS(DATE, TIMESTAMP_LTZ)

/* Options whose value lists columns, with the types that those may have. */
static const struct {
  pm_option_id id;
  uint32_t kinds;
} lists[] = {
    {PM_OPT_BUCKET_KEY, KINDS(BOOLEAN, TIMESTAMP_LTZ)},
    {PM_OPT_SEQUENCE_FIELD, ANY_KIND & ~KIND(BLOB)},
    {PM_OPT_UPSERT_KEY, KINDS(BOOLEAN, VARIANT)},
    {PM_OPT_ROWKIND_FIELD, KINDS(CHAR, VARCHAR)},
    {PM_OPT_RECORD_LEVEL_TIME_FIELD, KINDS(INT, BIGINT) | KINDS(TIMESTAMP, TIMESTAMP_LTZ)},
    {PM_OPT_PARTIAL_UPDATE_REMOVE_RECORD_ON_SEQUENCE_GROUP, ANY_KIND},
    {PM_OPT_CHANGELOG_PRODUCER_ROW_DEDUPLICATE_IGNORE_FIELDS, ANY_KIND},
    {PM_OPT_CLUSTERING_COLUMNS, ANY_KIND},
    {PM_OPT_MOSAIC_STATS_COLUMNS, ANY_KIND},
    {PM_OPT_VECTOR_FIELD, KIND(VECTOR)},
    {PM_OPT_BLOB_FIELD, KIND(BLOB) | KIND(ARRAY) | KIND(MAP)},
    {PM_OPT_BLOB_DESCRIPTOR_FIELD, KIND(BLOB)},
    {PM_OPT_BLOB_VIEW_FIELD, KIND(BLOB)},
    {PM_OPT_VIDEO_FRAME_FIELD, KIND(BLOB)},
    {PM_OPT_PK_BITMAP_INDEX_COLUMNS, ANY_KIND},
    {PM_OPT_PK_BTREE_INDEX_COLUMNS, ANY_KIND},
    {PM_OPT_PK_MULTIVALUE_INDEX_COLUMNS, KIND(ARRAY)},
    {PM_OPT_PK_FM_INDEX_COLUMNS, KINDS(CHAR, VARCHAR)},
    {PM_OPT_PK_FULL_TEXT_INDEX_COLUMNS, KINDS(CHAR, VARCHAR)},
    {PM_OPT_PK_VECTOR_INDEX_COLUMNS, KIND(VECTOR)},
    {PM_OPT_FILE_INDEX_BLOOM_FILTER_COLUMNS,
     KINDS(TINYINT, DOUBLE) | KINDS(CHAR, VARBINARY) | TIMES},
    {PM_OPT_FILE_INDEX_BITMAP_COLUMNS, KINDS(BOOLEAN, DOUBLE) | KINDS(CHAR, VARCHAR) | TIMES},
    {PM_OPT_FILE_INDEX_BSI_COLUMNS, KINDS(TINYINT, BIGINT) | KIND(DECIMAL) | TIMES},
    {PM_OPT_FILE_INDEX_RANGE_BITMAP_COLUMNS, KINDS(BOOLEAN, VARCHAR) | TIMES},
};

static bool is_about_index(const char *key) {
  return pm_opt_name_in(PM_OPT_FILE_INDEX_ANY, key).data != NULL;
}

/* A mask of the types allowed for the columns that option `key` lists, or 0 if it lists none. */
static uint32_t listed_kinds(const char *key) {
  const pm_option_id id = pm_opt_find(key);
  for (size_t i = 0; i < PM_COUNT(lists); i++) {
    if (id == lists[i].id) {
      return lists[i].kinds;
    }
  }
  return id == PM_OPT_FIELD_SEQUENCE_GROUP ? ANY_KIND : 0;
}

/* The part of a key `fields.<columns>.*` or `file-index.<type>.<column>.*` that names columns. It
 * is empty for any other key. */
static pm_slice columns_in_key(const char *key) {
  const char *start = NULL;
  if (pm_opt_find(key) != PM_OPT_FIELDS_DEFAULT_AGGREGATE_FUNCTION) {
    start = (const char *)pm_opt_name_in(PM_OPT_FIELD_ANY, key).data;
  }
  if (is_about_index(key)) {
    start = strchr((const char *)pm_opt_name_in(PM_OPT_FILE_INDEX_ANY, key).data, '.');
    start = start != NULL && strchr(start + 1, '.') != NULL ? start + 1 : NULL;
  }
  return start == NULL ? (pm_slice){0} : (pm_slice){(const uint8_t *)start, strcspn(start, ".")};
}

/* Removes the first item from the comma-separated `list`, and returns it. */
static pm_slice next_item(pm_slice *list) {
  const uint8_t *comma = memchr(list->data, ',', list->size);
  const pm_slice item = {list->data, comma != NULL ? (size_t)(comma - list->data) : list->size};
  const size_t taken = item.size + (comma != NULL);
  *list = (pm_slice){list->data + taken, list->size - taken};
  return item;
}

/* The column that an item of a list names. A file index may be on one key of a map, as in
 * `column[key]`. */
static pm_slice column_of(pm_slice item, const char *key) {
  const uint8_t *bracket = is_about_index(key) ? memchr(item.data, '[', item.size) : NULL;
  return bracket != NULL ? (pm_slice){item.data, (size_t)(bracket - item.data)} : item;
}

/* ---- Renaming ---- */

typedef struct renaming {
  const char *from; /* NULL to rename nothing. */
  const char *to;
} renaming;

static void print_list(pm_buffer *out, pm_slice list, const char *key, renaming names) {
  for (bool first = true; list.size > 0; first = false) {
    const pm_slice item = pm_trim(next_item(&list));
    const pm_slice column = column_of(item, key);
    const bool renamed = names.from != NULL && pm_slice_is(column, names.from);
    const size_t skipped = renamed ? column.size : 0;
    pm_buffer_format(out, "%s%s", first ? "" : ",", renamed ? names.to : "");
    pm_buffer_append(out, item.data + skipped, item.size - skipped);
  }
}

/* `list` is a list of columns within `*text`. Replaces `*text` with a copy in which those names are
 * trimmed and renamed. */
static paimon_status rewrite(const char **text, pm_slice list, const char *key, renaming names,
                             pm_arena *arena, paimon_error *err) {
  pm_buffer out = {0};
  pm_buffer_append(&out, *text, (size_t)((const char *)list.data - *text));
  print_list(&out, list, key, names);
  pm_buffer_text(&out, (const char *)list.data + list.size);
  *text = (const char *)pm_arena_take(arena, &out).data;
  return *text == NULL ? pm_no_memory(err) : PAIMON_OK;
}

static paimon_status rewrite_option(paimon_option *out, const paimon_option *option, renaming names,
                                    pm_arena *arena, paimon_error *err) {
  *out = *option;
  if (listed_kinds(option->key) != 0) {
    PM_TRY(rewrite(&out->value, pm_slice_of(option->value), option->key, names, arena, err));
  }
  const pm_slice in_key = columns_in_key(option->key);
  return in_key.size > 0 && names.from != NULL
             ? rewrite(&out->key, in_key, option->key, names, arena, err)
             : PAIMON_OK;
}

paimon_status pm_option_tidy(paimon_option *out, pm_arena *arena, const paimon_option *option,
                             paimon_error *err) {
  return rewrite_option(out, option, (renaming){0}, arena, err);
}

paimon_status pm_options_rename_column(pm_options *options, pm_arena *arena, const char *from,
                                       const char *to, paimon_error *err) {
  paimon_option *items = PM_NEW(arena, paimon_option, options->count);
  PM_ALLOCATED(items);
  for (size_t i = 0; i < options->count; i++) {
    PM_TRY(rewrite_option(&items[i], &options->items[i], (renaming){from, to}, arena, err));
  }
  options->items = items;
  return PAIMON_OK;
}

/* ---- Checking ---- */

typedef struct checker {
  const paimon_type *row;
  const pm_options *options;
  pm_arena *arena;
  pm_map positions;
  /* For each column, 1 + the position of the last option that listed it, to find duplicates. */
  size_t *listed_by;
  paimon_error *err;
} checker;

static paimon_status find(size_t *out, const checker *c, pm_slice name) {
  *out = pm_map_get(&c->positions, name);
  return *out != PM_ABSENT ? PAIMON_OK
                           : pm_invalid(c->err, "the table would have no column '%.*s'",
                                        (int)name.size, (const char *)name.data);
}

static paimon_status check_value(checker *c, const paimon_option *option, size_t mark) {
  const uint32_t kinds = listed_kinds(option->key);
  for (pm_slice list = pm_slice_of(option->value); kinds != 0 && list.size > 0;) {
    const pm_slice item = pm_trim(next_item(&list));
    const pm_slice name = column_of(item, option->key);
    size_t column;
    PM_TRY(find(&column, c, name));
    const pm_field *field = &c->row->fields[column];
    const paimon_type *type = field->type;
    if (name.size < item.size) {
      if (type->kind != PAIMON_MAP || !pm_type_is_string(type->fields[0].type)) {
        return pm_invalid(c->err, "column '%s' is not a MAP with string keys", field->name);
      }
      type = type->fields[1].type;
    } else if (c->listed_by[column] == mark && !is_about_index(option->key)) {
      return pm_invalid(c->err, "it names '%s' twice", field->name);
    }
    c->listed_by[column] = mark;
    const bool too_wide = type->kind == PAIMON_DECIMAL && type->precision > 18 &&
                          pm_opt_find(option->key) == PM_OPT_FILE_INDEX_RANGE_BITMAP_COLUMNS;
    if ((kinds >> type->kind & 1) == 0 || too_wide) {
      return pm_invalid(c->err, "it cannot take the %s column '%s'", pm_type_label_of(type).text,
                        field->name);
    }
  }
  return PAIMON_OK;
}

/* Refuses the index options with which Java cannot read a table: an empty list of columns, and
 * `file-index.<type>.<column>.<setting>` for a column that has no such index. */
static paimon_status check_index(const checker *c, const paimon_option *option) {
  const char *key = option->key;
  if (pm_opt_find(key) == PM_OPT_FILE_INDEX_OTHER_COLUMNS) {
    return pm_unsupported(c->err, "this kind of file index is not supported");
  }
  if (listed_kinds(key) != 0 && pm_trim(pm_slice_of(option->value)).size == 0) {
    return pm_invalid(c->err, "it names no column; leave it out, or RESET it");
  }
  const pm_slice column = columns_in_key(key);
  if (column.size == 0 || strchr((const char *)column.data + column.size + 1, '.') != NULL) {
    return PAIMON_OK;
  }
  const char *list_key =
      pm_arena_format(c->arena, "%.*scolumns", (int)((const char *)column.data - key), key);
  if (list_key == NULL) {
    return pm_no_memory(c->err);
  }
  const char *listed = pm_option(c->options, list_key);
  for (pm_slice list = pm_slice_of(listed != NULL ? listed : ""); list.size > 0;) {
    const pm_slice item = pm_trim(next_item(&list));
    if (pm_slice_equal(item, column) || pm_slice_equal(column_of(item, key), column)) {
      return PAIMON_OK;
    }
  }
  return pm_invalid(c->err,
                    "it needs '%.*s' in '%s'; add the column there, or remove this option first",
                    (int)column.size, (const char *)column.data, list_key);
}

static paimon_status check_key(checker *c, const char *key) {
  pm_slice list = columns_in_key(key);
  while (list.size > 0) {
    size_t column;
    PM_TRY(find(&column, c, next_item(&list)));
    const pm_field *field = &c->row->fields[column];
    const char *rest = (const char *)list.data;
    if (pm_opt_find(key) == PM_OPT_FIELD_MAP_STORAGE_LAYOUT && field->type->kind != PAIMON_MAP) {
      return pm_invalid(c->err, "column '%s' is not a MAP", field->name);
    }
    if (field->type->kind == PAIMON_ROW && *rest == '.' && strchr(rest + 1, '.') != NULL) {
      return pm_invalid(c->err, "an option cannot reach into the ROW '%s'", field->name);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_options_check_columns(const pm_schema *schema, pm_arena *arena,
                                       paimon_error *err) {
  checker c = {
      schema->row, &schema->options, arena, {0}, PM_NEW(arena, size_t, schema->row->field_count),
      err};
  PM_ALLOCATED(c.listed_by);
  pm_map keys = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < c.row->field_count; i++) {
    PM_STEP(pm_map_put(&c.positions, pm_slice_of(c.row->fields[i].name), i, err));
  }
  for (size_t i = 0; i < schema->options.count; i++) {
    const paimon_option *option = &schema->options.items[i];
    PM_STEP(pm_map_put(&keys, pm_slice_of(option->key), i, err));
    if (keys.count <= i) {
      PM_STEP(pm_invalid(err, "option '%s' is given more than once", option->key));
    }
    PM_STEP(pm_within(
        is_about_index(option->key) ? check_index(&c, option) : check_key(&c, option->key), err,
        "option '%s'", option->key));
    PM_STEP(pm_within(check_value(&c, option, i + 1), err, "option '%s'", option->key));
  }

done:
  pm_map_release(&keys);
  pm_map_release(&c.positions);
  return status;
}
