/* Fixture files for unit tests, which run from the root of the repository. Include after cmocka. */
#ifndef PAIMON_TEST_UNIT_FILES_H
#define PAIMON_TEST_UNIT_FILES_H

#include <glob.h>

#include "engine/io/fs.h"
#include "test/unit/check.h"

/* The content of the file at `position`, by name, among those that match `pattern`. */
static inline pm_buffer fixture_bytes(const char *pattern, size_t position) {
  pm_buffer bytes = {0};
  glob_t found;
  assert_int_equal(glob(pattern, 0, NULL, &found), 0);
  assert_true(position < found.gl_pathc);
  assert_int_equal(pm_fs_read_all(&bytes, &pm_local_fs, found.gl_pathv[position], &err), PAIMON_OK);
  globfree(&found);
  return bytes;
}

static inline pm_file *file_of(const pm_buffer *bytes) {
  pm_file *file;
  assert_int_equal(pm_file_of_bytes(&file, "sample", pm_buffer_slice(bytes), &err), PAIMON_OK);
  return file;
}

#endif
