/* Loads manifest lists, manifests and index manifests, which say what files make up a snapshot. We
 * call each record of such a file a line. */
#pragma once

#include "engine/base/held.h"
#include "engine/format/format.h"
#include "engine/meta/store.h"

/* The minimums and maximums of some columns, each as a BinaryRow, and their null counts. */
typedef struct pm_stats {
  pm_slice min;
  pm_slice max;
  const int64_t *null_counts; /* -1 where unknown. */
  size_t null_count_count;
} pm_stats;

/* In these structs a number that the file leaves NULL is -1, and a string or list is NULL. */

/* A line of a manifest list. */
typedef struct pm_manifest_meta {
  pm_manifest_name file;
  int64_t added;
  int64_t deleted;
  pm_stats partition_stats;
  int64_t schema_id;
  /* Whether the two members below are known. -1 cannot mean unknown here: it is a valid bucket. */
  bool has_buckets;
  int32_t min_bucket;
  int32_t max_bucket;
  int32_t min_level;
  int32_t max_level;
  int64_t min_row_id;
  int64_t max_row_id;
  int32_t total_buckets; /* The number of buckets if all entries agree; otherwise not positive. */
  pm_names extra_files;  /* Files beside the manifest that belong to it, such as an index. */
} pm_manifest_meta;

enum { PM_SOURCE_APPEND, PM_SOURCE_COMPACT };

/* A data file has fewer than 2^36 rows, so that a row's position fits into part of a rowid. */
#define PM_POSITION_BITS 36

typedef struct pm_data_file {
  const char *name;
  int64_t size;
  int64_t rows; /* -1 for a file that was only listed (bare/bare_files.h). */
  pm_slice min_key;
  pm_slice max_key;
  pm_stats key_stats;
  pm_stats value_stats;
  int64_t min_sequence;
  int64_t max_sequence;
  int64_t schema_id;
  int32_t level;
  pm_names extra_files;
  int64_t creation_time;
  int64_t delete_rows;
  pm_slice embedded_index;
  int32_t source;
  pm_names stats_columns;
  const char *external_path;
  int64_t first_row_id;
  pm_names write_columns;
  /* A sequence number for each column (`data-evolution.enabled`). We only copy these, unread. */
  const int64_t *column_sequences;
  size_t column_sequence_count;
} pm_data_file;

/* The names of the columns that a file holds, out of the `schema` that it was written with. `items`
 * is NULL if it holds all of them. */
static inline const pm_names *pm_written_columns(const pm_data_file *file,
                                                 const pm_schema *schema) {
  return file->write_columns.items != NULL ? &file->write_columns : &schema->usual_columns;
}

/* A line of a manifest. */
typedef struct pm_entry {
  bool deletes;
  pm_slice partition;
  int32_t bucket;
  int32_t total_buckets;
  pm_data_file file;
} pm_entry;

/* The place in an index file of one data file's deletion vector. */
typedef struct pm_deletion_range {
  const char *data_file;
  int64_t offset;
  int64_t length;
  int64_t cardinality;
} pm_deletion_range;

/* A line of an index manifest. */
typedef struct pm_index_entry {
  bool deletes;
  pm_slice partition;
  int32_t bucket;
  const char *type; /* HASH, DELETION_VECTORS, or that of a global index. */
  const char *name;
  int64_t size;
  int64_t rows;
  const pm_deletion_range *ranges;
  size_t range_count;
  const char *external_path;
  /* The `_GLOBAL_INDEX` column of the batch that held the line, and the line's row in it. */
  const paimon_vector *global;
  size_t global_row;
} pm_index_entry;

typedef enum pm_manifest_kind {
  PM_MANIFEST_LIST,    /* Of pm_manifest_meta. */
  PM_MANIFEST_ENTRIES, /* Of pm_entry. */
  PM_MANIFEST_INDEX,   /* Of pm_index_entry. */
} pm_manifest_kind;

/* The lines of one file. Reference-counted (engine/base/object.h). */
typedef struct pm_manifest {
  pm_object object;
  pm_arena arena;
  pm_buffer lines; /* Read with PM_ITEMS. */
  size_t count;
  pm_held batches;
  size_t left_out; /* The number of the file's lines that a prefilter left out. */
  /* If lines were left out: the position in the file of each of `lines`, as an int64. */
  pm_buffer numbers;
} pm_manifest;

static inline int64_t pm_manifest_line_number(const pm_manifest *manifest, size_t line) {
  return manifest->numbers.size > 0 ? PM_ITEMS(manifest->numbers, int64_t)[line] : (int64_t)line;
}

/* Lets decoding skip the entries of unwanted partitions. Some of those may still be loaded. */
typedef struct pm_partition_prefilter {
  paimon_status (*test)(bool *wanted, pm_slice partition, void *context, paimon_error *err);
  void *context;
} pm_partition_prefilter;

paimon_status pm_manifest_new(pm_manifest **out, paimon_error *err);
/* Decodes a file in any format. `prefilter` must be NULL unless `kind` is PM_MANIFEST_ENTRIES, and
 * is asked once at most for each partition. `cache`, if not NULL, keeps only the file's columns. */
paimon_status pm_manifest_decode(pm_manifest **out, pm_file *file, pm_manifest_kind kind,
                                 const pm_partition_prefilter *prefilter, pm_cache *cache,
                                 paimon_error *err);
/* Loads a file through the cache, and checks its size. A NULL name gives an empty manifest. */
paimon_status pm_manifest_load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                               pm_manifest_name name, paimon_error *err);
/* Loads several files, in parallel if they are remote or large. `out` starts as NULLs, and the
 * caller releases each item, after a failure too. `prefilter` must be NULL unless the files hold
 * entries. It is called on any thread, but on one at a time. */
paimon_status pm_manifests_load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                                const pm_manifest_name *names, size_t count,
                                const pm_partition_prefilter *prefilter, paimon_error *err);

/* The columns of each kind of file, as Java 2.1 writes them; NULL when out of memory. */
const paimon_type *pm_manifest_columns(pm_arena *arena, pm_manifest_kind kind);

/* Appends the fields that identify a file. They are equal in the entries that add and delete it. */
void pm_entry_identity(pm_buffer *out, const pm_entry *entry);
