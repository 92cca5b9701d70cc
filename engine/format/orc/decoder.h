/* The encodings of a stream's values. */
#pragma once

#include "engine/format/orc/spec.h"
#include "engine/format/orc/stream.h"

/* Unpacking stores whole groups of this many values. */
enum { PM_ORC_GROUP = 8 };

/* The caller sets the first three members, zeroes the rest and releases the stream. */
typedef struct pm_orc_decoder {
  pm_orc_stream stream;
  pm_orc_coding coding;
  bool version2;
  /* The last byte of bits, low bit first, and how many of its high bits are still to be given. */
  uint8_t last_bits;
  unsigned bits_left;
  /* The part of a run that is decoded but not yet given. */
  size_t run_at;
  size_t run_size;
  union {
    uint64_t integers[PM_ORC_MAX_RUN + PM_ORC_GROUP];
    uint8_t bytes[130];
  } run;
} pm_orc_decoder;

paimon_status pm_orc_read_integers(int64_t *out, pm_orc_decoder *decoder, size_t count,
                                   paimon_error *err);
paimon_status pm_orc_read_bytes(uint8_t *out, pm_orc_decoder *decoder, size_t count,
                                paimon_error *err);
/* Stores a bitmap, low bit first, and leaves the bits after it alone. */
paimon_status pm_orc_read_bits(uint8_t *out, pm_orc_decoder *decoder, size_t count,
                               paimon_error *err);

/* Signed varints of up to 8 bytes from a raw stream. Sets `*done` to how many it stored, which is
 * below `count` if a longer one, or the end, is next. */
paimon_status pm_orc_read_short_varints(int64_t *out, size_t *done, pm_orc_stream *stream,
                                        size_t count, paimon_error *err);
paimon_status pm_orc_read_long_varint(pm_int128 *out, pm_orc_stream *stream, paimon_error *err);

/* How many of a row index's positions the decoder takes. */
size_t pm_orc_decoder_positions(const pm_orc_decoder *decoder);
/* As pm_orc_stream_seek. */
paimon_status pm_orc_decoder_seek(pm_orc_decoder *decoder, const uint64_t **positions,
                                  paimon_error *err);
