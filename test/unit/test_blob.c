#include <setjmp.h>
#include <stdarg.h>
#include <zlib.h>

#include <cmocka.h>

#include "test/unit/check.h"
#include "test/unit/files.h"

/* With NULL `picks`, all rows. */
static paimon_status read_blobs(paimon_vector **out, const pm_buffer *bytes,
                                const paimon_type *type, const uint32_t *picks, size_t count) {
  const pm_field field = {.name = "value", .type = type};
  pm_source source = {.file = file_of(bytes), .columns = pm_type_row(&arena, &field, 1)};
  pm_footer *footer = NULL;
  pm_group_reader *reader = NULL;
  paimon_status status;
  *out = NULL;
  PM_STEP(pm_format_named("blob")->read_footer(&footer, source.file, NULL, &err));
  source.footer = footer;
  PM_STEP(pm_format_named("blob")->open_group(&reader, &source, 0, &err));
  const pm_window window = {0, pm_footer_rows(footer), picks, count, NULL};
  PM_STEP(pm_format_named("blob")->read_column(out, reader, 0, &window, &err));
done:
  pm_format_named("blob")->close_group(reader);
  pm_release(footer);
  pm_release(source.file);
  return status;
}

/* The file of that type among the three that Java wrote. */
static pm_buffer collection_file(paimon_vector **out, const paimon_type *type) {
  for (size_t i = 0;; i++) {
    pm_buffer bytes = fixture_bytes("test/fixtures/blob_collections/table/bucket-0/*.blob", i);
    if (read_blobs(out, &bytes, type, NULL, 0) == PAIMON_OK) {
      return bytes;
    }
    pm_buffer_release(&bytes);
  }
}

static void collections_are_read_and_damage_is_found(void **state) {
  (void)state;
  const paimon_type *types[] = {pm_type_array(&arena, &pm_type_bytes),
                                pm_type_map(&arena, &pm_type_int, &pm_type_bytes)};
  for (size_t t = 0; t < PM_COUNT(types); t++) {
    paimon_vector *all;
    pm_buffer bytes = collection_file(&all, types[t]);
    assert_int_equal(all->length, 4);
    assert_true(pm_vector_is_null(all, 1) && !pm_vector_is_null(all, 2));
    if (t == 0) {
      assert_true(pm_vector_is_null(all->children[0], 1));
      assert_true(pm_slice_is(pm_vector_bytes(all->children[0], 3), "\2\3\4"));
    } else {
      assert_true(pm_vector_integer(all->children[0], 0) == -1);
      assert_true(pm_slice_is(pm_vector_bytes(all->children[1], 0), "\6\7"));
    }
    paimon_vector *some;
    OK(read_blobs(&some, &bytes, types[t], (uint32_t[]){0, 2, 3}, 3));
    assert_int_equal(pm_vector_compare(some, 2, all, 3), 0);
    pm_release(some);
    for (size_t i = 0; i < bytes.size; i++) {
      bytes.data[i] ^= 0x10;
      assert_int_not_equal(read_blobs(&some, &bytes, types[t], NULL, 0), PAIMON_OK);
      bytes.data[i] ^= 0x10;
    }
    pm_release(all);
    pm_buffer_release(&bytes);
  }
  pm_arena_release(&arena);
}

/* Payloads are zeros; a negative size is stored as the length. */
static pm_buffer file_with_sizes(const int64_t *sizes, size_t count) {
  pm_buffer bytes = {0};
  pm_buffer index = {0};
  int64_t previous = 0;
  for (size_t i = 0; i < count; i++) {
    const int64_t length = sizes[i] < 0 ? sizes[i] : sizes[i] + 16;
    if (length > 0) {
      pm_buffer_text(&bytes, "\xCF\x11\x4E\x58");
      pm_buffer_zeros(&bytes, sizes[i]);
      pm_buffer_append(&bytes, &length, 8);
      const uint32_t checksum = crc32(0, bytes.data + bytes.size - (length - 4), length - 4);
      pm_buffer_append(&bytes, &checksum, 4);
    }
    pm_buffer_varint(&index, pm_zigzag_encode(length - previous));
    previous = length;
  }
  pm_buffer_append(&bytes, index.data, index.size);
  pm_buffer_append(&bytes, &index.size, 4);
  pm_buffer_byte(&bytes, 1);
  pm_buffer_release(&index);
  return bytes;
}

static void large_values_make_groups_and_stand_ins_read_as_null(void **state) {
  (void)state;
  const int64_t sizes[] = {0, -1, -2, 5 << 20, 5 << 20, 3};
  pm_buffer bytes = file_with_sizes(sizes, PM_COUNT(sizes));
  pm_file *file = file_of(&bytes);
  pm_footer *footer;
  OK(pm_format_named("blob")->read_footer(&footer, file, NULL, &err));
  assert_int_equal(footer->group_count, 2);
  assert_int_equal(footer->group_starts[1], 4);
  paimon_vector *values;
  OK(read_blobs(&values, &bytes, &pm_type_bytes, NULL, 0));
  for (size_t row = 0; row < PM_COUNT(sizes); row++) {
    assert_int_equal(pm_format_named("blob")->is_placeholder(footer, row), sizes[row] == -2);
    assert_int_equal(pm_vector_is_null(values, row), sizes[row] < 0);
    assert_int_equal(pm_vector_bytes(values, row).size, PM_MAX(sizes[row], 0));
  }
  pm_release(values);
  pm_release(footer);
  pm_release(file);
  pm_buffer_release(&bytes);
  pm_arena_release(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(collections_are_read_and_damage_is_found),
      cmocka_unit_test(large_values_make_groups_and_stand_ins_read_as_null),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
