/* The union of two serialized Roaring bitmaps, for the functions rbm32 and rbm64. Users see the
 * result's bytes, so to match Java's we choose each container's form as its library does. */
#pragma once

#include "engine/base/buffer.h"

/* The forms of a container, numbered as the 64-bit format stores them. */
typedef enum pm_container_kind { PM_RUNS, PM_BITS, PM_SORTED } pm_container_kind;

/* A container: the values that share all but their low 16 bits. `key` is the shared part. */
typedef struct pm_union_part {
  uint64_t key;
  pm_container_kind kind;
  uint32_t cardinality;
  pm_slice bytes; /* The content. That of a run container starts with the number of runs. */
  uint64_t slot;  /* In the 64-bit format, the container's place in the array of containers. */
} pm_union_part;

/* Scratch memory that is reused from one union to the next. Initialise it with zeros. */
typedef struct pm_bitmap_union {
  pm_buffer operands[2]; /* Arrays of pm_union_part, ascending by key. */
  pm_buffer result;
  pm_buffer result_bytes;
  pm_buffer runs[3];
  pm_buffer slots;
} pm_bitmap_union;

/* Appends the union of two bitmaps. They are in Roaring's portable format or, if `wide`, in that of
 * Java's Roaring64Bitmap. Malformed input fails with PAIMON_CORRUPT. */
paimon_status pm_bitmap_unite(pm_buffer *out, pm_bitmap_union *scratch, bool wide, pm_slice left,
                              pm_slice right, paimon_error *err);
void pm_bitmap_union_release(pm_bitmap_union *scratch);

/* These convert between a list of containers and the 32-bit or 64-bit format. The readers append to
 * `containers`. The 64-bit reader does not look inside a container, and marks `in` as failed on
 * malformed bytes. `scratch` and `slots` are working memory. */
paimon_status pm_containers_read32(pm_buffer *containers, pm_buffer *scratch, pm_input *in,
                                   paimon_error *err);
void pm_containers_read64(pm_buffer *containers, pm_buffer *slots, pm_input *in);
void pm_containers_write32(pm_buffer *out, const pm_union_part *containers, size_t count);
void pm_containers_write64(pm_buffer *out, pm_buffer *slots, pm_union_part *containers,
                           size_t count);
