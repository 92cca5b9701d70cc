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
/* The same by the column's name, with each value as text in a form that docs/sql.md accepts for
 * writing, such as "12", "1.50" or "2026-01-02". A float is rounded to its type; any other number
 * or time that the column cannot hold exactly is PAIMON_INVALID, and an unknown name
 * PAIMON_NOT_FOUND. */
PAIMON_API paimon_status paimon_predicate_parse(paimon_predicate **out, const paimon_table *table,
                                                const char *column, paimon_operator op,
                                                const char *const *values, size_t count,
                                                paimon_error *err);
/* The AND of no parts holds for every row, and the OR for none. */
PAIMON_API paimon_status paimon_predicate_and(paimon_predicate **out,
                                              paimon_predicate *const *parts, size_t count,
                                              paimon_error *err);
PAIMON_API paimon_status paimon_predicate_or(paimon_predicate **out, paimon_predicate *const *parts,
                                             size_t count, paimon_error *err);
PAIMON_API void paimon_predicate_free(paimon_predicate *predicate);

/* ---- Read builders ---- */

/* What to read: by default every column of every row. Scans and readers take it as it is when
 * they are made. */
typedef struct paimon_read_builder paimon_read_builder;

/* In a projection, a BIGINT that tells a row from every other in the same paimon_table, whatever
 * the filter. */
#define PAIMON_ROW_LOCATOR ((size_t)-2)

PAIMON_API paimon_status paimon_read_builder_new(paimon_read_builder **out,
                                                 const paimon_table *table, paimon_error *err);
PAIMON_API void paimon_read_builder_free(paimon_read_builder *builder);

/* The table that it reads, and that table's name. */
PAIMON_API const paimon_table *paimon_read_builder_table(const paimon_read_builder *builder);
PAIMON_API const char *paimon_read_builder_table_name(const paimon_read_builder *builder);
/* The ROW that its readers will give, valid until the builder next changes. paimon_type_export
 * makes an Arrow schema of it. */
PAIMON_API const paimon_type *paimon_read_builder_read_type(const paimon_read_builder *builder);

/* A setter that fails leaves the builder as it was. */

/* Replaces the builder's table with what paimon_table_reopen gives: another branch, more option
 * overrides, a given schema. Call it before setting a projection or a filter; afterwards it fails
 * if the columns differ. */
PAIMON_API paimon_status paimon_read_builder_reopen(paimon_read_builder *builder,
                                                    const paimon_table_settings *settings,
                                                    paimon_error *err);

/* There are four ways to choose columns. Of those that are set, whatever the order of the calls,
 * the last below counts. Each lists columns in the order wanted; none at all gives batches that
 * only count. The order of rows never depends on them, and a filter may test any column. An unknown
 * name or id is PAIMON_NOT_FOUND. */

/* Positions in the table's type. */
PAIMON_API paimon_status paimon_read_builder_set_projection(paimon_read_builder *builder,
                                                            const size_t *columns, size_t count,
                                                            paimon_error *err);
PAIMON_API paimon_status paimon_read_builder_set_field_names(paimon_read_builder *builder,
                                                             const char *const *names, size_t count,
                                                             paimon_error *err);
PAIMON_API paimon_status paimon_read_builder_set_field_ids(paimon_read_builder *builder,
                                                           const int32_t *ids, size_t count,
                                                           paimon_error *err);
/* An Arrow struct, which stays the caller's; NULL takes it back. Fields are matched by name and
 * keep the table's types. A struct, at any depth of lists and map values, may list only some fields
 * of its ROW. What is left out is not read, wherever a file stores it apart and no aggregate
 * function looks into the column. The metadata of a struct's field selects within maps and
 * variants.
 *
 * "paimon.map.selected-keys" is a comma-separated list, for a MAP with string keys. If the field is
 * a map, it has only those entries, in that order. If it is a struct with a child for each key, the
 * children are those keys' values, NULL where a row lacks the key.
 *
 * "paimon.variant.path", such as $.a.b, $['a b'] or $.a[0], goes on every child of a struct that
 * stands for a VARIANT. The child is the value at that path, or NULL if there is none. It is cast
 * to the child's type by Paimon's rules, in UTC: to a scalar, a variant, or a struct, list or map
 * of those; a string takes an object or array as JSON. A value that cannot be cast fails the read,
 * or is NULL if "paimon.variant.fail-on-error" is "false". Java's form is understood too:
 * "paimon.description" as __VARIANT_METADATA<path>;<fail-on-error>;UTC. */
PAIMON_API paimon_status paimon_read_builder_set_read_schema(paimon_read_builder *builder,
                                                             const struct ArrowSchema *schema,
                                                             paimon_error *err);

/* Only rows for which `filter` holds; NULL for all. See also PAIMON_EXACT_FILTER. */
PAIMON_API void paimon_read_builder_set_filter(paimon_read_builder *builder,
                                               const paimon_predicate *filter);
/* Only the partitions that have these values, as text or NULL, in these partition columns. Each
 * further call admits more partitions. It is always applied exactly. */
PAIMON_API paimon_status paimon_read_builder_add_partition(paimon_read_builder *builder,
                                                           const paimon_option *values,
                                                           size_t count, paimon_error *err);
/* Only these buckets of each partition; with a count of 0, all. An error if a shard is set. */
PAIMON_API paimon_status paimon_read_builder_set_buckets(paimon_read_builder *builder,
                                                         const int32_t *buckets, size_t count,
                                                         paimon_error *err);
/* Only part `index` of `count` disjoint parts of the table. An error if buckets are set. */
PAIMON_API paimon_status paimon_read_builder_set_shard(paimon_read_builder *builder, int32_t index,
                                                       int32_t count, paimon_error *err);
/* Each reader gives at most `rows` rows, and a scan leaves out the splits that are surely not
 * needed for so many. The filter is then applied exactly. Negative for no limit. */
PAIMON_API void paimon_read_builder_set_limit(paimon_read_builder *builder, int64_t rows);

/* How a read is done. None but the first changes the rows. Later versions add to the end. */
typedef enum paimon_read_switch {
  /* 1 by default. With 0 the filter only prunes: readers give every row that matches, and may give
   * other rows of the table too. */
  PAIMON_EXACT_FILTER,
  /* 1 by default: workers decode ahead of the caller. With 0 nothing is decoded until asked for. */
  PAIMON_PREFETCH,
  /* The most batches that may wait, decoded; 0, the default, leaves it to the context's "memory".
   */
  PAIMON_PREFETCH_BATCHES,
  /* The most workers; 0, the default, leaves it to the context's "threads". */
  PAIMON_PREFETCH_THREADS,
  /* 1 by default: the filter's columns are decoded first, and the others only for rows that match.
   */
  PAIMON_LATE_MATERIALIZATION,
  /* 1 by default: on a remote file system, the ranges that a read will need are fetched ahead, in
   * few requests. The three sizes are in bytes; 0, the default, lets the library choose. */
  PAIMON_READ_AHEAD,
  PAIMON_READ_AHEAD_RANGE_SIZE,  /* The most that ranges are joined to, for one request. */
  PAIMON_READ_AHEAD_HOLE_SIZE,   /* The widest gap between two ranges that is read to join them. */
  PAIMON_READ_AHEAD_BUFFER_SIZE, /* The most that is held before it is needed. */
  PAIMON_WARM_UP,                /* A paimon_warm_up. */
} paimon_read_switch;

/* How far the next file is prepared while one is being read. */
typedef enum paimon_warm_up {
  PAIMON_WARM_UP_NONE,
  PAIMON_WARM_UP_RAW,     /* Its bytes are fetched; without PAIMON_READ_AHEAD, as NONE. */
  PAIMON_WARM_UP_DECODED, /* And decoded. The default. */
} paimon_warm_up;

/* An unknown switch, or a value outside its range, is PAIMON_INVALID. */
PAIMON_API paimon_status paimon_read_builder_set_switch(paimon_read_builder *builder,
                                                        paimon_read_switch which, int64_t value,
                                                        paimon_error *err);

/* The number of rows in a batch, for all the readers that share it. Any thread may change it at any
 * time. A reader looks at it as it starts each batch, so a batch in flight never changes. */
typedef struct paimon_batch_sizer paimon_batch_sizer;

/* It starts cleared. */
PAIMON_API paimon_status paimon_batch_sizer_new(paimon_batch_sizer **out, paimon_error *err);
PAIMON_API void paimon_batch_sizer_free(paimon_batch_sizer *sizer);
/* `rows` must be positive. Batches then have so many rows, but for a reader's last, and for one
 * that would outgrow the context's "memory". */
PAIMON_API paimon_status paimon_batch_sizer_set(paimon_batch_sizer *sizer, int64_t rows,
                                                paimon_error *err);
/* Batches have the size that the option read.batch-size gives again, or come as they are decoded.
 */
PAIMON_API void paimon_batch_sizer_clear(paimon_batch_sizer *sizer);
/* 0 if it is cleared. */
PAIMON_API int64_t paimon_batch_sizer_get(const paimon_batch_sizer *sizer);
/* For the readers opened from now on; NULL for none. */
PAIMON_API void paimon_read_builder_set_batch_sizer(paimon_read_builder *builder,
                                                    const paimon_batch_sizer *sizer);

/* Scans and readers call `interrupted` often, on the thread that called them, and fail with
 * PAIMON_INTERRUPTED once it returns true. */
PAIMON_API void paimon_read_builder_set_interrupt(paimon_read_builder *builder,
                                                  bool (*interrupted)(void *context),
                                                  void *context);
/* The total over all scans and readers made from this builder. */
PAIMON_API int64_t paimon_read_builder_counter(const paimon_read_builder *builder,
                                               paimon_counter counter);

/* Its table, as paimon_table_serialize gives it, and all that was set but for the interrupt and the
 * batch sizer. The receiver's counters start at 0. */
PAIMON_API paimon_status paimon_read_builder_serialize(paimon_bytes *out,
                                                       const paimon_read_builder *builder,
                                                       paimon_error *err);
PAIMON_API paimon_status paimon_read_builder_deserialize(paimon_read_builder **out,
                                                         paimon_context *context, const void *bytes,
                                                         size_t size, paimon_error *err);

/* ---- Scans and splits ---- */

/* The splits of a table that may hold the wanted rows. */
typedef struct paimon_scan paimon_scan;
/* Files of one bucket that can be read without any others. Borrowed from its scan. */
typedef struct paimon_split paimon_split;

PAIMON_API paimon_status paimon_scan_plan(paimon_scan **out, const paimon_read_builder *builder,
                                          paimon_error *err);
/* Plans the table as `write`, which must be of the builder's table and schema, sees it now: its
 * snapshot with its uncommitted changes (see paimon_write_view). The builder's readers take the
 * splits. One that holds such changes is real-time: it serves one reader, though a
 * paimon_reader_open that fails does not use it up, and it cannot be serialized. */
struct paimon_write;
PAIMON_API paimon_status paimon_scan_plan_realtime(paimon_scan **out,
                                                   const paimon_read_builder *builder,
                                                   struct paimon_write *write, paimon_error *err);
PAIMON_API void paimon_scan_free(paimon_scan *scan);
/* The number of splits, which `*splits` lists. */
PAIMON_API size_t paimon_scan_splits(const paimon_scan *scan, const paimon_split *const **splits);
/* The rows in the split's files: no fewer than it yields, except for bare files, where it is a
 * guess. */
PAIMON_API int64_t paimon_split_stored_rows(const paimon_split *split);
PAIMON_API bool paimon_split_is_realtime(const paimon_split *split);

/* All that a reader needs to know of the split's files, so that the receiver reads no manifest. */
PAIMON_API paimon_status paimon_split_serialize(paimon_bytes *out, const paimon_split *split,
                                                paimon_error *err);
/* A scan of that one split, for readers of `builder`. PAIMON_INVALID unless the builder has the
 * table, schema and snapshot that the split was planned in, as a deserialized builder does. */
PAIMON_API paimon_status paimon_split_deserialize(paimon_scan **out,
                                                  const paimon_read_builder *builder,
                                                  const void *bytes, size_t size,
                                                  paimon_error *err);

/* ---- Readers ---- */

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
/* Hands the reader to an Arrow stream, which frees it when released; after a failure it is still
 * the caller's. The stream needs no other handle, and is for one thread at a time. Its errors are
 * ENOENT, EINVAL, ENOMEM, ENOSYS (unsupported), EINTR (interrupted) or EIO, with the usual message.
 */
PAIMON_API paimon_status paimon_reader_export(struct ArrowArrayStream *out, paimon_reader *reader,
                                              paimon_error *err);
/* Stops work in progress. */
PAIMON_API void paimon_reader_free(paimon_reader *reader);

/* The count reader: how many rows of these splits match the filter exactly, up to the limit. It
 * opens only the files whose rows the manifests cannot count, and decodes only what merging and the
 * filter need. */
PAIMON_API paimon_status paimon_count_rows(int64_t *out, const paimon_read_builder *builder,
                                           const paimon_split *const *splits, size_t count,
                                           paimon_error *err);

PAIMON_API void paimon_vector_free(paimon_vector *vector);

#ifdef __cplusplus
}
#endif

#endif
