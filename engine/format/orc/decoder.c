#include "engine/format/orc/decoder.h"

#include "engine/base/os/system.h"
#include "engine/format/decoding.h"

/* The largest run has 512 values of 8 bytes, a header and 31 patches. */
enum { MAX_RUN_BYTES = PM_ORC_MAX_RUN * 8 + 512, RUN_ROOM = PM_ORC_MAX_RUN + PM_ORC_GROUP };

#define INLINE static inline __attribute__((always_inline))

/* ---- Integers. Arithmetic is unsigned, since runs may wrap. ---- */

INLINE uint64_t unzigzag(uint64_t value, bool is_signed) {
  return is_signed ? (uint64_t)pm_zigzag_decode(value) : value;
}

/* Unpacks bit-packed values. Inlined with a constant width, each takes one load and two shifts. */
INLINE void unpack_groups(uint64_t *restrict out, const uint8_t *restrict from, size_t count,
                          unsigned width) {
  if (width == 8 || width == 16) {
    /* The compiler vectorizes this loop. */
    for (size_t i = 0; i < count; i++) {
      out[i] = width == 8 ? from[i] : pm_load_be16(from + 2 * i);
    }
    return;
  }
  for (size_t done = 0; done < count; done += PM_ORC_GROUP, from += width) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < PM_ORC_GROUP; i++) {
      const unsigned byte = width <= 8 ? 0 : i * width / 8;
      out[done + i] = pm_load_be64(from + byte) << (i * width - byte * 8) >> (64 - width);
    }
  }
}

#define UNPACK_1(code)                                        \
  case (code):                                                \
    unpack_groups(out, from, count, pm_orc_code_width(code)); \
    break;
#define UNPACK_4(code) UNPACK_1(code) UNPACK_1((code) + 1) UNPACK_1((code) + 2) UNPACK_1((code) + 3)
#define UNPACK_16(code) \
  UNPACK_4(code) UNPACK_4((code) + 4) UNPACK_4((code) + 8) UNPACK_4((code) + 12)

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void unpack_bytes(uint64_t *out, const uint8_t *from, size_t count, unsigned code) {
  switch (code) {
    UNPACK_16(0)
    UNPACK_16(16)
    default:
      break;
  }
}

/* Reads big-endian bit-packed values. */
INLINE bool unpack(uint64_t *out, pm_input *in, size_t count, unsigned code) {
  const pm_slice bytes = pm_input_bytes(in, (count * pm_orc_code_width(code) + 7) / 8);
  if (!in->failed) {
    unpack_bytes(out, bytes.data, count, code);
  }
  return !in->failed;
}

INLINE uint64_t read_big_endian(pm_input *in, unsigned size) {
  return pm_load_be64(pm_input_bytes(in, size).data) >> (64 - 8 * size);
}

INLINE void fill_steps(uint64_t *out, size_t count, uint64_t value, uint64_t step) {
  for (size_t i = 0; i < count; i++, value += step) {
    out[i] = value;
  }
}

INLINE void decode_delta(uint64_t *out, pm_input *in, size_t count, unsigned code, bool is_signed) {
  const uint64_t first = unzigzag(pm_input_varint(in), is_signed);
  const int64_t step = pm_input_zigzag(in);
  if (code == 0) {
    fill_steps(out, count, first, (uint64_t)step);
    return;
  }
  if (count < 2) {
    pm_input_fail(in);
  } else if (unpack(out + 2, in, count - 2, code)) {
    const uint64_t negate = step < 0 ? UINT64_MAX : 0;
    uint64_t value = first + (uint64_t)step;
    out[0] = first;
    out[1] = value;
    for (size_t i = 2; i < count; i++) {
      value += (out[i] ^ negate) - negate;
      out[i] = value;
    }
  }
}

/* Decodes a PATCHED_BASE run. Its values are offsets from a base, and a list of patches holds the
 * high bits of the few large ones. */
INLINE void decode_patched(uint64_t *out, pm_input *in, size_t count, unsigned code) {
  const unsigned sizes = pm_input_be16(in);
  const unsigned base_size = (sizes >> 13) + 1;
  const unsigned patch_width = pm_orc_code_width(sizes >> 8 & 31);
  const unsigned entry_width = patch_width + (sizes >> 5 & 7) + 1;
  const size_t patch_count = sizes & 31;
  const unsigned width = pm_orc_code_width(code);
  const uint64_t sign = (uint64_t)1 << (8 * base_size - 1);
  const uint64_t stored_base = read_big_endian(in, base_size);
  const uint64_t base = stored_base & sign ? 0 - (stored_base ^ sign) : stored_base;
  uint64_t patches[32];
  if (entry_width > 64 || !unpack(out, in, count, code) ||
      !unpack(patches, in, patch_count, pm_orc_width_code(entry_width))) {
    pm_input_fail(in);
    return;
  }
  for (size_t i = 0, at = 0; i < patch_count; i++) {
    at += patches[i] >> patch_width;
    if (at >= count || width == 64) {
      pm_input_fail(in);
      return;
    }
    out[at] |= (patches[i] & (((uint64_t)1 << patch_width) - 1)) << width;
  }
  for (size_t i = 0; i < count; i++) {
    out[i] += base;
  }
}

/* The next two functions decode one RLE v2 or v1 run into `out`, which has room for RUN_ROOM
 * values, and return the run's length. They mark `in` as failed if the run is malformed. */

INLINE size_t decode_run_v2(uint64_t *out, pm_input *in, bool is_signed) {
  const unsigned header = pm_input_byte(in);
  if (header >> 6 == PM_ORC_SHORT_REPEAT) {
    /* A short repeat has 3 to 10 values. Always writing 10 avoids a branch on its length. */
    const uint64_t value = unzigzag(read_big_endian(in, (header >> 3) + 1), is_signed);
#pragma GCC unroll 10
    for (size_t i = 0; i < 10; i++) {
      out[i] = value;
    }
    return (header & 7) + 3;
  }
  const unsigned code = header >> 1 & 31;
  const size_t count = ((header & 1) << 8 | pm_input_byte(in)) + 1;
  if (header >> 6 == PM_ORC_DELTA) {
    decode_delta(out, in, count, code, is_signed);
  } else if (header >> 6 == PM_ORC_PATCHED_BASE) {
    decode_patched(out, in, count, code);
  } else if (unpack(out, in, count, code) && is_signed) {
    for (size_t i = 0; i < count; i++) {
      out[i] = unzigzag(out[i], true);
    }
  }
  return count;
}

INLINE size_t decode_run_v1(uint64_t *out, pm_input *in, bool is_signed) {
  const size_t header = pm_input_byte(in);
  if (header < 128) {
    const int64_t step = (int8_t)pm_input_byte(in);
    fill_steps(out, header + 3, unzigzag(pm_input_varint(in), is_signed), (uint64_t)step);
    return header + 3;
  }
  for (size_t i = 0; i < 256 - header; i++) {
    out[i] = unzigzag(pm_input_varint(in), is_signed);
  }
  return 256 - header;
}

/* Decodes runs, at least one, until it has `enough` values or the decompressed bytes run low. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static paimon_status decode_runs(uint64_t *out, size_t *done, pm_orc_decoder *decoder,
                                 size_t enough, paimon_error *err) {
  pm_orc_stream *stream = &decoder->stream;
  PM_TRY(pm_orc_stream_want(stream, MAX_RUN_BYTES, err));
  const size_t reserve = stream->next < stream->extent.size ? MAX_RUN_BYTES : 1;
  const bool is_signed = decoder->coding == PM_ORC_SIGNED_RUNS;
  const bool version2 = decoder->version2;
  pm_input in = pm_orc_stream_peek(stream);
  size_t count = 0;
  do {
    count += version2 ? decode_run_v2(out + count, &in, is_signed)
                      : decode_run_v1(out + count, &in, is_signed);
  } while (count < enough && in.left >= reserve);
  *done = count;
  return pm_orc_stream_advance(stream, &in, err);
}

paimon_status pm_orc_read_integers(int64_t *out, pm_orc_decoder *decoder, size_t count,
                                   paimon_error *err) {
  for (size_t done; count > 0; out += done, count -= done) {
    if (decoder->run_at == decoder->run_size && count > RUN_ROOM) {
      PM_TRY(decode_runs((uint64_t *)out, &done, decoder, count - RUN_ROOM, err));
      continue;
    }
    if (decoder->run_at == decoder->run_size) {
      PM_TRY(decode_runs(decoder->run.integers, &done, decoder, 1, err));
      decoder->run_at = 0;
      decoder->run_size = done;
    }
    done = PM_MIN(count, decoder->run_size - decoder->run_at);
    memcpy(out, decoder->run.integers + decoder->run_at, done * sizeof *out);
    decoder->run_at += done;
  }
  return PAIMON_OK;
}

/* ---- Bytes and bits ---- */

static paimon_status decode_byte_run(pm_orc_decoder *decoder, paimon_error *err) {
  PM_TRY(pm_orc_stream_want(&decoder->stream, sizeof decoder->run.bytes, err));
  pm_input in = pm_orc_stream_peek(&decoder->stream);
  const size_t header = pm_input_byte(&in);
  decoder->run_at = 0;
  if (header < 128) {
    decoder->run_size = header + 3;
    memset(decoder->run.bytes, pm_input_byte(&in), decoder->run_size);
  } else {
    const pm_slice literals = pm_input_bytes(&in, 256 - header);
    decoder->run_size = literals.size;
    memcpy(decoder->run.bytes, literals.data, literals.size);
  }
  return pm_orc_stream_advance(&decoder->stream, &in, err);
}

paimon_status pm_orc_read_bytes(uint8_t *out, pm_orc_decoder *decoder, size_t count,
                                paimon_error *err) {
  for (size_t done; count > 0; out += done, count -= done) {
    if (decoder->run_at == decoder->run_size) {
      PM_TRY(decode_byte_run(decoder, err));
    }
    done = PM_MIN(count, decoder->run_size - decoder->run_at);
    memcpy(out, decoder->run.bytes + decoder->run_at, done);
    decoder->run_at += done;
  }
  return PAIMON_OK;
}

/* ORC's bitmaps start with the high bit of each byte, and ours with the low one. */
static void reverse_bits(uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) {
    uint8_t byte = (uint8_t)(bytes[i] << 4 | bytes[i] >> 4);
    byte = (uint8_t)((byte & 0x33) << 2 | (byte >> 2 & 0x33));
    bytes[i] = (uint8_t)((byte & 0x55) << 1 | (byte >> 1 & 0x55));
  }
}

paimon_status pm_orc_read_bits(uint8_t *out, pm_orc_decoder *decoder, size_t count,
                               paimon_error *err) {
  enum { BLOCK = 512 };
  uint8_t bytes[1 + BLOCK + 8] = {0};
  for (size_t done = 0; done < count;) {
    const size_t take = PM_MIN(count - done, (size_t)BLOCK * 8);
    const size_t fresh = (take + 7 - decoder->bits_left) / 8;
    bytes[0] = decoder->last_bits;
    PM_TRY(pm_orc_read_bytes(bytes + 1, decoder, fresh, err));
    reverse_bits(bytes + 1, fresh);
    pm_bits_copy(out, done, bytes, 8 - decoder->bits_left, take);
    decoder->last_bits = bytes[fresh];
    decoder->bits_left = (unsigned)(decoder->bits_left + fresh * 8 - take);
    done += take;
  }
  return PAIMON_OK;
}

/* ---- Varints ---- */

#define HIGH_BITS UINT64_C(0x8080808080808080)

/* Returns a bit for each of the next 64 bytes, set if the byte ends a varint. With the ends known
 * first, the processor can decode several varints at once. */
INLINE uint64_t find_varint_ends(const uint8_t *from) {
  uint64_t ends = 0;
#pragma GCC unroll 8
  for (unsigned i = 0; i < 64; i += 8) {
    ends |= ((~pm_load_le64(from + i) & HIGH_BITS) * UINT64_C(0x0002040810204081)) >> 56 << i;
  }
  return ends;
}

/* Copies each varint in the next 64 bytes to a word of `out`, still encoded. Returns how many. */
INLINE size_t split_varints(uint64_t *restrict out, size_t most, pm_input *in) {
  const uint8_t *restrict from = in->next;
  uint64_t ends = find_varint_ends(from);
  ends &= in->left < 64 ? ((uint64_t)1 << in->left) - 1 : UINT64_MAX;
  if (ends == UINT64_MAX && most >= 64) {
    for (size_t i = 0; i < 64; i++) {
      out[i] = from[i];
    }
    pm_input_bytes(in, 64);
    return 64;
  }
  /* Stop at the first varint of more than 8 bytes, which shows as 8 clear bits in a row. */
  uint64_t open = ~ends & ~ends >> 1;
  open &= open >> 2;
  open &= open >> 4;
  ends &= open ^ (open - 1);
  const size_t count = PM_MIN((size_t)__builtin_popcountll(ends), most);
  size_t start = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++, ends &= ends - 1) {
    out[i] = pm_load_le64(from + start);
    start = (size_t)__builtin_ctzll(ends) + 1;
  }
  pm_input_bytes(in, start);
  return count;
}

/* Decodes up to `most` short varints, stopping once under 64 bytes remain. Returns their number. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static size_t decode_short_varints(uint64_t *out, size_t most, pm_input *in) {
  size_t count = 0;
  size_t found;
  do {
    found = split_varints(out + count, most - count, in);
    count += found;
  } while (found > 0 && count < most && in->left >= 64);
  for (size_t i = 0; i < count; i++) {
    const uint64_t stops = ~out[i] & HIGH_BITS;
    out[i] = unzigzag(pm_varint_value(out[i] & (stops ^ (stops - 1))), true);
  }
  return count;
}

paimon_status pm_orc_read_short_varints(int64_t *out, size_t *done, pm_orc_stream *stream,
                                        size_t count, paimon_error *err) {
  *done = 0;
  for (size_t found = 1; *done < count && found > 0; *done += found) {
    PM_TRY(pm_orc_stream_want(stream, 64, err));
    pm_input in = pm_orc_stream_peek(stream);
    found = decode_short_varints((uint64_t *)out + *done, count - *done, &in);
    PM_TRY(pm_orc_stream_advance(stream, &in, err));
  }
  return PAIMON_OK;
}

paimon_status pm_orc_read_long_varint(pm_int128 *out, pm_orc_stream *stream, paimon_error *err) {
  enum { LAST_SHIFT = 126, MAX_BYTES = 19 };
  PM_TRY(pm_orc_stream_want(stream, MAX_BYTES, err));
  pm_input in = pm_orc_stream_peek(stream);
  pm_uint128 value = 0;
  uint8_t byte = 0x80;
  for (unsigned shift = 0; byte >= 0x80; shift += 7) {
    byte = pm_input_byte(&in);
    if (shift == LAST_SHIFT && byte > 3) {
      return pm_corrupt(err, "a decimal has more than 128 bits");
    }
    value |= (pm_uint128)(byte & 0x7F) << shift;
  }
  *out = (pm_int128)((value >> 1) ^ (0 - (value & 1)));
  return pm_orc_stream_advance(stream, &in, err);
}

/* ---- Seeking ---- */

size_t pm_orc_decoder_positions(const pm_orc_decoder *decoder) {
  if (decoder->coding == PM_ORC_UNUSED) {
    return 0;
  }
  /* A run-length stream also has a count of values to skip, and a bit stream a count of bits. */
  const size_t own = decoder->coding == PM_ORC_RAW ? 0 : decoder->coding == PM_ORC_BIT_RUNS ? 2 : 1;
  return pm_orc_stream_positions(decoder->stream.input) + own;
}

paimon_status pm_orc_decoder_seek(pm_orc_decoder *decoder, const uint64_t **positions,
                                  paimon_error *err) {
  if (decoder->coding == PM_ORC_UNUSED) {
    return PAIMON_OK;
  }
  PM_TRY(pm_orc_stream_seek(&decoder->stream, positions, err));
  if (decoder->coding == PM_ORC_RAW) {
    return PAIMON_OK;
  }
  /* The position gives a run's start and a count of values to skip, which may span several runs. */
  uint64_t values = *(*positions)++;
  const uint64_t bits = decoder->coding == PM_ORC_BIT_RUNS ? *(*positions)++ : 0;
  if (bits > 8) {
    return pm_corrupt(err, "a row index points outside its byte");
  }
  decoder->run_at = decoder->run_size = decoder->bits_left = 0;
  int64_t unwanted[PM_ORC_MAX_RUN] = {0};
  for (size_t take; values > 0; values -= take) {
    take = PM_MIN(values, PM_COUNT(unwanted));
    if (decoder->coding >= PM_ORC_UNSIGNED_RUNS) {
      PM_TRY(pm_orc_read_integers(unwanted, decoder, take, err));
    } else {
      PM_TRY(pm_orc_read_bytes((uint8_t *)unwanted, decoder, take, err));
    }
  }
  return pm_orc_read_bits((uint8_t *)unwanted, decoder, bits, err);
}
