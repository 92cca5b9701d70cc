/* libpaimonlite: single Mosaic files from C, through the Arrow C Data Interface.
 *
 * The conventions are those of paimon.h. A reader or writer is for one thread at a time. It may
 * start threads within a call, but its callback runs only on the thread that made the call. */
#ifndef PAIMONLITE_PAIMON_MOSAIC_H
#define PAIMONLITE_PAIMON_MOSAIC_H

#include "paimon_data.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Row groups ---- */

/* One column in one row group. Bounds are big-endian as in the file, and a string is its bytes;
 * they are NULL if every row is. They leave out NaN, but another writer's may be NaN. */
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

/* Start from paimon_mosaic_default_options, which gives the values in brackets. */
typedef struct paimon_mosaic_options {
  uint32_t bucket_count;                 /* [0], for 100; never more than there are columns. */
  paimon_mosaic_compression compression; /* [zstd] */
  int32_t zstd_level;                    /* [1] */
  uint32_t threads;                      /* [0], for one for each processor, up to 16. */
  uint64_t row_group_bytes;      /* [256 MiB] Unencoded; it ends after the batch that fills it. */
  uint32_t dictionary_bytes;     /* [32 KiB] */
  uint32_t dictionary_entries;   /* [255] */
  uint32_t page_threshold_bytes; /* [32 KiB] The mean column size from which a bucket is paged. */
  const char *const *statistics_columns; /* [none] */
  size_t statistics_column_count;
} paimon_mosaic_options;

PAIMON_API paimon_mosaic_options paimon_mosaic_default_options(void);

/* Takes the next `size` bytes of the file. Returns 0, or on failure an errno value. */
typedef int (*paimon_mosaic_write_callback)(void *context, const void *data, size_t size);

typedef struct paimon_mosaic_writer paimon_mosaic_writer;

/* `schema` is a struct of the columns. It and `options`, which may be NULL, are not kept. */
PAIMON_API paimon_status paimon_mosaic_writer_open(paimon_mosaic_writer **out,
                                                   const struct ArrowSchema *schema,
                                                   const paimon_mosaic_options *options,
                                                   paimon_mosaic_write_callback callback,
                                                   void *context, paimon_error *err);
/* Adds a struct array, whose own `schema` has the writer's columns in any order and in any Arrow
 * form of their types. Neither is kept or released. A batch that does not fit the columns is
 * PAIMON_INVALID and changes nothing; after any other failure, here or in closing, every later call
 * fails the same way. */
PAIMON_API paimon_status paimon_mosaic_writer_write(paimon_mosaic_writer *writer,
                                                    const struct ArrowArray *batch,
                                                    const struct ArrowSchema *schema,
                                                    paimon_error *err);
/* About how large the file would be if it were closed now; once it is, exactly. */
PAIMON_API uint64_t paimon_mosaic_writer_estimated_size(const paimon_mosaic_writer *writer);
/* Writes the rest of the file. May be repeated. */
PAIMON_API paimon_status paimon_mosaic_writer_close(paimon_mosaic_writer *writer,
                                                    paimon_error *err);
/* There are none until the writer is closed. */
PAIMON_API const paimon_mosaic_groups *paimon_mosaic_writer_groups(
    const paimon_mosaic_writer *writer);
/* Does not close. */
PAIMON_API void paimon_mosaic_writer_free(paimon_mosaic_writer *writer);

/* ---- Reading ---- */

/* Stores exactly `size` bytes from `offset`. Returns 0, or on failure an errno value. */
typedef int (*paimon_mosaic_read_callback)(void *context, void *to, uint64_t offset, size_t size);

typedef struct paimon_mosaic_reader paimon_mosaic_reader;

/* Reads the schema and the index of a file of `size` bytes. */
PAIMON_API paimon_status paimon_mosaic_reader_open(paimon_mosaic_reader **out,
                                                   paimon_mosaic_read_callback callback,
                                                   void *context, uint64_t size, paimon_error *err);
/* The default, 0, is one for each processor, up to 16. */
PAIMON_API void paimon_mosaic_reader_set_threads(paimon_mosaic_reader *reader, uint32_t threads);
PAIMON_API const paimon_mosaic_groups *paimon_mosaic_reader_groups(
    const paimon_mosaic_reader *reader);
/* Makes batches hold these columns, in this order; none gives only a row count. Until then they
 * hold all, in the order that the writer was given. An unknown name is PAIMON_NOT_FOUND and changes
 * nothing. */
PAIMON_API paimon_status paimon_mosaic_reader_project(paimon_mosaic_reader *reader,
                                                      const char *const *columns, size_t count,
                                                      paimon_error *err);
/* The schema of the batches, as a struct. The caller releases it. */
PAIMON_API paimon_status paimon_mosaic_reader_schema(struct ArrowSchema *out,
                                                     const paimon_mosaic_reader *reader,
                                                     paimon_error *err);
/* Gives rows `start` to `start + count` of a row group, at most 2^26, as a struct array that the
 * caller releases and that may outlive the reader. Ascending parts of one row group read and
 * decompress it once. */
PAIMON_API paimon_status paimon_mosaic_reader_read(struct ArrowArray *out,
                                                   paimon_mosaic_reader *reader, size_t group,
                                                   size_t start, size_t count, paimon_error *err);
PAIMON_API void paimon_mosaic_reader_free(paimon_mosaic_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
