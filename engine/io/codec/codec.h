/* Compresses and decompresses blocks. Each file format frames the blocks in its own way. */
#pragma once

#include "engine/base/buffer.h"

typedef enum pm_codec {
  PM_CODEC_NONE,
  PM_CODEC_ZSTD,
  PM_CODEC_SNAPPY,  /* A raw block. */
  PM_CODEC_LZ4,     /* A raw block. */
  PM_CODEC_DEFLATE, /* A raw stream, with no header. */
  PM_CODEC_GZIP,    /* One or more gzip members. */
  PM_CODEC_BZIP2,
  PM_CODEC_XZ,
  PM_CODEC_LZO, /* A raw LZO1X block. */
} pm_codec;

/* Library state that is worth keeping between blocks. Use it from one thread at a time.
 * Zero-initialised is ready for use. */
typedef struct pm_codec_state {
  void *zstd_decoder;
  void *zstd_encoder;
} pm_codec_state;

void pm_codec_state_release(pm_codec_state *state);

/* Decompresses into `to`, and sets `*size`. More than `capacity` bytes is PAIMON_CORRUPT. */
paimon_status pm_decompress(uint8_t *to, size_t capacity, size_t *size, pm_codec_state *state,
                            pm_codec codec, pm_slice from, paimon_error *err);
/* Decompresses a block of unknown size, up to PM_MAX_BLOCK_BYTES, replacing what `out` holds. */
paimon_status pm_decompress_all(pm_buffer *out, pm_codec_state *state, pm_codec codec,
                                pm_slice from, paimon_error *err);

/* A zstd block of known size that is decompressed only as far as it is read. */
typedef struct pm_partial {
  uint8_t *to; /* Has room for `size` bytes. */
  size_t size;
  size_t ready;      /* How many bytes have been decompressed. */
  pm_slice from;     /* The input that has not been consumed. */
  size_t next_input; /* How much input the decoder wants next. Set it to 0 at first. */
} pm_partial;

/* Decompresses until `ready` is at least `wanted`, which must not exceed `size`. Between the calls
 * for one block, `state` must not be used for another. */
paimon_status pm_decompress_until(pm_partial *block, size_t wanted, pm_codec_state *state,
                                  paimon_error *err);

/* Appends `from`, compressed, to `out`. A `level` of 0 means the codec's default, and one out of
 * range is clamped; snappy, LZ4 and LZO have no levels. More than PM_MAX_BLOCK_BYTES is refused. */
paimon_status pm_compress(pm_buffer *out, pm_codec_state *state, pm_codec codec, int level,
                          pm_slice from, paimon_error *err);

/* Like pm_compress with zstd, for content whose kind changes at each of the ascending offsets
 * `cuts`. Each part gets its own entropy tables, but can still refer to earlier parts. */
paimon_status pm_compress_parts(pm_buffer *out, pm_codec_state *state, int level, pm_slice from,
                                const size_t *cuts, size_t cut_count, paimon_error *err);
