#include "engine/meta/ddl/validate.h"

#include "engine/base/options/merge_engines.h"
#include "engine/data/type/spatial.h"
#include "engine/format/registry.h"
#include "engine/meta/bucket.h"
#include "engine/meta/ddl/column_options.h"

/* ---- Names and keys ---- */

static paimon_status check_names(const paimon_type *row, paimon_error *err) {
  static const char *reserved[] = {"_SEQUENCE_NUMBER", "_VALUE_KIND", "_LEVEL", "_ROW_ID",
                                   "rowkind"};
  for (size_t i = 0; i < row->field_count; i++) {
    const char *name = row->fields[i].name;
    if (strncmp(name, "_KEY_", strlen("_KEY_")) == 0 ||
        pm_names_contain(&(pm_names){reserved, PM_COUNT(reserved)}, name)) {
      return pm_invalid(err, "the column name '%s' is reserved by Paimon", name);
    }
  }
  return PAIMON_OK;
}

enum { IN_PARTITION = 1, IN_PRIMARY_KEY = 2 };

static paimon_status mark_key(uint8_t *roles, uint8_t role, const pm_schema *schema,
                              const pm_columns *key, paimon_error *err) {
  const char *what = role == IN_PARTITION ? "PARTITIONED BY" : "PRIMARY KEY";
  for (size_t i = 0; i < key->count; i++) {
    const pm_field *field = &schema->row->fields[key->items[i]];
    if ((roles[key->items[i]] & role) != 0) {
      return pm_invalid(err, "%s names '%s' twice", what, field->name);
    }
    if (field->type->kind == PAIMON_BLOB) {
      return pm_invalid(err, "%s cannot take the BLOB column '%s'", what, field->name);
    }
    roles[key->items[i]] |= role;
  }
  return PAIMON_OK;
}

static paimon_status check_keys(const pm_schema *schema, pm_arena *arena, paimon_error *err) {
  uint8_t *roles = PM_NEW(arena, uint8_t, schema->row->field_count);
  PM_ALLOCATED(roles);
  PM_TRY(mark_key(roles, IN_PARTITION, schema, &schema->partition, err));
  PM_TRY(mark_key(roles, IN_PRIMARY_KEY, schema, &schema->primary_key, err));
  for (size_t i = 0; i < schema->bucket_key.count; i++) {
    const size_t column = schema->bucket_key.items[i];
    if (roles[column] != (schema->key.count > 0 ? IN_PRIMARY_KEY : 0)) {
      return pm_invalid(
          err, "option 'bucket-key' names '%s', which is %s", schema->row->fields[column].name,
          (roles[column] & IN_PARTITION) != 0 ? "a partition column" : "not in the primary key");
    }
  }
  const paimon_type *hashed = pm_columns_type(arena, schema->row, &schema->bucket_key);
  PM_ALLOCATED(hashed);
  pm_bucket_function function;
  return hashed->field_count > 0 ? pm_bucket_function_of(&function, &schema->options, hashed, err)
                                 : PAIMON_OK;
}

/* ---- Combinations of options ---- */

static bool on(const pm_options *options, pm_option_id id) {
  return pm_opt_is(options, id, "true");
}

static bool has(const pm_options *options, pm_option_id id) {
  return pm_opt_given(options, id) != NULL;
}

/* The option's value or its default; `fallback` if it has neither, or is malformed. */
static int64_t number(const pm_options *options, pm_option_id id, int64_t fallback) {
  paimon_error ignored;
  int64_t value = fallback;
  return pm_opt_number(&value, options, id, &ignored) == PAIMON_OK ? value : fallback;
}

typedef struct rule {
  bool broken;
  const char *message;
} rule;

static paimon_status first_broken(const rule *rules, size_t count, paimon_error *err) {
  for (size_t i = 0; i < count; i++) {
    if (rules[i].broken) {
      return pm_invalid(err, "%s", rules[i].message);
    }
  }
  return PAIMON_OK;
}

static paimon_status check_layout(const pm_schema *schema, paimon_error *err) {
  const pm_options *o = &schema->options;
  const bool keyed = schema->key.count > 0;
  const int64_t buckets = number(o, PM_OPT_BUCKET, -1);
  const bool tracked = on(o, PM_OPT_ROW_TRACKING_ENABLED);
  const bool evolving = on(o, PM_OPT_DATA_EVOLUTION_ENABLED);
  const bool clustered = on(o, PM_OPT_CLUSTERING_INCREMENTAL);
  const bool blobs = pm_type_contains(schema->row, PAIMON_BLOB);
  const rule rules[] = {
      {buckets == 0 || buckets < -2, "'bucket' must be positive, -1 or -2"},
      {buckets == -2 && !keyed, "bucket=-2 needs a primary key"},
      {buckets == -1 && has(o, PM_OPT_BUCKET_KEY),
       "'bucket-key' needs a number of buckets in 'bucket'"},
      {buckets > 0 && schema->bucket_key.count == 0,
       "a table with buckets and no primary key needs a 'bucket-key'"},
      {buckets == -1 && !keyed && has(o, PM_OPT_FULL_COMPACTION_DELTA_COMMITS),
       "'full-compaction.delta-commits' needs a primary key or buckets"},
      {keyed && has(o, PM_OPT_UPSERT_KEY), "'upsert-key' does not go with a primary key"},
      {tracked && (keyed || buckets != -1),
       "'row-tracking.enabled' needs a table with no primary key and no buckets"},
      {evolving && !tracked, "'data-evolution.enabled' needs 'row-tracking.enabled'"},
      {clustered && (keyed || evolving),
       "'clustering.incremental' does not go with a primary key or data evolution"},
      {clustered && buckets != -1 &&
           (!pm_opt_is(o, PM_OPT_BUCKET_APPEND_ORDERED, "false") ||
            on(o, PM_OPT_DELETION_VECTORS_ENABLED)),
       "'clustering.incremental' with buckets needs 'bucket-append-ordered'=false, and no deletion "
       "vectors"},
      {blobs && !keyed && !evolving, "a BLOB column needs 'data-evolution.enabled'"},
      {on(o, PM_OPT_MANIFEST_SORT_ENABLED) && !evolving && schema->partition.count == 0,
       "'manifest-sort.enabled' needs partitions"},
      {on(o, PM_OPT_MANIFEST_SORT_ENABLED) && has(o, PM_OPT_MANIFEST_SORT_PARTITION_FIELD) &&
           pm_type_find_name(schema->partition_row,
                             pm_opt_given(o, PM_OPT_MANIFEST_SORT_PARTITION_FIELD), 0) == PM_ABSENT,
       "'manifest-sort.partition-field' must name a partition column"},
      {has(o, PM_OPT_SCAN_FALLBACK_BRANCH) && has(o, PM_OPT_SCAN_PRIMARY_BRANCH),
       "'scan.fallback-branch' and 'scan.primary-branch' exclude each other"},
  };
  return first_broken(rules, PM_COUNT(rules), err);
}

static paimon_status check_merging(const pm_schema *schema, paimon_error *err) {
  const pm_options *o = &schema->options;
  const bool keyed = schema->key.count > 0;
  const bool first_row = (pm_merge_engine_flags(o) & PM_MERGE_KEEPS_FIRST) != 0;
  const bool deduplicates = (pm_merge_engine_flags(o) & PM_MERGE_KEEPS_LAST) != 0;
  const bool no_log = pm_opt_is(o, PM_OPT_CHANGELOG_PRODUCER, "none");
  const bool lookup_log = pm_opt_is(o, PM_OPT_CHANGELOG_PRODUCER, "lookup");
  const bool full_log = pm_opt_is(o, PM_OPT_CHANGELOG_PRODUCER, "full-compaction");
  const bool sequenced = !pm_opt_is(o, PM_OPT_SEQUENCE_FIELD, "");
  const bool vectors = on(o, PM_OPT_DELETION_VECTORS_ENABLED);
  const bool reordered = on(o, PM_OPT_PK_CLUSTERING_OVERRIDE);
  const bool crosses = schema->primary_key.count - schema->key.count < schema->partition.count;
  const rule rules[] = {
      {!keyed && !no_log, "'changelog-producer' needs a primary key"},
      {on(o, PM_OPT_STREAMING_READ_OVERWRITE) && (!keyed || lookup_log || full_log),
       "'streaming-read-overwrite' needs a primary key, and 'changelog-producer' none or input"},
      {lookup_log && has(o, PM_OPT_FULL_COMPACTION_DELTA_COMMITS),
       "'full-compaction.delta-commits' does not go with changelog-producer=lookup"},
      {first_row && !no_log && !lookup_log,
       "merge-engine=first-row needs 'changelog-producer' none or lookup"},
      {first_row && sequenced, "'sequence.field' does not go with merge-engine=first-row"},
      {keyed && crosses && sequenced,
       "'sequence.field' needs every partition column in the primary key"},
      {vectors && full_log, "deletion vectors do not go with changelog-producer=full-compaction"},
      {vectors && first_row && !reordered,
       "deletion vectors do not go with merge-engine=first-row"},
      {on(o, PM_OPT_SEQUENCE_SNAPSHOT_ORDERING) &&
           (!keyed || sequenced || !on(o, PM_OPT_WRITE_ONLY)),
       "'sequence.snapshot-ordering' needs a primary key, 'write-only' and no 'sequence.field'"},
      {!keyed && on(o, PM_OPT_TABLE_READ_SEQUENCE_NUMBER_ENABLED),
       "'table-read.sequence-number.enabled' needs a primary key"},
      {reordered && !has(o, PM_OPT_CLUSTERING_COLUMNS),
       "'pk-clustering-override' needs 'clustering.columns'"},
      {reordered && !first_row && !(deduplicates && vectors),
       "'pk-clustering-override' needs first-row, or deduplicate with deletion vectors"},
      {reordered &&
           (sequenced || lookup_log || full_log || has(o, PM_OPT_RECORD_LEVEL_EXPIRE_TIME)),
       "'pk-clustering-override' does not go with 'sequence.field', 'record-level.expire-time' or "
       "a changelog made by compaction"},
      {keyed && pm_type_contains(schema->row, PAIMON_BLOB) && has(o, PM_OPT_BLOB_FIELD) &&
           (!deduplicates || !no_log || reordered || has(o, PM_OPT_DATA_FILE_EXTERNAL_PATHS)),
       "a BLOB column beside a primary key needs merge-engine=deduplicate, and no changelog, "
       "clustering or external paths"},
  };
  return first_broken(rules, PM_COUNT(rules), err);
}

static paimon_status check_limits(const pm_options *o, paimon_error *err) {
  static const pm_option_id positive[] = {PM_OPT_SNAPSHOT_NUM_RETAINED_MIN,
                                          PM_OPT_CHANGELOG_NUM_RETAINED_MIN,
                                          PM_OPT_TARGET_FILE_ROW_NUM,
                                          PM_OPT_DYNAMIC_BUCKET_TARGET_ROW_NUM,
                                          PM_OPT_NUM_SORTED_RUN_COMPACTION_TRIGGER,
                                          PM_OPT_VARIANT_SHREDDING_MAX_INFER_BUFFER_ROW,
                                          PM_OPT_READ_BATCH_SIZE};
  for (size_t i = 0; i < PM_COUNT(positive); i++) {
    if (number(o, positive[i], 1) < 1) {
      return pm_invalid(err, "option '%s' must be at least 1", pm_opt_key(positive[i]));
    }
  }
  const int64_t fewest = number(o, PM_OPT_SNAPSHOT_NUM_RETAINED_MIN, 1);
  const int64_t most = number(o, PM_OPT_SNAPSHOT_NUM_RETAINED_MAX, INT32_MAX);
  const rule rules[] = {
      {fewest > most,
       "'snapshot.num-retained.min', which is 10 by default, exceeds 'snapshot.num-retained.max'"},
      {number(o, PM_OPT_CHANGELOG_NUM_RETAINED_MIN, fewest) >
           number(o, PM_OPT_CHANGELOG_NUM_RETAINED_MAX, most),
       "'changelog.num-retained.min' exceeds 'changelog.num-retained.max'"},
      {number(o, PM_OPT_NUM_LEVELS, 2) < 2, "option 'num-levels' must be at least 2"},
  };
  return first_broken(rules, PM_COUNT(rules), err);
}

/* Checks the options of single columns. Sets `*shreds` if a MAP is split into value columns. */
static paimon_status check_field_options(bool *shreds, const pm_schema *schema, pm_arena *arena,
                                         paimon_error *err) {
  const pm_options *o = &schema->options;
  pm_columns sequence;
  PM_TRY(pm_columns_of_option(&sequence, arena, schema->row,
                              pm_opt_setting(o, PM_OPT_SEQUENCE_FIELD), err));
  for (size_t i = 0; i < sequence.count; i++) {
    const char *name = schema->row->fields[sequence.items[i]].name;
    if (pm_opt_member(o, PM_OPT_FIELD_AGGREGATE_FUNCTION, name).value != NULL) {
      return pm_invalid(err, "the sequence field '%s' cannot have an aggregate function", name);
    }
  }
  for (size_t i = 0; i < schema->row->field_count; i++) {
    const pm_field *field = &schema->row->fields[i];
    if (field->type->kind != PAIMON_MAP) {
      continue;
    }
    const paimon_option layout = pm_opt_member(o, PM_OPT_FIELD_MAP_STORAGE_LAYOUT, field->name);
    const pm_slice word = pm_trim(pm_slice_of(layout.value));
    if (pm_same_word(word, "default")) {
      continue;
    }
    const paimon_type *keys = field->type->fields[0].type;
    if (!pm_same_word(word, "shared-shredding") || keys->kind != PAIMON_VARCHAR || keys->nullable ||
        pm_type_contains(field->type, PAIMON_VECTOR) ||
        pm_type_contains(schema->row, PAIMON_VARIANT) ||
        pm_type_contains(schema->row, PAIMON_MULTISET) || number(o, PM_OPT_BUCKET, -1) == -2) {
      return pm_invalid(
          err,
          "option '%s' must be default, or shared-shredding for a map with STRING NOT "
          "NULL keys in a table without VARIANT, MULTISET or bucket=-2",
          layout.key);
    }
    *shreds = true;
  }
  return PAIMON_OK;
}

/* ---- Formats ---- */

static paimon_status discard(pm_sink *sink, pm_slice bytes, paimon_error *err) {
  (void)sink, (void)bytes, (void)err;
  return PAIMON_OK;
}

/* Checks the types, codec and options by opening the format's writer, whose output is discarded. */
static paimon_status try_format(const char *name, const pm_target *target, bool shreds,
                                paimon_error *err) {
  static const char *shredding_codecs[] = {"none", "lz4", "zstd"};
  const pm_format *format;
  PM_TRY(pm_format_for_writing(&format, name, err));
  const pm_names codecs = {shredding_codecs, PM_COUNT(shredding_codecs)};
  if (shreds && (!pm_format_holds(format, PM_HOLDS_SHREDDED_MAPS) ||
                 !pm_names_contain(&codecs, target->compression))) {
    return pm_invalid(err, "shared-shredding needs %s, with zstd, lz4 or none",
                      pm_format_titles(PM_HOLDS_SHREDDED_MAPS).text);
  }
  pm_file_writer *writer = NULL;
  const paimon_status status = format->writer->open(&writer, target, err);
  format->writer->free(writer);
  return status;
}

/* Gives the columns that are stored in ordinary data files, which are those without a BLOB. */
static paimon_status plain_columns(const paimon_type **out, const paimon_type *row, pm_arena *arena,
                                   paimon_error *err) {
  pm_field *fields = PM_NEW(arena, pm_field, row->field_count);
  PM_ALLOCATED(fields);
  size_t count = 0;
  for (size_t i = 0; i < row->field_count; i++) {
    if (!pm_type_contains(row->fields[i].type, PAIMON_BLOB)) {
      fields[count++] = row->fields[i];
    }
  }
  PM_ALLOCATED(*out = pm_type_row(arena, fields, count));
  return count > 0 ? PAIMON_OK : pm_invalid(err, "a table needs a column that is not a BLOB");
}

static paimon_status check_formats(const pm_schema *schema, bool shreds, pm_arena *arena,
                                   paimon_error *err) {
  const pm_options *o = &schema->options;
  pm_sink sink = {discard};
  pm_target target = {&sink, NULL, pm_opt_text(o, PM_OPT_FILE_COMPRESSION), o};
  const char *format = pm_opt_text(o, PM_OPT_FILE_FORMAT);
  PM_TRY(plain_columns(&target.columns, schema->row, arena, err));
  PM_TRY(try_format(format, &target, shreds, err));

  /* Levels and changelogs may have their own formats. Their codec is not known yet: try zstd. */
  target.compression = "zstd";
  pm_names levels;
  PM_TRY(pm_names_split(&levels, arena, pm_opt_given(o, PM_OPT_FILE_FORMAT_PER_LEVEL), err));
  for (size_t i = 0; i < levels.count; i++) {
    const char *colon = levels.items[i] + strspn(levels.items[i], "0123456789");
    if (colon == levels.items[i] || *colon != ':') {
      return pm_invalid(err, "option 'file.format.per.level' must be a list such as '0:avro'");
    }
    PM_TRY(try_format(colon + 1, &target, shreds, err));
  }
  const char *of_changelog = pm_opt_given(o, PM_OPT_CHANGELOG_FILE_FORMAT);
  return of_changelog != NULL ? try_format(of_changelog, &target, shreds, err) : PAIMON_OK;
}

paimon_status pm_schema_validate(const pm_schema *schema, pm_arena *scratch, paimon_error *err) {
  bool shreds = false;
  PM_TRY(pm_spatial_refuse(schema->row, "creating or altering a table with", err));
  PM_TRY(check_names(schema->row, err));
  PM_TRY(pm_options_check_columns(schema, scratch, err));
  PM_TRY(check_layout(schema, err));
  PM_TRY(check_keys(schema, scratch, err));
  PM_TRY(check_merging(schema, err));
  PM_TRY(check_limits(&schema->options, err));
  PM_TRY(check_field_options(&shreds, schema, scratch, err));
  return check_formats(schema, shreds, scratch, err);
}
