/* The compression libraries that are loaded on first use, so that `.load paimon` stays quick. Few
 * tables use bzip2 or xz, and Snappy needs the C++ runtime, which is slow to load. */
#pragma once

#include <bzlib.h>
#include <lzma.h>
#include <snappy-c.h>

#include "engine/io/codec/codec.h"

#define PM_CODEC_FUNCTIONS(X)                      \
  X(PM_CODEC_SNAPPY, snappy_compress)              \
  X(PM_CODEC_SNAPPY, snappy_uncompress)            \
  X(PM_CODEC_SNAPPY, snappy_max_compressed_length) \
  X(PM_CODEC_SNAPPY, snappy_uncompressed_length)   \
  X(PM_CODEC_BZIP2, BZ2_bzBuffToBuffCompress)      \
  X(PM_CODEC_BZIP2, BZ2_bzBuffToBuffDecompress)    \
  X(PM_CODEC_XZ, lzma_stream_decoder)              \
  X(PM_CODEC_XZ, lzma_code)                        \
  X(PM_CODEC_XZ, lzma_end)                         \
  X(PM_CODEC_XZ, lzma_lzma_preset)                 \
  X(PM_CODEC_XZ, lzma_stream_buffer_encode)

#define PM_CODEC_POINTER(codec, function) __typeof__(function) *(function);
typedef struct pm_codec_functions {
  PM_CODEC_FUNCTIONS(PM_CODEC_POINTER)
} pm_codec_functions;

/* A codec's functions may be called once pm_codec_need_library has succeeded for it. */
extern pm_codec_functions pm_codecs;

/* Loads the codec's library if need be, and fails with its name if it is not installed. */
paimon_status pm_codec_need_library(pm_codec codec, paimon_error *err);
