/* libpaimonlite: Apache Paimon tables from C.
 *
 *   context -> table -> read builder -> scan -> splits -> reader -> batches
 *
 * Conventions:
 * - A function that can fail returns a status and describes the failure in the caller's `err`.
 * - A result comes first, as `out`. The caller owns it; on failure it is NULL. What a getter
 *   returns is borrowed from the handle that it was asked of.
 * - Every `_free` accepts NULL. A handle keeps alive what it was made from, so handles can be
 *   freed in any order.
 * - Contexts, tables, types, splits and batches may be shared between threads. Other handles are
 *   for one thread at a time. */
#ifndef PAIMONLITE_PAIMON_H
#define PAIMONLITE_PAIMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PAIMON_VERSION "0.1.0"
#define PAIMON_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum paimon_status {
  PAIMON_OK = 0,
  PAIMON_INVALID = 1,     /* The caller's argument or option is wrong. */
  PAIMON_NOT_FOUND = 2,   /* No such file, table, snapshot or column. */
  PAIMON_CORRUPT = 3,     /* A file breaks its format. */
  PAIMON_UNSUPPORTED = 4, /* Valid, but needs a feature that the message names. */
  PAIMON_IO = 5,
  PAIMON_NO_MEMORY = 6,
  PAIMON_INTERRUPTED = 7,
  PAIMON_EXISTS = 8,   /* The file or table to be made is there already. */
  PAIMON_CONFLICT = 9, /* Another commit changed what this one depends on. */
} paimon_status;

typedef struct paimon_error {
  paimon_status status;
  char message[1020];
} paimon_error;

/* ---- The Arrow C Data Interface, as its specification lays it out ---- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

#endif

/* ---- Types ---- */

/* The comments say what a stored value means. */
typedef enum paimon_kind {
  PAIMON_BOOLEAN, /* 0 or 1. */
  PAIMON_TINYINT,
  PAIMON_SMALLINT,
  PAIMON_INT,
  PAIMON_BIGINT,
  PAIMON_FLOAT,
  PAIMON_DOUBLE,
  PAIMON_DECIMAL, /* Unscaled: INT64 up to 18 digits, else INT128. */
  PAIMON_CHAR,
  PAIMON_VARCHAR,
  PAIMON_BINARY,
  PAIMON_VARBINARY,
  PAIMON_DATE, /* Days since 1970. */
  PAIMON_TIME, /* INT32 milliseconds of the day; in bare files also INT64 nanoseconds. */
  /* Since 1970: INT64 milliseconds up to precision 3, INT64 microseconds up to 6, else INT128
   * nanoseconds. */
  PAIMON_TIMESTAMP,
  PAIMON_TIMESTAMP_LTZ,
  PAIMON_BLOB,
  PAIMON_VARIANT, /* A ROW layout of two BYTES children: value, then metadata. */
  PAIMON_ARRAY,
  PAIMON_VECTOR,
  PAIMON_MAP,
  PAIMON_MULTISET, /* Two children like a MAP: the element and its INT count. */
  PAIMON_ROW,
} paimon_kind;

/* How values lie in memory. */
typedef enum paimon_layout {
  PAIMON_LAYOUT_INT8,
  PAIMON_LAYOUT_INT16,
  PAIMON_LAYOUT_INT32,
  PAIMON_LAYOUT_INT64,
  PAIMON_LAYOUT_INT128,
  PAIMON_LAYOUT_FLOAT,
  PAIMON_LAYOUT_DOUBLE,
  PAIMON_LAYOUT_BYTES, /* 32-bit offsets into bytes. */
  PAIMON_LAYOUT_LIST,  /* 32-bit offsets into one child, or into a map's two. */
  PAIMON_LAYOUT_ROW,   /* Children as long as their parent. */
} paimon_layout;

typedef struct paimon_type paimon_type;

PAIMON_API paimon_kind paimon_type_kind(const paimon_type *type);
PAIMON_API paimon_layout paimon_type_layout(const paimon_type *type);
PAIMON_API bool paimon_type_nullable(const paimon_type *type);
/* The digits of a decimal or of a time's fraction, or the length of a string, binary or vector. */
PAIMON_API int32_t paimon_type_precision(const paimon_type *type);
PAIMON_API int32_t paimon_type_scale(const paimon_type *type);
/* The children of a nested type. `index` must be below the count. */
PAIMON_API size_t paimon_type_field_count(const paimon_type *type);
PAIMON_API const char *paimon_type_field_name(const paimon_type *type, size_t index);
PAIMON_API int32_t paimon_type_field_id(const paimon_type *type, size_t index);
PAIMON_API const paimon_type *paimon_type_field_type(const paimon_type *type, size_t index);

/* ---- Vectors: the values of one column ---- */

typedef struct paimon_vector paimon_vector;

/* A vector's memory, for reading in place. */
typedef struct paimon_view {
  paimon_layout layout;
  size_t length;
  const uint8_t *validity; /* A set bit, low bit first, marks a value; NULL if no row is NULL. */
  const void *values;      /* Fixed-width values, or offsets. */
  const uint8_t *bytes;
  /* If not NULL, the BYTES are dictionary-encoded: row i is entry indexes[i] of the offsets. */
  const uint32_t *indexes;
} paimon_view;

PAIMON_API paimon_view paimon_vector_view(const paimon_vector *vector);
PAIMON_API const paimon_vector *paimon_vector_child(const paimon_vector *vector, size_t index);

/* ---- Values as text and as numbers ---- */

__extension__ typedef __int128 paimon_int128;

/* Room for the text of any decimal, date, time or timestamp, with its NUL. */
#define PAIMON_SCALAR_TEXT_SIZE 64

/* Writes a stored DECIMAL (with its full scale), DATE, TIME or TIMESTAMP as text ending in NUL,
 * such as 2026-01-02 03:04:05.25, and returns its length. Years outside 0 to 9999 have a sign. */
PAIMON_API size_t paimon_scalar_text(char *out, const paimon_type *type, paimon_int128 value);
/* The double nearest to a decimal. */
PAIMON_API double paimon_decimal_to_double(paimon_int128 unscaled, int32_t scale);

/* Text that the library writes and the caller owns. Start with zeros; it can be used again. */
typedef struct paimon_text {
  char *data; /* Ends in NUL. */
  size_t size;
  size_t capacity;
} paimon_text;

PAIMON_API void paimon_text_free(paimon_text *text);

/* Replaces `out` with one value as JSON. Fails on a malformed variant. */
PAIMON_API paimon_status paimon_vector_json(paimon_text *out, const paimon_vector *vector,
                                            size_t row, const paimon_type *type, paimon_error *err);
/* Replaces `out` with the type as Paimon's SQL spells it. */
PAIMON_API paimon_status paimon_type_text(paimon_text *out, const paimon_type *type,
                                          paimon_error *err);

/* ---- Building vectors ---- */

/* Builds one column from values in the forms that docs/sql.md accepts for writing. An append that
 * fails adds nothing; with PAIMON_INVALID its message is the reason alone, and the caller names the
 * column and the value. */
typedef struct paimon_builder paimon_builder;

/* Copies `type`. */
PAIMON_API paimon_status paimon_builder_new(paimon_builder **out, const paimon_type *type,
                                            paimon_error *err);
PAIMON_API void paimon_builder_free(paimon_builder *builder);

/* Fails if the type is NOT NULL. */
PAIMON_API paimon_status paimon_builder_append_null(paimon_builder *builder, paimon_error *err);
/* For booleans, numbers and variants. A string takes a number as Java prints it, so pass text
 * where another spelling is wanted. */
PAIMON_API paimon_status paimon_builder_append_int64(paimon_builder *builder, int64_t number,
                                                     paimon_error *err);
PAIMON_API paimon_status paimon_builder_append_double(paimon_builder *builder, double number,
                                                      paimon_error *err);
/* For every type: JSON for nested ones and variants, and the bytes as they are for binary. */
PAIMON_API paimon_status paimon_builder_append_text(paimon_builder *builder, const char *text,
                                                    size_t size, paimon_error *err);
/* For binary, and for strings if the bytes are UTF-8. */
PAIMON_API paimon_status paimon_builder_append_bytes(paimon_builder *builder, const void *bytes,
                                                     size_t size, paimon_error *err);
/* Exactly the value in a row of `vector`, which is of the same type; no check applies to it. */
PAIMON_API paimon_status paimon_builder_append_row(paimon_builder *builder,
                                                   const paimon_vector *vector, size_t row,
                                                   paimon_error *err);

PAIMON_API size_t paimon_builder_length(const paimon_builder *builder);
/* The rows so far, to read or measure until the next change. Not for export or for writing. */
PAIMON_API const paimon_vector *paimon_builder_vector(const paimon_builder *builder);
/* Keeps at most the first `length` rows. */
PAIMON_API void paimon_builder_truncate(paimon_builder *builder, size_t length);
/* Hands over the rows, and leaves the builder empty and ready for more. */
PAIMON_API paimon_status paimon_builder_finish(paimon_vector **out, paimon_builder *builder,
                                               paimon_error *err);
/* The same for builders of one length, as the columns of a batch. A failure changes none. */
PAIMON_API paimon_status paimon_builder_finish_batch(paimon_vector **out,
                                                     paimon_builder *const *builders, size_t count,
                                                     paimon_error *err);

/* ---- Arrow ---- */

/* The Arrow type of `type`. A timestamp keeps its stored unit, in 64 bits; a VECTOR is a fixed-size
 * list, a MULTISET a map to counts, and a VARIANT a struct of its two parts. */
PAIMON_API paimon_status paimon_type_export(struct ArrowSchema *out, const paimon_type *type,
                                            paimon_error *err);
/* The vector as an array of that Arrow type, sharing memory wherever the layouts agree. It may
 * outlive the vector. Fails on what Arrow cannot hold: nanoseconds beyond 64 bits, a NULL key. */
PAIMON_API paimon_status paimon_vector_export(struct ArrowArray *out, const paimon_vector *vector,
                                              const paimon_type *type, paimon_error *err);

/* ---- Options and counters ---- */

typedef struct paimon_option {
  const char *key;
  const char *value;
} paimon_option;

/* What a read touched, and what it was able to leave alone. Later versions add to the end. */
typedef enum paimon_counter {
  PAIMON_MANIFESTS_READ,
  PAIMON_MANIFESTS_SKIPPED,
  PAIMON_PARTITIONS_READ,
  PAIMON_PARTITIONS_SKIPPED,
  PAIMON_BUCKETS_READ,
  PAIMON_BUCKETS_SKIPPED,
  PAIMON_FILES_READ,
  PAIMON_FILES_SKIPPED,
  PAIMON_ROW_GROUPS_READ,
  PAIMON_ROW_GROUPS_SKIPPED,
  PAIMON_PAGES_READ,
  PAIMON_PAGES_SKIPPED,
  PAIMON_ROWS_READ,
  PAIMON_ROWS_SKIPPED,
  PAIMON_BYTES_READ,
  PAIMON_BYTES_SKIPPED,
  PAIMON_ROWS_RETURNED,
  PAIMON_COUNTER_COUNT,
} paimon_counter;

/* ---- Context: what the tables of one application share ---- */

typedef struct paimon_context paimon_context;

PAIMON_API paimon_status paimon_context_new(paimon_context **out, paimon_error *err);
PAIMON_API void paimon_context_free(paimon_context *context);

/* The settings are "threads" (the workers of one reader; 0 for none), "memory" (what one operation
 * may buffer) and "cache", the last two in bytes or as "256 mb". */
PAIMON_API paimon_status paimon_context_set(paimon_context *context, const char *key,
                                            const char *value, paimon_error *err);
PAIMON_API paimon_status paimon_context_get(int64_t *out, paimon_context *context, const char *key,
                                            paimon_error *err);
/* With a "cache" of 0, work in progress still keeps up to 64 MiB. This drops it. */
PAIMON_API void paimon_context_trim(paimon_context *context);

/* ---- Tables ---- */

/* A table as it was when opened. Open it again to see later commits. */
typedef struct paimon_table paimon_table;

/* `location` is a path or file: URL of a table's directory, of that directory with a $name suffix
 * for a system table, of one data file, or of a directory of them. `options` are Paimon's, and
 * override the stored ones: "scan.snapshot-id", "branch" and so on. */
PAIMON_API paimon_status paimon_table_open(paimon_table **out, paimon_context *context,
                                           const char *location, const paimon_option *options,
                                           size_t option_count, paimon_error *err);
PAIMON_API void paimon_table_free(paimon_table *table);

/* A ROW of the columns. */
PAIMON_API const paimon_type *paimon_table_type(const paimon_table *table);
/* The directory that holds its schemas and snapshots, which is another for each branch. */
PAIMON_API const char *paimon_table_directory(const paimon_table *table);
/* It rises with each change of the table's columns or options. */
PAIMON_API int64_t paimon_table_schema_id(const paimon_table *table);
/* 0 if there is none. */
PAIMON_API int64_t paimon_table_snapshot_id(const paimon_table *table);
/* The rows in its files, before merging and deletion vectors; -1 if the snapshot does not say. */
PAIMON_API int64_t paimon_table_stored_rows(const paimon_table *table);

typedef enum paimon_key {
  PAIMON_PRIMARY_KEY,
  PAIMON_PARTITION_KEY,
  PAIMON_SORT_KEY, /* The primary key without partition columns: the order within a bucket. */
} paimon_key;

/* The number of columns in a key; `*columns` are their positions in the table's type. */
PAIMON_API size_t paimon_table_key(const paimon_table *table, paimon_key key,
                                   const size_t **columns);

/* ---- Catalogs ---- */

typedef struct paimon_names paimon_names;

/* The sorted names of the databases in a warehouse directory, or of the tables in `database`. */
PAIMON_API paimon_status paimon_catalog_list(paimon_names **out, const char *warehouse,
                                             const char *database, paimon_error *err);
PAIMON_API size_t paimon_names_count(const paimon_names *names);
PAIMON_API const char *paimon_names_at(const paimon_names *names, size_t index);
PAIMON_API void paimon_names_free(paimon_names *names);

/* The name of a system table, without the $; NULL past the last. */
PAIMON_API const char *paimon_system_table_name(size_t index);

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

/* ---- Streaming ---- */

/* Plans a table's changes one snapshot after another, including those committed after the table
 * was opened. Its splits are read like any others, with the builder that it was made from. */
typedef struct paimon_stream_scan paimon_stream_scan;

/* Paimon's `scan.mode`. The FULL ones begin with the rows of a snapshot, then follow the next. */
typedef enum paimon_startup {
  PAIMON_START_LATEST_FULL,
  PAIMON_START_COMPACTED_FULL,     /* The last compaction; the latest snapshot if there is none. */
  PAIMON_START_FROM_SNAPSHOT_FULL, /* Snapshot `start`; the earliest if that has expired. */
  PAIMON_START_LATEST,             /* The changes after the table's snapshot. */
  PAIMON_START_FROM_SNAPSHOT,      /* Those from snapshot `start` on. */
  PAIMON_START_FROM_TIMESTAMP,     /* Those retained from `start` on, in epoch milliseconds. */
} paimon_startup;

/* `builder` is of a table opened with the suffix $changes, whose first two columns are the
 * snapshot's id and the row kind. `consumer` may be NULL; if it has a recorded position, the scan
 * starts there instead. */
PAIMON_API paimon_status paimon_stream_scan_new(paimon_stream_scan **out,
                                                const paimon_read_builder *builder,
                                                paimon_startup startup, int64_t start,
                                                const char *consumer, paimon_error *err);
PAIMON_API void paimon_stream_scan_free(paimon_stream_scan *stream);
/* The splits of the next snapshot that has changes; none if there is no such snapshot yet. It never
 * waits. PAIMON_NOT_FOUND if the position has expired or lies beyond the table's end. A failure
 * leaves the position as it was. */
PAIMON_API paimon_status paimon_stream_scan_plan(paimon_scan **out, paimon_stream_scan *stream,
                                                 paimon_error *err);
/* The id of the next snapshot to plan; 0 while the start is open. */
PAIMON_API int64_t paimon_stream_scan_checkpoint(const paimon_stream_scan *stream);
PAIMON_API void paimon_stream_scan_restore(paimon_stream_scan *stream, int64_t checkpoint);
/* Records `checkpoint` as the position of the scan's consumer, if it has one. */
PAIMON_API paimon_status paimon_stream_scan_notify_checkpoint_complete(paimon_stream_scan *stream,
                                                                       int64_t checkpoint,
                                                                       paimon_error *err);
/* Records a consumer's position, which keeps that snapshot and later ones from expiring. Refuses
 * one that has expired already, or that lies beyond the next to be committed. */
PAIMON_API paimon_status paimon_table_consume(const paimon_table *table, const char *consumer,
                                              int64_t next_snapshot, paimon_error *err);

/* ---- Keeping a copy ---- */

/* Names the rows that a paimon_table has. It may be stored, and used by a later process. */
typedef struct paimon_bookmark {
  int64_t origin; /* Differs for a table made anew, whose field ids mean other columns. */
  int64_t snapshot_id;
  int64_t schema_id;
  int64_t highest_field_id;
  int64_t digest; /* Equal bookmarks mean equal rows, unless this is 0. */
} paimon_bookmark;

PAIMON_API paimon_status paimon_table_bookmark(paimon_bookmark *out, const paimon_table *table,
                                               paimon_error *err);
/* A table with the columns of $changes: as -D the records that `table` has lost since the bookmark,
 * then those that it has gained. Without a primary key they add up to the change of its rows; with
 * one, they have every key whose row may differ. A compaction shows on both sides.
 *
 * `*out` is NULL if only comparing all rows can tell, as after expiry, a rollback or a change of
 * types. Reading it fails with PAIMON_NOT_FOUND if the bookmark's snapshot expires meanwhile. */
PAIMON_API paimon_status paimon_table_difference(paimon_table **out, const paimon_table *table,
                                                 const paimon_bookmark *since, paimon_error *err);

/* ---- Making and changing tables ---- */

/* Makes an empty table. `definition` lists, between commas, columns and then any PRIMARY KEY (...)
 * and PARTITIONED BY (...), as in docs/sql.md; `options` are stored in the schema. Both are
 * validated as Java validates them. PAIMON_EXISTS if there is a table at `location` already. */
PAIMON_API paimon_status paimon_table_create(paimon_context *context, const char *location,
                                             const char *definition, const paimon_option *options,
                                             size_t option_count, paimon_error *err);
/* Fails with PAIMON_INVALID, naming the first difference, unless `definition` gives the table's
 * columns and keys. */
PAIMON_API paimon_status paimon_table_check_definition(const paimon_table *table,
                                                       const char *definition, paimon_error *err);
/* Takes back paimon_table_create, leaving at most the empty directory. PAIMON_CONFLICT if the table
 * has had a commit or any other change since. */
PAIMON_API paimon_status paimon_table_undo_create(const paimon_table *table, paimon_error *err);
/* Fails unless a schema may hold the option. An unknown key passes only with `allow_custom`, as it
 * does in paimon_table_create, and only if it is more than two edits from every known one. */
PAIMON_API paimon_status paimon_option_check_storable(paimon_option option, bool allow_custom,
                                                      paimon_error *err);
/* Whether `option` may override the table's own, and is not one that the table was made with. */
PAIMON_API paimon_status paimon_table_is_override(bool *out, const paimon_table *table,
                                                  paimon_option option, paimon_error *err);
/* Applies a change such as "ADD COLUMN note STRING" to the latest schema, and publishes the next.
 * `table` stays as it was. */
PAIMON_API paimon_status paimon_table_alter(const paimon_table *table, const char *change,
                                            paimon_error *err);
/* Compacts every bucket of the latest snapshot fully, even if the table is write-only, so that no
 * row waits unseen. `*snapshot_id` is the last that it published, or 0 if there was nothing to do.
 * `interrupted` may be NULL; see paimon_read_builder_set_interrupt. */
PAIMON_API paimon_status paimon_table_compact(int64_t *snapshot_id, const paimon_table *table,
                                              bool (*interrupted)(void *context), void *context,
                                              paimon_error *err);

/* ---- Writing ----
 *
 *   table -> write builder -> writes -> commit messages -> commit -> one snapshot */

/* Fails, naming the reason, on what we cannot write: the past, a system table, bare files, or a
 * table with an option that we do not honour. */
PAIMON_API paimon_status paimon_table_check_writable(const paimon_table *table, paimon_error *err);

/* The settings that the writes and the commit of one job share. */
typedef struct paimon_write_builder paimon_write_builder;

/* For a job that commits once, under a random user. */
PAIMON_API paimon_status paimon_write_builder_new_batch(paimon_write_builder **out,
                                                        const paimon_table *table,
                                                        paimon_error *err);
/* For a job that commits again and again, with rising identifiers. A NULL user is a random one. */
PAIMON_API paimon_status paimon_write_builder_new_stream(paimon_write_builder **out,
                                                         const paimon_table *table,
                                                         const char *commit_user,
                                                         paimon_error *err);
PAIMON_API void paimon_write_builder_free(paimon_write_builder *builder);
PAIMON_API const char *paimon_write_builder_commit_user(const paimon_write_builder *builder);
/* As paimon_write_overwrite, for the writes and commits made from now on. */
PAIMON_API paimon_status paimon_write_builder_set_overwrite(paimon_write_builder *builder,
                                                            const paimon_option *partition,
                                                            size_t count, paimon_error *err);

typedef enum paimon_row_kind {
  PAIMON_INSERT,
  PAIMON_UPDATE_BEFORE,
  PAIMON_UPDATE_AFTER,
  PAIMON_DELETE,
} paimon_row_kind;

/* Buffers rows and turns them into files that no snapshot names yet. It holds at most
 * `write-buffer-size`, or the context's "memory" if that is less.
 *
 * A call that refuses its rows (PAIMON_INVALID, PAIMON_UNSUPPORTED, PAIMON_EXISTS) changes nothing.
 * Once buffered rows could not be stored or merged, every later call fails the same way. */
typedef struct paimon_write paimon_write;
/* What one write has made ready for one commit. */
typedef struct paimon_commit_message paimon_commit_message;

PAIMON_API paimon_status paimon_write_new(paimon_write **out, const paimon_write_builder *builder,
                                          paimon_error *err);
/* Removes the files that it has not handed over in a message. */
PAIMON_API void paimon_write_free(paimon_write *write);

/* In the place of a bucket: the one that the table's rules give each row. */
#define PAIMON_ANY_BUCKET INT32_MIN

/* Writes a struct array with the table's columns, matched by name. It releases neither argument.
 * `kinds` has a paimon_row_kind for each row, or is NULL for inserts. A given `bucket` must be the
 * one that every row belongs to; in a dynamic table, the one that an assigner gave it. */
PAIMON_API paimon_status paimon_write_arrow(paimon_write *write, const struct ArrowArray *array,
                                            const struct ArrowSchema *schema, const int8_t *kinds,
                                            int32_t bucket, paimon_error *err);
/* The same for a batch of the table's type, from a reader or from builders. */
PAIMON_API paimon_status paimon_write_batch(paimon_write *write, const paimon_vector *batch,
                                            const int8_t *kinds, int32_t bucket, paimon_error *err);
/* Inserts a copy of one row of `columns`, which has a vector for each column of the table; those of
 * paimon_builder_vector will do, here and below. It is cheap enough to call for every row. */
PAIMON_API paimon_status paimon_write_row(paimon_write *write, const paimon_vector *const *columns,
                                          size_t row, paimon_error *err);

/* Makes the commit replace what the table holds. `partition` gives values, as text or NULL, for
 * some partition columns, and rows outside it are refused. With `dynamic-partition-overwrite`, the
 * default, a partitioned table loses only the partitions that get rows; otherwise all that match.
 * It does not go together with paimon_write_update or paimon_write_delete. */
PAIMON_API paimon_status paimon_write_overwrite(paimon_write *write, const paimon_option *partition,
                                                size_t count, paimon_error *err);

/* Writes and syncs all that is buffered, and hands the files over. Marks and views end here. The
 * write of a stream builder then goes on with the next commit's rows. No compaction is ever left
 * running to wait for: the commit does what is due before it returns. */
PAIMON_API paimon_status paimon_write_prepare_commit(paimon_commit_message **out,
                                                     paimon_write *write, paimon_error *err);
/* Whether committing it would change nothing. */
PAIMON_API bool paimon_commit_message_is_empty(const paimon_commit_message *message);
/* Leaves its files alone; see paimon_commit_abort. */
PAIMON_API void paimon_commit_message_free(paimon_commit_message *message);

/* ---- Writing as a transaction ---- */

/* Marks form a stack, and count from 0. Setting one costs no I/O. */
PAIMON_API paimon_status paimon_write_mark(size_t *out, paimon_write *write, paimon_error *err);
/* Undoes all since the mark, files included. The mark stays; later ones go. */
PAIMON_API paimon_status paimon_write_rollback(paimon_write *write, size_t mark, paimon_error *err);
/* Forgets the mark and all later ones. */
PAIMON_API void paimon_write_release(paimon_write *write, size_t mark);

/* The builder's table with the changes so far, to be read like any table. Later writes do not show
 * in it; reading it may fail after a rollback or paimon_write_free has removed its files. While
 * nothing changes, it is the same handle each time. The caller frees each. */
PAIMON_API paimon_status paimon_write_view(paimon_table **out, paimon_write *write,
                                           paimon_error *err);

/* Declares that the rows written follow from rows read. The commit then fails with PAIMON_CONFLICT
 * if another has written to one of the same buckets of a primary-key table since the builder's
 * snapshot. paimon_write_contains, _update and _delete imply it. */
PAIMON_API void paimon_write_depend_on_snapshot(paimon_write *write);

/* Fails as update and delete would while committed rows wait unseen, and implies nothing. */
PAIMON_API paimon_status paimon_write_check_editable(paimon_write *write, paimon_error *err);

/* Whether the table, with the changes so far, has the primary key of this row. False for a table
 * with no key. Like update and delete, it is refused while committed rows wait unseen. */
PAIMON_API paimon_status paimon_write_contains(bool *out, paimon_write *write,
                                               const paimon_vector *const *columns, size_t row,
                                               paimon_error *err);

/* Below, `locator` is a PAIMON_ROW_LOCATOR read from `view`, which is the builder's table or a view
 * of this write with no rollback since. Going in the order of the scan is fastest. */

/* The row as a reader gives it: row `*row` of `*batch`, which has the table's type and is borrowed
 * until the next call on the write. */
PAIMON_API paimon_status paimon_write_fetch(const paimon_vector **batch, size_t *row,
                                            paimon_write *write, const paimon_table *view,
                                            int64_t locator, paimon_error *err);
/* These two do nothing to a row that one of them has changed through the same view. They are
 * refused by name where the merge engine would not give the result asked for. */
PAIMON_API paimon_status paimon_write_delete(paimon_write *write, const paimon_table *view,
                                             int64_t locator, paimon_error *err);
/* A NULL among `columns` keeps the stored value. If the row moves to a primary key that exists, it
 * takes that row's place if `replace`, and otherwise the call fails with PAIMON_EXISTS. */
PAIMON_API paimon_status paimon_write_update(paimon_write *write, const paimon_table *view,
                                             int64_t locator, const paimon_vector *const *columns,
                                             size_t row, bool replace, paimon_error *err);

/* ---- Sharing rows out among several writes ---- */

/* Tells which of `writer_count` writes should take each row, so that a bucket has one writer. */
typedef struct paimon_write_selector paimon_write_selector;

/* `*out` is NULL for unaware and postpone tables, where any write may take any row. In a dynamic
 * table the selector is the bucket assigner: it gives each new key a bucket and remembers it, so
 * all writes must share one, and pass on the buckets that it gives. Threads may share it. */
PAIMON_API paimon_status paimon_write_selector_new(paimon_write_selector **out,
                                                   const paimon_write_builder *builder,
                                                   int32_t writer_count, paimon_error *err);
PAIMON_API void paimon_write_selector_free(paimon_write_selector *selector);
/* Fills `writers` and `buckets`, either of which may be NULL, for each row of the array. */
PAIMON_API paimon_status paimon_write_selector_select(int32_t *writers, int32_t *buckets,
                                                      paimon_write_selector *selector,
                                                      const struct ArrowArray *array,
                                                      const struct ArrowSchema *schema,
                                                      paimon_error *err);

/* ---- Committing ---- */

typedef struct paimon_commit paimon_commit;

/* The identifier of a batch builder's commit, whatever is passed. */
#define PAIMON_BATCH_IDENTIFIER INT64_MAX

PAIMON_API paimon_status paimon_commit_new(paimon_commit **out, const paimon_write_builder *builder,
                                           paimon_error *err);
/* Removes the manifests of a commit that was staged and never published. */
PAIMON_API void paimon_commit_free(paimon_commit *commit);

/* Publishes messages, from any writes to the same table, as one snapshot; or none, if they change
 * nothing. A lost race is retried. PAIMON_CONFLICT means that nothing was published; it is also the
 * answer if the same user has committed this identifier meanwhile. Then, unless the table is
 * write-only, compacts what is due in a snapshot of its own. A batch builder's commit works once.
 */
PAIMON_API paimon_status paimon_commit_commit(paimon_commit *commit, int64_t identifier,
                                              paimon_commit_message *const *messages, size_t count,
                                              paimon_error *err);
/* The same in two steps. The first checks for conflicts, and writes and syncs all but the snapshot,
 * so that the second seldom fails. */
PAIMON_API paimon_status paimon_commit_stage(paimon_commit *commit, int64_t identifier,
                                             paimon_commit_message *const *messages, size_t count,
                                             paimon_error *err);
PAIMON_API paimon_status paimon_commit_publish(paimon_commit *commit, paimon_error *err);
/* The snapshot that the last commit published, or 0. */
PAIMON_API int64_t paimon_commit_snapshot_id(const paimon_commit *commit);
/* Lets the compaction after a commit be stopped, unless rows or their changelog wait for it. */
PAIMON_API void paimon_commit_set_interrupt(paimon_commit *commit,
                                            bool (*interrupted)(void *context), void *context);
/* Why the compaction after the last commit failed, or NULL. That never fails the commit. */
PAIMON_API const paimon_error *paimon_commit_compaction_error(const paimon_commit *commit);

/* For recovery: commits, unless the user has committed this identifier or a later one. */
PAIMON_API paimon_status paimon_commit_filter_and_commit(bool *committed, paimon_commit *commit,
                                                         int64_t identifier,
                                                         paimon_commit_message *const *messages,
                                                         size_t count, paimon_error *err);
/* Removes the files of messages, except those that were or may have been published. So it is safe
 * after any failure. */
PAIMON_API void paimon_commit_abort(paimon_commit_message *const *messages, size_t count);

/* Whether `user` has committed `identifier` or a later one, as of now. Fails with PAIMON_NOT_FOUND
 * if no snapshot is the user's and another program has expired earlier ones, which might have been.
 */
PAIMON_API paimon_status paimon_table_was_committed(bool *out, const paimon_table *table,
                                                    const char *user, int64_t identifier,
                                                    paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
