/* Reading through the public API. Include it last, since check.h has a global `err`. */
#ifndef PAIMON_TEST_READING_H
#define PAIMON_TEST_READING_H

#include "paimonlite/paimon_read.h"
#include "test/unit/check.h"

/* A reader of all the builder's splits. */
static inline paimon_reader *reader_of(const paimon_read_builder *builder) {
  paimon_scan *scan;
  paimon_reader *reader;
  const paimon_split *const *splits;
  OK(paimon_scan_plan(&scan, builder, &err));
  const size_t count = paimon_scan_splits(scan, &splits);
  OK(paimon_reader_open(&reader, builder, splits, count, &err));
  paimon_scan_free(scan);
  return reader;
}

#endif
