/* What every unit test uses. Include after cmocka. */
#ifndef PAIMON_TEST_UNIT_CHECK_H
#define PAIMON_TEST_UNIT_CHECK_H

#include "engine/format/registry.h"

static paimon_error err;
static pm_arena arena __attribute__((unused));

#define OK(call)                   \
  do {                             \
    if ((call) != PAIMON_OK) {     \
      fail_msg("%s", err.message); \
    }                              \
  } while (0)

#define FAILS(call, status, words)                       \
  do {                                                   \
    assert_int_equal((call), (status));                  \
    if (strstr(err.message, (words)) == NULL) {          \
      fail_msg("'%s' lacks '%s'", err.message, (words)); \
    }                                                    \
  } while (0)

typedef struct memory_sink {
  pm_sink sink;
  pm_buffer bytes;
} memory_sink;

static inline paimon_status keep_bytes(pm_sink *sink, pm_slice bytes, paimon_error *error) {
  pm_buffer_append(&((memory_sink *)sink)->bytes, bytes.data, bytes.size);
  return pm_buffer_check(&((memory_sink *)sink)->bytes, error);
}

#endif
