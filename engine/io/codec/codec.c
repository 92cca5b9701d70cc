#include "engine/io/codec/codec.h"

#define ZLIB_CONST
#define ZSTD_STATIC_LINKING_ONLY /* For ZSTD_decompressBound and one optional parameter. */
#include <limits.h>
#include <lz4.h>
#include <stdatomic.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "engine/base/limits.h"
#include "engine/io/codec/libraries.h"
#include "engine/io/codec/lzo.h"

static const char *const codec_names[] = {"uncompressed", "zstd",  "snappy", "lz4", "deflate",
                                          "gzip",         "bzip2", "xz",     "lzo"};

/* zlib chooses the framing by the sign and range of the window size that it is given. */
enum { RAW_WINDOW = -MAX_WBITS, GZIP_WINDOW = MAX_WBITS + 16, ANY_HEADER_WINDOW = MAX_WBITS + 32 };

/* The most output that one byte of input can give in each format. */
enum { LZ4_MAX_RATIO = 256, SNAPPY_MAX_RATIO = 32, ZSTD_MAX_RATIO = 32768 };

/* Unused zstd decoders, kept for the next file. Making one allocates, and queries the processor's
 * features, which is slow in a virtual machine. There is no lock, since fork() could copy it while
 * it is held. */
static _Atomic(ZSTD_DCtx *) spare_decoders[4];

static bool need_zstd_decoder(pm_codec_state *state) {
  for (size_t i = 0; state->zstd_decoder == NULL && i < PM_COUNT(spare_decoders); i++) {
    state->zstd_decoder = atomic_exchange(&spare_decoders[i], NULL);
  }
  return state->zstd_decoder != NULL || (state->zstd_decoder = ZSTD_createDCtx()) != NULL;
}

static void give_up_zstd_decoder(ZSTD_DCtx *decoder) {
  enum { LARGEST_SPARE = 512 << 10 };
  const bool small = ZSTD_sizeof_DCtx(decoder) <= LARGEST_SPARE;
  for (size_t i = 0; small && decoder != NULL && i < PM_COUNT(spare_decoders); i++) {
    decoder = atomic_exchange(&spare_decoders[i], decoder);
  }
  ZSTD_freeDCtx(decoder);
}

void pm_codec_state_release(pm_codec_state *state) {
  give_up_zstd_decoder(state->zstd_decoder);
  ZSTD_freeCCtx(state->zstd_encoder);
  *state = (pm_codec_state){0};
}

/* ---- Decompressing. Each decoder takes the capacity in `*size` and leaves the size there. ---- */

static pm_decoded decode_zstd(uint8_t *to, size_t *size, pm_codec_state *state, pm_slice from) {
  if (!need_zstd_decoder(state)) {
    return PM_DECODED_NO_MEMORY;
  }
  const size_t capacity = *size;
  *size = ZSTD_decompressDCtx(state->zstd_decoder, to, capacity, from.data, from.size);
  if (!ZSTD_isError(*size)) {
    return PM_DECODED_WHOLE;
  }
  /* zstd reports some damage as a lack of room, however much room there is. */
  const unsigned long long most = ZSTD_decompressBound(from.data, from.size);
  return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall && most > capacity &&
                 most != ZSTD_CONTENTSIZE_ERROR && capacity / ZSTD_MAX_RATIO <= from.size
             ? PM_DECODED_NO_ROOM
             : PM_DECODED_DAMAGED;
}

static pm_decoded decode_snappy(uint8_t *to, size_t *size, pm_slice from) {
  switch (pm_codecs.snappy_uncompress((const char *)from.data, from.size, (char *)to, size)) {
    case SNAPPY_OK:
      return PM_DECODED_WHOLE;
    case SNAPPY_BUFFER_TOO_SMALL:
      return *size / SNAPPY_MAX_RATIO > from.size ? PM_DECODED_DAMAGED : PM_DECODED_NO_ROOM;
    default:
      return PM_DECODED_DAMAGED;
  }
}

static pm_decoded decode_lz4(uint8_t *to, size_t *size, pm_slice from) {
  const int result =
      LZ4_decompress_safe((const char *)from.data, (char *)to, (int)from.size, (int)*size);
  if (result < 0) {
    /* LZ4 reports damage and a lack of room in the same way. */
    return *size / LZ4_MAX_RATIO > from.size ? PM_DECODED_DAMAGED : PM_DECODED_NO_ROOM;
  }
  *size = (size_t)result;
  return PM_DECODED_WHOLE;
}

static pm_decoded decode_zlib(uint8_t *to, size_t *size, bool members, pm_slice from) {
  z_stream stream = {
      .next_in = from.data, .avail_in = (uInt)from.size, .next_out = to, .avail_out = (uInt)*size};
  if (inflateInit2(&stream, members ? ANY_HEADER_WINDOW : RAW_WINDOW) != Z_OK) {
    return PM_DECODED_NO_MEMORY;
  }
  int result = inflate(&stream, Z_FINISH);
  while (members && result == Z_STREAM_END && stream.avail_in > 0) {
    inflateReset(&stream);
    result = inflate(&stream, Z_FINISH);
  }
  inflateEnd(&stream);
  *size -= stream.avail_out;
  if (result == Z_STREAM_END || result == Z_MEM_ERROR) {
    return result == Z_STREAM_END ? PM_DECODED_WHOLE : PM_DECODED_NO_MEMORY;
  }
  return result == Z_BUF_ERROR && stream.avail_out == 0 ? PM_DECODED_NO_ROOM : PM_DECODED_DAMAGED;
}

static pm_decoded decode_bzip2(uint8_t *to, size_t *size, pm_slice from) {
  unsigned length = (unsigned)*size;
  const int result = pm_codecs.BZ2_bzBuffToBuffDecompress((char *)to, &length, (char *)from.data,
                                                          (unsigned)from.size, 0, 0);
  *size = length;
  return result == BZ_OK             ? PM_DECODED_WHOLE
         : result == BZ_OUTBUFF_FULL ? PM_DECODED_NO_ROOM
         : result == BZ_MEM_ERROR    ? PM_DECODED_NO_MEMORY
                                     : PM_DECODED_DAMAGED;
}

static pm_decoded decode_xz(uint8_t *to, size_t *size, pm_slice from) {
  lzma_stream stream = LZMA_STREAM_INIT;
  if (pm_codecs.lzma_stream_decoder(&stream, PM_MAX_METADATA_BYTES, LZMA_CONCATENATED) != LZMA_OK) {
    return PM_DECODED_NO_MEMORY;
  }
  stream.next_in = from.data;
  stream.avail_in = from.size;
  stream.next_out = to;
  stream.avail_out = *size;
  const lzma_ret result = pm_codecs.lzma_code(&stream, LZMA_FINISH);
  const bool full = stream.avail_out == 0;
  *size -= stream.avail_out;
  pm_codecs.lzma_end(&stream);
  return result == LZMA_STREAM_END   ? PM_DECODED_WHOLE
         : result == LZMA_MEM_ERROR  ? PM_DECODED_NO_MEMORY
         : result == LZMA_OK && full ? PM_DECODED_NO_ROOM
                                     : PM_DECODED_DAMAGED;
}

static pm_decoded decode(uint8_t *to, size_t *size, pm_codec_state *state, pm_codec codec,
                         pm_slice from) {
  if (from.size > INT_MAX) {
    return PM_DECODED_DAMAGED;
  }
  *size = PM_MIN(*size, (size_t)INT_MAX);
  switch (codec) {
    case PM_CODEC_ZSTD:
      return decode_zstd(to, size, state, from);
    case PM_CODEC_SNAPPY:
      return decode_snappy(to, size, from);
    case PM_CODEC_LZ4:
      return decode_lz4(to, size, from);
    case PM_CODEC_DEFLATE:
    case PM_CODEC_GZIP:
      return decode_zlib(to, size, codec == PM_CODEC_GZIP, from);
    case PM_CODEC_BZIP2:
      return decode_bzip2(to, size, from);
    case PM_CODEC_XZ:
      return decode_xz(to, size, from);
    case PM_CODEC_LZO:
      return pm_lzo_decode(to, *size, size, from);
    case PM_CODEC_NONE:
      break;
  }
  if (from.size > *size) {
    return PM_DECODED_NO_ROOM;
  }
  pm_copy(to, from.data, from.size);
  *size = from.size;
  return PM_DECODED_WHOLE;
}

static paimon_status report(pm_decoded result, pm_codec codec, size_t capacity, paimon_error *err) {
  switch (result) {
    case PM_DECODED_WHOLE:
      return PAIMON_OK;
    case PM_DECODED_NO_MEMORY:
      return pm_no_memory(err);
    case PM_DECODED_NO_ROOM:
      return pm_corrupt(err, "%s block is damaged, or holds more than %zu bytes",
                        codec_names[codec], capacity);
    default:
      return pm_corrupt(err, "%s block is damaged", codec_names[codec]);
  }
}

paimon_status pm_decompress(uint8_t *to, size_t capacity, size_t *size, pm_codec_state *state,
                            pm_codec codec, pm_slice from, paimon_error *err) {
  uint8_t nowhere; /* The libraries refuse NULL even for no bytes. */
  size_t made = capacity;
  *size = 0;
  PM_TRY(pm_codec_need_library(codec, err));
  const pm_decoded result = decode(to != NULL ? to : &nowhere, &made, state, codec, from);
  *size = result == PM_DECODED_WHOLE ? made : 0;
  return report(result, codec, capacity, err);
}

/* The decompressed size that the block states, or SIZE_MAX if it states none. */
static size_t stated_size(pm_codec codec, pm_slice from) {
  size_t stated = SIZE_MAX;
  if (codec == PM_CODEC_NONE) {
    stated = from.size;
  } else if (codec == PM_CODEC_ZSTD) {
    stated = ZSTD_getFrameContentSize(from.data, from.size);
    stated = stated == ZSTD_CONTENTSIZE_ERROR ? SIZE_MAX : stated;
  } else if (codec == PM_CODEC_SNAPPY) {
    pm_codecs.snappy_uncompressed_length((const char *)from.data, from.size, &stated);
  }
  return stated;
}

/* The capacity to try first. A stated size is used only if it is plausible for the input's size. */
static size_t likely_size(size_t stated, pm_slice from) {
  enum { USUAL_BLOCK = 80 << 10, USUAL_RATIO = 6, PLAUSIBLE_RATIO = 1024 };
  return stated / PLAUSIBLE_RATIO <= from.size ? stated : from.size * USUAL_RATIO + USUAL_BLOCK;
}

/* If the output does not fit, this decodes again from the start, with more room. That is rare,
 * since callers reuse their buffer. Unlike streaming, it needs no extra window in the library. */
paimon_status pm_decompress_all(pm_buffer *out, pm_codec_state *state, pm_codec codec,
                                pm_slice from, paimon_error *err) {
  out->size = 0;
  PM_TRY(pm_codec_need_library(codec, err));
  const size_t stated = stated_size(codec, from);
  if (stated != SIZE_MAX) {
    PM_TRY(pm_check_size("a block", stated, PM_MAX_BLOCK_BYTES, err));
  }
  for (size_t room = likely_size(stated, from), capacity = 0;; room = out->capacity * 4) {
    if (!pm_buffer_reserve(out, PM_MIN(room, PM_MAX_BLOCK_BYTES))) {
      return pm_fail(err, PAIMON_NO_MEMORY, "out of memory for a %s block of more than %zu bytes",
                     codec_names[codec], capacity);
    }
    capacity = PM_MIN(out->capacity, PM_MAX_BLOCK_BYTES);
    size_t size = capacity;
    const pm_decoded result = decode(out->data, &size, state, codec, from);
    if (result != PM_DECODED_NO_ROOM || capacity == PM_MAX_BLOCK_BYTES) {
      out->size = result == PM_DECODED_WHOLE ? size : 0;
      return report(result, codec, capacity, err);
    }
  }
}

static paimon_status start_partial(pm_partial *block, pm_codec_state *state, paimon_error *err) {
  if (!need_zstd_decoder(state)) {
    return pm_no_memory(err);
  }
  ZSTD_DCtx_reset(state->zstd_decoder, ZSTD_reset_session_only);
  /* Lets zstd decode straight into `to`, without a copy. It is harmless if this is refused. */
  ZSTD_DCtx_setParameter(state->zstd_decoder, ZSTD_d_stableOutBuffer, 1);
  block->next_input = 1;
  return PAIMON_OK;
}

paimon_status pm_decompress_until(pm_partial *block, size_t wanted, pm_codec_state *state,
                                  paimon_error *err) {
  if (block->next_input == 0 && wanted == block->size) {
    PM_TRY(pm_decompress(block->to, block->size, &block->ready, state, PM_CODEC_ZSTD, block->from,
                         err));
    block->from.size = 0;
  } else if (block->next_input == 0) {
    PM_TRY(start_partial(block, state, err));
  }
  /* Give the decoder only as much input as it asks for, so that it stops soon after `wanted`. */
  while (block->ready < wanted && block->from.size > 0) {
    ZSTD_inBuffer in = {block->from.data, PM_MIN(block->next_input, block->from.size), 0};
    ZSTD_outBuffer out = {block->to, block->size, block->ready};
    const size_t next = ZSTD_decompressStream(state->zstd_decoder, &out, &in);
    if (ZSTD_isError(next)) {
      return report(PM_DECODED_DAMAGED, PM_CODEC_ZSTD, block->size, err);
    }
    block->ready = out.pos;
    block->from = (pm_slice){block->from.data + in.pos, block->from.size - in.pos};
    block->next_input = PM_MAX(next, (size_t)1);
  }
  return block->ready >= wanted
             ? PAIMON_OK
             : pm_corrupt(err, "zstd block holds %zu bytes, not %zu", block->ready, block->size);
}

/* ---- Compressing. With `bound` bytes of room, an encoder fails only for lack of memory. ---- */

static size_t bound(pm_codec codec, size_t size) {
  return codec == PM_CODEC_SNAPPY ? pm_codecs.snappy_max_compressed_length(size)
                                  : size + size / 7 + 1024;
}

static int level_within(int level, int fallback, int highest) {
  return level <= 0 ? fallback : PM_MIN(level, highest);
}

static bool encode_zstd(uint8_t *to, size_t *size, pm_codec_state *state, int level,
                        pm_slice from) {
  if (state->zstd_encoder == NULL && (state->zstd_encoder = ZSTD_createCCtx()) == NULL) {
    return false;
  }
  *size = ZSTD_compressCCtx(state->zstd_encoder, to, *size, from.data, from.size, level);
  return !ZSTD_isError(*size);
}

static bool encode_zlib(uint8_t *to, size_t *size, int window, int level, pm_slice from) {
  enum { MEMORY_LEVEL = 8 };
  z_stream stream = {
      .next_in = from.data, .avail_in = (uInt)from.size, .next_out = to, .avail_out = (uInt)*size};
  if (deflateInit2(&stream, level_within(level, Z_DEFAULT_COMPRESSION, Z_BEST_COMPRESSION),
                   Z_DEFLATED, window, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    return false;
  }
  const int result = deflate(&stream, Z_FINISH);
  *size -= stream.avail_out;
  deflateEnd(&stream);
  return result == Z_STREAM_END;
}

static bool encode_bzip2(uint8_t *to, size_t *size, int level, pm_slice from) {
  unsigned length = (unsigned)*size;
  const int result = pm_codecs.BZ2_bzBuffToBuffCompress(
      (char *)to, &length, (char *)from.data, (unsigned)from.size, level_within(level, 9, 9), 0, 0);
  *size = length;
  return result == BZ_OK;
}

static bool encode_xz(uint8_t *to, size_t *size, int level, pm_slice from) {
  lzma_options_lzma options;
  pm_codecs.lzma_lzma_preset(&options, (uint32_t)level_within(level, LZMA_PRESET_DEFAULT, 9));
  /* A dictionary larger than the input only costs memory, here and in every reader. */
  options.dict_size = PM_MAX(PM_MIN(options.dict_size, (uint32_t)from.size), LZMA_DICT_SIZE_MIN);
  lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
  const size_t capacity = *size;
  *size = 0;
  return pm_codecs.lzma_stream_buffer_encode(filters, LZMA_CHECK_CRC64, NULL, from.data, from.size,
                                             to, size, capacity) == LZMA_OK;
}

static bool encode(uint8_t *to, size_t *size, pm_codec_state *state, pm_codec codec, int level,
                   pm_slice from) {
  switch (codec) {
    case PM_CODEC_ZSTD:
      return encode_zstd(to, size, state, level, from);
    case PM_CODEC_SNAPPY:
      return pm_codecs.snappy_compress((const char *)from.data, from.size, (char *)to, size) ==
             SNAPPY_OK;
    case PM_CODEC_LZ4:
      *size = (size_t)LZ4_compress_default((const char *)from.data, (char *)to, (int)from.size,
                                           (int)*size);
      return *size > 0;
    case PM_CODEC_DEFLATE:
      return encode_zlib(to, size, RAW_WINDOW, level, from);
    case PM_CODEC_GZIP:
      return encode_zlib(to, size, GZIP_WINDOW, level, from);
    case PM_CODEC_BZIP2:
      return encode_bzip2(to, size, level, from);
    case PM_CODEC_XZ:
      return encode_xz(to, size, level, from);
    default:
      memcpy(to, from.data, from.size);
      *size = from.size;
      return true;
  }
}

paimon_status pm_compress(pm_buffer *out, pm_codec_state *state, pm_codec codec, int level,
                          pm_slice from, paimon_error *err) {
  if (from.size > PM_MAX_BLOCK_BYTES) {
    return pm_unsupported(err, "a block of %zu bytes is too large to write", from.size);
  }
  if (from.size == 0) {
    from = pm_slice_of(""); /* The libraries refuse NULL even for no bytes. */
  }
  if (codec == PM_CODEC_LZO) {
    pm_lzo_encode(out, from);
    return pm_buffer_check(out, err);
  }
  PM_TRY(pm_codec_need_library(codec, err));
  size_t size = bound(codec, from.size);
  if (!pm_buffer_reserve(out, size) ||
      !encode(out->data + out->size, &size, state, codec, level, from)) {
    return pm_no_memory(err);
  }
  out->size += size;
  return pm_buffer_check(out, err);
}

paimon_status pm_compress_parts(pm_buffer *out, pm_codec_state *state, int level, pm_slice from,
                                const size_t *cuts, size_t cut_count, paimon_error *err) {
  if (cut_count == 0 || from.size > PM_MAX_BLOCK_BYTES) {
    return pm_compress(out, state, PM_CODEC_ZSTD, level, from, err);
  }
  if (state->zstd_encoder == NULL) {
    PM_ALLOCATED(state->zstd_encoder = ZSTD_createCCtx());
  }
  ZSTD_CCtx_reset(state->zstd_encoder, ZSTD_reset_session_and_parameters);
  ZSTD_CCtx_setParameter(state->zstd_encoder, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setPledgedSrcSize(state->zstd_encoder, from.size);
  ZSTD_inBuffer in = {from.data, 0, 0};
  for (size_t i = 0; i <= cut_count; i++) {
    in.size = i < cut_count ? cuts[i] : from.size;
    if (!pm_buffer_reserve(out, bound(PM_CODEC_ZSTD, in.size - in.pos))) {
      return pm_no_memory(err);
    }
    ZSTD_outBuffer to = {out->data, out->capacity, out->size};
    if (ZSTD_compressStream2(state->zstd_encoder, &to, &in,
                             i < cut_count ? ZSTD_e_flush : ZSTD_e_end) != 0) {
      return pm_no_memory(err);
    }
    out->size = to.pos;
  }
  return pm_buffer_check(out, err);
}
