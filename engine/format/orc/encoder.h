/* Writes an ORC stream: encodes its values as runs, and compresses those in chunks. */
#pragma once

#include "engine/format/orc/spec.h"
#include "engine/io/codec/codec.h"

/* The compression settings and codec state for all streams of a file. The writer frees `state`. */
typedef struct pm_orc_compressor {
  pm_codec codec;
  int level;
  size_t chunk_size;
  pm_codec_state state;
} pm_orc_compressor;

/* Compresses `bytes`, and appends them as chunks with their headers. */
paimon_status pm_orc_compress(pm_buffer *out, pm_orc_compressor *compressor, pm_slice bytes,
                              paimon_error *err);

/* A zeroed encoder is unused. If an append runs out of memory, pm_orc_encoder_drain reports it. */
typedef struct pm_orc_encoder {
  pm_orc_coding coding;
  pm_orc_stream_kind kind;
  pm_buffer waiting; /* Values not yet encoded: int64_t, or a byte for each byte or bit. */
  pm_buffer plain;   /* Bytes not yet compressed. A raw stream's values go straight here. */
  pm_buffer stored;
  pm_buffer marks;
} pm_orc_encoder;

static inline void pm_orc_put_integers(pm_orc_encoder *encoder, const int64_t *values,
                                       size_t count) {
  pm_buffer_append(&encoder->waiting, values, count * sizeof *values);
}

/* Encodes the waiting values if there are many, and compresses every chunk that is full. */
paimon_status pm_orc_encoder_drain(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                   paimon_error *err);
/* Records the current position as the start of a page (the rows of one row index entry). */
paimon_status pm_orc_encoder_mark(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                  paimon_error *err);
/* Appends the row index positions of a page as varints. Any page but 0 must have been marked. */
void pm_orc_encoder_put_positions(pm_buffer *out, const pm_orc_encoder *encoder,
                                  const pm_orc_compressor *compressor, size_t page);
/* Encodes and compresses all that remains, so that `stored` is the whole stream. */
paimon_status pm_orc_encoder_finish(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                    paimon_error *err);
/* Frees the encoder's memory, and sets its coding to PM_ORC_UNUSED. */
void pm_orc_encoder_release(pm_orc_encoder *encoder);
