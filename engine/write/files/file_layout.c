#include "engine/write/files/file_layout.h"

#include "engine/write/files/column_stats.h"

/* The field ids that Java gives to the system columns. */
enum { KEY_ID_START = INT32_MAX / 2, SEQUENCE_ID = INT32_MAX - 1, KIND_ID = INT32_MAX - 2 };
enum { ROW_ID_ID = INT32_MAX - 5, KEY_STATS_LENGTH = 128 };

static bool is_changelog(const pm_data_target *target) {
  return target->changelog && target->bucket != PM_BUCKET_POSTPONE;
}

/* A setting that a primary-key table can override for one level, or for changelog files. */
typedef struct level_setting {
  pm_option_id usual;
  pm_option_id per_level; /* A list such as "0:avro,5:orc". */
  pm_option_id for_changelog;
} level_setting;

static const level_setting format_setting = {PM_OPT_FILE_FORMAT, PM_OPT_FILE_FORMAT_PER_LEVEL,
                                             PM_OPT_CHANGELOG_FILE_FORMAT};
static const level_setting compression_setting = {
    PM_OPT_FILE_COMPRESSION, PM_OPT_FILE_COMPRESSION_PER_LEVEL, PM_OPT_CHANGELOG_FILE_COMPRESSION};
static const level_setting stats_setting = {PM_OPT_METADATA_STATS_MODE,
                                            PM_OPT_METADATA_STATS_MODE_PER_LEVEL,
                                            PM_OPT_CHANGELOG_FILE_STATS_MODE};

static paimon_status level_option(const char **out, pm_arena *arena, const pm_data_target *target,
                                  level_setting setting, paimon_error *err) {
  const pm_options *options = &target->store->options;
  *out = pm_opt_text(options, setting.usual);
  if (!pm_store_has_key(target->store)) {
    return PAIMON_OK;
  }
  pm_names pairs;
  PM_TRY(pm_names_split(&pairs, arena, pm_opt_given(options, setting.per_level), err));
  for (size_t i = 0; i < pairs.count; i++) {
    const char *colon = strchr(pairs.items[i], ':');
    int64_t level;
    if (colon == NULL ||
        !pm_parse_int64(&level, pm_trim((pm_slice){(const uint8_t *)pairs.items[i],
                                                   (size_t)(colon - pairs.items[i])}))) {
      return pm_invalid(err, "option '%s' must list level:value pairs",
                        pm_opt_key(setting.per_level));
    }
    *out = level == target->level ? colon + 1 + strspn(colon + 1, " ") : *out;
  }
  const char *given = is_changelog(target) ? pm_opt_given(options, setting.for_changelog) : NULL;
  *out = given != NULL ? given : *out;
  return PAIMON_OK;
}

static paimon_status choose_names(pm_file_layout *l, pm_arena *arena, const pm_data_target *target,
                                  paimon_error *err) {
  const pm_options *options = &target->store->options;
  const char *prefix = pm_opt_text(
      options, is_changelog(target) ? PM_OPT_CHANGELOG_FILE_PREFIX : PM_OPT_DATA_FILE_PREFIX);
  /* Java parses a writer's id from the name of a postpone-bucket file, and keeps files in order
   * only within one writer. So all our files name the same writer. */
  const char *writer = target->bucket == PM_BUCKET_POSTPONE ? "-u-paimonlite-s-0-w-" : "";
  PM_ALLOCATED(l->prefix = pm_arena_format(arena, "%s%s", prefix, writer));
  bool shows_compression;
  PM_TRY(pm_opt_flag(&shows_compression, options, PM_OPT_FILE_SUFFIX_INCLUDE_COMPRESSION, err));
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
  const char *format;
  PM_TRY(level_option(&format, arena, target, format_setting, err));
  PM_TRY(level_option(&l->compression, arena, target, compression_setting, err));
  PM_TRY(pm_format_for_writing(&l->format, format, err));
  l->target_bytes = (pm_store_has_key(target->store) ? 128 : 256) << 20;
  PM_TRY(pm_opt_number(&l->target_bytes, options, PM_OPT_TARGET_FILE_SIZE, err));
  PM_TRY(pm_opt_number(&l->target_rows, options, PM_OPT_TARGET_FILE_ROW_NUM, err));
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
  bool thin;
  size_t count = 0;
  PM_TRY(pm_opt_flag(&thin, &target->store->options, PM_OPT_DATA_FILE_THIN_MODE, err));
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

/* A CHAR that the format pads or trims gets no bounds, as values read could lie outside them. */
static int32_t mode_for(const pm_file_layout *l, const paimon_type *type, int32_t mode) {
  return type->kind == PAIMON_CHAR && pm_format_may_change(l->format, type)
             ? PM_MIN(mode, PM_STATS_COUNTS)
             : mode;
}

static paimon_status choose_value_stats(pm_file_layout *l, pm_arena *arena,
                                        const pm_data_target *target, paimon_error *err) {
  const pm_options *options = &target->store->options;
  const paimon_type *row = target->store->schema->row;
  const char *usual;
  int64_t first_columns;
  bool dense;
  PM_TRY(level_option(&usual, arena, target, stats_setting, err));
  PM_TRY(pm_opt_number(&first_columns, options, PM_OPT_METADATA_STATS_KEEP_FIRST_N_COLUMNS, err));
  PM_TRY(pm_opt_flag(&dense, options, PM_OPT_METADATA_STATS_DENSE_STORE, err));
  size_t *columns = PM_NEW(arena, size_t, row->field_count);
  const char **names = PM_NEW(arena, const char *, row->field_count);
  PM_ALLOCATED(columns);
  PM_ALLOCATED(names);
  PM_ALLOCATED(l->described_modes = PM_NEW(arena, int32_t, row->field_count));
  size_t count = 0;
  for (size_t c = 0; c < row->field_count; c++) {
    const char *text = pm_opt_member(options, PM_OPT_FIELD_STATS_MODE, row->fields[c].name).value;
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
