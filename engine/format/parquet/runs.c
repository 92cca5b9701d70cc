#include "engine/format/parquet/runs.h"

#include "engine/base/status.h"
#include "engine/data/kernels/kernels.h"

static bool next_run(pq_runs *runs) {
  const uint64_t head = pm_input_varint(&runs->in);
  size_t length = (size_t)(head >> 1);
  if (runs->in.failed || head > UINT32_MAX) {
    return false;
  }
  if (head & 1) {
    /* Some writers leave out the padding of the last run. */
    const pm_slice bytes = pm_input_bytes(&runs->in, PM_MIN(length * runs->bits, runs->in.left));
    runs->packed = bytes.data;
    length = bytes.size == length * runs->bits ? 8 * length : bytes.size * 8 / runs->bits;
  } else {
    const pm_slice bytes = pm_input_bytes(&runs->in, (runs->bits + 7) / 8);
    runs->packed = NULL;
    runs->value = pm_unpack_one(bytes.data, 8 * (unsigned)bytes.size, 0);
  }
  runs->start = runs->end;
  runs->end += length;
  return !runs->in.failed;
}

bool pm_pq_runs_read(uint32_t *to, pq_runs *runs, size_t count) {
  const pm_kernels *kernels = pm_best_kernels();
  while (count > 0) {
    if (runs->next == runs->end && !next_run(runs)) {
      return false;
    }
    size_t taken = PM_MIN(count, runs->end - runs->next);
    const size_t at = runs->next - runs->start;
    if (runs->packed == NULL) {
      const uint32_t value = runs->value;
      for (size_t i = 0; i < taken; i += 8) {
        for (size_t k = 0; k < 8; k++) {
          to[i + k] = value;
        }
      }
    } else if (at % 8 == 0) {
      kernels->unpack(to, runs->packed + at / 8 * runs->bits, runs->bits, taken);
    } else {
      taken = PM_MIN(taken, 8 - at % 8);
      for (size_t i = 0; i < taken; i++) {
        to[i] = pm_unpack_one(runs->packed, runs->bits, at + i);
      }
    }
    runs->next += taken;
    to += taken;
    count -= taken;
  }
  return true;
}

bool pm_pq_runs_pick(uint32_t *to, pq_runs *runs, const uint32_t *positions, size_t count) {
  for (size_t i = 0; i < count; i++) {
    while (positions[i] >= runs->end) {
      if (!next_run(runs)) {
        return false;
      }
    }
    to[i] = runs->packed == NULL
                ? runs->value
                : pm_unpack_one(runs->packed, runs->bits, positions[i] - runs->start);
  }
  return true;
}

bool pm_pq_runs_read_bytes(uint8_t *to, pq_runs *runs, size_t count, uint8_t max) {
  enum { STEP = 1024 };
  uint32_t numbers[STEP + 8];
  for (size_t done = 0; done < count; done += STEP) {
    const size_t taken = PM_MIN(count - done, (size_t)STEP);
    if (!pm_pq_runs_read(numbers, runs, taken) ||
        pm_best_kernels()->largest(numbers, taken) > max) {
      return false;
    }
    for (size_t i = 0; i < taken; i++) {
      to[done + i] = (uint8_t)numbers[i];
    }
  }
  return true;
}

bool pm_pq_runs_constant(pq_runs runs, size_t count, uint32_t value) {
  return next_run(&runs) && runs.packed == NULL && runs.value == value && runs.end >= count;
}

/* ---- DELTA_BINARY_PACKED ---- */

static uint64_t unpack_wide(const uint8_t *from, unsigned bits, size_t index) {
  const size_t at = index * bits;
  pm_uint128 window;
  memcpy(&window, from + at / 8, sizeof window);
  return (uint64_t)(window >> (at % 8)) & (UINT64_MAX >> (64 - bits));
}

/* Adds up a miniblock's deltas, and returns the last sum. Sums wrap around, as in the writer. */
static uint64_t add_deltas(uint8_t *to, size_t width, const uint8_t *packed, unsigned bits,
                           size_t count, uint64_t least, uint64_t sum) {
  enum { STEP = 256 };
  if (bits > 32) {
    for (size_t i = 0; i < count; i++) {
      sum += least + unpack_wide(packed, bits, i);
      memcpy(to + i * width, &sum, width);
    }
    return sum;
  }
  uint32_t deltas[STEP + 8];
  for (size_t done = 0; done < count; done += STEP) {
    const size_t taken = PM_MIN(count - done, (size_t)STEP);
    pm_best_kernels()->unpack(deltas, packed + done / 8 * bits, bits, taken);
    for (size_t i = 0; width == 4 && i < taken; i++) {
      sum += least + deltas[i];
      pm_store_le32(to + (done + i) * 4, (uint32_t)sum);
    }
    for (size_t i = 0; width == 8 && i < taken; i++) {
      sum += least + deltas[i];
      pm_store_le64(to + (done + i) * 8, sum);
    }
  }
  return sum;
}

bool pm_pq_delta_read(void *to, size_t width, pm_input *in, size_t count) {
  const uint64_t block = pm_input_varint(in);
  const uint64_t miniblocks = pm_input_varint(in);
  const uint64_t total = pm_input_varint(in);
  uint64_t sum = (uint64_t)pm_input_zigzag(in);
  if (in->failed || total != count || miniblocks == 0 || block == 0 || block > INT32_MAX ||
      block % miniblocks != 0 || block / miniblocks % 8 != 0) {
    return false;
  }
  const size_t each = (size_t)(block / miniblocks);
  pm_copy(to, &sum, count > 0 ? width : 0);
  for (size_t done = 1; done < count && !in->failed;) {
    const uint64_t least = (uint64_t)pm_input_zigzag(in);
    const pm_slice widths = pm_input_bytes(in, miniblocks);
    for (size_t i = 0; i < widths.size && done < count; i++) {
      const unsigned bits = widths.data[i];
      const size_t taken = PM_MIN(each, count - done);
      const pm_slice packed = pm_input_bytes(in, PM_MIN(each / 8 * bits, in->left));
      if (bits > 64 || packed.size * 8 < taken * bits) {
        return false;
      }
      sum = add_deltas((uint8_t *)to + done * width, width, packed.data, bits, taken, least, sum);
      done += taken;
    }
  }
  return !in->failed;
}
