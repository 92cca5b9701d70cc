/* A stored vector has a big-endian size, then that many bytes with a magic number and Roaring
 * bitmaps, then their CRC-32. Scans use the bitmaps' containers in place, so loading decodes
 * nothing. */
#include "engine/meta/manifest/deletions.h"

#include <inttypes.h>
#include <zlib.h>

#include "engine/base/limits.h"
#include "engine/data/vector/bitmap.h"

enum {
  NARROW_MAGIC = 0x5E43F2D0, /* Big-endian. */
  WIDE_MAGIC = 0x6439D3D1,   /* Little-endian. */
  FRAME_BYTES = 8,           /* The size and the checksum. */
};

/* A Roaring bitmap with the low 32 bits of the row positions whose high 32 bits are `key`. */
typedef struct part {
  uint32_t key;
  pm_slice bytes;
} part;

struct pm_deletions {
  pm_object object;
  pm_buffer bytes;      /* The stored bytes, into which the members below point. */
  pm_buffer parts;      /* Of `part`, ascending by key. */
  pm_buffer containers; /* pm_container, ascending. */
  int64_t count;
};

static void clear(void *self) {
  pm_deletions *deletions = self;
  pm_buffer_release(&deletions->bytes);
  pm_buffer_release(&deletions->parts);
  pm_buffer_release(&deletions->containers);
}

static paimon_status parse_bitmaps(pm_deletions *deletions, pm_input in, bool wide,
                                   paimon_error *err) {
  const uint64_t count = wide ? pm_input_le64(&in) : 1;
  uint32_t least_key = 0;
  for (uint64_t i = 0; i < count; i++) {
    const uint32_t key = wide ? pm_input_le32(&in) : 0;
    if (in.failed || key < least_key || key > INT32_MAX) {
      return pm_corrupt(err, "bitmap %" PRIu64 " is missing or out of order", i);
    }
    const pm_input start = in;
    PM_TRY(pm_bitmap_parse(&deletions->containers, &in, (uint64_t)key << 32, err));
    pm_buffer_append(&deletions->parts, &(part){key, {start.next, start.left - in.left}},
                     sizeof(part));
    least_key = key + 1;
  }
  if (in.failed || in.left > 0) {
    return pm_corrupt(err, "its bitmaps do not end where it does");
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(deletions->containers, pm_container); i++) {
    deletions->count += PM_ITEMS(deletions->containers, pm_container)[i].cardinality;
  }
  return pm_buffer_check(&deletions->parts, err);
}

static paimon_status read_vector(pm_deletions *deletions, pm_file *file, int64_t offset,
                                 int64_t length, paimon_error *err) {
  if (offset < 0 || (uint64_t)offset > file->size || length < 0 ||
      (uint64_t)length > PM_MAX_BLOCK_BYTES) {
    return pm_corrupt(err, "%" PRId64 " bytes at that offset would not fit into the file", length);
  }
  /* `length` includes FRAME_BYTES in the 64-bit form but not in the 32-bit, so allow for them. */
  const uint64_t most = PM_MIN((uint64_t)length + FRAME_BYTES, file->size - (uint64_t)offset);
  PM_TRY(pm_file_read_buffer(&deletions->bytes, file, (uint64_t)offset, most, err));
  pm_input in = pm_input_of(pm_buffer_slice(&deletions->bytes));
  const pm_slice body = pm_input_bytes(&in, pm_input_be32(&in));
  const uint32_t checksum = pm_input_be32(&in);
  if (in.failed || body.size < 4) {
    return pm_corrupt(err, "it is cut short, or longer than the index manifest says");
  }
  const bool wide = pm_load_le32(body.data) == WIDE_MAGIC;
  if (!wide && pm_load_be32(body.data) != NARROW_MAGIC) {
    return pm_corrupt(err, "unknown magic number %08" PRIx32, pm_load_be32(body.data));
  }
  if (body.size + (wide ? FRAME_BYTES : 0) != (uint64_t)length) {
    return pm_corrupt(err, "its size differs from the index manifest's");
  }
  if (crc32_z(0, body.data, body.size) != checksum) {
    return pm_corrupt(err, "its checksum does not match");
  }
  return parse_bitmaps(deletions, pm_input_of((pm_slice){body.data + 4, body.size - 4}), wide, err);
}

paimon_status pm_deletions_load(pm_deletions **out, pm_file *file, int64_t offset, int64_t length,
                                pm_cache *cache, paimon_error *err) {
  const pm_cache_key key =
      pm_cache_key_of(file, PM_CACHED_DELETIONS, (uint64_t)offset, (uint64_t)length);
  *out = pm_cache_get(cache, key);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  pm_deletions *deletions = *out = pm_object_new(sizeof *deletions, clear);
  PM_ALLOCATED(deletions);
  const paimon_status status =
      pm_release_if_failed(out, read_vector(deletions, file, offset, length, err));
  PM_TRY(
      pm_within(status, err, "deletion vector at offset %" PRId64 " of '%s'", offset, file->path));
  pm_cache_put(cache, key, deletions,
               sizeof *deletions + deletions->bytes.capacity + deletions->parts.capacity +
                   deletions->containers.capacity);
  return PAIMON_OK;
}

int64_t pm_deletions_count(const pm_deletions *deletions) {
  return deletions->count;
}

/* ---- Masking ---- */

/* How many of the container's items, `width` bytes each, start below `member`. */
static size_t items_below(pm_slice data, size_t width, size_t member) {
  size_t low = 0;
  for (size_t high = data.size / width; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (pm_load_le16(data.data + middle * width) < member) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* Each of these three takes one form of container. It zeroes `mask[m - from]` for each member m
 * from `from` up to but excluding `to`, and returns how many there are. */
static size_t mask_array(uint8_t *mask, pm_slice data, size_t from, size_t to) {
  const size_t first = items_below(data, 2, from);
  const size_t end = items_below(data, 2, to);
  for (size_t i = first; i < end; i++) {
    mask[pm_load_le16(data.data + 2 * i) - from] = 0;
  }
  return end - first;
}

static size_t mask_bits(uint8_t *mask, pm_slice data, size_t from, size_t to) {
  size_t deleted = 0;
  for (size_t at = from / 64 * 64; at < to; at += 64) {
    uint64_t word = pm_load_le64(data.data + at / 8);
    word &= at < from ? UINT64_MAX << (from - at) : UINT64_MAX;
    word &= to - at < 64 ? ~(UINT64_MAX << (to - at)) : UINT64_MAX;
    for (; word != 0; word &= word - 1) {
      mask[at + (size_t)__builtin_ctzll(word) - from] = 0;
      deleted++;
    }
  }
  return deleted;
}

static size_t mask_runs(uint8_t *mask, pm_slice data, size_t from, size_t to) {
  const size_t begun = items_below(data, 4, from);
  const size_t end = items_below(data, 4, to);
  size_t deleted = 0;
  for (size_t i = begun - (begun > 0); i < end; i++) {
    const size_t first = pm_load_le16(data.data + 4 * i);
    const size_t after = first + pm_load_le16(data.data + 4 * i + 2) + 1;
    const size_t low = PM_MAX(first, from);
    const size_t high = PM_MIN(after, to);
    if (low < high) {
      memset(mask + (low - from), 0, high - low);
      deleted += high - low;
    }
  }
  return deleted;
}

size_t pm_deletions_mask(const pm_deletions *deletions, uint8_t *mask, int64_t start,
                         size_t count) {
  static size_t (*const by_form[])(uint8_t *, pm_slice, size_t, size_t) = {
      [PM_CONTAINER_ARRAY] = mask_array,
      [PM_CONTAINER_BITS] = mask_bits,
      [PM_CONTAINER_RUNS] = mask_runs,
  };
  const pm_container *containers = PM_ITEMS(deletions->containers, pm_container);
  const size_t total = PM_ITEM_COUNT(deletions->containers, pm_container);
  const uint64_t first = (uint64_t)start;
  const uint64_t end = first + count;
  size_t next = 0;
  for (size_t high = total; next < high;) {
    const size_t middle = next + (high - next) / 2;
    if (containers[middle].base + PM_CONTAINER_SPAN <= first) {
      next = middle + 1;
    } else {
      high = middle;
    }
  }
  size_t deleted = 0;
  for (; next < total && containers[next].base < end; next++) {
    const pm_container *container = &containers[next];
    const uint64_t from = PM_MAX(first, container->base);
    const uint64_t to = PM_MIN(end, container->base + PM_CONTAINER_SPAN);
    deleted += by_form[container->form](mask + (from - first), container->data,
                                        from - container->base, to - container->base);
  }
  return deleted;
}

/* ---- Writing ---- */

/* The smallest value of `position >> 32` that is at least `least`, or UINT32_MAX if there is
 * none. */
static uint32_t next_key(const int64_t *positions, size_t count, uint32_t least) {
  uint32_t next = UINT32_MAX;
  for (size_t i = 0; i < count; i++) {
    const uint32_t key = (uint32_t)(positions[i] >> 32);
    next = key >= least && key < next ? key : next;
  }
  return next;
}

/* Appends `key` and one bitmap: the union of `old`, which may be NULL, and those `positions` whose
 * high 32 bits are `key`. */
static paimon_status write_part(pm_buffer *out, uint32_t key, const part *old,
                                const int64_t *positions, size_t count, paimon_error *err) {
  roaring_bitmap_t *bitmap = NULL;
  if (old != NULL) {
    pm_input in = pm_input_of(old->bytes);
    PM_TRY(pm_bitmap_read(&bitmap, &in, err));
  } else {
    PM_ALLOCATED(bitmap = roaring_bitmap_create());
  }
  for (size_t i = 0; i < count; i++) {
    if (positions[i] >> 32 == key) {
      roaring_bitmap_add(bitmap, (uint32_t)positions[i]);
    }
  }
  pm_buffer_append(out, &key, sizeof key);
  pm_bitmap_write(out, bitmap);
  pm_bitmap_free(bitmap);
  return PAIMON_OK;
}

/* Writes the union of `base` and `positions` to the empty `out`, as the 64-bit form's bitmaps. */
static paimon_status write_union(pm_buffer *out, const pm_deletions *base, const int64_t *positions,
                                 size_t count, paimon_error *err) {
  const size_t old_count = base == NULL ? 0 : PM_ITEM_COUNT(base->parts, part);
  uint64_t written = 0;
  pm_buffer_zeros(out, sizeof written);
  uint32_t added_key = next_key(positions, count, 0);
  for (size_t i = 0; i < old_count || added_key != UINT32_MAX; written++) {
    const part *old = i < old_count && PM_ITEMS(base->parts, part)[i].key <= added_key
                          ? &PM_ITEMS(base->parts, part)[i++]
                          : NULL;
    const uint32_t key = old != NULL ? old->key : added_key;
    PM_TRY(write_part(out, key, old, positions, key == added_key ? count : 0, err));
    added_key = key == added_key ? next_key(positions, count, key + 1) : added_key;
  }
  PM_TRY(pm_buffer_check(out, err));
  pm_store_le64(out->data, written);
  return PAIMON_OK;
}

paimon_status pm_deletions_add(pm_deletions **out, const pm_deletions *base,
                               const int64_t *positions, size_t count, paimon_error *err) {
  *out = NULL;
  for (size_t i = 0; i < count; i++) {
    if (positions[i] < 0) {
      return pm_invalid(err, "cannot delete row %" PRId64, positions[i]);
    }
  }
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, clear));
  pm_buffer *bytes = &(*out)->bytes;
  PM_TRY(pm_release_if_failed(out, write_union(bytes, base, positions, count, err)));
  return pm_release_if_failed(out,
                              parse_bitmaps(*out, pm_input_of(pm_buffer_slice(bytes)), true, err));
}

static void write_wide(pm_buffer *out, const pm_deletions *deletions) {
  const uint64_t count = PM_ITEM_COUNT(deletions->parts, part);
  pm_buffer_append(out, &(uint32_t){WIDE_MAGIC}, sizeof(uint32_t));
  pm_buffer_append(out, &count, sizeof count);
  for (size_t i = 0; i < count; i++) {
    const part *next = &PM_ITEMS(deletions->parts, part)[i];
    pm_buffer_append(out, &next->key, sizeof next->key);
    pm_buffer_append(out, next->bytes.data, next->bytes.size);
  }
}

static void write_narrow(pm_buffer *out, const pm_deletions *deletions) {
  static const uint8_t empty[8] = {0x3A, 0x30};
  const part *parts = PM_ITEMS(deletions->parts, part);
  const pm_slice bitmap = deletions->count > 0 ? parts[0].bytes : (pm_slice){empty, sizeof empty};
  pm_buffer_append(out, &(uint32_t){__builtin_bswap32(NARROW_MAGIC)}, sizeof(uint32_t));
  pm_buffer_append(out, bitmap.data, bitmap.size);
}

paimon_status pm_deletions_serialize(pm_buffer *out, int64_t *length, const pm_deletions *deletions,
                                     bool wide, paimon_error *err) {
  const size_t count = PM_ITEM_COUNT(deletions->containers, pm_container);
  if (!wide && count > 0 &&
      PM_ITEMS(deletions->containers, pm_container)[count - 1].base > INT32_MAX) {
    return pm_unsupported(err, "a row number above %d needs deletion-vectors.bitmap64", INT32_MAX);
  }
  pm_buffer_zeros(out, sizeof(uint32_t));
  const size_t start = out->size;
  (wide ? write_wide : write_narrow)(out, deletions);
  const size_t size = out->size - start;
  pm_buffer_zeros(out, sizeof(uint32_t));
  PM_TRY(pm_buffer_check(out, err));
  if (size + FRAME_BYTES > PM_MAX_BLOCK_BYTES) {
    return pm_unsupported(err, "a deletion vector of %zu bytes is too large", size);
  }
  uint8_t *body = out->data + start;
  pm_store_be32(body - sizeof(uint32_t), (uint32_t)size);
  pm_store_be32(body + size, (uint32_t)crc32_z(0, body, size));
  *length = (int64_t)size + (wide ? FRAME_BYTES : 0);
  return PAIMON_OK;
}
