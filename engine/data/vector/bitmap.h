/* Reads and writes Roaring bitmaps in their portable format. CRoaring trusts the bytes that it is
 * given, and its older releases have no validator, so bytes from a file must be checked here
 * first. */
#pragma once

#include <roaring/roaring.h>

#include "engine/base/buffer.h"

#define PM_CONTAINER_SPAN 65536

enum {
  PM_ROARING_COOKIE_WITHOUT_RUNS = 12346,
  PM_ROARING_COOKIE_WITH_RUNS = 12347,
  /* A bitmap with run containers has no table of offsets if it has fewer containers than this. */
  PM_ROARING_FEWEST_WITH_OFFSETS = 4,
};

typedef enum pm_container_form {
  PM_CONTAINER_ARRAY, /* Ascending 16-bit members. */
  PM_CONTAINER_BITS,  /* PM_CONTAINER_SPAN bits. */
  PM_CONTAINER_RUNS,  /* Ascending 16-bit pairs: a first member, and how many more follow. */
} pm_container_form;

/* A container holds the members from `base` up to `base` + PM_CONTAINER_SPAN. Its data is as stored
 * in the file: little-endian and unaligned. */
typedef struct pm_container {
  uint64_t base;
  pm_container_form form;
  uint32_t cardinality;
  pm_slice data;
} pm_container;

/* Checks the 32-bit bitmap at the start of `in` and moves past it. Unless `containers` is NULL,
 * appends a pm_container for each of the bitmap's containers, with `base` added to its members. */
paimon_status pm_bitmap_parse(pm_buffer *containers, pm_input *in, uint64_t base,
                              paimon_error *err);

/* Checks and decodes the bitmap at the start of `in`, and moves past it. The caller owns `*out`. */
paimon_status pm_bitmap_read(roaring_bitmap_t **out, pm_input *in, paimon_error *err);
/* Appends a bitmap. Like Java, it first turns containers into runs where runs are shorter. */
void pm_bitmap_write(pm_buffer *out, roaring_bitmap_t *bitmap);
/* Accepts NULL. */
void pm_bitmap_free(roaring_bitmap_t *bitmap);
