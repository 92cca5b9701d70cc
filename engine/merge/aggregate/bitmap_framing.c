/* Reads and writes the headers that surround the containers of a serialized Roaring bitmap. */
#include <stdlib.h>

#include "engine/data/vector/bitmap.h"
#include "engine/merge/aggregate/bitmap_union.h"

/* Appends the low `size` bytes of `value`, lowest first. */
static void put(pm_buffer *out, uint64_t value, size_t size) {
  pm_buffer_append(out, &value, size);
}

/* ---- Bitmaps of 32-bit values, in Roaring's portable format ---- */

paimon_status pm_containers_read32(pm_buffer *containers, pm_buffer *scratch, pm_input *in,
                                   paimon_error *err) {
  static const pm_container_kind kinds[] = {[PM_CONTAINER_ARRAY] = PM_SORTED,
                                            [PM_CONTAINER_BITS] = PM_BITS,
                                            [PM_CONTAINER_RUNS] = PM_RUNS};
  scratch->size = 0;
  PM_TRY(pm_bitmap_parse(scratch, in, 0, err));
  for (size_t i = 0; i < PM_ITEM_COUNT(*scratch, pm_container); i++) {
    const pm_container *stored = &PM_ITEMS(*scratch, pm_container)[i];
    const size_t run_count_size = stored->form == PM_CONTAINER_RUNS ? 2 : 0;
    const pm_union_part part = {
        .key = stored->base / PM_CONTAINER_SPAN,
        .kind = kinds[stored->form],
        .cardinality = stored->cardinality,
        .bytes = {stored->data.data - run_count_size, stored->data.size + run_count_size}};
    pm_buffer_append(containers, &part, sizeof part);
  }
  return PAIMON_OK;
}

void pm_containers_write32(pm_buffer *out, const pm_union_part *containers, size_t count) {
  const size_t start = out->size;
  bool has_runs = false;
  for (size_t i = 0; i < count; i++) {
    has_runs |= containers[i].kind == PM_RUNS;
  }
  if (has_runs) {
    put(out, PM_ROARING_COOKIE_WITH_RUNS | (count - 1) << 16, 4);
    pm_buffer_zeros(out, (count + 7) / 8);
  } else {
    put(out, PM_ROARING_COOKIE_WITHOUT_RUNS | (uint64_t)count << 32, 8);
  }
  for (size_t i = 0; i < count; i++) {
    if (containers[i].kind == PM_RUNS && !out->failed) {
      pm_bit_set(out->data + start + 4, i);
    }
    put(out, containers[i].key | (containers[i].cardinality - 1) << 16, 4);
  }
  if (!has_runs || count >= PM_ROARING_FEWEST_WITH_OFFSETS) {
    size_t offset = out->size - start + 4 * count;
    for (size_t i = 0; i < count; offset += containers[i++].bytes.size) {
      put(out, offset, 4);
    }
  }
  for (size_t i = 0; i < count; i++) {
    pm_buffer_append(out, containers[i].bytes.data, containers[i].bytes.size);
  }
}

/* ---- Bitmaps of 64-bit values, as Java's Roaring64Bitmap stores them ----
 *
 * They start with an adaptive radix tree, in preorder, whose keys are the values' high 6 bytes. An
 * array of containers follows, and each leaf of the tree holds an index into that array. */

enum { NODE4, NODE16, NODE48, NODE256, LEAF, KEY_SIZE = 6, UNTRIMMED = 0xFE };

static const size_t node_sizes[] = {4, 16, 256, 32};

static pm_slice read_content(pm_input *in, pm_container_kind kind, uint64_t cardinality) {
  pm_input ahead = *in;
  return pm_input_bytes(in, kind == PM_RUNS   ? 2 + 4 * (uint64_t)pm_input_le16(&ahead)
                            : kind == PM_BITS ? 8192
                                              : 2 * cardinality);
}

static void read_leaves(pm_buffer *containers, pm_input *in) {
  for (size_t pending = 1; pending > 0 && !in->failed; pending--) {
    const uint8_t type = pm_input_byte(in);
    const uint16_t children = pm_input_le16(in);
    pm_input_bytes(in, pm_input_byte(in));
    if (type < LEAF) {
      pm_input_bytes(in, node_sizes[type]);
      pending += children;
    } else if (type == LEAF) {
      pm_union_part container = {.key = (uint64_t)pm_input_be32(in) << 16};
      container.key |= pm_input_be16(in);
      container.slot = pm_input_le64(in);
      pm_buffer_append(containers, &container, sizeof container);
    } else {
      pm_input_fail(in);
    }
  }
}

/* Reads the array of containers, and lists the slots that are in use. Java splits it into several
 * arrays only when a bitmap has billions of containers, and we refuse such a bitmap. */
static void read_slots(pm_buffer *slots, pm_input *in) {
  if (pm_input_le32(in) != 1) {
    pm_input_fail(in);
  }
  pm_input_byte(in);
  const uint32_t count = pm_input_le32(in);
  for (uint32_t i = 0; i < count && !in->failed; i++) {
    if (pm_input_byte(in) != 0) {
      pm_union_part container = {.slot = i, .kind = pm_input_byte(in)};
      container.bytes = read_content(in, container.kind, pm_input_le32(in));
      in->failed |= container.kind > PM_SORTED;
      pm_buffer_append(slots, &container, sizeof container);
    }
  }
}

static int compare_slots(const void *a, const void *b) {
  return PM_ORDER(((const pm_union_part *)a)->slot, ((const pm_union_part *)b)->slot);
}

void pm_containers_read64(pm_buffer *containers, pm_buffer *slots, pm_input *in) {
  if (pm_input_byte(in) == 0) {
    return;
  }
  slots->size = 0;
  pm_input_le64(in);
  read_leaves(containers, in);
  read_slots(slots, in);
  for (size_t i = 0; i < PM_ITEM_COUNT(*containers, pm_union_part) && !in->failed; i++) {
    pm_union_part *leaf = &PM_ITEMS(*containers, pm_union_part)[i];
    pm_union_part *slot = slots->size == 0
                              ? NULL
                              : bsearch(leaf, slots->data, PM_ITEM_COUNT(*slots, pm_union_part),
                                        sizeof *leaf, compare_slots);
    if (slot == NULL || slot->bytes.size == 0) {
      pm_input_fail(in);
    } else {
      leaf->kind = slot->kind;
      leaf->bytes = slot->bytes;
      slot->bytes.size = 0; /* This stops a second leaf from using the same slot. */
    }
  }
}

static uint8_t key_byte(const pm_union_part *container, size_t depth) {
  return (uint8_t)(container->key >> (8 * (KEY_SIZE - 1 - depth)));
}

/* Finds the first container after `start` whose key differs from that of `start` in the byte at
 * `depth`. */
static size_t branch_end(const pm_union_part *containers, size_t count, size_t start,
                         size_t depth) {
  size_t end = start + 1;
  while (end < count && key_byte(&containers[end], depth) == key_byte(&containers[start], depth)) {
    end++;
  }
  return end;
}

/* Writes the key bytes that lead to a node's children. Except in NODE256, Java packs them into
 * little-endian words from the top byte down. The XOR reverses the indexes within each word. */
static void write_branches(pm_buffer *out, int type, const uint8_t *branches, size_t count) {
  uint8_t body[256];
  memset(body, type == NODE48 ? 0xFF : 0, sizeof body);
  for (size_t i = 0; i < count; i++) {
    if (type == NODE256) {
      pm_bit_set(body, branches[i]);
    } else if (type == NODE48) {
      body[branches[i] ^ 7] = (uint8_t)i;
    } else {
      body[i ^ (type == NODE4 ? 3 : 7)] = branches[i];
    }
  }
  pm_buffer_append(out, body, node_sizes[type]);
}

static void write_tree(pm_buffer *out, const pm_union_part *containers, size_t count,
                       size_t depth) {
  if (count == 1) {
    put(out, LEAF, 4);
    put(out, __builtin_bswap64(containers->key << 16), KEY_SIZE);
    put(out, containers->slot, 8);
    return;
  }
  size_t fork = depth;
  while (key_byte(containers, fork) == key_byte(&containers[count - 1], fork)) {
    fork++;
  }
  uint8_t branches[256];
  size_t children = 0;
  for (size_t i = 0; i < count; i = branch_end(containers, count, i, fork)) {
    branches[children++] = key_byte(&containers[i], fork);
  }
  const int type = children <= 4    ? NODE4
                   : children <= 16 ? NODE16
                   : children <= 48 ? NODE48
                                    : NODE256;
  put(out, (uint64_t)type | children << 8 | (fork - depth) << 24, 4);
  for (size_t i = depth; i < fork; i++) {
    pm_buffer_byte(out, key_byte(containers, i));
  }
  write_branches(out, type, branches, children);
  for (size_t i = 0, end; i < count; i = end) {
    end = branch_end(containers, count, i, fork);
    write_tree(out, containers + i, end - i, fork + 1);
  }
}

static int compare_slots_then_keys(const void *a, const void *b) {
  const pm_union_part *left = *(pm_union_part *const *)a;
  const pm_union_part *right = *(pm_union_part *const *)b;
  return left->slot != right->slot ? compare_slots(left, right) : PM_ORDER(left->key, right->key);
}

void pm_containers_write64(pm_buffer *out, pm_buffer *slots, pm_union_part *containers,
                           size_t count) {
  pm_buffer_byte(out, count > 0);
  slots->size = 0;
  pm_union_part **order = pm_buffer_extend(slots, count * sizeof(pm_union_part *));
  if (count == 0 || order == NULL) {
    return;
  }
  for (size_t i = 0; i < count; i++) {
    order[i] = &containers[i];
  }
  qsort(order, count, sizeof(pm_union_part *), compare_slots_then_keys);
  size_t capacity = 1; /* Java's array grows by half at a time, and unused slots are written too. */
  for (size_t i = 0; i < count; i++) {
    order[i]->slot = i;
    capacity = i < capacity ? capacity : PM_MAX(capacity + capacity / 2, i + 1);
  }
  put(out, count, 8);
  write_tree(out, containers, count, 0);
  put(out, 1, 4);
  pm_buffer_byte(out, UNTRIMMED);
  put(out, capacity, 4);
  for (size_t i = 0; i < count; i++) {
    put(out, 1 | (uint64_t)order[i]->kind << 8 | (uint64_t)order[i]->cardinality << 16, 6);
    pm_buffer_append(out, order[i]->bytes.data, order[i]->bytes.size);
  }
  pm_buffer_zeros(out, capacity - count);
  put(out, count, 8);
  put(out, 0, 4);
  put(out, count - 1, 4);
}
