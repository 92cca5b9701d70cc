/* Reading in order. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_ORDER_H
#define PAIMONLITE_PAIMON_ORDER_H

#include "paimon_read.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How one column orders rows. Without flags it is as keys are ordered: NULL first, then numbers and
 * times by value and strings by their bytes. */
enum {
  PAIMON_ORDER_DESCENDING = 1, /* The exact reverse, so NULL comes last. */
  PAIMON_ORDER_AS_TEXT = 2,    /* A date, time or timestamp by the bytes of paimon_scalar_text. */
};

/* If `text` spells a date, a time or a timestamp in a form that a builder accepts, writes bytes
 * that sort as the moments do, and returns their count; otherwise returns 0. `out` has room for
 * PAIMON_SCALAR_TEXT_SIZE. In the years 0 to 9999 the bytes are the text of a TIMESTAMP in UTC, or
 * of a TIME. A date stands for its midnight. */
PAIMON_API size_t paimon_time_sort_key(char *out, const char *text, size_t size);

/* Has each reader give the rows of its splits in this order, in bounded memory. `columns` are
 * positions of scalar columns in the table's type, or PAIMON_ROW_LOCATOR, and need not be
 * projected; `flags` has an item for each. Rows that tie come in the same order whatever the
 * projection. The filter is then applied exactly, and the builder cannot be serialized.
 *
 * Any order is honoured, but only some are cheap: partition columns, columns that the filter fixes,
 * and among them the start of PAIMON_SORT_KEY or the locator, in one direction. For those, files
 * are merged, and each is opened only when its rows are due. For others each file is read once for
 * every so many rows as fit in memory. */
PAIMON_API paimon_status paimon_read_builder_set_order(paimon_read_builder *builder,
                                                       const size_t *columns, const uint32_t *flags,
                                                       size_t count, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
