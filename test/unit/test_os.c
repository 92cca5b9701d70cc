/* The contracts of the platform layer, which every port must meet. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "engine/base/os/file.h"
#include "engine/base/os/system.h"
#include "test/unit/check.h"

static char folder[] = "/tmp/paimon-os-XXXXXX";

static const char *inside(const char *name) {
  return pm_arena_format(&arena, "%s/%s", folder, name);
}

static void make_file(const char *name, const char *text) {
  pm_os_handle file;
  OK(pm_os_create(&file, inside(name), &err));
  OK(pm_os_append(file, pm_slice_of(text), &err));
  OK(pm_os_finish(file, name, false, &err));
}

static void publishing_never_overwrites(void **state) {
  (void)state;
  make_file("a/first", "1");
  make_file("a/second", "22");
  OK(pm_os_publish(inside("a/first"), inside("a/name"), &err));
  FAILS(pm_os_publish(inside("a/second"), inside("a/name"), &err), PAIMON_EXISTS, "a/name");
  assert_false(paimon_os_exists(inside("a/first")) || paimon_os_exists(inside("a/second")));
  pm_os_info before;
  pm_os_info after;
  OK(pm_os_examine(&before, inside("a/name"), &err));
  make_file("a/third", "333");
  OK(pm_os_replace(inside("a/third"), inside("a/name"), &err));
  OK(pm_os_examine(&after, inside("a/name"), &err));
  assert_true(before.size == 1 && after.size == 3 && before.version != after.version);
  pm_os_handle file;
  FAILS(pm_os_open(&file, &after, inside("a"), true, &err), PAIMON_IO, "not a regular file");
  OK(pm_os_remove(inside("a/name"), &err));
  OK(pm_os_remove(inside("a"), &err));
  FAILS(pm_os_open(&file, &after, inside("a/name"), true, &err), PAIMON_NOT_FOUND, "a/name");
}

static void a_read_is_whole_or_fails(void **state) {
  (void)state;
  pm_os_handle file;
  char text[4] = "";
  OK(pm_os_create_temporary(&file, &err));
  OK(pm_os_write_at(file, pm_slice_of("abc"), 1 << 20, &err));
  pm_os_free_range(file, 0, 1 << 20);
  OK(pm_os_read_at(file, text, 1 << 20, 3, &err));
  assert_string_equal(text, "abc");
  FAILS(pm_os_read_at(file, text, 1 << 20, 4, &err), PAIMON_IO, "shrank");
  pm_os_close(file);
}

static void a_lock_has_one_holder(void **state) {
  (void)state;
  pm_os_handle directory;
  bool is_private;
  bool busy;
  OK(pm_os_directory_open(&directory, &is_private, folder, &err));
  assert_true(is_private);
  const pm_os_handle first = pm_os_directory_file(directory, "lock");
  const pm_os_handle second = pm_os_directory_file(directory, "lock");
  assert_true(pm_os_try_lock(first, &busy));
  assert_true(!pm_os_try_lock(second, &busy) && busy);
  pm_os_unlock(first);
  assert_true(pm_os_try_lock(second, &busy));
  assert_true(pm_os_directory_remove(directory, "lock"));
  pm_os_close(first);
  pm_os_close(second);
  pm_os_close(directory);
}

static void times_are_printed_in_utc(void **state) {
  (void)state;
  char text[sizeof "2001-09-09 01:46"];
  assert_true(pm_format_utc(text, sizeof text, "%Y-%m-%d %H:%M", 1000000000000));
  assert_string_equal(text, "2001-09-09 01:46");
  assert_false(pm_format_utc(text, 4, "%Y-%m", 0));
}

static int set_up(void **state) {
  (void)state;
  return mkdtemp(folder) == NULL;
}

static int tear_down(void **state) {
  (void)state;
  pm_arena_release(&arena);
  return pm_os_remove(folder, &err) != PAIMON_OK;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(publishing_never_overwrites),
      cmocka_unit_test(a_read_is_whole_or_fails),
      cmocka_unit_test(a_lock_has_one_holder),
      cmocka_unit_test(times_are_printed_in_utc),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
