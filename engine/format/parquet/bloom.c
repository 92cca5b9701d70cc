#include "engine/format/parquet/bloom.h"

#include <xxhash.h>

#include "engine/base/limits.h"
#include "engine/format/parquet/thrift_output.h"

#define BLOCK_BYTES 32

/* A loaded filter, shared through the cache. It has no bytes if its kind is unknown to us. */
typedef struct filter {
  pm_object object;
  pm_buffer bytes;
} filter;

static void filter_clear(void *self) {
  pm_buffer_release(&((filter *)self)->bytes);
}

static paimon_status read_filter(pm_buffer *out, pq_reading *reading, uint64_t offset,
                                 paimon_error *err) {
  enum { LONGEST_HEADER = 256 };
  pm_file *file = reading->source->file;
  const uint64_t left = offset < file->size ? file->size - offset : 1;
  PM_TRY(pm_file_read_buffer(&reading->scratch, file, offset,
                             PM_MIN(left, (uint64_t)LONGEST_HEADER), err));
  pm_input in = pm_input_of(pm_buffer_slice(&reading->scratch));
  int32_t size = -1;
  /* Fields 2 to 4 choose the algorithm, hash and compression. We support only choice 1 of each. */
  int known = 0;
  PM_THRIFT_FIELDS (&in, field) {
    if (field.id == 1) {
      size = pm_thrift_size(&in, field);
    } else if (pm_thrift_struct(&in, field)) {
      known += pm_thrift_choice(&in) == 1 && field.id <= 4;
    }
  }
  if (in.failed || known != 3 || size <= 0 || size % BLOCK_BYTES != 0 ||
      (size_t)size > PM_MAX_METADATA_BYTES) {
    return PAIMON_OK;
  }
  pm_count(reading->source->counters, PAIMON_BYTES_READ, size);
  return pm_file_read_buffer(out, file, offset + reading->scratch.size - in.left, (uint64_t)size,
                             err);
}

static paimon_status load_filter(filter **out, pq_reading *reading, uint64_t offset,
                                 paimon_error *err) {
  const pm_source *source = reading->source;
  const pm_cache_key key = pm_cache_key_of(source->file, PM_CACHED_BLOOM_FILTER, offset, 0);
  *out = pm_cache_get(source->cache, key);
  if (*out == NULL) {
    PM_ALLOCATED(*out = pm_object_new(sizeof **out, filter_clear));
    PM_TRY(read_filter(&(*out)->bytes, reading, offset, err));
    pm_cache_put(source->cache, key, *out, sizeof **out + (*out)->bytes.capacity);
  }
  return PAIMON_OK;
}

static size_t block_of(uint64_t hash, size_t size) {
  return ((hash >> 32) * (size / BLOCK_BYTES) >> 32) * BLOCK_BYTES;
}

/* A hash sets one bit in each of a block's eight words. Returns the position of one such bit. */
static size_t bit_of(uint64_t hash, size_t word) {
  static const uint32_t salts[8] = {0x47B6137BU, 0x44974D91U, 0x8824AD5BU, 0xA2B7289DU,
                                    0x705495C7U, 0x2DF1424BU, 0x9EFC4947U, 0x5C6BFB31U};
  return 32 * word + ((uint32_t)hash * salts[word] >> 27);
}

static bool may_contain(const pm_buffer *bytes, uint64_t hash) {
  const uint8_t *block = bytes->data + block_of(hash, bytes->size);
  for (size_t word = 0; word < 8; word++) {
    if (!pm_bit(block, bit_of(hash, word))) {
      return false;
    }
  }
  return true;
}

/* Whether each value of the wanted type has exactly one stored form, which can be hashed. */
static bool is_reversible(const pq_conversion *conversion) {
  const pq_node *node = conversion->node;
  if (pm_layout_is_real(conversion->layout)) {
    return pm_pq_is_identity(conversion);
  }
  return conversion->layout == PAIMON_LAYOUT_BYTES ||
         (conversion->exponent == 0 && (node->physical == PQ_INT32 || node->physical == PQ_INT64 ||
                                        (node->physical == PQ_FIXED_BYTES && node->width <= 16)));
}

/* Hashes a filter's value in its stored form. An integer too large for the column is truncated,
 * which at worst gives a false positive. */
static uint64_t hash_of(const pq_conversion *conversion, const pm_value *value) {
  const size_t width = (size_t)conversion->node->width;
  if (conversion->layout == PAIMON_LAYOUT_BYTES) {
    return XXH64(value->bytes.data, value->bytes.size, 0);
  }
  if (conversion->layout == PAIMON_LAYOUT_FLOAT) {
    const float narrow = (float)value->real;
    return XXH64(&narrow, sizeof narrow, 0);
  }
  if (conversion->node->physical == PQ_FIXED_BYTES) {
    uint8_t big_endian[16];
    pm_store_be64(big_endian, (uint64_t)(value->integer >> 64));
    pm_store_be64(big_endian + 8, (uint64_t)value->integer);
    return XXH64(big_endian + sizeof big_endian - width, width, 0);
  }
  return XXH64(&value->integer, width, 0);
}

paimon_status pm_pq_bloom_test(bool *may_hold, pq_reading *reading, const pq_conversion *conversion,
                               const pm_leaf *leaf, paimon_error *err) {
  const pq_chunk *chunk = pq_chunk_of(reading, conversion->node);
  if (chunk->bloom_filter <= 0 || !is_reversible(conversion) || !pm_leaf_is_points(leaf)) {
    return PAIMON_OK;
  }
  filter *loaded;
  const paimon_status status = load_filter(&loaded, reading, (uint64_t)chunk->bloom_filter, err);
  if (status == PAIMON_OK && loaded->bytes.size > 0) {
    bool found = false;
    for (size_t i = 0; !found && i < leaf->interval_count; i++) {
      found = may_contain(&loaded->bytes, hash_of(conversion, &leaf->intervals[i].low));
    }
    *may_hold &= found;
  }
  pm_release(loaded);
  return status;
}

void pm_pq_bloom_hash(pm_buffer *hashes, const uint8_t *plain, size_t width, size_t count) {
  uint64_t *added = pm_buffer_extend(hashes, count * sizeof *added);
  for (size_t i = 0; added != NULL && i < count; i++) {
    const pm_slice value =
        width != 0 ? (pm_slice){plain, width} : (pm_slice){plain + 4, pm_load_le32(plain)};
    added[i] = XXH64(value.data, value.size, 0);
    plain = value.data + value.size;
  }
}

void pm_pq_bloom_put(pm_buffer *out, const pm_buffer *hashes, size_t limit) {
  enum { BITS_PER_VALUE = 11 };
  const size_t count = PM_ITEM_COUNT(*hashes, uint64_t);
  size_t size = BLOCK_BYTES;
  while (8 * size < BITS_PER_VALUE * count && 2 * size <= limit) {
    size *= 2;
  }
  pm_thrift_output header = {out, 0};
  pm_thrift_put_i32(&header, 1, (int32_t)size);
  for (int id = 2; id <= 4; id++) {
    pm_thrift_output choice = pm_thrift_put_struct(&header, id);
    pm_thrift_put_empty(&choice, 1);
    pm_thrift_end(&choice);
  }
  pm_thrift_end(&header);
  pm_buffer_zeros(out, size);
  out->failed |= hashes->failed;
  for (size_t i = 0; !out->failed && i < count; i++) {
    const uint64_t hash = PM_ITEMS(*hashes, uint64_t)[i];
    uint8_t *block = out->data + out->size - size + block_of(hash, size);
    for (size_t word = 0; word < 8; word++) {
      pm_bit_set(block, bit_of(hash, word));
    }
  }
}
