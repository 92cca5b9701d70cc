/* The LZO1X block format, which ORC and Parquet files may use. */
#pragma once

#include "engine/base/buffer.h"

/* How an attempt to decompress into a fixed space ended. */
typedef enum pm_decoded {
  PM_DECODED_WHOLE,
  PM_DECODED_NO_ROOM,
  PM_DECODED_DAMAGED,
  PM_DECODED_NO_MEMORY,
} pm_decoded;

/* Decodes any number of blocks that follow each other, and sets `*size`. */
pm_decoded pm_lzo_decode(uint8_t *to, size_t capacity, size_t *size, pm_slice from);
/* Appends one block. `from` is shorter than 4 GiB. */
void pm_lzo_encode(pm_buffer *out, pm_slice from);
