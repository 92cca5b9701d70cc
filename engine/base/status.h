/* Error handling, and a few small macros. The layer that finds a fault states the cause; the layer
 * that knows the file adds its name, once. */
#pragma once

#include "paimonlite/paimon_data.h"

#define PM_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define PM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PM_MAX(a, b) ((a) > (b) ? (a) : (b))
/* Compares two numbers, and gives -1, 0 or 1. */
#define PM_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For qsort and bsearch. */
static inline int pm_order_int64(const void *a, const void *b) {
  return PM_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Returns from the calling function if `call` fails. */
#define PM_TRY(call)                         \
  do {                                       \
    const paimon_status try_status = (call); \
    if (try_status != PAIMON_OK) {           \
      return try_status;                     \
    }                                        \
  } while (0)

/* Stores the result of `call` in the local `status`, and jumps to `done` if it failed. */
#define PM_STEP(call)          \
  do {                         \
    status = (call);           \
    if (status != PAIMON_OK) { \
      goto done;               \
    }                          \
  } while (0)

void pm_error_set(paimon_error *err, paimon_status status, const char *format, ...) PM_PRINTF(3);

/* Fills `err` and yields `code`. A macro, so that compilers see that it never yields PAIMON_OK. */
#define pm_fail(err, code, ...) (pm_error_set((err), (code), __VA_ARGS__), (paimon_status)(code))
#define pm_corrupt(err, ...) pm_fail(err, PAIMON_CORRUPT, __VA_ARGS__)
#define pm_unsupported(err, ...) pm_fail(err, PAIMON_UNSUPPORTED, __VA_ARGS__)
#define pm_invalid(err, ...) pm_fail(err, PAIMON_INVALID, __VA_ARGS__)
#define pm_no_memory(err) pm_fail(err, PAIMON_NO_MEMORY, "out of memory")

/* Returns from the calling function, which has an `err`, if an allocation gave NULL. */
#define PM_ALLOCATED(pointer)   \
  do {                          \
    if ((pointer) == NULL) {    \
      return pm_no_memory(err); \
    }                           \
  } while (0)

/* If `status` is a failure, puts "<text>: " before the message. Returns `status`. */
paimon_status pm_within(paimon_status status, paimon_error *err, const char *format, ...)
    PM_PRINTF(3);
