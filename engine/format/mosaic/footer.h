/* Reads a Mosaic file's metadata. The file has each row group's buckets (sets of columns, see
 * bucket.h), the schema, an index of row groups, and a 32-byte trailer locating the last two. */
#pragma once

#include "engine/format/format.h"
#include "engine/format/mosaic/schema.h"
#include "engine/io/codec/codec.h"

#define PM_MOSAIC_MAGIC "MOSA"
#define PM_MOSAIC_VERSION 1
#define PM_MOSAIC_TRAILER_SIZE 32
/* The limit on a decompressed block, which is the same as in the reference implementation. */
#define PM_MOSAIC_MAX_BLOCK_BYTES ((size_t)512 << 20)

typedef enum pm_mosaic_encoding {
  PM_MOSAIC_PLAIN,
  PM_MOSAIC_CONST,
  PM_MOSAIC_DICT,
  PM_MOSAIC_ALL_NULL,
} pm_mosaic_encoding;

/* The number of bits in an index into a dictionary of `entry_count` entries. */
static inline unsigned pm_mosaic_index_bits(size_t entry_count) {
  return entry_count <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(entry_count - 1);
}

/* Where one bucket of one row group lies. */
typedef struct pm_mosaic_extent {
  uint64_t offset;
  uint32_t bucket;
  uint32_t size;
  uint32_t unpacked_size; /* It is 0 if the bucket is paged. */
} pm_mosaic_extent;

typedef struct pm_mosaic_statistics {
  size_t column;
  uint64_t null_count;
  pm_slice min; /* As stored, without a length. `data` is NULL if every row is NULL. */
  pm_slice max;
} pm_mosaic_statistics;

/* A row group. Its extents ascend by bucket, and its statistics by column. A bucket that has no
 * extent holds only NULLs. */
typedef struct pm_mosaic_group {
  size_t rows;
  const pm_mosaic_extent *extents;
  size_t extent_count;
  const pm_mosaic_statistics *statistics;
  size_t statistics_count;
} pm_mosaic_group;

typedef struct pm_mosaic_footer {
  pm_footer base;
  pm_mosaic_schema schema; /* The schema's arena also holds the rest of the footer. */
  pm_codec codec;
  const pm_mosaic_group *groups;
} pm_mosaic_footer;

paimon_status pm_mosaic_read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                    paimon_error *err);

/* Parses the row group index into the schema's arena. `data_size` is where the buckets must end. */
paimon_status pm_mosaic_index_parse(const pm_mosaic_group **out, pm_mosaic_schema *schema,
                                    pm_slice index, size_t group_count, uint64_t data_size,
                                    paimon_error *err);

/* Fails if a block's claimed decompressed `size` is too large, or impossible for `stored_size`. */
paimon_status pm_mosaic_check_block(pm_codec codec, size_t stored_size, uint64_t size,
                                    paimon_error *err);

/* Defined in writer.c, for the pm_format in reader.c. */
extern const pm_format_writer pm_mosaic_writer;
