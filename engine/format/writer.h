/* The writing half of a file format, which is the `writer` member of its pm_format. */
#pragma once

#include "engine/base/options/option_table.h"
#include "engine/base/pool.h"
#include "engine/data/vector/vector.h"

/* Receives a file's bytes in order. A writer should give it few and large writes. */
typedef struct pm_sink {
  paimon_status (*write)(struct pm_sink *sink, pm_slice bytes, paimon_error *err);
} pm_sink;

/* Says what to write. Everything in it outlives the writer. */
typedef struct pm_target {
  pm_sink *sink;
  /* The columns, as a ROW with the field ids to record. The caller enforces NOT NULL on rows. */
  const paimon_type *columns;
  /* The codec as `file.compression` names it, such as "zstd" or "none". `open` refuses a codec that
   * the format lacks, and names it in the error. */
  const char *compression;
  const pm_options *options; /* The table's options, or NULL. */
} pm_target;

/* Writes one file, on one thread at a time. */
typedef struct pm_file_writer pm_file_writer;

/* A callback that receives a column's minimum and maximum over a part of the file's rows. */
typedef struct pm_bounds_listener {
  paimon_status (*report)(void *context, size_t column, const pm_slice bounds[2],
                          paimon_error *err);
  void *context;
} pm_bounds_listener;

/* The most threads that encode one file at a time. */
enum { PM_WRITER_SLOTS = 4 };

typedef struct pm_format_writer {
  /* The format's own option for the size of a row group. NULL if only `file.block-size` applies. */
  const pm_option_id *block_size_option;
  /* Refuses any type that Java refuses in this format. It does so before it writes a byte. */
  paimon_status (*open)(pm_file_writer **out, const pm_target *target, paimon_error *err);
  /* Adds a batch with the target's columns. It may retain the batch. */
  paimon_status (*write)(pm_file_writer *writer, const paimon_vector *batch, paimon_error *err);
  /* Estimates how large the file would be if it were finished now. */
  uint64_t (*size)(const pm_file_writer *writer);
  /* Writes all that remains, and the footer. */
  paimon_status (*finish)(pm_file_writer *writer, paimon_error *err);
  /* Accepts NULL, and a writer that failed or was never finished. */
  void (*free)(pm_file_writer *writer);
  /* Has the writer report the exact bounds of string and binary columns, so that the caller need
   * not compute them again. `finish` completes the reports. NULL if the format computes none. */
  void (*report_string_bounds)(pm_file_writer *writer, pm_bounds_listener listener);
  /* Lets the writer encode on several threads, which does not change the file. May be NULL. */
  void (*use_pool)(pm_file_writer *writer, pm_pool *pool);
} pm_format_writer;
