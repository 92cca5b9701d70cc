#include "engine/meta/manifest/manifest.h"

#include <inttypes.h>

#include "engine/base/map.h"
#include "engine/data/type/type_text.h"
#include "engine/meta/manifest/unknown_fields.h"

#define STATS                                                                                    \
  "ROW<_MIN_VALUES BYTES NOT NULL, _MAX_VALUES BYTES NOT NULL, _NULL_COUNTS ARRAY<BIGINT>> NOT " \
  "NULL"
#define LINE_START "ROW<_VERSION INT NOT NULL, _KIND TINYINT NOT NULL, _PARTITION BYTES NOT NULL, "

/* The decoders below take these columns in order. */
static const char *const column_texts[] = {
    [PM_MANIFEST_LIST] =
        "ROW<_VERSION INT NOT NULL, _FILE_NAME STRING NOT NULL, _FILE_SIZE BIGINT NOT NULL, "
        "_NUM_ADDED_FILES BIGINT NOT NULL, _NUM_DELETED_FILES BIGINT NOT NULL, "
        "_PARTITION_STATS " STATS
        ", _SCHEMA_ID BIGINT NOT NULL, _MIN_BUCKET INT, _MAX_BUCKET INT, "
        "_MIN_LEVEL INT, _MAX_LEVEL INT, _MIN_ROW_ID BIGINT, _MAX_ROW_ID BIGINT, "
        "_TOTAL_BUCKETS INT, _EXTRA_FILES ARRAY<STRING NOT NULL>> NOT NULL",
    [PM_MANIFEST_ENTRIES] = LINE_START
    "_BUCKET INT NOT NULL, _TOTAL_BUCKETS INT NOT NULL, _FILE ROW<_FILE_NAME STRING NOT NULL, "
    "_FILE_SIZE BIGINT NOT NULL, _ROW_COUNT BIGINT NOT NULL, _MIN_KEY BYTES NOT NULL, "
    "_MAX_KEY BYTES NOT NULL, _KEY_STATS " STATS ", _VALUE_STATS " STATS
    ", "
    "_MIN_SEQUENCE_NUMBER BIGINT NOT NULL, _MAX_SEQUENCE_NUMBER BIGINT NOT NULL, "
    "_SCHEMA_ID BIGINT NOT NULL, _LEVEL INT NOT NULL, "
    "_EXTRA_FILES ARRAY<STRING NOT NULL> NOT NULL, _CREATION_TIME TIMESTAMP(3), "
    "_DELETE_ROW_COUNT BIGINT, _EMBEDDED_FILE_INDEX BYTES, _FILE_SOURCE TINYINT, "
    "_VALUE_STATS_COLS ARRAY<STRING NOT NULL>, _EXTERNAL_PATH STRING, _FIRST_ROW_ID BIGINT, "
    "_WRITE_COLS ARRAY<STRING NOT NULL>, _WRITE_COLS_SEQUENCES ARRAY<BIGINT NOT NULL>> NOT NULL> "
    "NOT NULL",
    [PM_MANIFEST_INDEX] = LINE_START
    "_BUCKET INT NOT NULL, _INDEX_TYPE STRING NOT NULL, _FILE_NAME STRING NOT NULL, "
    "_FILE_SIZE BIGINT NOT NULL, _ROW_COUNT BIGINT NOT NULL, "
    "_DELETIONS_VECTORS_RANGES ARRAY<ROW<f0 STRING NOT NULL, f1 INT NOT NULL, "
    "f2 INT NOT NULL, _CARDINALITY BIGINT>>, _EXTERNAL_PATH STRING, "
    "_GLOBAL_INDEX ROW<_ROW_RANGE_START BIGINT NOT NULL, _ROW_RANGE_END BIGINT NOT NULL, "
    "_INDEX_FIELD_ID INT NOT NULL, _EXTRA_FIELD_IDS ARRAY<INT NOT NULL>, _INDEX_META BYTES, "
    "_SOURCE_META BYTES>> NOT NULL",
};

const paimon_type *pm_manifest_columns(pm_arena *arena, pm_manifest_kind kind) {
  const paimon_type *columns;
  pm_slice text = pm_slice_of(column_texts[kind]);
  int32_t next_id = 0;
  paimon_error ignored;
  return pm_type_parse(&columns, arena, &text, &next_id, false, &ignored) == PAIMON_OK ? columns
                                                                                       : NULL;
}

/* What went wrong while a line was decoded. The functions below record a fault here and continue
 * with a harmless value, and the caller checks once for each line. */
typedef struct faults {
  const char *missing;
  const char *unknown; /* Describes a value in the line that we do not support. */
  bool no_memory;
} faults;

/* Walks the fields of one row, in order. */
typedef struct cursor {
  const paimon_vector *record;
  const paimon_type *type;
  size_t row;
  size_t field;
  pm_arena *arena;
  faults *faults;
} cursor;

/* The next field's vector, or NULL if its value is NULL. */
static const paimon_vector *next_field(cursor *at) {
  const pm_field *field = &at->type->fields[at->field];
  const paimon_vector *vector = at->record->children[at->field++];
  if (!pm_vector_is_null(vector, at->row)) {
    return vector;
  }
  if (!field->type->nullable) {
    at->faults->missing = field->name;
  }
  return NULL;
}

static int64_t next_integer(cursor *at) {
  const paimon_vector *vector = next_field(at);
  return vector == NULL ? -1 : (int64_t)pm_vector_integer(vector, at->row);
}

static void *allocated(cursor *at, void *memory) {
  at->faults->no_memory |= memory == NULL;
  return memory;
}

static pm_slice copy_bytes(cursor *at, const paimon_vector *vector, size_t row) {
  const pm_slice value = pm_vector_bytes(vector, row);
  return (pm_slice){allocated(at, pm_arena_copy(at->arena, value.data, value.size)), value.size};
}

static pm_slice next_bytes(cursor *at) {
  const paimon_vector *vector = next_field(at);
  return vector == NULL ? (pm_slice){0} : copy_bytes(at, vector, at->row);
}

static const char *next_text(cursor *at) {
  return (const char *)next_bytes(at).data;
}

static cursor next_record(cursor *at) {
  const cursor inner = {at->record->children[at->field],
                        at->type->fields[at->field].type,
                        at->row,
                        0,
                        at->arena,
                        at->faults};
  next_field(at);
  return inner;
}

/* Allocates an array for the next field, which is a list, and points `items` at its first item.
 * Returns NULL if the list is NULL. */
static void *next_list(cursor *at, size_t item_size, size_t *count, cursor *items) {
  const paimon_type *element = at->type->fields[at->field].type->fields[0].type;
  const paimon_vector *list = next_field(at);
  *count = 0;
  if (list == NULL) {
    return NULL;
  }
  const size_t start = pm_vector_offset(list, at->row);
  const size_t size = pm_vector_offset(list, at->row + 1) - start;
  void *room = allocated(at, pm_arena_array(at->arena, size, item_size));
  *items = (cursor){list->children[0], element, start, 0, at->arena, at->faults};
  *count = room == NULL ? 0 : size;
  return room;
}

static pm_names next_names(cursor *at) {
  pm_names names;
  cursor items;
  names.items = next_list(at, sizeof *names.items, &names.count, &items);
  for (size_t i = 0; i < names.count; i++) {
    names.items[i] = (const char *)copy_bytes(at, items.record, items.row + i).data;
  }
  return names;
}

static const int64_t *next_integers(cursor *at, size_t *count) {
  cursor items;
  int64_t *numbers = next_list(at, sizeof *numbers, count, &items);
  for (size_t i = 0; i < *count; i++) {
    const pm_value number = pm_vector_get(items.record, items.row + i);
    numbers[i] = number.null ? -1 : (int64_t)number.integer;
  }
  return numbers;
}

static pm_stats next_stats(cursor *outer) {
  cursor at = next_record(outer);
  pm_stats stats;
  stats.min = next_bytes(&at);
  stats.max = next_bytes(&at);
  stats.null_counts = next_integers(&at, &stats.null_count_count);
  return stats;
}

static bool next_kind(cursor *at) {
  const int64_t kind = next_integer(at);
  if (kind != 0 && kind != 1) {
    at->faults->missing = "_KIND";
  }
  return kind == 1;
}

static void require_count(cursor *at, int64_t count, const char *name) {
  /* The upper bound keeps sums over a whole table within 64 bits. */
  if (count < 0 || count >= (int64_t)1 << PM_POSITION_BITS) {
    at->faults->missing = name;
  }
}

static int32_t next_source(cursor *at) {
  const bool given = !pm_vector_is_null(at->record->children[at->field], at->row);
  const int32_t source = (int32_t)next_integer(at);
  if (given && source != PM_SOURCE_APPEND && source != PM_SOURCE_COMPACT) {
    at->faults->unknown = allocated(at, pm_arena_format(at->arena, "_FILE_SOURCE %d", source));
  }
  return source;
}

static void decode_meta(void *line, cursor *at) {
  pm_manifest_meta *meta = line;
  meta->file.name = next_text(at);
  meta->file.size = next_integer(at);
  require_count(at, meta->added = next_integer(at), "_NUM_ADDED_FILES");
  require_count(at, meta->deleted = next_integer(at), "_NUM_DELETED_FILES");
  meta->partition_stats = next_stats(at);
  meta->schema_id = next_integer(at);
  meta->has_buckets = !pm_vector_is_null(at->record->children[at->field], at->row);
  meta->min_bucket = (int32_t)next_integer(at);
  meta->max_bucket = (int32_t)next_integer(at);
  meta->min_level = (int32_t)next_integer(at);
  meta->max_level = (int32_t)next_integer(at);
  meta->min_row_id = next_integer(at);
  meta->max_row_id = next_integer(at);
  meta->total_buckets = (int32_t)next_integer(at);
  meta->extra_files = next_names(at);
}

static void decode_data_file(pm_data_file *file, cursor *at) {
  file->name = next_text(at);
  file->size = next_integer(at);
  require_count(at, file->rows = next_integer(at), "_ROW_COUNT");
  file->min_key = next_bytes(at);
  file->max_key = next_bytes(at);
  file->key_stats = next_stats(at);
  file->value_stats = next_stats(at);
  file->min_sequence = next_integer(at);
  file->max_sequence = next_integer(at);
  file->schema_id = next_integer(at);
  file->level = (int32_t)next_integer(at);
  file->extra_files = next_names(at);
  file->creation_time = next_integer(at);
  file->delete_rows = next_integer(at);
  file->embedded_index = next_bytes(at);
  file->source = next_source(at);
  file->stats_columns = next_names(at);
  file->external_path = next_text(at);
  file->first_row_id = next_integer(at);
  file->write_columns = next_names(at);
  file->column_sequences = next_integers(at, &file->column_sequence_count);
  if (file->size < 0 || file->size > INT64_MAX / 4 || file->first_row_id > INT64_MAX / 2) {
    at->faults->missing = "_FILE_SIZE or _FIRST_ROW_ID";
  }
}

static void decode_entry(void *line, cursor *at) {
  pm_entry *entry = line;
  entry->deletes = next_kind(at);
  entry->partition = next_bytes(at);
  entry->bucket = (int32_t)next_integer(at);
  entry->total_buckets = (int32_t)next_integer(at);
  cursor file = next_record(at);
  decode_data_file(&entry->file, &file);
}

static void decode_index_entry(void *line, cursor *at) {
  pm_index_entry *entry = line;
  entry->deletes = next_kind(at);
  entry->partition = next_bytes(at);
  entry->bucket = (int32_t)next_integer(at);
  entry->type = next_text(at);
  entry->name = next_text(at);
  entry->size = next_integer(at);
  entry->rows = next_integer(at);
  cursor item;
  pm_deletion_range *ranges = next_list(at, sizeof *ranges, &entry->range_count, &item);
  for (size_t i = 0; i < entry->range_count; i++, item.row++, item.field = 0) {
    ranges[i].data_file = next_text(&item);
    ranges[i].offset = next_integer(&item);
    ranges[i].length = next_integer(&item);
    ranges[i].cardinality = next_integer(&item);
  }
  entry->ranges = ranges;
  entry->external_path = next_text(at);
  entry->global = at->record->children[at->field];
  entry->global_row = at->row;
  /* A global index (one whose `global` is not NULL) only speeds up searches, so any type of it can
   * be ignored. Any other unknown index is refused, since it might mark rows as deleted. */
  if (entry->type != NULL && pm_vector_is_null(entry->global, at->row) &&
      strcmp(entry->type, "HASH") != 0 && strcmp(entry->type, "DELETION_VECTORS") != 0) {
    at->faults->unknown =
        allocated(at, pm_arena_format(at->arena, "the index type '%.200s'", entry->type));
  }
}

static const struct {
  size_t size;
  int64_t version;
  void (*decode)(void *line, cursor *at);
} kinds[] = {
    [PM_MANIFEST_LIST] = {sizeof(pm_manifest_meta), 2, decode_meta},
    [PM_MANIFEST_ENTRIES] = {sizeof(pm_entry), 2, decode_entry},
    [PM_MANIFEST_INDEX] = {sizeof(pm_index_entry), 1, decode_index_entry},
};

typedef struct loading {
  pm_manifest *manifest;
  pm_manifest_kind kind;
  const paimon_type *columns;
  const pm_partition_prefilter *prefilter; /* May be NULL. */
  pm_map verdicts;                         /* Maps a partition to the prefilter's answer. */
} loading;

static paimon_status test_partition(bool *wanted, pm_slice partition, void *context,
                                    paimon_error *err) {
  loading *job = context;
  const size_t known = pm_map_get(&job->verdicts, partition);
  if (known != PM_ABSENT) {
    *wanted = known != 0;
    return PAIMON_OK;
  }
  PM_TRY(job->prefilter->test(wanted, partition, job->prefilter->context, err));
  return pm_map_put(&job->verdicts, partition, *wanted, err);
}

static paimon_status decode_batch(const paimon_vector *batch, void *context, paimon_error *err) {
  const loading *job = context;
  pm_manifest *manifest = job->manifest;
  const size_t size = kinds[job->kind].size;
  uint8_t *lines = pm_buffer_extend(&manifest->lines, batch->length * size);
  PM_ALLOCATED(lines);
  for (size_t row = 0; row < batch->length; row++, manifest->count++) {
    faults found = {0};
    cursor at = {batch, job->columns, row, 0, &manifest->arena, &found};
    const int64_t version = next_integer(&at);
    kinds[job->kind].decode(lines + row * size, &at);
    if (found.no_memory) {
      return pm_no_memory(err);
    }
    if (found.missing != NULL) {
      return pm_corrupt(err, "line %" PRId64 " has no valid %s",
                        pm_manifest_line_number(manifest, manifest->count) + 1, found.missing);
    }
    if (found.unknown != NULL) {
      return pm_unsupported(err, "line %" PRId64 " has %s, which is not supported",
                            pm_manifest_line_number(manifest, manifest->count) + 1, found.unknown);
    }
    if (version != kinds[job->kind].version) {
      return pm_unsupported(err, "version %" PRId64 " is not supported", version);
    }
  }
  return job->kind == PM_MANIFEST_INDEX ? pm_hold(&manifest->batches, pm_retain(batch), err)
                                        : PAIMON_OK;
}

static void manifest_clear(void *self) {
  pm_manifest *manifest = self;
  pm_held_release(&manifest->batches);
  pm_buffer_release(&manifest->lines);
  pm_buffer_release(&manifest->numbers);
  pm_arena_release(&manifest->arena);
}

paimon_status pm_manifest_new(pm_manifest **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, manifest_clear));
  return PAIMON_OK;
}

/* How the columns in a manifest file compare with those that we know. Most of a table's manifests
 * have the same columns, so this is cached. Reference-counted (engine/base/object.h). */
typedef struct manifest_schema {
  pm_object object;
  pm_arena arena;
  const paimon_type *known;
  const paimon_type *stored;
  bool has_unknown_fields;
} manifest_schema;

static void schema_clear(void *self) {
  pm_arena_release(&((manifest_schema *)self)->arena);
}

static paimon_status load_schema(manifest_schema **out, const pm_footer *footer,
                                 pm_manifest_kind kind, pm_cache *cache, paimon_error *err) {
  const pm_cache_key key = {{footer->schema_hash}, PM_CACHED_MANIFEST_SCHEMA, kind, 0};
  cache = footer->schema_hash != 0 ? cache : NULL;
  *out = pm_cache_get(cache, key);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  manifest_schema *schema = pm_object_new(sizeof *schema, schema_clear);
  PM_ALLOCATED(schema);
  paimon_status status;
  schema->known = pm_manifest_columns(&schema->arena, kind);
  if (schema->known == NULL) {
    PM_STEP(pm_no_memory(err));
  }
  PM_STEP(footer->format->describe(&schema->stored, &schema->arena, footer, err));
  schema->has_unknown_fields = pm_has_unknown_fields(schema->stored, schema->known);
  pm_cache_put(cache, key, schema, schema->arena.size);
  *out = pm_retain(schema);

done:
  pm_release(schema);
  return status;
}

paimon_status pm_manifest_decode(pm_manifest **out, pm_file *file, pm_manifest_kind kind,
                                 const pm_partition_prefilter *prefilter, pm_cache *cache,
                                 paimon_error *err) {
  pm_footer *footer = NULL;
  manifest_schema *schema = NULL;
  loading job = {.kind = kind, .prefilter = prefilter};
  paimon_status status;
  PM_STEP(pm_manifest_new(&job.manifest, err));
  PM_STEP(pm_footer_read(&footer, file, NULL, cache, err));
  PM_STEP(load_schema(&schema, footer, kind, cache, err));
  job.columns = schema->known;
  const pm_source source = {.file = file, .footer = footer, .columns = job.columns};
  if (prefilter != NULL && footer->format->visit_prefiltered != NULL) {
    const pm_row_prefilter rows = {"_PARTITION", test_partition, &job};
    PM_STEP(footer->format->visit_prefiltered(&source, &rows, &job.manifest->numbers, decode_batch,
                                              &job, err));
    job.manifest->left_out = (size_t)pm_footer_rows(footer) - job.manifest->count;
  } else {
    PM_STEP(pm_source_visit(&source, decode_batch, &job, err));
  }
  if (schema->has_unknown_fields) {
    PM_STEP(pm_refuse_unknown_fields(&source, schema->stored, err));
  }
  *out = pm_retain(job.manifest);

done:
  pm_release(job.manifest);
  pm_release(footer);
  pm_release(schema);
  pm_map_release(&job.verdicts);
  return status;
}

void pm_entry_identity(pm_buffer *out, const pm_entry *entry) {
  const pm_data_file *file = &entry->file;
  pm_put_sized(out, entry->partition);
  pm_buffer_append(out, &entry->bucket, sizeof entry->bucket);
  pm_buffer_append(out, &file->level, sizeof file->level);
  pm_put_sized(out, pm_slice_of(file->name));
  pm_put_sized(out, file->embedded_index);
  pm_put_sized(out, pm_slice_of(file->external_path != NULL ? file->external_path : ""));
  for (size_t i = 0; i < file->extra_files.count; i++) {
    pm_put_sized(out, pm_slice_of(file->extra_files.items[i]));
  }
}
