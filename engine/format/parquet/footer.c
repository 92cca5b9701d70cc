#include "engine/format/parquet/footer.h"

#include "engine/base/limits.h"
#include "engine/format/parquet/thrift.h"

static void parse_statistics(pq_chunk *chunk, pm_input *in) {
  /* Indexed by field id. The deprecated max and min are 1 and 2, and the current ones 5 and 6. */
  pm_slice bounds[7] = {{0}};
  PM_THRIFT_FIELDS (in, field) {
    if (field.id == 3) {
      chunk->null_count = pm_thrift_integer(in, field);
    } else if (field.id < PM_COUNT(bounds)) {
      bounds[field.id] = pm_thrift_bytes(in, field);
    } else {
      pm_thrift_skip(in, field);
    }
  }
  chunk->signed_bounds = bounds[5].data == NULL && bounds[6].data == NULL;
  chunk->max = bounds[chunk->signed_bounds ? 1 : 5];
  chunk->min = bounds[chunk->signed_bounds ? 2 : 6];
}

/* Reads how many pages have each encoding, to learn which of them use the dictionary. */
static void parse_encodings(pq_chunk *chunk, pm_input *in, size_t count) {
  chunk->dictionary_pages = 0;
  bool any = false;
  bool all = true;
  for (size_t i = 0; i < count && !in->failed; i++) {
    int32_t numbers[4] = {-1, -1, -1, 0};
    PM_THRIFT_FIELDS (in, field) {
      numbers[field.id < PM_COUNT(numbers) ? field.id : 0] = pm_thrift_size(in, field);
    }
    if (numbers[1] != PQ_DICTIONARY_PAGE) {
      any = true;
      const bool uses = numbers[2] == PQ_PLAIN_DICTIONARY || numbers[2] == PQ_RLE_DICTIONARY;
      chunk->dictionary_pages += uses ? numbers[3] : 0;
      all &= uses;
    }
  }
  chunk->only_dictionary = any && all;
}

static void parse_column_metadata(pq_chunk *chunk, pm_input *in) {
  int64_t dictionary = 0;
  PM_THRIFT_FIELDS (in, field) {
    switch (field.id) {
      case 1:
        chunk->physical = pm_thrift_size(in, field);
        break;
      case 4:
        chunk->compression = pm_thrift_size(in, field);
        break;
      case 5:
        chunk->value_count = pm_thrift_integer(in, field);
        break;
      case 7:
        chunk->size = pm_thrift_integer(in, field);
        break;
      case 9:
        chunk->start = pm_thrift_integer(in, field);
        break;
      case 11:
        dictionary = pm_thrift_integer(in, field);
        break;
      case 12:
        if (pm_thrift_struct(in, field)) {
          parse_statistics(chunk, in);
        }
        break;
      case 13:
        parse_encodings(chunk, in, pm_thrift_list(in, field, PM_THRIFT_STRUCT));
        break;
      case 14:
        chunk->bloom_filter = pm_thrift_integer(in, field);
        break;
      default:
        pm_thrift_skip(in, field);
    }
  }
  /* Some writers give 0 for "no dictionary". */
  if (dictionary > 0 && dictionary < chunk->start) {
    chunk->dictionary_size = chunk->start - dictionary;
    chunk->start = dictionary;
  }
}

static void parse_chunk(pq_chunk *chunk, pm_input *in) {
  *chunk = (pq_chunk){.start = -1,
                      .dictionary_pages = -1,
                      .value_count = -1,
                      .null_count = -1,
                      .physical = -1,
                      .compression = -1};
  PM_THRIFT_FIELDS (in, field) {
    switch (field.id) {
      case 1:
        chunk->external = pm_thrift_bytes(in, field).size > 0;
        break;
      case 3:
        if (pm_thrift_struct(in, field)) {
          parse_column_metadata(chunk, in);
        }
        break;
      case 4:
        chunk->offset_index.offset = pm_thrift_integer(in, field);
        break;
      case 5:
        chunk->offset_index.size = pm_thrift_integer(in, field);
        break;
      case 6:
        chunk->column_index.offset = pm_thrift_integer(in, field);
        break;
      case 7:
        chunk->column_index.size = pm_thrift_integer(in, field);
        break;
      default:
        chunk->encrypted |= field.id == 8 || field.id == 9;
        pm_thrift_skip(in, field);
    }
  }
}

static paimon_status malformed(paimon_error *err) {
  return pm_corrupt(err, "the Parquet footer is malformed");
}

static paimon_status check_group(const pq_schema *schema, const pq_chunk *chunks, int64_t rows,
                                 paimon_error *err) {
  for (const pq_node *node = schema->nodes; node < schema->nodes + schema->node_count; node++) {
    if (node->physical == PQ_GROUP || chunks[node->leaf].encrypted) {
      continue;
    }
    const pq_chunk *chunk = &chunks[node->leaf];
    if (chunk->physical != (int32_t)node->physical || chunk->start < 0) {
      return pm_corrupt(err, "the footer's entry for column '%.*s' is malformed", PQ_NAME(node));
    }
    if (node->repeat == 0 ? chunk->value_count != rows : chunk->value_count < rows) {
      return pm_corrupt(err, "column '%.*s' has %lld values in a row group of %lld rows",
                        PQ_NAME(node), (long long)chunk->value_count, (long long)rows);
    }
  }
  return PAIMON_OK;
}

/* Adds a row group, unless it is empty. */
static paimon_status parse_group(pq_footer *footer, pm_input *in, paimon_error *err) {
  const size_t before = PM_ITEM_COUNT(footer->chunks, pq_chunk);
  const size_t leaf_count = footer->schema.leaf_count;
  int64_t rows = -1;
  PM_THRIFT_FIELDS (in, field) {
    if (field.id == 1) {
      if (pm_thrift_list(in, field, PM_THRIFT_STRUCT) != leaf_count ||
          footer->chunks.size != before * sizeof(pq_chunk)) {
        return pm_corrupt(err, "a row group does not have the schema's %zu columns", leaf_count);
      }
      pq_chunk *chunks = pm_buffer_extend(&footer->chunks, leaf_count * sizeof *chunks);
      PM_ALLOCATED(chunks);
      for (size_t i = 0; i < leaf_count; i++) {
        parse_chunk(&chunks[i], in);
      }
    } else if (field.id == 3) {
      rows = pm_thrift_integer(in, field);
    } else {
      pm_thrift_skip(in, field);
    }
  }
  const int64_t start = PM_ITEMS(footer->starts, int64_t)[footer->base.group_count];
  if (in->failed || rows < 0 || rows > INT64_MAX / 2 - start ||
      PM_ITEM_COUNT(footer->chunks, pq_chunk) != before + leaf_count) {
    return malformed(err);
  }
  if (leaf_count > 0) {
    PM_TRY(check_group(&footer->schema, PM_ITEMS(footer->chunks, pq_chunk) + before, rows, err));
  }
  if (rows == 0) {
    footer->chunks.size = before * sizeof(pq_chunk);
    return PAIMON_OK;
  }
  const int64_t end = start + rows;
  pm_buffer_append(&footer->starts, &end, sizeof end);
  footer->base.group_count++;
  return pm_buffer_check(&footer->starts, err);
}

static void parse_orders(pq_schema *schema, pm_input *in, size_t count) {
  enum { TYPE_ORDER = 1, IEEE_TOTAL_ORDER = 2 };
  size_t next = 0;
  for (size_t i = 0; i < count && !in->failed; i++) {
    const unsigned order = pm_thrift_choice(in);
    while (next < schema->node_count && schema->nodes[next].physical == PQ_GROUP) {
      next++;
    }
    if (count == schema->leaf_count) {
      schema->nodes[next++].has_order = order == TYPE_ORDER || order == IEEE_TOTAL_ORDER;
    }
  }
}

static void parse_metadata(pm_footer *footer, pm_input *in, size_t count) {
  for (size_t i = 0; i < count && !in->failed; i++) {
    pm_slice texts[3] = {{0}}; /* Indexed by field id: the key is 1, and the value 2. */
    PM_THRIFT_FIELDS (in, field) {
      texts[field.id < PM_COUNT(texts) ? field.id : 0] = pm_thrift_bytes(in, field);
    }
    if (pm_slice_is(texts[1], "ARROW:schema")) {
      footer->arrow_schema = texts[2];
    }
  }
}

static paimon_status parse_footer(pq_footer *footer, paimon_error *err) {
  pm_input input = pm_input_of(pm_buffer_slice(&footer->bytes));
  pm_input *in = &input;
  int64_t rows = -1;
  bool has_groups = false;
  pm_buffer_zeros(&footer->starts, sizeof(int64_t));
  PM_TRY(pm_buffer_check(&footer->starts, err));
  PM_THRIFT_FIELDS (in, field) {
    const bool has_schema = footer->schema.nodes != NULL;
    if (field.id == 2 && !has_schema) {
      const size_t count = pm_thrift_list(in, field, PM_THRIFT_STRUCT);
      PM_TRY(pm_pq_schema_parse(&footer->schema, &footer->arena, in, count, err));
    } else if (field.id == 3) {
      rows = pm_thrift_integer(in, field);
    } else if (field.id == 4 && has_schema) {
      has_groups = true;
      for (size_t left = pm_thrift_list(in, field, PM_THRIFT_STRUCT); left > 0; left--) {
        PM_TRY(parse_group(footer, in, err));
      }
    } else if (field.id == 5) {
      parse_metadata(&footer->base, in, pm_thrift_list(in, field, PM_THRIFT_STRUCT));
    } else if (field.id == 6) {
      footer->created_by = pm_thrift_bytes(in, field);
    } else if (field.id == 7) {
      parse_orders(&footer->schema, in, pm_thrift_list(in, field, PM_THRIFT_STRUCT));
    } else {
      pm_thrift_skip(in, field);
    }
  }
  if (in->failed || !has_groups) {
    return malformed(err);
  }
  footer->base.group_starts = PM_ITEMS(footer->starts, int64_t);
  /* Some early writers left the total at 0. */
  if (rows != 0 && rows != pm_footer_rows(&footer->base)) {
    return pm_corrupt(err, "the footer counts %lld rows, and its row groups %lld", (long long)rows,
                      (long long)pm_footer_rows(&footer->base));
  }
  return PAIMON_OK;
}

static paimon_status read_bytes(pm_buffer *out, pm_file *file, paimon_error *err) {
  uint8_t tail[8];
  if (file->size < sizeof tail + 4) {
    return pm_corrupt(err, "too short for a Parquet file");
  }
  PM_TRY(pm_file_read(file, tail, file->size - sizeof tail, sizeof tail, err));
  if (memcmp(tail + 4, PQ_ENCRYPTED_MAGIC, 4) == 0) {
    return pm_unsupported(err, "Parquet encryption is not supported");
  }
  if (memcmp(tail + 4, PQ_MAGIC, 4) != 0) {
    return pm_corrupt(err, "not a Parquet file, or cut short");
  }
  const size_t size = pm_load_le32(tail);
  if (size > file->size - sizeof tail - 4) {
    return pm_corrupt(err, "the Parquet footer claims %zu bytes", size);
  }
  PM_TRY(pm_check_size("a footer", size, PM_MAX_METADATA_BYTES, err));
  return pm_file_read_buffer(out, file, file->size - sizeof tail - size, size, err);
}

static void footer_clear(void *self) {
  pq_footer *footer = self;
  pm_arena_release(&footer->arena);
  pm_buffer_release(&footer->bytes);
  pm_buffer_release(&footer->chunks);
  pm_buffer_release(&footer->starts);
}

paimon_status pm_pq_read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                paimon_error *err) {
  (void)cache;
  *out = NULL;
  pq_footer *footer = pm_object_new(sizeof *footer, footer_clear);
  PM_ALLOCATED(footer);
  paimon_status status;
  PM_STEP(read_bytes(&footer->bytes, file, err));
  PM_STEP(parse_footer(footer, err));
  footer->base.writer_merges_keys =
      pq_was_created_by(footer, "parquet-mr ") || pq_was_created_by(footer, "sqlite-paimon ");
  footer->base.size = sizeof *footer + footer->arena.size + footer->bytes.capacity +
                      footer->chunks.capacity + footer->starts.capacity;
  *out = pm_retain(footer);

done:
  pm_release(footer);
  return status;
}
