/* The registry of storage schemes, the keys of their settings, and the prefetcher's memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "engine/io/cache/prefetch.h"
#include "engine/io/storage.h"
#include "test/unit/check.h"

static const pm_fs *resolve(pm_storage *storage, const char *location, const char *expected_path) {
  const pm_fs *fs;
  const char *path;
  OK(pm_fs_resolve(&fs, &path, storage, location, &err));
  assert_string_equal(path, expected_path);
  return fs;
}

static void each_location_finds_its_file_system(void **state) {
  (void)state;
  pm_storage *storage;
  pm_storage *derived;
  OK(pm_storage_new(&storage, &err));
  OK(pm_storage_derive(&derived, storage, NULL, &err));
  assert_ptr_equal(resolve(storage, "a/b:c", "a/b:c"), &pm_local_fs);
  assert_ptr_equal(resolve(storage, "file://localhost/a", "/a"), &pm_local_fs);
  const pm_fs *of_derived = resolve(derived, "s3://b/k", "s3://b/k");
  const pm_fs *s3 = resolve(storage, "s3a://b/k", "s3a://b/k");
  assert_true(s3->remote && s3 != of_derived);
  assert_ptr_equal(resolve(storage, "oss://b/k", "oss://b/k"), s3);
  const char *path;
  FAILS(pm_fs_resolve(&s3, &path, storage, "hdfs://a", &err), PAIMON_UNSUPPORTED, "'hdfs'");
  FAILS(pm_storage_add_fs(storage, "file", &(paimon_fs){0}, &err), PAIMON_INVALID, "cannot be");
  pm_release(storage);
  pm_release(derived);
  assert_true(pm_schemes_are_aliases("s3://b", "s3n://c"));
  assert_false(pm_schemes_are_aliases("s3://b", "oss://b"));
  assert_false(pm_schemes_are_aliases("gs://b", "cos://b"));
}

static void keys_are_known_in_every_spelling(void **state) {
  (void)state;
  assert_string_equal(pm_setting_name("fs.s3a.access.key"), "s3.access-key");
  assert_string_equal(pm_setting_name("s3a.endpoint.region"), "s3.region");
  assert_null(pm_setting_name("fs.s3a.uri"));
  assert_true(pm_setting_may_be_vended("fs.oss.accessKeyId"));
  assert_false(pm_setting_may_be_vended("s3.profile"));
  assert_false(pm_setting_may_be_vended("allow_paths"));
}

static void keys_that_may_hold_a_credential(void **state) {
  (void)state;
  static const struct {
    const char *key;
    unsigned flags;
  } cases[] = {{"bucket", 0},
               {"warehouse", 0},
               {"fields.token_count.aggregate-function", 0},
               {"AWS_REGION", PM_KEY_STORAGE},
               {"http.timeout", PM_KEY_STORAGE},
               {"token", PM_KEY_STORAGE | PM_KEY_SECRET},
               {"fs.oss.endpoint", PM_KEY_STORAGE},
               {"fields.token_count.map.storage-layout", 0},
               {"fields.v.password", PM_KEY_SECRET},
               {"schema.registry.password", PM_KEY_SECRET},
               {"my.Password", PM_KEY_SECRET},
               {"parquet.encryption.key.access.token", PM_KEY_SECRET}};
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    assert_int_equal(pm_key_sensitivity(cases[i].key), cases[i].flags);
  }
}

static void prefetched_bytes_count_against_the_budget(void **state) {
  (void)state;
  static const uint8_t bytes[100];
  paimon_budget *budget;
  pm_prefetcher *prefetcher;
  pm_file *file;
  pm_prefetch prefetch = {0};
  OK(pm_budget_new(&budget, 1000, &err));
  const pm_fetch_limits limits = {.memory = 600, .range = 600, .budget = budget};
  OK(pm_prefetcher_new(&prefetcher, limits, &err));
  OK(pm_file_of_bytes(&file, "f", (pm_slice){bytes, sizeof bytes}, &err));
  OK(pm_prefetch_wrap(&file, prefetcher, NULL, &err));
  pm_prefetch_span(&prefetch, file, (pm_span){0, 100});
  assert_int_equal(pm_prefetcher_room(prefetcher), 500);
  paimon_reservation other = paimon_reservation_of(budget);
  assert_int_equal(paimon_reservation_resize(&other, 0, 1000), 900);
  assert_int_equal(pm_prefetcher_room(prefetcher), 600 / 4 - 100);
  pm_prefetch_release(&prefetch);
  assert_int_equal(paimon_reservation_room(&other), 1000);
  paimon_reservation_release(&other);
  pm_release(file);
  pm_release(prefetcher);
  pm_release(budget);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_location_finds_its_file_system),
      cmocka_unit_test(keys_are_known_in_every_spelling),
      cmocka_unit_test(keys_that_may_hold_a_credential),
      cmocka_unit_test(prefetched_bytes_count_against_the_budget),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
