/* Reads an ORC column and its children. "Page" is our word for what ORC calls a row group: the rows
 * of a stripe that one entry of its row index covers. */
#pragma once

#include "engine/format/orc/decoder.h"
#include "engine/format/orc/stripe.h"
#include "engine/io/zone.h"

/* The state that all column readers of one stripe share. */
typedef struct pm_orc_reading {
  const pm_orc_footer *footer;
  size_t stripe;
  pm_orc_input input;
  pm_orc_layout *layout;
  pm_zone *zone; /* The writer's time zone, loaded on first need. NULL for UTC. */
  /* Whether times before 1900 get the zone's present standard offset, as they do in Java, and not
   * its historical one. It is set for a table's files, and for any file that Java wrote. */
  bool zone_like_java;
  pm_buffer scratch;
  size_t items_left;    /* How many more list or map items this read may decode, to cap memory. */
  pm_size_limit *limit; /* For each string or list column of this read. May be NULL. */
} pm_orc_reading;

void pm_orc_reading_release(pm_orc_reading *reading);

typedef struct pm_orc_column {
  pm_orc_reading *reading;
  const paimon_type *wanted;
  const pm_orc_type *stored; /* NULL if the file lacks the column. */
  const pm_orc_column_layout *layout;
  /* The column's streams, in the order in which a row index lists them. `present` marks the rows
   * that are not NULL. `second` has string lengths, decimal scales or timestamp nanoseconds. */
  pm_orc_decoder present;
  pm_orc_decoder data;
  pm_orc_decoder second;
  paimon_vector *dictionary;
  pm_orc_items *index;
  bool index_loaded;
  struct pm_orc_column **children; /* One for each field of `wanted`. */
} pm_orc_column;

/* Opens column `id` at the stripe's first row. If `id` is PM_ABSENT, every row reads as NULL. */
paimon_status pm_orc_column_open(pm_orc_column **out, pm_orc_reading *reading, size_t id,
                                 const paimon_type *wanted, paimon_error *err);
/* Jumps to a page's first row. Without a usable row index, it stays put and clears `*moved`. */
paimon_status pm_orc_column_seek(bool *moved, pm_orc_column *column, size_t page,
                                 paimon_error *err);
/* Reads the next `count` rows. */
paimon_status pm_orc_column_read(paimon_vector **out, pm_orc_column *column, size_t count,
                                 paimon_error *err);
/* Accepts NULL. */
void pm_orc_column_close(pm_orc_column *column);

/* ---- Reading the values that are not NULL (values.c) ---- */

/* Reads `count` scalars into a new vector. The vector has room for `capacity` rows, so that the
 * caller can insert the NULLs. The caller releases `*out` after a failure too. */
paimon_status pm_orc_read_scalars(paimon_vector **out, pm_orc_column *column, size_t count,
                                  size_t capacity, paimon_error *err);

/* Reads `count` string or list lengths as offsets. They follow `offsets[0]`, which must be set.
 * Each byte or item counts as `item_size` bytes against the reading's limit. */
paimon_status pm_orc_read_offsets(int32_t *offsets, pm_orc_reading *reading,
                                  pm_orc_decoder *lengths, size_t count, size_t item_size,
                                  paimon_error *err);
