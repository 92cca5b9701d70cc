#include "engine/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/os/file.h"

/* Replaces invalid UTF-8 with '?'. Messages quote bytes from files, and callers expect UTF-8. */
static void mend_encoding(char *message) {
  pm_slice rest = pm_slice_of(message);
  for (size_t good = pm_utf8_valid_prefix(rest); good < rest.size;
       good = pm_utf8_valid_prefix(rest)) {
    message += good;
    *message = '?';
    rest = (pm_slice){(const uint8_t *)message, rest.size - good};
  }
}

void pm_error_set(paimon_error *err, paimon_status status, const char *format, ...) {
  /* A message that is too long loses its middle, since its end holds the cause. */
  enum { KEPT_END = 200 };
  char whole[2 * PM_PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(whole, sizeof whole, format, arguments);
  va_end(arguments);
  const size_t size = strlen(whole);
  if (size < sizeof err->message) {
    memcpy(err->message, whole, size + 1);
  } else {
    (void)snprintf(err->message, sizeof err->message, "%.*s...%.*s",
                   (int)(sizeof err->message - sizeof "..." - KEPT_END), whole, KEPT_END,
                   whole + size - KEPT_END);
  }
  mend_encoding(err->message);
  err->status = status;
}

paimon_status pm_within(paimon_status status, paimon_error *err, const char *format, ...) {
  if (status == PAIMON_OK || status == PAIMON_INTERRUPTED) {
    return status;
  }
  char place[sizeof err->message];
  char cause[sizeof err->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(place, sizeof place, format, arguments);
  va_end(arguments);
  memcpy(cause, err->message, sizeof cause);
  pm_error_set(err, status, "%s: %s", place, cause);
  return status;
}
