#include "engine/write/file_layout.h"

#include "engine/write/column_stats.h"
#include "engine/write/encoded_file.h"

enum { KEY_ID_START = INT32_MAX / 2, SEQUENCE_ID = INT32_MAX - 1, KIND_ID = INT32_MAX - 2 };
enum { ROW_ID_ID = INT32_MAX - 5, KEY_STATS_LENGTH = 128 };

static bool is_changelog(const pm_data_target *target) {
  return target->changelog && target->bucket != PM_BUCKET_POSTPONE;
}

/* The value of `key`, unless KEY.per.level, as in "0:avro,5:orc", or `changelog_key` has one. */
static paimon_status level_option(const char **out, pm_arena *arena, const pm_data_target *target,
                                  const char *key, const char *changelog_key, paimon_error *err) {
  const pm_options *options = &target->store->options;
  const char *given = pm_option(options, key);
  *out = given != NULL ? given : *out;
  if (!pm_store_has_key(target->store)) {
    return PAIMON_OK;
  }
  const char *list_key = pm_arena_format(arena, "%s.per.level", key);
  PM_ALLOCATED(list_key);
  pm_names pairs;
  PM_TRY(pm_names_split(&pairs, arena, pm_option(options, list_key), err));
  for (size_t i = 0; i < pairs.count; i++) {
    const char *colon = strchr(pairs.items[i], ':');
    int64_t level;
    if (colon == NULL ||
        !pm_parse_int64(&level, pm_trim((pm_slice){(const uint8_t *)pairs.items[i],
                                                   (size_t)(colon - pairs.items[i])}))) {
      return pm_invalid(err, "option '%s' must list level:value pairs", list_key);
    }
    *out = level == target->level ? colon + 1 + strspn(colon + 1, " ") : *out;
  }
  given = is_changelog(target) ? pm_option(options, changelog_key) : NULL;
  *out = given != NULL ? given : *out;
  return PAIMON_OK;
}

static paimon_status choose_names(pm_file_layout *l, pm_arena *arena, const pm_data_target *target,
                                  paimon_error *err) {
  const pm_options *options = &target->store->options;
  const char *prefix =
      pm_option(options, is_changelog(target) ? "changelog-file.prefix" : "data-file.prefix");
  if (prefix == NULL) {
    prefix = is_changelog(target) ? "changelog-" : "data-";
  }
  /* Java replays postponed files in order only if their names show the same writer. */
  const char *writer = target->bucket == PM_BUCKET_POSTPONE ? "-u-paimonlite-s-0-w-" : "";
  PM_ALLOCATED(l->prefix = pm_arena_format(arena, "%s%s", prefix, writer));
  bool shows_compression = false;
  PM_TRY(pm_option_flag(&shows_compression, options, "file.suffix.include.compression", err));
  PM_ALLOCATED(l->suffix =
                   pm_arena_format(arena, "%s%s.%s", shows_compression ? "." : "",
                                   shows_compression ? l->compression : "", l->format->name));
  return strchr(l->prefix, '/') == NULL && strchr(l->suffix, '/') == NULL
             ? PAIMON_OK
             : pm_invalid(err, "the file prefix '%s' or suffix '%s' has a slash", prefix,
                          l->suffix);
}

static paimon_status choose_format(pm_file_layout *l, pm_arena *arena, const pm_data_target *target,
                                   paimon_error *err) {
  const pm_options *options = &target->store->options;
  const char *format = "parquet";
  l->compression = "zstd";
  PM_TRY(level_option(&format, arena, target, "file.format", "changelog-file.format", err));
  PM_TRY(level_option(&l->compression, arena, target, "file.compression",
                      "changelog-file.compression", err));
  PM_TRY(pm_format_writer_named(&l->format, format, err));
  l->target_bytes = (pm_store_has_key(target->store) ? 128 : 256) << 20;
  l->target_rows = INT64_MAX;
  PM_TRY(pm_option_bytes(&l->target_bytes, options, "target-file-size", err));
  PM_TRY(pm_option_integer(&l->target_rows, options, "target-file-row-num", err));
  if (target->single_file) {
    l->target_bytes = INT64_MAX;
  }
  if (target->single_file || target->source == PM_SOURCE_COMPACT || l->target_rows <= 0) {
    l->target_rows = INT64_MAX;
  }
  return choose_names(l, arena, target, err);
}

static paimon_status lay_out_columns(pm_file_layout *l, pm_arena *arena,
                                     const pm_data_target *target, paimon_error *err) {
  const pm_schema *schema = target->store->schema;
  const size_t width = schema->row->field_count;
  const size_t most = schema->key.count + width + PM_EXTRA_COUNT;
  pm_field *fields = PM_NEW(arena, pm_field, most);
  const paimon_type *required_bigint = pm_type_with_nullable(arena, &pm_type_bigint, false);
  const paimon_type *required_tinyint = pm_type_with_nullable(arena, &pm_type_tinyint, false);
  l->sources = PM_NEW(arena, size_t, most);
  if (fields == NULL || required_bigint == NULL || required_tinyint == NULL || l->sources == NULL) {
    return pm_no_memory(err);
  }
  bool thin = false;
  size_t count = 0;
  PM_TRY(pm_option_flag(&thin, &target->store->options, "data-file.thin-mode", err));
  for (; !thin && count < schema->key.count; count++) {
    const pm_field *key = &schema->key_row->fields[count];
    fields[count] = (pm_field){pm_arena_format(arena, "_KEY_%s", key->name), key->type,
                               .id = (int32_t)((uint32_t)KEY_ID_START + (uint32_t)key->id)};
    PM_ALLOCATED(fields[count].name);
    l->sources[count] = schema->key.items[count];
  }
  if (schema->key.count > 0) {
    l->sources[count] = width + PM_EXTRA_SEQUENCE;
    fields[count++] = (pm_field){"_SEQUENCE_NUMBER", required_bigint, .id = SEQUENCE_ID};
    l->sources[count] = width + PM_EXTRA_KIND;
    fields[count++] = (pm_field){"_VALUE_KIND", required_tinyint, .id = KIND_ID};
  }
  for (size_t i = 0; i < width; i++) {
    l->sources[count] = i;
    fields[count++] = schema->row->fields[i];
  }
  if (target->keeps_row_ids) {
    l->sources[count] = width + PM_EXTRA_ROW_ID;
    fields[count++] = (pm_field){"_ROW_ID", &pm_type_bigint, .id = ROW_ID_ID};
    l->sources[count] = width + PM_EXTRA_SEQUENCE;
    fields[count++] = (pm_field){"_SEQUENCE_NUMBER", &pm_type_bigint, .id = SEQUENCE_ID};
    PM_ALLOCATED(l->write_columns.items = PM_NEW(arena, const char *, count));
    for (; l->write_columns.count < count; l->write_columns.count++) {
      l->write_columns.items[l->write_columns.count] = fields[l->write_columns.count].name;
    }
  }
  PM_ALLOCATED(l->columns = pm_type_row(arena, fields, count));
  return PAIMON_OK;
}

/* ORC pads and trims a CHAR, so what is read back may lie outside the bounds of what was written.
 */
static int32_t mode_for(const pm_file_layout *l, const paimon_type *type, int32_t mode) {
  return type->kind == PAIMON_CHAR && l->format == &pm_orc_writer ? PM_MIN(mode, PM_STATS_COUNTS)
                                                                  : mode;
}

static paimon_status choose_value_stats(pm_file_layout *l, pm_arena *arena,
                                        const pm_data_target *target, paimon_error *err) {
  const pm_options *options = &target->store->options;
  const paimon_type *row = target->store->schema->row;
  const char *usual = "truncate(16)";
  int64_t first_columns = -1;
  bool dense = true;
  PM_TRY(
      level_option(&usual, arena, target, "metadata.stats-mode", "changelog-file.stats-mode", err));
  PM_TRY(pm_option_integer(&first_columns, options, "metadata.stats-keep-first-n-columns", err));
  PM_TRY(pm_option_flag(&dense, options, "metadata.stats-dense-store", err));
  size_t *columns = PM_NEW(arena, size_t, row->field_count);
  const char **names = PM_NEW(arena, const char *, row->field_count);
  PM_ALLOCATED(columns);
  PM_ALLOCATED(names);
  PM_ALLOCATED(l->described_modes = PM_NEW(arena, int32_t, row->field_count));
  size_t count = 0;
  for (size_t c = 0; c < row->field_count; c++) {
    const char *key = pm_arena_format(arena, "fields.%s.stats-mode", row->fields[c].name);
    PM_ALLOCATED(key);
    const char *text = pm_option(options, key);
    if (text == NULL) {
      text = first_columns >= 0 && (int64_t)c >= first_columns ? "none" : usual;
    }
    int32_t mode;
    PM_TRY(pm_stats_mode_parse(&mode, text, err));
    if (mode != PM_STATS_NONE || !dense) {
      l->described_modes[count] = mode_for(l, row->fields[c].type, mode);
      l->wants_bounds[c] |= mode > PM_STATS_COUNTS;
      names[count] = row->fields[c].name;
      columns[count++] = c;
    }
  }
  l->described = (pm_columns){columns, count};
  if (count < row->field_count || target->keeps_row_ids) {
    l->stats_columns = (pm_names){names, count};
  }
  PM_ALLOCATED(l->described_row = pm_columns_type(arena, row, &l->described));
  return PAIMON_OK;
}

paimon_status pm_file_layout_init(pm_file_layout *out, pm_arena *arena,
                                  const pm_data_target *target, paimon_error *err) {
  const pm_schema *schema = target->store->schema;
  *out = (pm_file_layout){0};
  PM_TRY(choose_format(out, arena, target, err));
  PM_TRY(lay_out_columns(out, arena, target, err));
  PM_ALLOCATED(out->wants_bounds = PM_NEW(arena, bool, schema->row->field_count));
  PM_ALLOCATED(out->key_modes = PM_NEW(arena, int32_t, schema->key.count));
  for (size_t i = 0; i < schema->key.count; i++) {
    out->key_modes[i] = mode_for(out, schema->key_row->fields[i].type, KEY_STATS_LENGTH);
    out->wants_bounds[schema->key.items[i]] = true;
  }
  return choose_value_stats(out, arena, target, err);
}
