/* Decodes the values of an ORC stream: integer runs, byte runs, bits and varints. */
#pragma once

#include "engine/format/orc/spec.h"
#include "engine/format/orc/stream.h"

/* Bit unpacking writes this many values at a time, so its output needs that much spare room. */
enum { PM_ORC_GROUP = 8 };

/* The caller sets the first three members, zeroes the rest and releases the stream. */
typedef struct pm_orc_decoder {
  pm_orc_stream stream;
  pm_orc_coding coding;
  bool version2;
  /* For a bit stream: the last decoded byte, and how many of its high bits are still unread. */
  uint8_t last_bits;
  unsigned bits_left;
  /* The values of `run` from `run_at` up to `run_size` are decoded, but still unread. */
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
/* Reads `count` bits as a bitmap, low bit first. The bits of `out` after them do not change. */
paimon_status pm_orc_read_bits(uint8_t *out, pm_orc_decoder *decoder, size_t count,
                               paimon_error *err);

/* Reads signed varints of up to 8 bytes from a raw stream, and sets `*done` to their number. It
 * reads fewer than `count` if a longer varint or the end of the stream comes next. */
paimon_status pm_orc_read_short_varints(int64_t *out, size_t *done, pm_orc_stream *stream,
                                        size_t count, paimon_error *err);
paimon_status pm_orc_read_long_varint(pm_int128 *out, pm_orc_stream *stream, paimon_error *err);

/* A row index entry is a list of numbers, called positions. Returns how many this decoder uses. */
size_t pm_orc_decoder_positions(const pm_orc_decoder *decoder);
/* Like pm_orc_stream_seek, but it also skips to the right value within a run. */
paimon_status pm_orc_decoder_seek(pm_orc_decoder *decoder, const uint64_t **positions,
                                  paimon_error *err);
