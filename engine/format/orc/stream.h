/* Reads an ORC stream, which is a range of the file, and decompresses it a chunk at a time. */
#pragma once

#include "engine/format/format.h"
#include "engine/io/codec/codec.h"

enum { PM_ORC_SMALLEST_READ = 16 << 10, PM_ORC_UNCOMPRESSED_READ = 64 << 10 };

typedef struct pm_orc_extent {
  uint64_t offset;
  uint64_t size;
} pm_orc_extent;

/* The file and codec that the streams of one thread share. The caller releases `codec_state`. */
typedef struct pm_orc_input {
  pm_file *file;
  pm_codec codec;
  size_t chunk_size; /* The most that a chunk decompresses to. */
  pm_cache *cache;   /* May be NULL, and so may `counters`. */
  pm_counters *counters;
  pm_codec_state codec_state;
} pm_orc_input;

/* A stream being read. `plain` has decompressed bytes, unread from `at` on, and then padding. */
typedef struct pm_orc_stream {
  pm_orc_input *input;
  pm_orc_extent extent;
  pm_buffer plain;
  size_t at;
  uint64_t next; /* The offset in `extent` of the first byte that is not in `plain` yet. */
  /* The offset and decompressed size of the last chunk in `plain`. A size of 0 means none. */
  uint64_t chunk_offset;
  size_t chunk_size;
  bool chunk_shared;
  pm_buffer raw; /* Compressed bytes, from `raw_offset` in the extent on. */
  uint64_t raw_offset;
} pm_orc_stream;

static inline pm_orc_stream pm_orc_stream_of(pm_orc_input *input, pm_orc_extent extent) {
  return (pm_orc_stream){.input = input, .extent = extent};
}

static inline size_t pm_orc_stream_left(const pm_orc_stream *stream) {
  return stream->plain.size - stream->at;
}

paimon_status pm_orc_stream_fill(pm_orc_stream *stream, size_t size, paimon_error *err);

/* Makes `size` bytes ready in `plain`, or as many as remain. Fails if none remain. */
static inline paimon_status pm_orc_stream_want(pm_orc_stream *stream, size_t size,
                                               paimon_error *err) {
  const size_t left = pm_orc_stream_left(stream);
  return left >= size || (left > 0 && stream->next == stream->extent.size)
             ? PAIMON_OK
             : pm_orc_stream_fill(stream, size, err);
}

static inline pm_input pm_orc_stream_peek(const pm_orc_stream *stream) {
  return (pm_input){stream->plain.data + stream->at, pm_orc_stream_left(stream), false};
}

/* Consumes the bytes that were read from `peek`, and fails if that input has failed. */
static inline paimon_status pm_orc_stream_advance(pm_orc_stream *stream, const pm_input *peek,
                                                  paimon_error *err) {
  stream->at = stream->plain.size - peek->left;
  return peek->failed ? pm_corrupt(err, "a stream's values are malformed or cut short") : PAIMON_OK;
}

/* Appends the next `size` bytes. `out` grows as they arrive, so a corrupt size wastes no memory. */
paimon_status pm_orc_stream_append(pm_buffer *out, pm_orc_stream *stream, size_t size,
                                   paimon_error *err);
paimon_status pm_orc_stream_read(void *out, pm_orc_stream *stream, size_t size, paimon_error *err);

/* How many numbers of a row index entry locate a byte: an offset, after a chunk if compressed. */
static inline size_t pm_orc_stream_positions(const pm_orc_input *input) {
  return input->codec == PM_CODEC_NONE ? 1 : 2;
}

/* Moves to the byte that the next row index positions name, and advances `*positions` past them. */
paimon_status pm_orc_stream_seek(pm_orc_stream *stream, const uint64_t **positions,
                                 paimon_error *err);
/* Accepts a zeroed stream. */
void pm_orc_stream_release(pm_orc_stream *stream);

/* Fills the empty `out` with a whole section of metadata. The caller releases it in any case. */
paimon_status pm_orc_read_section(pm_buffer *out, pm_orc_input *input, pm_orc_extent extent,
                                  paimon_error *err);
