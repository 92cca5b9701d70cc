/* The target for our decoder of zstd prefixes. A page's checksum hides it from fuzz_parquet. */
#include <stdlib.h>
#include <zstd.h>

#include "engine/io/codec/zstd/prefix.h"
#include "test/fuzz/fuzz.h"

/* A zstd frame. If both we and the library decode it, the bytes must be the same. */
void fuzz_zstd_prefix(pm_slice input, pm_arena *arena) {
  enum { CAPACITY = 1 << 18 };
  uint8_t *theirs = PM_NEW(arena, uint8_t, CAPACITY);
  fuzz_require(theirs != NULL, "there is memory");
  const size_t result = ZSTD_decompress(theirs, CAPACITY, input.data, input.size);
  const size_t size = ZSTD_isError(result) ? input.size * 4 : result;
  uint8_t *ours = malloc(size + PM_PADDING); /* Of the exact size, so that overruns are seen. */
  fuzz_require(ours != NULL, "there is memory");
  pm_zstd_prefix *decoder = pm_zstd_prefix_new(ours, size, input);
  size_t ready = 0;
  while (decoder != NULL && ready < size &&
         pm_zstd_prefix_extend(decoder, PM_MIN(ready + size / 3 + 1, size), &ready)) {
    fuzz_require(ZSTD_isError(result) || memcmp(ours, theirs, ready) == 0,
                 "we decode what the library does");
  }
  pm_zstd_prefix_free(decoder);
  free(ours);
}
