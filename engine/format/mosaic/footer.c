#include "engine/format/mosaic/footer.h"

#include <inttypes.h>

#include "engine/base/limits.h"

/* One read of this size from the file's end usually gets all of the metadata. */
enum { TAIL_BYTES = 64 << 10 };

paimon_status pm_mosaic_check_block(pm_codec codec, size_t stored_size, uint64_t size,
                                    paimon_error *err) {
  enum { ZSTD_MAX_RATIO = 32768 };
  if (codec != PM_CODEC_NONE) {
    PM_TRY(pm_check_size("a block", size, PM_MOSAIC_MAX_BLOCK_BYTES, err));
  }
  const bool possible =
      codec == PM_CODEC_NONE ? size == stored_size : size / ZSTD_MAX_RATIO <= stored_size;
  return possible
             ? PAIMON_OK
             : pm_corrupt(err, "a block of %zu bytes claims to hold %" PRIu64, stored_size, size);
}

static paimon_status parse_extents(pm_mosaic_group *group, pm_mosaic_schema *schema, pm_input *in,
                                   uint64_t data_size, paimon_error *err) {
  enum { LEAST_EXTENT_BYTES = 11 };
  const uint64_t count = pm_input_varint(in);
  if (count > in->left / LEAST_EXTENT_BYTES) {
    return pm_corrupt(err, "its list of buckets is cut short");
  }
  pm_mosaic_extent *extents = PM_NEW(&schema->arena, pm_mosaic_extent, count);
  PM_ALLOCATED(group->extents = extents);
  for (uint64_t i = 0, least = 0; i < count; i++) {
    const uint64_t bucket = pm_input_varint(in);
    const uint64_t offset = pm_input_be64(in);
    const uint64_t size = pm_input_varint(in);
    const uint64_t unpacked_size = pm_input_varint(in);
    if (bucket < least || bucket >= schema->bucket_count || offset > data_size ||
        size > PM_MIN(data_size - offset, (uint64_t)UINT32_MAX) ||
        unpacked_size > (size == 0 ? 0 : UINT32_MAX)) {
      return pm_corrupt(err, "the entry of bucket %" PRIu64 " is invalid", bucket);
    }
    least = bucket + 1;
    if (size > 0) {
      extents[group->extent_count++] =
          (pm_mosaic_extent){offset, (uint32_t)bucket, (uint32_t)size, (uint32_t)unpacked_size};
    }
  }
  return PAIMON_OK;
}

static int compare_statistics(const void *a, const void *b) {
  return PM_ORDER(((const pm_mosaic_statistics *)a)->column,
                  ((const pm_mosaic_statistics *)b)->column);
}

static paimon_status parse_statistics(pm_mosaic_group *group, pm_mosaic_schema *schema,
                                      pm_input *in, paimon_error *err) {
  const uint64_t count = pm_input_varint(in);
  if (count > in->left / 2) {
    return pm_corrupt(err, "its statistics are cut short");
  }
  pm_mosaic_statistics *all = PM_NEW(&schema->arena, pm_mosaic_statistics, count);
  PM_ALLOCATED(group->statistics = all);
  group->statistics_count = count;
  for (pm_mosaic_statistics *one = all; one < all + count; one++) {
    one->column = pm_input_varint(in);
    one->null_count = pm_input_varint(in);
    if (one->column >= schema->column_count || one->null_count > group->rows) {
      return pm_corrupt(err, "its statistics are invalid");
    }
    if (one->null_count < group->rows) {
      const size_t width = pm_mosaic_width(schema->columns[one->column].type->type);
      one->min = pm_input_bytes(in, width > 0 ? width : pm_input_varint(in));
      one->max = pm_input_bytes(in, width > 0 ? width : pm_input_varint(in));
    }
  }
  qsort(all, count, sizeof *all, compare_statistics);
  return PAIMON_OK;
}

static paimon_status parse_group(pm_mosaic_group *group, pm_mosaic_schema *schema, pm_input *in,
                                 uint64_t data_size, paimon_error *err) {
  group->rows = pm_input_varint(in);
  if (group->rows > UINT32_MAX) {
    return pm_corrupt(err, "its row count is out of range");
  }
  PM_TRY(parse_extents(group, schema, in, data_size, err));
  PM_TRY(parse_statistics(group, schema, in, err));
  return in->failed ? pm_corrupt(err, "it is cut short") : PAIMON_OK;
}

paimon_status pm_mosaic_index_parse(const pm_mosaic_group **out, pm_mosaic_schema *schema,
                                    pm_slice index, size_t group_count, uint64_t data_size,
                                    paimon_error *err) {
  enum { LEAST_GROUP_BYTES = 3 };
  if (group_count > index.size / LEAST_GROUP_BYTES) {
    return pm_corrupt(err, "an index of %zu bytes cannot hold %zu row groups", index.size,
                      group_count);
  }
  pm_mosaic_group *groups = PM_NEW(&schema->arena, pm_mosaic_group, group_count);
  PM_ALLOCATED(*out = groups);
  PM_ALLOCATED(index.data = pm_arena_copy(&schema->arena, index.data, index.size));
  pm_input in = pm_input_of(index);
  for (size_t i = 0; i < group_count; i++) {
    PM_TRY(pm_within(parse_group(&groups[i], schema, &in, data_size, err), err,
                     "index of row group %zu", i));
  }
  return in.left == 0 ? PAIMON_OK
                      : pm_corrupt(err, "%zu bytes follow the index of row groups", in.left);
}

typedef struct trailer {
  uint64_t index_offset;
  uint64_t schema_offset;
  uint32_t bucket_count;
  uint32_t group_count;
} trailer;

/* Parses the trailer at the end of `tail`, which holds the last bytes of the file. */
static paimon_status parse_trailer(trailer *out, pm_codec *codec, pm_slice tail, uint64_t file_size,
                                   paimon_error *err) {
  if (tail.size < PM_MOSAIC_TRAILER_SIZE ||
      memcmp(tail.data + tail.size - 4, PM_MOSAIC_MAGIC, 4) != 0) {
    return pm_corrupt(err, "not a Mosaic file, or cut short");
  }
  pm_input in = pm_input_of(tail);
  pm_input_bytes(&in, tail.size - PM_MOSAIC_TRAILER_SIZE);
  out->index_offset = pm_input_be64(&in);
  out->schema_offset = pm_input_be64(&in);
  out->bucket_count = pm_input_be32(&in);
  out->group_count = pm_input_be32(&in);
  const uint8_t compression = pm_input_byte(&in);
  const uint8_t version = pm_input_byte(&in);
  if (version != PM_MOSAIC_VERSION) {
    return pm_unsupported(err, "Mosaic version %d is not supported", version);
  }
  if (compression > 1) {
    return pm_unsupported(err, "Mosaic compression %d is not supported", compression);
  }
  *codec = compression == 1 ? PM_CODEC_ZSTD : PM_CODEC_NONE;
  if (out->index_offset > file_size - PM_MOSAIC_TRAILER_SIZE ||
      out->schema_offset > out->index_offset ||
      out->index_offset - out->schema_offset < sizeof(uint32_t)) {
    return pm_corrupt(err, "the offsets in the Mosaic trailer are invalid");
  }
  return pm_check_size("a footer", file_size - out->schema_offset, PM_MAX_METADATA_BYTES, err);
}

static paimon_status parse_schema_block(pm_mosaic_footer *footer, pm_slice block,
                                        paimon_error *err) {
  const size_t size = pm_load_be32(block.data);
  const pm_slice stored = {block.data + sizeof(uint32_t), block.size - sizeof(uint32_t)};
  PM_TRY(pm_check_size("a schema", size, PM_MAX_METADATA_BYTES, err));
  PM_TRY(pm_mosaic_check_block(footer->codec, stored.size, size, err));
  if (footer->codec == PM_CODEC_NONE) {
    return pm_mosaic_schema_parse(&footer->schema, stored, err);
  }
  pm_partial unpacked = {.to = malloc(size + 1), .size = size, .from = stored};
  PM_ALLOCATED(unpacked.to);
  pm_codec_state state = {0};
  paimon_status status = pm_decompress_until(&unpacked, size, &state, err);
  pm_codec_state_release(&state);
  if (status == PAIMON_OK) {
    status = pm_mosaic_schema_parse(&footer->schema, (pm_slice){unpacked.to, size}, err);
  }
  free(unpacked.to);
  return status;
}

static paimon_status number_rows(pm_mosaic_footer *footer, size_t group_count, paimon_error *err) {
  int64_t *starts = PM_NEW(&footer->schema.arena, int64_t, group_count + 1);
  PM_ALLOCATED(footer->base.group_starts = starts);
  footer->base.group_count = group_count;
  for (size_t i = 0; i < group_count; i++) {
    starts[i + 1] = starts[i] + (int64_t)footer->groups[i].rows;
  }
  footer->base.size = sizeof *footer + footer->schema.arena.size + footer->schema.names.capacity;
  return PAIMON_OK;
}

static paimon_status read_metadata(pm_mosaic_footer *footer, pm_buffer *tail, pm_file *file,
                                   paimon_error *err) {
  const uint64_t guess = PM_MIN(file->size, (uint64_t)TAIL_BYTES);
  PM_TRY(pm_file_read_buffer(tail, file, file->size - guess, guess, err));
  trailer found;
  PM_TRY(parse_trailer(&found, &footer->codec, pm_buffer_slice(tail), file->size, err));
  const size_t size = file->size - found.schema_offset;
  if (size > guess) {
    PM_ALLOCATED(pm_buffer_extend(tail, size - guess));
    memmove(tail->data + size - guess, tail->data, guess);
    PM_TRY(pm_file_read(file, tail->data, found.schema_offset, size - guess, err));
  }
  const pm_slice schema = {tail->data + tail->size - size,
                           found.index_offset - found.schema_offset};
  const pm_slice index = {schema.data + schema.size, size - schema.size - PM_MOSAIC_TRAILER_SIZE};
  PM_TRY(pm_within(parse_schema_block(footer, schema, err), err, "Mosaic schema"));
  if (found.bucket_count != footer->schema.bucket_count) {
    return pm_corrupt(err, "the trailer and the schema disagree on the number of buckets");
  }
  PM_TRY(pm_mosaic_index_parse(&footer->groups, &footer->schema, index, found.group_count,
                               found.schema_offset, err));
  return number_rows(footer, found.group_count, err);
}

static void footer_clear(void *self) {
  pm_mosaic_schema_release(&((pm_mosaic_footer *)self)->schema);
}

paimon_status pm_mosaic_read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                    paimon_error *err) {
  (void)cache;
  *out = NULL;
  pm_mosaic_footer *footer = pm_object_new(sizeof *footer, footer_clear);
  PM_ALLOCATED(footer);
  /* Only old pypaimon wrote a key twice in a file, and it could not write Mosaic. */
  footer->base.writer_merges_keys = true;
  pm_buffer tail = {0};
  const paimon_status status = read_metadata(footer, &tail, file, err);
  pm_buffer_release(&tail);
  if (status == PAIMON_OK) {
    *out = &footer->base;
  } else {
    pm_release(footer);
  }
  return status;
}
