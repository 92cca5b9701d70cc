#include "engine/write/index/file_index.h"

#include "engine/base/limits.h"
#include "engine/data/text/java_parse.h"
#include "engine/write/index/kinds.h"

/* ---- From the options ---- */

/* Returns the NAME to use in the option file-index.KIND.NAME.SETTING. An index on a map's key,
 * COLUMN[KEY], uses the option of COLUMN unless it has its own. */
static const char *option_scope(const pm_options *options, pm_option_id id,
                                const pm_index_input *input) {
  return pm_opt_has_member(options, id, input->name) ? input->name : input->column_name;
}

/* The natural logarithm of a positive number. Calling log() would make us depend on libm. */
static double logarithm(double number) {
  int exponent;
  const double fraction = frexp(number, &exponent);
  /* The logarithm of the fraction is 2 (z + z^3/3 + z^5/5 + ...), and z is at most a third. */
  const double z = (fraction - 1) / (fraction + 1);
  double sum = 0;
  for (int odd = 39; odd > 0; odd -= 2) {
    sum = sum * z * z + 1.0 / odd;
  }
  return 2 * z * sum + exponent * M_LN2;
}

static paimon_status size_filter(pm_index_input *input, const pm_options *options,
                                 paimon_error *err) {
  enum { MOST_HASHES = 127 }; /* Java misreads a larger number. */
  const pm_option_id items_id = PM_OPT_FILE_INDEX_BLOOM_FILTER_ITEMS;
  const pm_option_id rate_id = PM_OPT_FILE_INDEX_BLOOM_FILTER_FPP;
  const paimon_option given =
      pm_opt_member(options, rate_id, option_scope(options, rate_id, input));
  int64_t items;
  pm_value rate;
  PM_TRY(
      pm_opt_member_number(&items, options, items_id, option_scope(options, items_id, input), err));
  if (!(pm_java_parse(&rate, &pm_type_double, pm_slice_of(given.value)) && rate.real > 0 &&
        rate.real < 1)) {
    return pm_invalid(err, "option '%s' must be between 0 and 1, not '%s'", given.key, given.value);
  }
  const double bits = -(double)items * logarithm(rate.real) / (M_LN2 * M_LN2);
  if (items < 1 || bits > INT32_MAX - 8) {
    return pm_invalid(err, "option '%s' is out of range",
                      pm_opt_member(options, items_id, option_scope(options, items_id, input)).key);
  }
  input->filter_bytes = (uint32_t)bits / 8 + 1;
  const double hashes = 8.0 * input->filter_bytes / (double)items * M_LN2 + 0.5;
  input->hash_count = (uint32_t)PM_MIN(PM_MAX(hashes, 1.0), (double)MOST_HASHES);
  return PAIMON_OK;
}

static paimon_status size_blocks(pm_index_input *input, const pm_options *options,
                                 paimon_error *err) {
  const pm_option_id size_id = PM_OPT_FILE_INDEX_BITMAP_BLOCK_SIZE;
  const pm_option_id version_id = PM_OPT_FILE_INDEX_BITMAP_VERSION;
  const char *scope = option_scope(options, version_id, input);
  PM_TRY(pm_opt_member_number(&input->version, options, version_id, scope, err));
  if (input->version != 1 && input->version != 2) {
    return pm_invalid(err, "option '%s' must be 1 or 2",
                      pm_opt_member(options, version_id, scope).key);
  }
  return pm_opt_member_number(&input->block_bytes, options, size_id,
                              option_scope(options, size_id, input), err);
}

static paimon_status size_chunks(pm_index_input *input, const pm_options *options,
                                 paimon_error *err) {
  const pm_option_id id = PM_OPT_FILE_INDEX_RANGE_BITMAP_CHUNK_SIZE;
  return pm_opt_member_number(&input->block_bytes, options, id, option_scope(options, id, input),
                              err);
}

static const struct pm_index_kind {
  const char *name;
  pm_option_id columns;
  unsigned types;
  paimon_status (*configure)(pm_index_input *, const pm_options *, paimon_error *);
  paimon_status (*write)(pm_buffer *, pm_index_input *, paimon_error *);
} kinds[] = {
    {"bloom-filter", PM_OPT_FILE_INDEX_BLOOM_FILTER_COLUMNS, PM_BLOOM_INDEX_TYPES, size_filter,
     pm_bloom_index_write},
    {"bitmap", PM_OPT_FILE_INDEX_BITMAP_COLUMNS, PM_BITMAP_INDEX_TYPES, size_blocks,
     pm_bitmap_index_write},
    {"range-bitmap", PM_OPT_FILE_INDEX_RANGE_BITMAP_COLUMNS, PM_RANGE_INDEX_TYPES, size_chunks,
     pm_range_index_write},
    {"bsi", PM_OPT_FILE_INDEX_BSI_COLUMNS, PM_BSI_INDEX_TYPES, NULL, pm_bsi_index_write},
};

static bool is_bloom(const pm_index_input *input) {
  return input->kind->write == pm_bloom_index_write;
}

/* Sets the input's column and map key from its name, and `*out` to the type of the values. */
static paimon_status find_column(const paimon_type **out, pm_index_input *input, pm_arena *arena,
                                 const paimon_type *row, paimon_error *err) {
  const size_t size = strlen(input->name);
  const char *bracket = size > 0 && input->name[size - 1] == ']' ? strchr(input->name, '[') : NULL;
  const char *column =
      pm_arena_copy(arena, input->name, bracket != NULL ? (size_t)(bracket - input->name) : size);
  PM_ALLOCATED(column);
  input->column = pm_type_find_name(row, column, 0);
  input->column_name = column;
  if (input->column == PM_ABSENT) {
    return pm_invalid(err, "there is no column '%s'", column);
  }
  *out = row->fields[input->column].type;
  if (bracket == NULL) {
    return PAIMON_OK;
  }
  if ((*out)->kind != PAIMON_MAP || !pm_type_is_string((*out)->fields[0].type)) {
    return pm_invalid(err, "column '%s' is not a MAP with string keys", column);
  }
  input->map_key = (pm_slice){(const uint8_t *)bracket + 1, strlen(bracket) - 2};
  *out = (*out)->fields[1].type;
  return PAIMON_OK;
}

static paimon_status add_index(pm_file_indexer *indexer, pm_index_input input, pm_arena *arena,
                               const paimon_type *row, const pm_options *options,
                               paimon_error *err) {
  const paimon_type *type;
  PM_TRY(find_column(&type, &input, arena, row, err));
  if ((input.kind->types >> type->kind & 1) == 0) {
    return pm_unsupported(err, "a %s index on the type of column '%s' is not supported",
                          input.kind->name, input.name);
  }
  input.layout = type->layout == PAIMON_LAYOUT_INT128 ? PAIMON_LAYOUT_INT64 : type->layout;
  /* Index keys have at most 64 bits, so a decimal of over 18 digits can have only a `bsi` index,
   * and a nanosecond timestamp only a Bloom filter. In the other kinds of index Java would cut off
   * the nanoseconds, and then miss rows when it compares. */
  const bool too_wide =
      type->layout == PAIMON_LAYOUT_INT128 &&
      !(type->kind == PAIMON_DECIMAL ? input.kind->write == pm_bsi_index_write : is_bloom(&input));
  if (too_wide) {
    return PAIMON_OK;
  }
  if (input.kind->configure != NULL) {
    PM_TRY(input.kind->configure(&input, options, err));
  }
  /* Keep the indexes of one column together, because the header lists them by column. */
  const size_t count = PM_ITEM_COUNT(indexer->indexes, pm_index_input);
  size_t at = count;
  for (size_t i = 0; i < count; i++) {
    const pm_index_input *other = PM_ITEMS(indexer->indexes, pm_index_input) + i;
    if (strcmp(other->name, input.name) == 0) {
      if (other->kind == input.kind) {
        return PAIMON_OK;
      }
      at = i + 1;
    }
  }
  PM_ALLOCATED(pm_buffer_extend(&indexer->indexes, sizeof input));
  pm_index_input *place = PM_ITEMS(indexer->indexes, pm_index_input) + at;
  memmove(place + 1, place, (count - at) * sizeof input);
  *place = input;
  return PAIMON_OK;
}

paimon_status pm_file_indexer_init(pm_file_indexer *out, pm_arena *arena, const paimon_type *row,
                                   const pm_options *options, paimon_budget *budget,
                                   paimon_error *err) {
  *out = (pm_file_indexer){.memory = paimon_reservation_of(budget)};
  paimon_status status = PAIMON_OK;
  for (const struct pm_index_kind *kind = kinds; kind < kinds + PM_COUNT(kinds); kind++) {
    pm_names names;
    PM_STEP(pm_names_split(&names, arena, pm_opt_given(options, kind->columns), err));
    for (size_t i = 0; i < names.count; i++) {
      const pm_index_input input = {.kind = kind, .name = names.items[i]};
      PM_STEP(pm_within(add_index(out, input, arena, row, options, err), err, "option '%s'",
                        pm_opt_key(kind->columns)));
    }
  }

done:
  if (status != PAIMON_OK) {
    pm_file_indexer_release(out);
  }
  return status;
}

/* ---- Collecting values ---- */

static pm_value value_at(const pm_index_input *input, const paimon_vector *column, size_t row) {
  if (input->map_key.data == NULL) {
    return pm_vector_get(column, row);
  }
  const size_t end = pm_vector_is_null(column, row) ? 0 : pm_vector_offset(column, row + 1);
  for (size_t i = pm_vector_offset(column, row); i < end; i++) {
    const pm_value key = pm_vector_get(column->children[0], i);
    if (!key.null && pm_slice_equal(key.bytes, input->map_key)) {
      return pm_vector_get(column->children[1], i);
    }
  }
  return PM_NULL_VALUE;
}

static paimon_status add_value(pm_index_input *input, pm_value value, bool wide,
                               paimon_error *err) {
  enum { NANOS_PER_MICRO = 1000 };
  pm_index_item item = {.row = input->row_count};
  if (pm_layout_is_real(input->layout) && isnan(value.real)) {
    value.real = NAN; /* Java treats all NaNs as one value. */
  }
  if (is_bloom(input)) {
    if (wide) {
      value.integer = pm_floor_divide(value.integer, NANOS_PER_MICRO);
    }
    return pm_bloom_index_add(input, pm_bloom_index_hash(input->layout, &value), err);
  }
  if (input->layout == PAIMON_LAYOUT_BYTES) {
    item.size = (uint32_t)value.bytes.size;
    PM_ALLOCATED(item.bytes =
                     (const uint8_t *)pm_arena_copy(&input->strings, value.bytes.data, item.size));
    input->string_bytes += item.size;
  } else if (pm_layout_is_real(input->layout)) {
    item.real = value.real;
  } else {
    item.integer = (int64_t)value.integer;
    /* A `bsi` index cannot hold a value whose magnitude does not fit in an int64_t. */
    input->left_out |= input->kind->write == pm_bsi_index_write &&
                       (value.integer > INT64_MAX || value.integer < -INT64_MAX);
  }
  pm_buffer_append(&input->items, &item, sizeof item);
  return PAIMON_OK;
}

static void forget_values(pm_index_input *input) {
  pm_buffer_release(&input->items);
  pm_arena_release(&input->strings);
  input->string_bytes = 0;
}

/* The memory of the collected values. A Bloom filter has a fixed size, and does not count. */
static size_t size_of(const pm_index_input *input) {
  return input->items.size + input->string_bytes;
}

/* Drops the largest indexes until the collected values fit in the whole memory budget. It then
 * reserves their memory even if other work must spill, so a file's indexes never depend on load. */
static void limit_memory(pm_file_indexer *indexer) {
  pm_index_input *inputs = PM_ITEMS(indexer->indexes, pm_index_input);
  for (;;) {
    size_t total = 0;
    size_t largest = 0;
    for (size_t i = 0; i < PM_ITEM_COUNT(indexer->indexes, pm_index_input); i++) {
      total += size_of(&inputs[i]);
      largest = size_of(&inputs[i]) > size_of(&inputs[largest]) ? i : largest;
    }
    if (total <= paimon_budget_limit(indexer->memory.budget)) {
      paimon_reservation_resize(&indexer->memory, total, total);
      return;
    }
    forget_values(&inputs[largest]);
    inputs[largest].left_out = true;
  }
}

paimon_status pm_file_indexer_add(pm_file_indexer *indexer, const paimon_vector *batch,
                                  paimon_error *err) {
  if (indexer->indexes.size == 0) {
    return PAIMON_OK;
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(indexer->indexes, pm_index_input); i++) {
    pm_index_input *input = PM_ITEMS(indexer->indexes, pm_index_input) + i;
    const paimon_vector *column = batch->children[input->column];
    const bool wide = (input->map_key.data == NULL ? column : column->children[1])->layout ==
                      PAIMON_LAYOUT_INT128;
    input->left_out |= batch->length > INT32_MAX - (size_t)input->row_count;
    for (size_t row = 0; !input->left_out && row < batch->length; row++, input->row_count++) {
      const pm_value value = value_at(input, column, row);
      if (!value.null) {
        PM_TRY(add_value(input, value, wide, err));
      }
    }
    PM_TRY(pm_buffer_check(&input->items, err));
  }
  limit_memory(indexer);
  return PAIMON_OK;
}

/* ---- Writing the header and the indexes ---- */

/* Appends a name with its length, as Java's DataOutput does. */
static void put_name(pm_buffer *out, const char *name) {
  pm_buffer text = {0};
  pm_index_spell_name(&text, name);
  pm_index_put(out, text.size, sizeof(uint16_t));
  pm_index_put_part(out, &text);
}

/* Writes the header. The indexes have the given `sizes`, and lie one after another from offset
 * `start`. An index of size 0 is not listed. */
static void put_header(pm_buffer *out, const pm_file_indexer *indexer, const size_t *sizes,
                       size_t start) {
  const pm_index_input *inputs = PM_ITEMS(indexer->indexes, pm_index_input);
  const size_t count = PM_ITEM_COUNT(indexer->indexes, pm_index_input);
  pm_buffer columns = {0};
  size_t column_count = 0;
  pm_index_put(out, PM_FILE_INDEX_MAGIC, sizeof(uint64_t));
  pm_index_put32(out, PM_FILE_INDEX_VERSION);
  pm_index_put32(out, start);
  for (size_t i = 0; i < count;) {
    const char *name = inputs[i].name;
    pm_buffer places = {0};
    size_t place_count = 0;
    for (; i < count && strcmp(inputs[i].name, name) == 0; start += sizes[i++]) {
      if (sizes[i] > 0) {
        put_name(&places, inputs[i].kind->name);
        pm_index_put32(&places, start);
        pm_index_put32(&places, sizes[i]);
        place_count++;
      }
    }
    if (place_count > 0) {
      put_name(&columns, name);
      pm_index_put32(&columns, place_count);
      pm_index_put_part(&columns, &places);
      column_count++;
    }
  }
  pm_index_put32(out, column_count);
  pm_index_put_part(out, &columns);
  pm_index_put32(out, 0); /* The size of an extension area, which is empty. */
}

static paimon_status put_indexes(pm_buffer *body, size_t *sizes, pm_file_indexer *indexer,
                                 paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(indexer->indexes, pm_index_input); i++) {
    pm_index_input *input = PM_ITEMS(indexer->indexes, pm_index_input) + i;
    const size_t start = body->size;
    if (!input->left_out && strlen(input->name) <= UINT16_MAX / 2) {
      PM_TRY(input->kind->write(body, input, err));
    }
    /* Drop the index if it, with room for the header, would overflow the signed 32-bit offsets. */
    body->size = body->size > INT32_MAX - PM_MAX_METADATA_BYTES ? start : body->size;
    sizes[i] = body->size - start;
  }
  return pm_buffer_check(body, err);
}

paimon_status pm_file_indexer_write(pm_buffer *out, pm_file_indexer *indexer, paimon_error *err) {
  if (indexer->indexes.size == 0) {
    return PAIMON_OK;
  }
  size_t *sizes = calloc(PM_ITEM_COUNT(indexer->indexes, pm_index_input), sizeof *sizes);
  PM_ALLOCATED(sizes);
  pm_buffer body = {0};
  const paimon_status status = put_indexes(&body, sizes, indexer, err);
  if (status == PAIMON_OK && body.size > 0) {
    /* The header holds its own size, so it is first written to be measured. */
    put_header(out, indexer, sizes, 0);
    const size_t header_size = out->size;
    out->size = 0;
    put_header(out, indexer, sizes, header_size);
    pm_index_put_part(out, &body);
  }
  pm_buffer_release(&body);
  free(sizes);
  return status == PAIMON_OK ? pm_buffer_check(out, err) : status;
}

void pm_file_indexer_clear(pm_file_indexer *indexer) {
  for (size_t i = 0; i < PM_ITEM_COUNT(indexer->indexes, pm_index_input); i++) {
    pm_index_input *input = PM_ITEMS(indexer->indexes, pm_index_input) + i;
    forget_values(input);
    free(input->filter);
    input->filter = NULL;
    input->row_count = 0;
    input->left_out = false;
  }
  if (indexer->memory.size > 0) {
    paimon_reservation_resize(&indexer->memory, 0, 0);
  }
}

void pm_file_indexer_release(pm_file_indexer *indexer) {
  pm_file_indexer_clear(indexer);
  pm_buffer_release(&indexer->indexes);
  paimon_reservation_release(&indexer->memory);
}
