/* Predicates, scans and readers. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_READ_H
#define PAIMONLITE_PAIMON_READ_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Predicates ---- */

/* A value in the form in which its column stores it (see paimon_kind). */
typedef struct paimon_literal {
  paimon_int128 integer; /* For every integer layout. It may lie outside the column's range. */
  double real;
  const void *bytes;
  size_t size;
} paimon_literal;

/* No comparison holds for NULL or NaN, and the two zeros are equal. */
typedef enum paimon_operator {
  PAIMON_IS_NULL,
  PAIMON_IS_NOT_NULL,
  PAIMON_IS_NAN,
  PAIMON_IN, /* Takes any number of literals; those below take one. */
  PAIMON_EQUAL,
  PAIMON_NOT_EQUAL,
  PAIMON_LESS,
  PAIMON_LESS_OR_EQUAL,
  PAIMON_GREATER,
  PAIMON_GREATER_OR_EQUAL,
  PAIMON_STARTS_WITH,
} paimon_operator;

typedef struct paimon_predicate paimon_predicate;

/* A test of one column of `table`, which must not be of a nested type. Copies the literals. */
PAIMON_API paimon_status paimon_predicate_new(paimon_predicate **out, const paimon_table *table,
                                              size_t column, paimon_operator op,
                                              const paimon_literal *literals, size_t count,
                                              paimon_error *err);
/* The AND of no parts holds for every row, and the OR for none. */
PAIMON_API paimon_status paimon_predicate_and(paimon_predicate **out,
                                              paimon_predicate *const *parts, size_t count,
                                              paimon_error *err);
PAIMON_API paimon_status paimon_predicate_or(paimon_predicate **out, paimon_predicate *const *parts,
                                             size_t count, paimon_error *err);
PAIMON_API void paimon_predicate_free(paimon_predicate *predicate);

/* ---- Reading ---- */

/* What to read: by default every column of every row. Scans and readers take it as it is when
 * they are made. */
typedef struct paimon_read_builder paimon_read_builder;

/* In a projection, a BIGINT that tells a row from every other in the same paimon_table, whatever
 * the filter. */
#define PAIMON_ROW_LOCATOR ((size_t)-2)

PAIMON_API paimon_status paimon_read_builder_new(paimon_read_builder **out,
                                                 const paimon_table *table, paimon_error *err);
PAIMON_API void paimon_read_builder_free(paimon_read_builder *builder);

/* Positions in the table's type, in the order wanted. None at all gives batches that only count.
 * The order of rows never depends on it. */
PAIMON_API paimon_status paimon_read_builder_set_projection(paimon_read_builder *builder,
                                                            const size_t *columns, size_t count,
                                                            paimon_error *err);
/* Only rows for which `filter` holds; NULL for all. */
PAIMON_API void paimon_read_builder_set_filter(paimon_read_builder *builder,
                                               const paimon_predicate *filter);
/* Only part `index` of `count` disjoint parts of the table. */
PAIMON_API paimon_status paimon_read_builder_set_shard(paimon_read_builder *builder, int32_t index,
                                                       int32_t count, paimon_error *err);
/* Scans and readers call `interrupted` often, on the thread that called them, and fail with
 * PAIMON_INTERRUPTED once it returns true. */
PAIMON_API void paimon_read_builder_set_interrupt(paimon_read_builder *builder,
                                                  bool (*interrupted)(void *context),
                                                  void *context);
/* The total over all scans and readers made from this builder. */
PAIMON_API int64_t paimon_read_builder_counter(const paimon_read_builder *builder,
                                               paimon_counter counter);

/* The splits of a table that may hold the wanted rows. */
typedef struct paimon_scan paimon_scan;
/* Files of one bucket that can be read without any others. Borrowed from its scan. */
typedef struct paimon_split paimon_split;

PAIMON_API paimon_status paimon_scan_plan(paimon_scan **out, const paimon_read_builder *builder,
                                          paimon_error *err);
PAIMON_API void paimon_scan_free(paimon_scan *scan);
/* The number of splits, which `*splits` lists. */
PAIMON_API size_t paimon_scan_splits(const paimon_scan *scan, const paimon_split *const **splits);
/* The rows in the split's files: no fewer than it yields, except for bare files, where it is a
 * guess. */
PAIMON_API int64_t paimon_split_stored_rows(const paimon_split *split);

/* Reads splits in order, decoding ahead on worker threads. */
typedef struct paimon_reader paimon_reader;

/* The splits must come from a scan of the same table with the same filter, or with a wider one. */
PAIMON_API paimon_status paimon_reader_open(paimon_reader **out, const paimon_read_builder *builder,
                                            const paimon_split *const *splits, size_t count,
                                            paimon_error *err);
/* A ROW of the projected columns. */
PAIMON_API const paimon_type *paimon_reader_type(const paimon_reader *reader);
/* The next batch, never an empty one: a vector of that type, which may outlive the reader. At the
 * end `*out` is NULL. After a failure, every later call fails the same way. */
PAIMON_API paimon_status paimon_reader_next_batch(paimon_vector **out, paimon_reader *reader,
                                                  paimon_error *err);
/* The same as an Arrow struct array. At the end `out->release` is NULL. */
PAIMON_API paimon_status paimon_reader_next(struct ArrowArray *out, paimon_reader *reader,
                                            paimon_error *err);
/* Stops work in progress. */
PAIMON_API void paimon_reader_free(paimon_reader *reader);

PAIMON_API void paimon_vector_free(paimon_vector *vector);
/* About how much memory the vector's rows take. */
PAIMON_API size_t paimon_vector_size(const paimon_vector *vector);

#ifdef __cplusplus
}
#endif

#endif
