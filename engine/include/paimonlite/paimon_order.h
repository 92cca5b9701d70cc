/* Reading the rows of a table in sorted order. */
#ifndef PAIMONLITE_PAIMON_ORDER_H
#define PAIMONLITE_PAIMON_ORDER_H

#include "paimon_read.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Flags for sorting by one column. Without flags, the order is that of primary keys: NULL comes
 * first, numbers and times sort by value, and strings by their bytes. */
enum {
  PAIMON_ORDER_DESCENDING = 1, /* The exact reverse, so NULL comes last. */
  PAIMON_ORDER_AS_TEXT = 2,    /* Sort a date, time or timestamp by the bytes of its text. */
};

/* Turns the text of a date, time or timestamp, in any form that a paimon_builder accepts, into
 * bytes that sort in time order. Returns their number, or 0 if `text` is none of those. `out` needs
 * PAIMON_SCALAR_TEXT_SIZE bytes. A date stands for its midnight. In the years 0 to 9999, the bytes
 * are the text of that TIMESTAMP in UTC, or of that TIME. */
PAIMON_API size_t paimon_time_sort_key(char *out, const char *text, size_t size);

/* Makes each reader sort the rows of its splits, in bounded memory. Each item of `columns` is the
 * position of a scalar column in the table's type, or PAIMON_ROW_LOCATOR, and has an item in
 * `flags`. The columns need not be projected, and rows that tie come in the same order under any
 * projection. A builder with an order always filters exactly, and cannot be serialized.
 *
 * Any order works. It is cheap if the files are already sorted that way: by the leading columns of
 * PAIMON_SORT_KEY or by the locator, all in one direction. Partition columns, and columns that the
 * filter fixes to one value, may stand anywhere among those. The reader then merges files, and
 * opens each only when its rows are due. For any other order it sorts, using a file in TMPDIR if
 * the rows up to the builder's limit do not fit in memory. */
PAIMON_API paimon_status paimon_read_builder_set_order(paimon_read_builder *builder,
                                                       const size_t *columns, const uint32_t *flags,
                                                       size_t count, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
