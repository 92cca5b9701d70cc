/* Reading a table: a read builder says what to read, a scan finds the splits (sets of files) that
 * may hold those rows, and a reader turns splits into batches. The glossary in docs/architecture.md
 * explains Paimon's terms, such as snapshot and bucket. */
#ifndef PAIMONLITE_PAIMON_READ_H
#define PAIMONLITE_PAIMON_READ_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Predicates ---- */

/* A constant to compare with, in the form in which its column stores values (see paimon_kind). */
typedef struct paimon_literal {
  paimon_int128 integer; /* For every integer layout. It may lie outside the column's range. */
  double real;
  const void *bytes;
  size_t size;
} paimon_literal;

/* No comparison is true for NULL or NaN, and -0.0 equals 0.0. */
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

/* Makes a predicate that applies `op` to the column at position `column`, whose type must not be
 * nested. The literals are copied. */
PAIMON_API paimon_status paimon_predicate_new(paimon_predicate **out, const paimon_table *table,
                                              size_t column, paimon_operator op,
                                              const paimon_literal *literals, size_t count,
                                              paimon_error *err);
/* Works like paimon_predicate_new, but takes the column's name, and each value as text in a form
 * that docs/writing.md accepts, such as "12", "1.50" or "2026-01-02". A value for a FLOAT or DOUBLE
 * is rounded to that type. Any other number or time that the column cannot hold exactly fails with
 * PAIMON_INVALID, and an unknown name with PAIMON_NOT_FOUND. */
PAIMON_API paimon_status paimon_predicate_parse(paimon_predicate **out, const paimon_table *table,
                                                const char *column, paimon_operator op,
                                                const char *const *values, size_t count,
                                                paimon_error *err);
/* These combine predicates. With no parts, AND is true for every row and OR is true for none. */
PAIMON_API paimon_status paimon_predicate_and(paimon_predicate **out,
                                              paimon_predicate *const *parts, size_t count,
                                              paimon_error *err);
PAIMON_API paimon_status paimon_predicate_or(paimon_predicate **out, paimon_predicate *const *parts,
                                             size_t count, paimon_error *err);
PAIMON_API void paimon_predicate_free(paimon_predicate *predicate);

/* ---- Read builders ---- */

/* Says what to read; the default is every column of every row. A scan or reader uses the settings
 * that the builder has at the moment when the scan or reader is made. */
typedef struct paimon_read_builder paimon_read_builder;

/* Use this in place of a column's position to get the row's locator: a BIGINT that identifies the
 * row within one paimon_table, and that is the same under any filter. */
#define PAIMON_ROW_LOCATOR ((size_t)-2)

PAIMON_API paimon_status paimon_read_builder_new(paimon_read_builder **out,
                                                 const paimon_table *table, paimon_error *err);
PAIMON_API void paimon_read_builder_free(paimon_read_builder *builder);

PAIMON_API const paimon_table *paimon_read_builder_table(const paimon_read_builder *builder);
PAIMON_API const char *paimon_read_builder_table_name(const paimon_read_builder *builder);
/* Returns the ROW type of the batches that readers will give. It is valid until the builder
 * changes. */
PAIMON_API const paimon_type *paimon_read_builder_read_type(const paimon_read_builder *builder);

/* A setter that fails leaves the builder as it was. */

/* Replaces the builder's table with the result of paimon_table_reopen, to read another branch, to
 * override options or to supply a schema. Call it before you set a projection or a filter. After
 * that, it fails if the new table has other columns. */
PAIMON_API paimon_status paimon_read_builder_reopen(paimon_read_builder *builder,
                                                    const paimon_table_settings *settings,
                                                    paimon_error *err);

/* The next four functions choose the columns to read, and their order. If several have been called,
 * a read schema overrides field ids, which override names, which override a projection. With no
 * columns, a batch has only a row count. The choice never changes the order of rows, and a filter
 * may test a column that is not chosen. An unknown name or id fails with PAIMON_NOT_FOUND. */

/* `columns` are positions in the table's type. */
PAIMON_API paimon_status paimon_read_builder_set_projection(paimon_read_builder *builder,
                                                            const size_t *columns, size_t count,
                                                            paimon_error *err);
PAIMON_API paimon_status paimon_read_builder_set_field_names(paimon_read_builder *builder,
                                                             const char *const *names, size_t count,
                                                             paimon_error *err);
PAIMON_API paimon_status paimon_read_builder_set_field_ids(paimon_read_builder *builder,
                                                           const int32_t *ids, size_t count,
                                                           paimon_error *err);
/* Chooses columns, and parts of them, by an Arrow struct that the caller keeps. NULL clears the
 * choice. Fields are matched by name and keep the table's types. A nested struct, even inside lists
 * and map values, may list only some fields of its ROW. The other fields are then not read, if the
 * file stores them separately and no aggregate function needs them. Two keys in a field's metadata
 * select within maps and variants.
 *
 * "paimon.map.selected-keys" is a comma-separated list of keys, for a MAP with string keys. If the
 * field is a map, it gets only those entries, in that order. If it is a struct with a child for
 * each key, each child gets its key's value, or NULL if the row lacks the key.
 *
 * "paimon.variant.path" is a path such as $.a.b, $['a b'] or $.a[0]. Put one on every child of a
 * struct that stands for a VARIANT. The child gets the value at that path, or NULL if there is
 * none. The value is cast to the child's type by Paimon's rules, in UTC. That type may be a scalar,
 * a variant, or a struct, list or map of those; a string gets an object or array as JSON. A value
 * that cannot be cast fails the read, or is NULL if "paimon.variant.fail-on-error" is "false".
 * Java's form works too: "paimon.description" as __VARIANT_METADATA<path>;<fail-on-error>;UTC. */
PAIMON_API paimon_status paimon_read_builder_set_read_schema(paimon_read_builder *builder,
                                                             const struct ArrowSchema *schema,
                                                             paimon_error *err);

/* Reads only the rows for which `filter` is true, or all if it is NULL. See PAIMON_EXACT_FILTER. */
PAIMON_API void paimon_read_builder_set_filter(paimon_read_builder *builder,
                                               const paimon_predicate *filter);
/* Reads only the partitions that match `values`, each of which is a partition column's name and its
 * value as text, or NULL. Each further call adds more partitions. No other row is ever returned. */
PAIMON_API paimon_status paimon_read_builder_add_partition(paimon_read_builder *builder,
                                                           const paimon_option *values,
                                                           size_t count, paimon_error *err);
/* Reads only these buckets of each partition, or all if `count` is 0. Fails if a shard is set. */
PAIMON_API paimon_status paimon_read_builder_set_buckets(paimon_read_builder *builder,
                                                         const int32_t *buckets, size_t count,
                                                         paimon_error *err);
/* Reads only part `index` of `count` disjoint parts of the table. Fails if buckets are set. */
PAIMON_API paimon_status paimon_read_builder_set_shard(paimon_read_builder *builder, int32_t index,
                                                       int32_t count, paimon_error *err);
/* Makes each reader stop after `rows` rows, and lets a scan leave out splits that cannot be needed.
 * With a limit, PAIMON_EXACT_FILTER is always on. A negative number removes the limit. */
PAIMON_API void paimon_read_builder_set_limit(paimon_read_builder *builder, int64_t rows);

/* Switches that tune a read. Only the first can change the rows. Later releases add to the end. */
typedef enum paimon_read_switch {
  /* 1 by default. With 0, the filter only skips data: readers give every row that matches, and may
   * give other rows too. */
  PAIMON_EXACT_FILTER,
  /* 1 by default: workers decode ahead of the caller. With 0, batches are decoded on demand. */
  PAIMON_PREFETCH,
  /* The most decoded batches to queue. With 0, the default, only the memory budget limits them. */
  PAIMON_PREFETCH_BATCHES,
  /* How many workers may decode. With 0, the default, the context's "threads" decides. */
  PAIMON_PREFETCH_THREADS,
  /* 1 by default: the filter's columns are decoded first, and the others only for matching rows.
   * With 0, every column is fetched and decoded for every row that is tested. */
  PAIMON_LATE_MATERIALIZATION,
  /* 1 by default: on a remote file system, the byte ranges that a read will need are merged and
   * fetched early. With 0, each page is a request of its own. The next three switches are sizes in
   * bytes, and 0 gives the default in brackets. */
  PAIMON_READ_AHEAD,
  PAIMON_READ_AHEAD_RANGE_SIZE,  /* [4 MB] The largest merged request. */
  PAIMON_READ_AHEAD_HOLE_SIZE,   /* [16 kB] The widest gap that is read to merge two ranges. */
  PAIMON_READ_AHEAD_BUFFER_SIZE, /* [half of "memory"] The most to fetch before it is needed. */
  PAIMON_WARM_UP,                /* Its value is a paimon_warm_up. */
} paimon_read_switch;

/* How much work is done on the next files while one is being read. With NONE or RAW, the workers
 * also decode only one file at a time, even on a local disk. */
typedef enum paimon_warm_up {
  PAIMON_WARM_UP_NONE,
  PAIMON_WARM_UP_RAW,     /* Open them and fetch their first bytes, if read-ahead is on. */
  PAIMON_WARM_UP_DECODED, /* Also decode them. This is the default. */
} paimon_warm_up;

/* Fails with PAIMON_INVALID for an unknown switch, or a value outside its range. */
PAIMON_API paimon_status paimon_read_builder_set_switch(paimon_read_builder *builder,
                                                        paimon_read_switch which, int64_t value,
                                                        paimon_error *err);

/* Sets the number of rows in a batch for all the readers that share it. Any thread may change the
 * number at any time. A reader looks at it only when it starts a batch. */
typedef struct paimon_batch_sizer paimon_batch_sizer;

/* A new sizer has no number set. */
PAIMON_API paimon_status paimon_batch_sizer_new(paimon_batch_sizer **out, paimon_error *err);
PAIMON_API void paimon_batch_sizer_free(paimon_batch_sizer *sizer);
/* `rows` must be positive. A batch then has exactly that many rows, unless it is the reader's last
 * or would outgrow the context's setting "memory". */
PAIMON_API paimon_status paimon_batch_sizer_set(paimon_batch_sizer *sizer, int64_t rows,
                                                paimon_error *err);
/* Unsets the number. Batches then follow the option read.batch-size, or come as they are
 * decoded. */
PAIMON_API void paimon_batch_sizer_clear(paimon_batch_sizer *sizer);
/* Returns 0 if no number is set. */
PAIMON_API int64_t paimon_batch_sizer_get(const paimon_batch_sizer *sizer);
/* Attaches a sizer to the readers that are opened from now on. NULL detaches it. */
PAIMON_API void paimon_read_builder_set_batch_sizer(paimon_read_builder *builder,
                                                    const paimon_batch_sizer *sizer);

/* Scans and readers call `interrupted` often, on the thread that called them, and fail with
 * PAIMON_INTERRUPTED once it returns true. */
PAIMON_API void paimon_read_builder_set_interrupt(paimon_read_builder *builder,
                                                  bool (*interrupted)(void *context),
                                                  void *context);
/* Returns a counter's total over all the scans and readers that were made from this builder. */
PAIMON_API int64_t paimon_read_builder_counter(const paimon_read_builder *builder,
                                               paimon_counter counter);

/* Serializes the builder's table and all its settings except the interrupt callback and the batch
 * sizer. The counters of the deserialized builder start at 0. */
PAIMON_API paimon_status paimon_read_builder_serialize(paimon_bytes *out,
                                                       const paimon_read_builder *builder,
                                                       paimon_error *err);
PAIMON_API paimon_status paimon_read_builder_deserialize(paimon_read_builder **out,
                                                         paimon_context *context, const void *bytes,
                                                         size_t size, paimon_error *err);

/* ---- Scans and splits ---- */

/* A list of the splits that may hold the wanted rows. */
typedef struct paimon_scan paimon_scan;
/* A set of files of one bucket that can be read without any others. It is borrowed from its
 * scan. */
typedef struct paimon_split paimon_split;

PAIMON_API paimon_status paimon_scan_plan(paimon_scan **out, const paimon_read_builder *builder,
                                          paimon_error *err);
/* Plans the table's snapshot together with the uncommitted changes of `write` (see
 * paimon_write_view). The write must be for the builder's table and schema. A split that holds such
 * changes is called real-time. It cannot be serialized, and only one reader can be opened on it; a
 * paimon_reader_open that fails does not count. */
struct paimon_write;
PAIMON_API paimon_status paimon_scan_plan_realtime(paimon_scan **out,
                                                   const paimon_read_builder *builder,
                                                   struct paimon_write *write, paimon_error *err);
PAIMON_API void paimon_scan_free(paimon_scan *scan);
/* Points `*splits` at the scan's splits, and returns their number. */
PAIMON_API size_t paimon_scan_splits(const paimon_scan *scan, const paimon_split *const **splits);
/* Returns the number of rows in the split's files. Reading it gives at most that many. For data
 * files that are not part of a Paimon table, the number is only an estimate. */
PAIMON_API int64_t paimon_split_stored_rows(const paimon_split *split);
PAIMON_API bool paimon_split_is_realtime(const paimon_split *split);

/* Serializes what a reader must know about the split's files, so the receiver reads no manifest. */
PAIMON_API paimon_status paimon_split_serialize(paimon_bytes *out, const paimon_split *split,
                                                paimon_error *err);
/* Gives a scan that holds that one split. Fails with PAIMON_INVALID unless `builder` has the table,
 * schema and snapshot that the split was planned for. To get one, serialize the original
 * builder. */
PAIMON_API paimon_status paimon_split_deserialize(paimon_scan **out,
                                                  const paimon_read_builder *builder,
                                                  const void *bytes, size_t size,
                                                  paimon_error *err);

/* ---- Readers ---- */

/* Reads splits one after another, decoding ahead on worker threads. */
typedef struct paimon_reader paimon_reader;

/* The splits must come from a scan of the same table, with the same filter or a looser one. */
PAIMON_API paimon_status paimon_reader_open(paimon_reader **out, const paimon_read_builder *builder,
                                            const paimon_split *const *splits, size_t count,
                                            paimon_error *err);
/* Returns the type of the reader's batches, which is a ROW of the chosen columns. */
PAIMON_API const paimon_type *paimon_reader_type(const paimon_reader *reader);
/* Gives the next batch as a vector, which is never empty and may outlive the reader. At the end
 * `*out` is NULL. After a failure, every later call fails the same way. */
PAIMON_API paimon_status paimon_reader_next_batch(paimon_vector **out, paimon_reader *reader,
                                                  paimon_error *err);
/* Gives the next batch as an Arrow struct array. At the end `out->release` is NULL. */
PAIMON_API paimon_status paimon_reader_next(struct ArrowArray *out, paimon_reader *reader,
                                            paimon_error *err);
/* Wraps the reader in an Arrow stream, which frees the reader when it is released. If this fails,
 * the caller still owns the reader. The stream needs no other handle, and is for one thread at a
 * time. It fails with ENOENT, EINVAL, ENOMEM, ENOSYS (unsupported), EINTR (interrupted) or EIO, and
 * get_last_error gives the message. */
PAIMON_API paimon_status paimon_reader_export(struct ArrowArrayStream *out, paimon_reader *reader,
                                              paimon_error *err);
/* Stops any work in progress, and frees the reader. */
PAIMON_API void paimon_reader_free(paimon_reader *reader);

/* Counts the rows of these splits that match the filter, up to the builder's limit. It opens a file
 * only if the manifests cannot give the count, and decodes only what merging and filtering need. */
PAIMON_API paimon_status paimon_count_rows(int64_t *out, const paimon_read_builder *builder,
                                           const paimon_split *const *splits, size_t count,
                                           paimon_error *err);

PAIMON_API void paimon_vector_free(paimon_vector *vector);

#ifdef __cplusplus
}
#endif

#endif
