/* The interface of a file format: one pm_format, which registry.c lists. This header describes
 * reading; writer.h describes the format's `writer` member.
 *
 * A file is a series of groups (row groups, stripes or blocks). Rows are numbered from the start of
 * the file. A format parses the footer, says which rows a predicate cannot rule out, and decodes
 * one column of a few rows at a time. Filtering is done in engine/read, which decodes the other
 * columns only for the rows that pass. A format's errors state the cause, and the caller adds the
 * file's name. */
#pragma once

#include "engine/base/options/option_table.h"
#include "engine/data/predicate/predicate.h"
#include "engine/format/writer.h"
#include "engine/io/cache/prefetch.h"

/* The counters of one scan, which its threads share. */
typedef struct pm_counters {
  _Atomic int64_t values[PAIMON_COUNTER_COUNT];
} pm_counters;

/* `counters` may be NULL. */
static inline void pm_count(pm_counters *counters, paimon_counter counter, int64_t amount) {
  if (counters != NULL) {
    atomic_fetch_add_explicit(&counters->values[counter], amount, memory_order_relaxed);
  }
}

typedef struct pm_format pm_format;

/* A parsed footer. It is the first member of a format's own struct, is shared through the cache,
 * and does not keep the file open. */
typedef struct pm_footer {
  pm_object object;
  const pm_format *format; /* Set by pm_footer_load. */
  size_t size;             /* The bytes of memory that it takes in the cache. */
  size_t group_count;
  const int64_t *group_starts; /* The first row of each group, then the file's row count. */
  /* A hash of the file's schema, or 0. Files with the same schema share cached work by it. */
  uint64_t schema_hash;
  pm_slice arrow_schema; /* The value of the file's metadata key ARROW:schema, if it has one. */
  /* Whether the program that wrote the file is known never to store a primary key twice in it. Old
   * versions of pypaimon did; see engine/scan/repeats.h. */
  bool writer_merges_keys;
} pm_footer;

static inline int64_t pm_footer_rows(const pm_footer *footer) {
  return footer->group_starts[footer->group_count];
}

/* Says what to read from a file. What it points to must outlive the group readers opened on it. */
typedef struct pm_source {
  pm_file *file;
  const pm_footer *footer;
  /* A ROW of the wanted columns, each found by name, as are the fields of nested ROWs; what the
   * file lacks reads as NULL. Values are converted to these types from any stored type that holds
   * the same kind of value: integers and floats of another width, decimals in another physical
   * form, timestamps in another unit (rounding down). A BLOB is read as bytes, and a VARIANT as a
   * ROW of its two fields. */
  const paimon_type *columns;
  const pm_options *options; /* The table's options, or NULL. */
  pm_cache *cache;           /* May be NULL. */
  /* Whether to add decoded pages to the cache. Readers search the cache even if this is false. */
  bool keep_pages;
  /* Whether the read is likely to end in the middle of a page, whose rest is then not needed. */
  bool stops_early;
  /* Counts the bytes and pages read. A page is the least that a format can skip. May be NULL. */
  pm_counters *counters;
} pm_source;

/* Keeps a window of large values from being decoded whole. A format checks it as it goes, and gives
 * up once a column has outgrown it. The caller then opens the group again, and asks for fewer rows.
 * Between two checks, a format may decode as much as it has to hold anyway, such as a page. */
typedef struct pm_size_limit {
  size_t bytes;
  bool was_exceeded;
} pm_size_limit;

/* Fails if `size` bytes exceed `limit`, which may be NULL. */
static inline paimon_status pm_size_limit_check(pm_size_limit *limit, uint64_t size,
                                                paimon_error *err) {
  if (limit == NULL || size <= limit->bytes) {
    return PAIMON_OK;
  }
  limit->was_exceeded = true;
  return pm_unsupported(err, "too many large values were read at once");
}

/* The same for the strings and list items of `values`, which may be NULL. */
paimon_status pm_size_limit_check_vector(pm_size_limit *limit, const paimon_vector *values,
                                         paimon_error *err);

/* The rows that are wanted of one column: `count` rows from `start` on, or some of them. */
typedef struct pm_window {
  int64_t start;
  size_t count; /* Never 0. */
  /* If not NULL, only the rows `start + picks[i]` are wanted: at least one, in ascending order. */
  const uint32_t *picks;
  size_t pick_count;
  pm_size_limit *limit; /* May be NULL. */
} pm_window;

static inline size_t pm_window_wanted(const pm_window *window) {
  return window->picks != NULL ? window->pick_count : window->count;
}

/* Gives the rows that `window` wants. Row 0 of the vector `rows` is the file's row `start`. */
static inline paimon_status pm_window_take(paimon_vector **out, const paimon_vector *rows,
                                           const pm_window *window, paimon_error *err) {
  if (window->picks != NULL) {
    return pm_vector_take(out, rows, window->picks, window->pick_count, err);
  }
  *out = pm_retain(rows);
  return PAIMON_OK;
}

/* Decodes the columns of one group, on one thread at a time. */
typedef struct pm_group_reader pm_group_reader;

/* Receives a batch of a file's rows. It may keep the batch with pm_retain. */
typedef paimon_status (*pm_batch_visitor)(const paimon_vector *batch, void *context,
                                          paimon_error *err);

/* A filter on one column's raw bytes, applied before the rest of a row is decoded. */
typedef struct pm_row_prefilter {
  const char *field; /* The name of a top-level string or binary column. */
  paimon_status (*test)(bool *wanted, pm_slice value, void *context, paimon_error *err);
  void *context;
} pm_row_prefilter;

/* What the files of a format can hold. */
typedef enum pm_format_content {
  /* Rows of named columns: data files, changelogs, and files that belong to no table. */
  PM_HOLDS_ROWS = 1 << 0,
  PM_HOLDS_BLOBS = 1 << 1, /* The values of one BLOB column, which the file does not name. */
  PM_HOLDS_SHREDDED_MAPS = 1 << 2,
  PM_HOLDS_SHREDDED_VARIANTS = 1 << 3,
} pm_format_content;

/* How a format changes values between writing and reading, such as by trimming text. Sort order,
 * hashes, indexes and statistics reflect the values before that change, so they could rule out a
 * row that matches as it is read. Code that relies on them asks here first, through registry.h. */
typedef struct pm_value_changes {
  /* Whether a value of this type may be read back as another value. */
  bool (*may_change)(const paimon_type *type);
  /* Whether the values that pass `leaf`, a condition on one column, are all read as written. */
  bool (*keeps_values)(const pm_leaf *leaf, const paimon_type *type);
  /* Widens the bounds that a manifest records for a file, so that they cover the values read. */
  void (*widen_bounds)(pm_bounds *bounds, const paimon_type *type);
} pm_value_changes;

struct pm_format {
  const char *name;  /* As in `file.format`, and as the extension of file names. */
  const char *title; /* As in messages. */
  unsigned holds;    /* A set of pm_format_content. */
  /* Whether a reader reaches a row in the middle of a group without decoding those before it. */
  bool seeks;
  bool footer_reads_whole_file;    /* Whether `read_footer` goes through the whole file. */
  const pm_value_changes *changes; /* NULL if every value is read back as it was written. */
  const pm_format_writer *writer;  /* NULL if we only read the format. */

  /* A file that starts with `head`, or ends with one of `tails`, is of this format. Each has up to
   * 8 bytes, or is NULL. They identify files whose names do not. */
  const char *head;
  const char *tails[2];

  /* `cache`, which may be NULL, is for parts that many files share, such as a parsed schema. */
  paimon_status (*read_footer)(pm_footer **out, pm_file *file, pm_cache *cache, paimon_error *err);
  /* Gives the file's columns as a ROW, with field ids by position, to read it without a table. */
  paimon_status (*describe)(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                            paimon_error *err);
  /* Detects a renamed column. If no column has the field's name but one has its id, it gives that
   * column's name, and otherwise an empty slice. NULL if the format records no field ids. */
  pm_slice (*other_name)(const pm_footer *footer, const pm_field *field);
  /* Narrows `rows`, which lie in `group`, to those for which `predicate` may hold, by statistics,
   * indexes, Bloom filters and dictionaries. The predicate's columns are `source->columns`. Counts
   * the pages that it rules out. NULL if the format has nothing to prune by. */
  paimon_status (*prune)(pm_ranges *rows, const pm_source *source, size_t group,
                         const pm_predicate *predicate, paimon_error *err);
  /* Opening must be cheap: a column should cost nothing until it is read. */
  paimon_status (*open_group)(pm_group_reader **out, const pm_source *source, size_t group,
                              paimon_error *err);
  /* Decodes exactly the rows that `window` wants; strings may stay dictionary-encoded. Successive
   * windows of a column lie in the group, ascend and do not overlap, but may leave gaps. For one
   * batch, the caller may read the columns in any order and skip some. Their windows have the same
   * `start` and `count`, but their `picks` may differ. */
  paimon_status (*read_column)(paimon_vector **out, pm_group_reader *reader, size_t column,
                               const pm_window *window, paimon_error *err);
  /* Estimates how many stored bytes `read_column` would decompress to give `row`, without reading
   * the file. It is 0 if they are cached, or if the column is best left to this reader. Otherwise a
   * new reader of the group can read the row as quickly. This member may be NULL. */
  size_t (*row_cost)(pm_group_reader *reader, size_t column, int64_t row);
  /* Accepts NULL. */
  void (*close_group)(pm_group_reader *reader);
  /* Like pm_source_visit, but may leave out rows that fail `prefilter`. Before it visits a batch,
   * it appends the file's row number for each row of the batch to `numbers`, as int64_t. This
   * member is NULL unless the format can skip a row much faster than it decodes one. */
  paimon_status (*visit_prefiltered)(const pm_source *source, const pm_row_prefilter *prefilter,
                                     pm_buffer *numbers, pm_batch_visitor visit, void *context,
                                     paimon_error *err);
  /* Whether a row stores no blob, and means "keep the value that an older file has for this row".
   * Such a row reads as NULL here. Required with PM_HOLDS_BLOBS. */
  bool (*is_placeholder)(const pm_footer *footer, int64_t row);

  /* The next two members append pm_span items to `spans`, so that a remote file can be prefetched.
   * The spans are hints, and may be wrong or incomplete. Both members may be NULL. */

  /* Lists the byte ranges that `prune` and `locate` will read. `predicate` may be NULL. */
  void (*locate_indexes)(pm_buffer *spans, const pm_source *source, size_t group,
                         const pm_predicate *predicate);
  /* Lists the byte ranges that `read_column` will read for `rows`, which lie in `group`. */
  void (*locate)(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                 const pm_ranges *rows);
};

static inline bool pm_format_holds(const pm_format *format, pm_format_content content) {
  return format != NULL && (format->holds & content) != 0;
}

/* Loads the footer of `file`, from the cache if it is there. If `format` is NULL, the file's magic
 * bytes decide the format. */
paimon_status pm_footer_load(pm_footer **out, pm_file *file, const pm_format *format,
                             pm_cache *cache, paimon_error *err);
/* Like pm_footer_load, but the footer bypasses the cache. It suits a file that is read once. */
paimon_status pm_footer_read(pm_footer **out, pm_file *file, const pm_format *format,
                             pm_cache *cache, paimon_error *err);

/* Adds the bytes that pm_footer_load is likely to read to `prefetch`, if `file` supports that. */
void pm_footer_prefetch(pm_prefetch *prefetch, pm_file *file, const pm_format *format,
                        pm_cache *cache);

/* Calls `visit` with all of a file's rows, in order. */
paimon_status pm_source_visit(const pm_source *source, pm_batch_visitor visit, void *context,
                              paimon_error *err);
