/* Reading and writing single Mosaic files, with batches in the Arrow C Data Interface. Mosaic is
 * Paimon's format for wide tables (docs/mosaic.md). Its "buckets" are groups of columns.
 *
 * A call may spread its work over threads, but the read or write callback runs only on the calling
 * thread. The file that is written is the same with any number of threads. */
#ifndef PAIMONLITE_PAIMON_MOSAIC_H
#define PAIMONLITE_PAIMON_MOSAIC_H

#include "paimon_data.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Row groups ---- */

/* The statistics of one column in one row group. `min` and `max` are as the file stores them: a
 * number is big-endian, and a string is its bytes. Both are NULL if every row is NULL. Our writer
 * leaves NaN out of them unless the column has no other value; another writer may not. */
typedef struct paimon_mosaic_statistics {
  const char *column;
  uint64_t null_count;
  const uint8_t *min;
  size_t min_size;
  const uint8_t *max;
  size_t max_size;
} paimon_mosaic_statistics;

/* The row groups of a file, borrowed from its reader or writer. */
typedef struct paimon_mosaic_groups paimon_mosaic_groups;

/* `group` and `index` must be below their counts. Statistics are in the order of column names. */
PAIMON_API size_t paimon_mosaic_groups_count(const paimon_mosaic_groups *groups);
PAIMON_API size_t paimon_mosaic_groups_rows(const paimon_mosaic_groups *groups, size_t group);
PAIMON_API size_t paimon_mosaic_groups_statistics_count(const paimon_mosaic_groups *groups,
                                                        size_t group);
PAIMON_API paimon_mosaic_statistics
paimon_mosaic_groups_statistics(const paimon_mosaic_groups *groups, size_t group, size_t index);

/* ---- Writing ---- */

typedef enum paimon_mosaic_compression {
  PAIMON_MOSAIC_UNCOMPRESSED = 0,
  PAIMON_MOSAIC_ZSTD = 1,
} paimon_mosaic_compression;

/* Settings for a writer. Start from paimon_mosaic_default_options, whose values are in brackets. */
typedef struct paimon_mosaic_options {
  uint32_t bucket_count;                 /* [0, which means 100] At most one for each column. */
  paimon_mosaic_compression compression; /* [zstd] */
  int32_t zstd_level;                    /* [1] */
  uint32_t threads;                      /* [0, which means one per processor, up to 16] */
  /* [256 MiB] A row group ends after the batch that brings its unencoded size to this. */
  uint64_t row_group_bytes;
  uint32_t dictionary_bytes;   /* [32 KiB] The most bytes in a column's dictionary. */
  uint32_t dictionary_entries; /* [255] The most values in a column's dictionary. */
  /* [32 KiB] If a bucket's columns are on average this large, each is stored as a separate page. */
  uint32_t page_threshold_bytes;
  const char *const *statistics_columns; /* [none] */
  size_t statistics_column_count;
} paimon_mosaic_options;

PAIMON_API paimon_mosaic_options paimon_mosaic_default_options(void);

/* Appends `size` bytes to the file. Returns 0, or on failure an errno value. */
typedef int (*paimon_mosaic_write_callback)(void *context, const void *data, size_t size);

typedef struct paimon_mosaic_writer paimon_mosaic_writer;

/* Starts a file. `schema` is a struct of the columns, and `options` may be NULL. Neither has to
 * outlive the call. Time zones and the names of list and map fields are stored. Large and
 * dictionary-encoded arrays read back as plain ones, and unsigned integers as a wider type.
 * Timestamps in seconds and times finer than milliseconds are refused. */
PAIMON_API paimon_status paimon_mosaic_writer_open(paimon_mosaic_writer **out,
                                                   const struct ArrowSchema *schema,
                                                   const paimon_mosaic_options *options,
                                                   paimon_mosaic_write_callback callback,
                                                   void *context, paimon_error *err);
/* Adds the rows of a struct array. Its `schema` has the writer's columns, in any order and in any
 * Arrow form of their types. The caller keeps and releases both. A batch that does not fit the
 * columns fails with PAIMON_INVALID and changes nothing. After any other failure, here or in
 * closing, every later call fails the same way. */
PAIMON_API paimon_status paimon_mosaic_writer_write(paimon_mosaic_writer *writer,
                                                    const struct ArrowArray *batch,
                                                    const struct ArrowSchema *schema,
                                                    paimon_error *err);
/* Estimates the size that the file would have if it were closed now. After closing it is exact. */
PAIMON_API uint64_t paimon_mosaic_writer_estimated_size(const paimon_mosaic_writer *writer);
/* Writes the rest of the file. Calling it again does no harm. */
PAIMON_API paimon_status paimon_mosaic_writer_close(paimon_mosaic_writer *writer,
                                                    paimon_error *err);
/* Returns the row groups that were written. The list is empty until the writer is closed. */
PAIMON_API const paimon_mosaic_groups *paimon_mosaic_writer_groups(
    const paimon_mosaic_writer *writer);
/* Frees the writer without finishing the file. */
PAIMON_API void paimon_mosaic_writer_free(paimon_mosaic_writer *writer);

/* ---- Reading ---- */

/* Copies exactly `size` bytes at `offset` into `to`. Returns 0, or on failure an errno value. */
typedef int (*paimon_mosaic_read_callback)(void *context, void *to, uint64_t offset, size_t size);

typedef struct paimon_mosaic_reader paimon_mosaic_reader;

/* Reads the schema and the index of a file of `size` bytes. */
PAIMON_API paimon_status paimon_mosaic_reader_open(paimon_mosaic_reader **out,
                                                   paimon_mosaic_read_callback callback,
                                                   void *context, uint64_t size, paimon_error *err);
/* Sets the number of threads. The default, 0, means one for each processor, up to 16. */
PAIMON_API void paimon_mosaic_reader_set_threads(paimon_mosaic_reader *reader, uint32_t threads);
PAIMON_API const paimon_mosaic_groups *paimon_mosaic_reader_groups(
    const paimon_mosaic_reader *reader);
/* Chooses the columns of later batches, and their order. With no columns, a batch has only a row
 * count. The default is all columns, in the order that the writer was given. An unknown name fails
 * with PAIMON_NOT_FOUND and changes nothing. */
PAIMON_API paimon_status paimon_mosaic_reader_project(paimon_mosaic_reader *reader,
                                                      const char *const *columns, size_t count,
                                                      paimon_error *err);
/* Gives the schema of the batches, as a struct that the caller releases. */
PAIMON_API paimon_status paimon_mosaic_reader_schema(struct ArrowSchema *out,
                                                     const paimon_mosaic_reader *reader,
                                                     paimon_error *err);
/* Reads `count` rows of a row group, at most 2^26, from row `start` on. The caller releases the
 * struct array, which may outlive the reader. If you read the parts of a row group in ascending
 * order, it is fetched and decompressed only once. */
PAIMON_API paimon_status paimon_mosaic_reader_read(struct ArrowArray *out,
                                                   paimon_mosaic_reader *reader, size_t group,
                                                   size_t start, size_t count, paimon_error *err);
PAIMON_API void paimon_mosaic_reader_free(paimon_mosaic_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
