/* Writes ORC's run-length encodings of integers, bytes and bits. */
#pragma once

#include "engine/base/buffer.h"

void pm_orc_put_integer_runs(pm_buffer *out, const int64_t *values, size_t count, bool is_signed);
void pm_orc_put_byte_runs(pm_buffer *out, const uint8_t *bytes, size_t count);
/* Encodes the bits in `waiting`, one per byte. Up to 7 left over stay there for the next call. */
void pm_orc_put_bit_runs(pm_buffer *out, pm_buffer *waiting);
