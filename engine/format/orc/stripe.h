/* Loads the metadata of an ORC stripe. The results are cached, and the caller releases them. */
#pragma once

#include "engine/format/orc/footer.h"

typedef struct pm_orc_column_layout {
  pm_orc_extent streams[PM_ORC_STREAM_KINDS]; /* Empty for a stream that is absent. */
  /* Whether the stripe has a PRESENT stream. Even an empty one takes up positions in the row
   * index. */
  bool has_present;
  uint64_t encoding;
  uint64_t dictionary_size;
} pm_orc_column_layout;

/* A stripe's footer. */
typedef struct pm_orc_layout {
  pm_object object;
  char zone[128]; /* The writer's time zone. */
  pm_orc_column_layout columns[];
} pm_orc_layout;

paimon_status pm_orc_layout_load(pm_orc_layout **out, pm_orc_input *input,
                                 const pm_orc_footer *footer, size_t stripe, paimon_error *err);

/* A protobuf message that is just one list, split into its items. They are a row index's entries,
 * or the statistics of each stripe. */
typedef struct pm_orc_items {
  pm_object object;
  pm_buffer bytes;
  size_t count;
  pm_slice items[];
} pm_orc_items;

/* Loads the message at `extent`. `*out` is NULL unless it has exactly `count` items. */
paimon_status pm_orc_items_load(pm_orc_items **out, pm_orc_input *input, pm_orc_extent extent,
                                size_t count, paimon_error *err);

static inline int64_t pm_orc_stripe_rows(const pm_orc_footer *footer, size_t stripe) {
  return footer->base.group_starts[stripe + 1] - footer->base.group_starts[stripe];
}

/* The number of pages, where a page is the rows of one row index entry. It is 0 without indexes. */
static inline size_t pm_orc_page_count(const pm_orc_footer *footer, size_t stripe) {
  const int64_t stride = footer->stride;
  return stride == 0 ? 0 : (size_t)((pm_orc_stripe_rows(footer, stripe) + stride - 1) / stride);
}
