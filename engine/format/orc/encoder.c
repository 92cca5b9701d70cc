#include "engine/format/orc/encoder.h"

#include "engine/format/orc/write_runs.h"

/* Values are turned into runs once they take this many bytes. */
enum { DRAIN_BYTES = 2 * PM_ORC_MAX_RUN * sizeof(int64_t) };

typedef struct mark {
  uint64_t stored;
  uint64_t plain;
  uint64_t bits;
} mark;

static void put_waiting(pm_orc_encoder *encoder) {
  pm_buffer *waiting = &encoder->waiting;
  if (waiting->size == 0) {
    return;
  }
  if (encoder->coding == PM_ORC_BIT_RUNS) {
    pm_orc_put_bit_runs(&encoder->plain, waiting);
    return;
  }
  if (encoder->coding == PM_ORC_BYTE_RUNS) {
    pm_orc_put_byte_runs(&encoder->plain, waiting->data, waiting->size);
  } else {
    pm_orc_put_integer_runs(&encoder->plain, PM_ITEMS(*waiting, int64_t),
                            PM_ITEM_COUNT(*waiting, int64_t),
                            encoder->coding == PM_ORC_SIGNED_RUNS);
  }
  waiting->size = 0;
}

/* ---- Chunks ---- */

static paimon_status put_chunk(pm_buffer *out, pm_orc_compressor *compressor, pm_slice bytes,
                               paimon_error *err) {
  const size_t start = out->size + PM_ORC_CHUNK_HEADER;
  PM_ALLOCATED(pm_buffer_extend(out, PM_ORC_CHUNK_HEADER));
  PM_TRY(pm_compress(out, &compressor->state, compressor->codec, compressor->level, bytes, err));
  const bool original = out->size - start >= bytes.size;
  if (original) {
    memcpy(out->data + start, bytes.data, bytes.size);
    out->size = start + bytes.size;
  }
  const size_t header = (out->size - start) << 1 | original;
  memcpy(out->data + start - PM_ORC_CHUNK_HEADER, &header, PM_ORC_CHUNK_HEADER);
  return PAIMON_OK;
}

paimon_status pm_orc_compress(pm_buffer *out, pm_orc_compressor *compressor, pm_slice bytes,
                              paimon_error *err) {
  if (compressor->codec == PM_CODEC_NONE) {
    return pm_buffer_push(out, bytes.data, bytes.size, err);
  }
  for (size_t at = 0; at < bytes.size; at += compressor->chunk_size) {
    const pm_slice chunk = {bytes.data + at, PM_MIN(bytes.size - at, compressor->chunk_size)};
    PM_TRY(put_chunk(out, compressor, chunk, err));
  }
  return PAIMON_OK;
}

paimon_status pm_orc_encoder_drain(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                   paimon_error *err) {
  pm_buffer *plain = &encoder->plain;
  if (encoder->waiting.size >= DRAIN_BYTES) {
    put_waiting(encoder);
  }
  PM_TRY(pm_buffer_check(&encoder->waiting, err));
  PM_TRY(pm_buffer_check(plain, err));
  if (plain->size >= compressor->chunk_size) {
    const size_t whole = plain->size - plain->size % compressor->chunk_size;
    PM_TRY(pm_orc_compress(&encoder->stored, compressor, (pm_slice){plain->data, whole}, err));
    plain->size -= whole;
    memmove(plain->data, plain->data + whole, plain->size);
  }
  return PAIMON_OK;
}

paimon_status pm_orc_encoder_mark(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                  paimon_error *err) {
  put_waiting(encoder);
  PM_TRY(pm_orc_encoder_drain(encoder, compressor, err));
  const mark here = {encoder->stored.size, encoder->plain.size, encoder->waiting.size};
  return pm_buffer_push(&encoder->marks, &here, sizeof here, err);
}

void pm_orc_encoder_put_positions(pm_buffer *out, const pm_orc_encoder *encoder,
                                  const pm_orc_compressor *compressor, size_t page) {
  if (encoder->coding == PM_ORC_UNUSED) {
    return;
  }
  const mark start = page == 0 ? (mark){0} : PM_ITEMS(encoder->marks, mark)[page - 1];
  if (compressor->codec == PM_CODEC_NONE) {
    pm_buffer_varint(out, start.stored + start.plain);
  } else {
    pm_buffer_varint(out, start.stored);
    pm_buffer_varint(out, start.plain);
  }
  /* The count of values to skip is 0, because we start a new run for each row index entry. */
  if (encoder->coding != PM_ORC_RAW) {
    pm_buffer_varint(out, 0);
  }
  if (encoder->coding == PM_ORC_BIT_RUNS) {
    pm_buffer_varint(out, start.bits);
  }
}

paimon_status pm_orc_encoder_finish(pm_orc_encoder *encoder, pm_orc_compressor *compressor,
                                    paimon_error *err) {
  if (encoder->coding == PM_ORC_BIT_RUNS && encoder->waiting.size % 8 != 0) {
    pm_buffer_zeros(&encoder->waiting, 8 - encoder->waiting.size % 8);
  }
  put_waiting(encoder);
  PM_TRY(pm_orc_encoder_drain(encoder, compressor, err));
  PM_TRY(pm_orc_compress(&encoder->stored, compressor, pm_buffer_slice(&encoder->plain), err));
  pm_buffer_release(&encoder->plain);
  return PAIMON_OK;
}

void pm_orc_encoder_release(pm_orc_encoder *encoder) {
  pm_buffer_release(&encoder->waiting);
  pm_buffer_release(&encoder->plain);
  pm_buffer_release(&encoder->stored);
  pm_buffer_release(&encoder->marks);
  encoder->coding = PM_ORC_UNUSED;
}
