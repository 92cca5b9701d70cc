/* Loads the Snappy library on first use. It needs the C++ runtime, which takes longer to load than
 * all our other libraries together. */
#pragma once

#include <snappy-c.h>

#include "engine/base/status.h"

typedef struct pm_snappy_library {
  __typeof__(snappy_compress) *compress;
  __typeof__(snappy_uncompress) *uncompress;
  __typeof__(snappy_max_compressed_length) *max_compressed_length;
  __typeof__(snappy_uncompressed_length) *uncompressed_length;
} pm_snappy_library;

/* Set once pm_snappy_load has succeeded. */
extern pm_snappy_library pm_snappy;

paimon_status pm_snappy_load(paimon_error *err);
