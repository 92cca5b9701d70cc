#include "ext/sync/ship_batch.h"

#include <xxhash.h>

#include "ext/values/record.h"

static int compare_digests(const void *a, const void *b) {
  return memcmp(a, b, sizeof(row_digest));
}

/* Moves the scan to its next row and computes that row's digest. `*has_row` is false at the end. */
static paimon_status next_row(bool *has_row, row_digest *digest, const outbox *o, record *values,
                              paimon_error *err) {
  const int code = sqlite3_step(o->scan);
  *has_row = code == SQLITE_ROW;
  if (!*has_row) {
    return host_status(o->db, code, err);
  }
  /* Trailing NULLs are left out, so that adding a column does not change a row's digest. */
  int count = o->stored_count;
  while (count > 0 && sqlite3_column_type(o->scan, count - 1) == SQLITE_NULL) {
    count--;
  }
  TRY(record_of_row(values, o->scan, (size_t)count, err));
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(values->data, values->size));
  memcpy(digest->bytes, hash.digest, sizeof digest->bytes);
  return PAIMON_OK;
}

paimon_status ship_batch_choose(ship_batch *out, const outbox *o, size_t most, paimon_error *err) {
  *out = (ship_batch){.digests = calloc(most, sizeof *out->digests)};
  ALLOCATED(out->digests);
  record values = {0};
  paimon_status status = PAIMON_OK;
  for (bool has_row = true; status == PAIMON_OK && has_row && out->count < most;) {
    status = next_row(&has_row, &out->digests[out->count], o, &values, err);
    out->count += has_row;
  }
  sqlite3_reset(o->scan);
  free(values.data);
  qsort(out->digests, out->count, sizeof *out->digests, compare_digests);
  return status;
}

/* Marks the first equal digest that is not yet `taken`, and returns whether there is one. Among
 * equal digests the taken ones come first, so one binary search finds it. */
static bool take(const ship_batch *batch, bool *taken, const row_digest *digest) {
  size_t low = 0;
  for (size_t high = batch->count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    const int order = compare_digests(&batch->digests[middle], digest);
    if (order < 0 || (order == 0 && taken[middle])) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == batch->count || compare_digests(&batch->digests[low], digest) != 0) {
    return false;
  }
  taken[low] = true;
  return true;
}

paimon_status ship_batch_apply(size_t *found, const ship_batch *batch, const outbox *o,
                               paimon_status (*action)(const outbox *, paimon_error *),
                               paimon_error *err) {
  *found = 0;
  bool *taken = calloc(batch->count + 1, sizeof *taken);
  ALLOCATED(taken);
  record values = {0};
  paimon_status status = PAIMON_OK;
  for (bool has_row = true; status == PAIMON_OK && has_row && *found < batch->count;) {
    row_digest digest;
    status = next_row(&has_row, &digest, o, &values, err);
    if (status == PAIMON_OK && has_row && take(batch, taken, &digest)) {
      status = action(o, err);
      ++*found;
    }
  }
  sqlite3_reset(o->scan);
  free(values.data);
  free(taken);
  return status;
}
