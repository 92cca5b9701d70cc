#include "engine/format/shredding/shredded_map.h"

#include "engine/base/limits.h"
#include "engine/data/text/json_scanner.h"
#include "engine/format/shredding/field_metadata.h"
#include "engine/io/codec/codec.h"

#define OPTION(name) "paimon.map.shared-shredding." name

typedef struct key {
  int64_t id;
  pm_slice name;
  bool wanted;
} key;

struct pm_shredded_map {
  key *keys; /* Sorted by id. */
  size_t key_count;
  size_t column_count;
  /* Where each value column, then the overflow map, is in the ROW that we read. 0 if left out. */
  size_t *fields;
};

static paimon_status read_number(size_t *out, const pm_field_metadata *metadata, const char *name,
                                 size_t most, paimon_error *err) {
  int64_t number;
  if (!pm_parse_int64(&number, pm_field_metadata_get(metadata, name)) || number < 0 ||
      (size_t)number > most) {
    return pm_corrupt(err, "%s is missing or out of range", name);
  }
  *out = (size_t)number;
  return PAIMON_OK;
}

/* Recovers binary data that Java stored as text, one character (U+0000 to U+00FF) for each byte. */
static paimon_status decode_latin1(pm_slice *out, pm_arena *arena, pm_slice text,
                                   paimon_error *err) {
  uint8_t *bytes = PM_NEW(arena, uint8_t, text.size);
  PM_ALLOCATED(bytes);
  size_t size = 0;
  for (size_t i = 0; i < text.size; i++) {
    uint8_t byte = text.data[i];
    if (byte >= 0x80) {
      if ((byte & 0xFE) != 0xC2 || ++i == text.size) {
        return pm_corrupt(err, "%s is malformed", OPTION("field-dict"));
      }
      byte = (uint8_t)(byte << 6 | (text.data[i] & 0x3F));
    }
    bytes[size++] = byte;
  }
  *out = (pm_slice){bytes, size};
  return PAIMON_OK;
}

static paimon_status read_dictionary(pm_slice *out, pm_arena *scratch,
                                     const pm_field_metadata *metadata, paimon_error *err) {
  enum { LZ4_HEADER_SIZE = 8, BEST_RATIO = 1 << 15 };
  const pm_slice codec = pm_field_metadata_get(metadata, OPTION("field-dict-compression"));
  PM_TRY(decode_latin1(out, scratch, pm_field_metadata_get(metadata, OPTION("field-dict")), err));
  if (pm_same_word(codec, "none")) {
    return PAIMON_OK;
  }
  const bool lz4 = pm_same_word(codec, "lz4");
  if (!lz4 && codec.data != NULL && !pm_same_word(codec, "zstd")) {
    return pm_unsupported(err, "shared-shredding keys compressed with '%.*s' are not supported",
                          (int)PM_MIN(codec.size, (size_t)40), codec.data);
  }
  size_t capacity;
  PM_TRY(read_number(&capacity, metadata, OPTION("field-dict-original-size"),
                     PM_MIN(out->size * BEST_RATIO, PM_MAX_METADATA_BYTES), err));
  pm_input in = pm_input_of(*out);
  pm_input_bytes(&in, lz4 ? LZ4_HEADER_SIZE : 0);
  uint8_t *json = PM_NEW(scratch, uint8_t, capacity + PM_PADDING);
  PM_ALLOCATED(out->data = json);
  pm_codec_state state = {0};
  const paimon_status status =
      pm_decompress(json, capacity, &out->size, &state, lz4 ? PM_CODEC_LZ4 : PM_CODEC_ZSTD,
                    (pm_slice){in.next, in.left}, err);
  pm_codec_state_release(&state);
  return status;
}

static int compare_keys(const void *a, const void *b) {
  return PM_ORDER(((const key *)a)->id, ((const key *)b)->id);
}

static paimon_status read_keys(pm_shredded_map *plan, pm_arena *arena, pm_arena *scratch,
                               const pm_field_metadata *metadata, paimon_error *err) {
  pm_slice text;
  const pm_json_value *json;
  PM_TRY(read_dictionary(&text, scratch, metadata, err));
  PM_TRY(pm_json_scan(&json, scratch, text, err));
  if (json->kind != PM_JSON_OBJECT) {
    return pm_corrupt(err, "%s is not an object", OPTION("field-dict"));
  }
  key *keys = PM_NEW(arena, key, json->count);
  PM_ALLOCATED(plan->keys = keys);
  for (const pm_json_value *member = json->first; member != NULL; member = member->next) {
    key *next = &keys[plan->key_count++];
    if (!pm_parse_int64(&next->id, member->text)) {
      return pm_corrupt(err, "%s holds an id that is no integer", OPTION("field-dict"));
    }
    next->wanted = true;
    next->name.size = member->name.size;
    PM_ALLOCATED(next->name.data = pm_arena_copy(arena, member->name.data, member->name.size));
  }
  qsort(keys, plan->key_count, sizeof *keys, compare_keys);
  return PAIMON_OK;
}

static const key *find_key(const pm_shredded_map *plan, int64_t id) {
  return bsearch(&(key){.id = id}, plan->keys, plan->key_count, sizeof(key), compare_keys);
}

static bool is_wanted_id(const pm_shredded_map *plan, pm_slice text) {
  int64_t id;
  const key *found = pm_parse_int64(&id, text) ? find_key(plan, id) : NULL;
  return found != NULL && found->wanted;
}

static paimon_status read_json(const pm_json_value **out, pm_arena *scratch,
                               const pm_field_metadata *metadata, const char *name,
                               pm_json_kind kind, paimon_error *err) {
  PM_TRY(pm_within(pm_json_scan(out, scratch, pm_field_metadata_get(metadata, name), err), err,
                   "%s", name));
  return (*out)->kind == kind ? PAIMON_OK : pm_corrupt(err, "%s is malformed", name);
}

/* Sets `needed` for each value column, and for the overflow map, that holds a wanted key. */
static paimon_status find_columns(bool *needed, pm_shredded_map *plan, pm_arena *scratch,
                                  const pm_field_metadata *metadata, const pm_selection *wanted,
                                  paimon_error *err) {
  for (key *k = plan->keys; k < plan->keys + plan->key_count; k++) {
    k->wanted = false;
    for (size_t i = 0; !k->wanted && i < wanted->count; i++) {
      k->wanted = pm_slice_equal(k->name, wanted->keys[i]);
    }
  }
  const pm_json_value *columns;
  const pm_json_value *overflow;
  PM_TRY(read_json(&columns, scratch, metadata, OPTION("field-columns"), PM_JSON_OBJECT, err));
  PM_TRY(read_json(&overflow, scratch, metadata, OPTION("overflow-set"), PM_JSON_ARRAY, err));
  for (const pm_json_value *of_key = columns->first; of_key != NULL; of_key = of_key->next) {
    const pm_json_value *item = is_wanted_id(plan, of_key->name) ? of_key->first : NULL;
    for (; item != NULL; item = item->next) {
      int64_t column;
      if (!pm_parse_int64(&column, item->text) || (uint64_t)column >= plan->column_count) {
        return pm_corrupt(err, "%s is malformed", OPTION("field-columns"));
      }
      needed[column] = true;
    }
  }
  for (const pm_json_value *id = overflow->first; id != NULL; id = id->next) {
    needed[plan->column_count] |= is_wanted_id(plan, id->text);
  }
  return PAIMON_OK;
}

/* Builds the ROW type to read. It refuses a missing column, which would otherwise read as NULL. */
static paimon_status stored_type(const paimon_type **out, pm_shredded_map *plan, pm_arena *arena,
                                 const bool *needed, const paimon_type *value,
                                 const paimon_type *in_file, paimon_error *err) {
  pm_field *fields = PM_NEW(arena, pm_field, plan->column_count + 2);
  PM_ALLOCATED(fields);
  PM_ALLOCATED(plan->fields = PM_NEW(arena, size_t, plan->column_count + 1));
  size_t count = 0;
  fields[count++] =
      (pm_field){.name = "__field_mapping", .type = pm_type_array(arena, &pm_type_int)};
  for (size_t i = 0; i < plan->column_count; i++) {
    if (needed == NULL || needed[i]) {
      fields[plan->fields[i] = count++] =
          (pm_field){.name = pm_arena_format(arena, "__col_%zu", i),
                     .type = pm_type_with_nullable(arena, value, true)};
    }
  }
  const size_t required = count;
  if (needed == NULL || needed[plan->column_count]) {
    fields[plan->fields[plan->column_count] = count++] =
        (pm_field){.name = "__overflow", .type = pm_type_map(arena, &pm_type_int, value)};
  }
  for (size_t i = 0; i < count; i++) {
    PM_ALLOCATED(fields[i].name);
    PM_ALLOCATED(fields[i].type);
    fields[i].id = (int32_t)i;
    if (i < required && pm_type_find_name(in_file, fields[i].name, i) == PM_ABSENT) {
      return pm_corrupt(err, "a shared-shredding map lacks its field '%s'", fields[i].name);
    }
  }
  PM_ALLOCATED(*out = pm_type_row(arena, fields, count));
  return PAIMON_OK;
}

static paimon_status make_plan(const pm_shredded_map **out, const paimon_type **stored,
                               pm_arena *arena, pm_arena *scratch, const pm_footer *footer,
                               const pm_field *column, const pm_selection *wanted,
                               paimon_error *err) {
  pm_field_metadata metadata;
  PM_TRY(pm_field_metadata_read(&metadata, scratch, footer->arrow_schema, column->name, err));
  if (!pm_slice_is(pm_field_metadata_get(&metadata, "paimon.map.storage-layout"),
                   "shared-shredding")) {
    return PAIMON_OK;
  }
  const paimon_type *columns;
  PM_TRY(footer->format->describe(&columns, scratch, footer, err));
  const size_t position = pm_type_find_name(columns, column->name, 0);
  /* Other writers may copy this metadata to a file that stores a plain map. */
  if (position == PM_ABSENT || columns->fields[position].type->kind != PAIMON_ROW) {
    return PAIMON_OK;
  }
  const paimon_type *in_file = columns->fields[position].type;
  size_t version;
  PM_TRY(read_number(&version, &metadata, OPTION("version"), INT32_MAX, err));
  if (version != 1) {
    return pm_unsupported(err, "shared-shredding maps of version %zu are not supported", version);
  }
  pm_shredded_map *plan = PM_NEW(arena, pm_shredded_map, 1);
  PM_ALLOCATED(plan);
  PM_TRY(read_number(&plan->column_count, &metadata, OPTION("num-columns"), in_file->field_count,
                     err));
  PM_TRY(read_keys(plan, arena, scratch, &metadata, err));
  bool *needed = NULL;
  if (wanted != NULL && wanted->keys != NULL) {
    PM_ALLOCATED(needed = PM_NEW(scratch, bool, plan->column_count + 1));
    PM_TRY(find_columns(needed, plan, scratch, &metadata, wanted, err));
  }
  PM_TRY(stored_type(stored, plan, arena, needed, column->type->fields[1].type, in_file, err));
  *out = plan;
  return PAIMON_OK;
}

paimon_status pm_shredded_map_plan(const pm_shredded_map **out, const paimon_type **stored,
                                   pm_arena *arena, const pm_footer *footer, const pm_field *column,
                                   const pm_selection *wanted, paimon_error *err) {
  pm_arena scratch = {0};
  const paimon_status status = make_plan(out, stored, arena, &scratch, footer, column, wanted, err);
  pm_arena_release(&scratch);
  return status;
}

/* Appends one key and value to a map. A negative id marks an unused value column, and is skipped.
 * `values` is NULL if the column was not read. */
static paimon_status append_entry(paimon_vector *maps, const pm_shredded_map *plan, pm_value id,
                                  const paimon_vector *values, size_t row, paimon_error *err) {
  if (!id.null && id.integer < 0) {
    return PAIMON_OK;
  }
  const key *found = id.null ? NULL : find_key(plan, (int64_t)id.integer);
  if (found == NULL) {
    return pm_corrupt(err, "a shared-shredding map has a key that is not in its dictionary");
  }
  if (!found->wanted) {
    return PAIMON_OK;
  }
  if (values == NULL) {
    return pm_corrupt(err, "a shared-shredding map has a key in a column that %s does not list",
                      OPTION("field-columns"));
  }
  PM_TRY(pm_vector_append_bytes(maps->children[0], found->name, err));
  return pm_vector_append_range(maps->children[1], values, row, 1, err);
}

static const paimon_vector *field_of(const paimon_vector *stored, const pm_shredded_map *plan,
                                     size_t column) {
  return plan->fields[column] == 0 ? NULL : stored->children[plan->fields[column]];
}

static paimon_status append_map(paimon_vector *maps, const pm_shredded_map *plan,
                                const paimon_vector *stored, size_t row, paimon_error *err) {
  const paimon_vector *mapping = stored->children[0];
  const paimon_vector *overflow = field_of(stored, plan, plan->column_count);
  const size_t first = pm_vector_offset(mapping, row);
  if (pm_vector_offset(mapping, row + 1) - first != plan->column_count) {
    return pm_corrupt(err, "a shared-shredding map does not name a key for each of its columns");
  }
  for (size_t i = 0; i < plan->column_count; i++) {
    PM_TRY(append_entry(maps, plan, pm_vector_get(mapping->children[0], first + i),
                        field_of(stored, plan, i), row, err));
  }
  const size_t end = overflow == NULL ? 0 : pm_vector_offset(overflow, row + 1);
  for (size_t i = overflow == NULL ? 0 : pm_vector_offset(overflow, row); i < end; i++) {
    PM_TRY(append_entry(maps, plan, pm_vector_get(overflow->children[0], i), overflow->children[1],
                        i, err));
  }
  return pm_vector_end_row(maps, err);
}

paimon_status pm_shredded_map_append(paimon_vector *maps, const pm_shredded_map *plan,
                                     const paimon_vector *stored, paimon_error *err) {
  for (size_t row = 0; row < stored->length; row++) {
    if (pm_vector_is_null(stored, row)) {
      PM_TRY(pm_vector_append_nulls(maps, 1, err));
    } else {
      PM_TRY(append_map(maps, plan, stored, row, err));
    }
  }
  return PAIMON_OK;
}
