#include <setjmp.h>
#include <stdarg.h>
#include <zlib.h>

#include "engine/data/vector/bitmap.h"
#include "engine/meta/manifest/deletions.h"

#include <cmocka.h>

#include "test/unit/check.h"
#include "test/unit/files.h"

static paimon_status load(pm_deletions **out, const pm_buffer *bytes, int64_t length) {
  pm_file *file = file_of(bytes);
  const paimon_status status = pm_deletions_load(out, file, 1, length, NULL, &err);
  pm_release(file);
  return status;
}

static pm_buffer file_with(int64_t *length, const pm_deletions *deletions, bool wide) {
  pm_buffer bytes = {0};
  pm_buffer_byte(&bytes, PM_DELETIONS_FILE_VERSION);
  OK(pm_deletions_serialize(&bytes, length, deletions, wide, &err));
  return bytes;
}

/* Each of these files has one vector, which deletes rows 0 and 7 of every ten and perhaps more. */
static void check_java_file(const char *pattern, size_t position, bool wide) {
  pm_buffer bytes = fixture_bytes(pattern, position);
  const int64_t java_length = (int64_t)bytes.size - (wide ? 1 : 9);
  pm_deletions *loaded;
  assert_int_equal(load(&loaded, &bytes, java_length + (wide ? -8 : 8)), PAIMON_CORRUPT);
  OK(load(&loaded, &bytes, java_length));
  uint8_t mask[200];
  memset(mask, 1, sizeof mask);
  assert_int_equal(pm_deletions_mask(loaded, mask, 0, sizeof mask), pm_deletions_count(loaded));
  assert_true(!mask[0] && !mask[7] && !mask[10] && !mask[17] && mask[21]);

  int64_t positions[sizeof mask];
  size_t count = 0;
  for (int64_t row = sizeof mask - 1; row >= 0; row--) {
    positions[count] = row;
    count += !mask[row];
  }
  pm_deletions *made;
  OK(pm_deletions_add(&made, NULL, positions, count, &err));
  int64_t length;
  pm_buffer ours = file_with(&length, made, wide);
  assert_int_equal(length, java_length);
  assert_true(pm_slice_equal(pm_buffer_slice(&ours), pm_buffer_slice(&bytes)));
  pm_buffer_release(&ours);
  pm_buffer_release(&bytes);
  pm_release(made);
  pm_release(loaded);
}

static void we_read_and_write_the_bytes_that_java_writes(void **state) {
  (void)state;
  for (size_t i = 0; i < 4; i++) {
    check_java_file("test/fixtures/deletion_vectors_append_32/table/index/*", i, false);
    check_java_file("test/fixtures/deletion_vectors_append_64/table/index/*", i, true);
  }
}

/* An array, a bit set, nothing, and runs, in successive containers. */
static bool is_deleted(int64_t row) {
  const bool by_container[] = {row % 97 == 0, row % 3 != 1, false, row % 1000 < 700};
  return by_container[row / PM_CONTAINER_SPAN % 4];
}

static pm_deletions *every_form(int64_t first, int64_t end) {
  pm_buffer halves[2] = {0};
  for (int64_t row = first; row < end; row++) {
    pm_buffer_append(&halves[row % 2], &row, is_deleted(row) ? sizeof row : 0);
  }
  pm_deletions *deletions = NULL;
  for (size_t i = 0; i < 2; i++) {
    pm_deletions *base = deletions;
    OK(pm_deletions_add(&deletions, base, PM_ITEMS(halves[i], int64_t),
                        PM_ITEM_COUNT(halves[i], int64_t), &err));
    pm_release(base);
    pm_buffer_release(&halves[i]);
  }
  return deletions;
}

static void masks_follow_every_form_across_containers(void **state) {
  (void)state;
  for (int wide = 0; wide < 2; wide++) {
    const int64_t first = wide ? (INT64_C(1) << 32) - 3 * PM_CONTAINER_SPAN : 0;
    const int64_t end = first + 5 * PM_CONTAINER_SPAN;
    pm_deletions *made = every_form(first, end);
    pm_deletions *loaded;
    int64_t length;
    pm_buffer bytes = file_with(&length, made, wide);
    OK(load(&loaded, &bytes, length));
    int64_t total = 0;
    for (int64_t start = first, count = 0; start < end; start += count) {
      count = PM_MIN(start % 3001 + 1, end - start);
      uint8_t *mask = malloc(count);
      memset(mask, 7, count);
      total += (int64_t)pm_deletions_mask(loaded, mask, start, count);
      for (int64_t i = 0; i < count; i++) {
        assert_int_equal(mask[i], is_deleted(start + i) ? 0 : 7);
      }
      free(mask);
    }
    assert_int_equal(total, pm_deletions_count(loaded));
    assert_int_equal(pm_deletions_serialize(&bytes, &length, loaded, false, &err),
                     wide ? PAIMON_UNSUPPORTED : PAIMON_OK);
    pm_buffer_release(&bytes);
    pm_release(loaded);
    pm_release(made);
  }
}

static void an_empty_vector_round_trips(void **state) {
  (void)state;
  pm_deletions *empty;
  assert_int_equal(pm_deletions_add(&empty, NULL, &(int64_t){-1}, 1, &err), PAIMON_INVALID);
  OK(pm_deletions_add(&empty, NULL, NULL, 0, &err));
  for (int wide = 0; wide < 2; wide++) {
    int64_t length;
    pm_buffer bytes = file_with(&length, empty, wide);
    pm_deletions *loaded;
    OK(load(&loaded, &bytes, length));
    assert_int_equal(pm_deletions_mask(loaded, &(uint8_t){1}, 0, 1), 0);
    pm_release(loaded);
    pm_buffer_release(&bytes);
  }
  pm_release(empty);
}

/* With the checksum made right again, damage reaches the validator and then CRoaring. */
static void damage_is_refused_or_harmless(void **state) {
  (void)state;
  const int64_t positions[] = {1, 5, 9, 70000, 70001, 70002, 70003, 70004, 70010, 70011, 1LL << 33};
  pm_deletions *made;
  OK(pm_deletions_add(&made, NULL, positions, PM_COUNT(positions), &err));
  int64_t length;
  pm_buffer bytes = file_with(&length, made, true);
  for (size_t bit = 8; bit < (bytes.size - 4) * 8; bit++) {
    pm_deletions *loaded;
    uint8_t *checksum = bytes.data + bytes.size - 4;
    pm_store_be32(checksum, crc32(0, bytes.data + 5, bytes.size - 9));
    bytes.data[bit / 8] ^= 1 << bit % 8;
    assert_int_equal(load(&loaded, &bytes, length), PAIMON_CORRUPT);
    assert_non_null(strstr(err.message, "'sample'"));
    pm_store_be32(checksum, crc32(0, bytes.data + 5, bytes.size - 9));
    if (load(&loaded, &bytes, length) == PAIMON_OK) {
      pm_deletions *again;
      OK(pm_deletions_add(&again, loaded, NULL, 0, &err));
      assert_int_equal(pm_deletions_count(again), PM_COUNT(positions));
      pm_release(again);
      pm_release(loaded);
    }
    bytes.data[bit / 8] ^= 1 << bit % 8;
  }
  pm_buffer_release(&bytes);
  pm_release(made);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(we_read_and_write_the_bytes_that_java_writes),
      cmocka_unit_test(masks_follow_every_form_across_containers),
      cmocka_unit_test(an_empty_vector_round_trips),
      cmocka_unit_test(damage_is_refused_or_harmless),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
