/* Writing a stream: values in, compressed chunks out. */
#pragma once

#include "engine/format/orc/spec.h"
#include "engine/io/codec/codec.h"

/* What the streams of one file share. Its owner releases `state`. */
typedef struct pm_orc_compressor {
  pm_codec codec;
  int level;
  size_t chunk_size;
  pm_codec_state state;
} pm_orc_compressor;

/* Appends `bytes` as chunks. */
paimon_status pm_orc_compress(pm_buffer *out, pm_orc_compressor *compressor, pm_slice bytes,
                              paimon_error *err);

/* Zero-initialised is unused. Appends that fail for lack of memory are reported by the next
 * pm_orc_encoder_drain. */
typedef struct pm_orc_encoder {
  pm_orc_coding coding;
  pm_orc_stream_kind kind;
  pm_buffer waiting; /* Values not yet in runs: int64_t, or one byte each for bytes and bits. */
  pm_buffer plain;   /* Not yet compressed. A raw stream's values are appended here. */
  pm_buffer stored;
  pm_buffer marks;
} pm_orc_encoder;

static inline void pm_orc_put_integers(pm_orc_encoder *encoder, const int64_t *values,
                                       size_t count) {
  pm_buffer_append(&encoder->waiting, values, count * sizeof *values);
}

/* Encodes and compresses whatever has piled up enough to be worth it. */
paimon_status pm_orc_encoder_drain(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                   paimon_error *err);
/* Notes that the next page starts here. */
paimon_status pm_orc_encoder_mark(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                  paimon_error *err);
/* Appends, as varints, the positions of page 0 or of a marked page. */
void pm_orc_encoder_put_positions(pm_buffer *out, const pm_orc_encoder *encoder,
                                  const pm_orc_compressor *compressor, size_t page);
/* Brings all of the stream into `stored`. */
paimon_status pm_orc_encoder_finish(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                    paimon_error *err);
/* Leaves the encoder unused. */
void pm_orc_encoder_release(pm_orc_encoder *encoder);
