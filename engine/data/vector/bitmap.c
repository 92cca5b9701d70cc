#include "engine/data/vector/bitmap.h"

enum { LONGEST_ARRAY = 4096 };

/* Counts the members of an array or run container. Gives 0 if they are out of order or range. */
static size_t count_members(pm_slice data, bool runs) {
  const size_t width = runs ? 4 : 2;
  size_t count = 0;
  size_t end = 0;
  for (size_t at = 0; at + width <= data.size; at += width) {
    const size_t first = pm_load_le16(data.data + at);
    if (first < end) {
      return 0;
    }
    end = first + 1 + (runs ? pm_load_le16(data.data + at + 2) : 0);
    count += end - first;
  }
  return end <= PM_CONTAINER_SPAN && data.size % width == 0 ? count : 0;
}

static bool is_valid(const pm_container *container) {
  const pm_slice data = container->data;
  if (container->form == PM_CONTAINER_BITS) {
    return data.size == PM_CONTAINER_SPAN / 8 &&
           pm_bits_count(data.data, PM_CONTAINER_SPAN) == container->cardinality;
  }
  return container->cardinality > 0 &&
         count_members(data, container->form == PM_CONTAINER_RUNS) == container->cardinality;
}

static void read_container(pm_container *container, pm_input *in, bool runs) {
  if (runs) {
    container->form = PM_CONTAINER_RUNS;
    container->data = pm_input_bytes(in, 4 * (size_t)pm_input_le16(in));
  } else if (container->cardinality > LONGEST_ARRAY) {
    container->form = PM_CONTAINER_BITS;
    container->data = pm_input_bytes(in, PM_CONTAINER_SPAN / 8);
  } else {
    container->form = PM_CONTAINER_ARRAY;
    container->data = pm_input_bytes(in, 2 * (size_t)container->cardinality);
  }
}

paimon_status pm_bitmap_parse(pm_buffer *containers, pm_input *in, uint64_t base,
                              paimon_error *err) {
  const uint32_t cookie = pm_input_le32(in);
  const bool has_runs = (cookie & 0xFFFF) == PM_ROARING_COOKIE_WITH_RUNS;
  if (!has_runs && cookie != PM_ROARING_COOKIE_WITHOUT_RUNS) {
    return pm_corrupt(err, "not a Roaring bitmap");
  }
  const uint64_t count = has_runs ? (cookie >> 16) + 1 : pm_input_le32(in);
  const pm_slice run_flags = pm_input_bytes(in, has_runs ? (count + 7) / 8 : 0);
  pm_input heads = pm_input_of(pm_input_bytes(in, 4 * count));
  pm_input_bytes(in, !has_runs || count >= PM_ROARING_FEWEST_WITH_OFFSETS ? 4 * count : 0);

  uint32_t least_key = 0;
  for (size_t i = 0; i < count && !in->failed; i++) {
    const uint32_t key = pm_input_le16(&heads);
    pm_container container = {.base = base + (uint64_t)key * PM_CONTAINER_SPAN,
                              .cardinality = pm_input_le16(&heads) + 1U};
    read_container(&container, in, has_runs && pm_bit(run_flags.data, i));
    if (!in->failed && (key < least_key || !is_valid(&container))) {
      return pm_corrupt(err, "container %zu of a Roaring bitmap is malformed", i);
    }
    least_key = key + 1;
    if (containers != NULL) {
      pm_buffer_append(containers, &container, sizeof container);
    }
  }
  if (in->failed) {
    return pm_corrupt(err, "a Roaring bitmap is cut short");
  }
  return containers != NULL ? pm_buffer_check(containers, err) : PAIMON_OK;
}

paimon_status pm_bitmap_read(roaring_bitmap_t **out, pm_input *in, paimon_error *err) {
  const pm_input start = *in;
  *out = NULL;
  PM_TRY(pm_bitmap_parse(NULL, in, 0, err));
  *out = roaring_bitmap_portable_deserialize_safe((const char *)start.next, start.left - in->left);
  PM_ALLOCATED(*out);
  return PAIMON_OK;
}

void pm_bitmap_write(pm_buffer *out, roaring_bitmap_t *bitmap) {
  roaring_bitmap_run_optimize(bitmap);
  char *to = pm_buffer_extend(out, roaring_bitmap_portable_size_in_bytes(bitmap));
  if (to != NULL) {
    roaring_bitmap_portable_serialize(bitmap, to);
  }
}

void pm_bitmap_free(roaring_bitmap_t *bitmap) {
  if (bitmap != NULL) {
    roaring_bitmap_free(bitmap);
  }
}
