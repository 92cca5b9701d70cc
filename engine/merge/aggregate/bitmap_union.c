#include "engine/merge/aggregate/bitmap_union.h"

enum { SPAN = 1 << 16, BITS_SIZE = SPAN / 8, MAX_SORTED = 4096 };

typedef struct run {
  uint32_t start;
  uint32_t end; /* One past the last value. */
} run;

/* Adds a run that starts no earlier than the last one. */
static void add_run(pm_buffer *runs, run next) {
  run *last = runs->size == 0 ? NULL : &PM_ITEMS(*runs, run)[PM_ITEM_COUNT(*runs, run) - 1];
  if (last != NULL && next.start <= last->end) {
    last->end = PM_MAX(last->end, next.end);
  } else {
    pm_buffer_append(runs, &next, sizeof next);
  }
}

/* Lists a container's values as runs. Returns false if it is empty, unsorted or out of range. */
static bool decode(pm_buffer *runs, const pm_union_part *container) {
  const uint8_t *data = container->bytes.data;
  if (container->kind == PM_BITS) {
    for (uint32_t base = 0; base < SPAN; base += 64) {
      for (uint64_t word = pm_load_le64(data + base / 8); word != 0; word &= word - 1) {
        const uint32_t value = base + (uint32_t)__builtin_ctzll(word);
        add_run(runs, (run){value, value + 1});
      }
    }
    return runs->size > 0;
  }
  const bool pairs = container->kind == PM_RUNS;
  uint32_t end = 0;
  for (size_t at = pairs ? 2 : 0; at < container->bytes.size; at += pairs ? 4 : 2) {
    const uint32_t start = pm_load_le16(data + at);
    if (start < end) {
      return false;
    }
    end = start + 1 + (pairs ? pm_load_le16(data + at + 2) : 0);
    add_run(runs, (run){start, end});
  }
  return end > 0 && end <= SPAN;
}

static void merge_runs(pm_buffer *out, const pm_buffer *left, const pm_buffer *right) {
  const run *a = PM_ITEMS(*left, run);
  const run *b = PM_ITEMS(*right, run);
  const size_t a_count = PM_ITEM_COUNT(*left, run);
  const size_t b_count = PM_ITEM_COUNT(*right, run);
  for (size_t i = 0, j = 0; i < a_count || j < b_count;) {
    add_run(out, j == b_count || (i < a_count && a[i].start <= b[j].start) ? a[i++] : b[j++]);
  }
}

/* Appends the container's content to `out`, and sets its kind, cardinality and size. It takes the
 * smallest form. As in Java, a near tie goes to runs if the input `was_runs`. */
static void encode(pm_buffer *out, pm_union_part *container, const pm_buffer *list, bool was_runs) {
  const run *runs = PM_ITEMS(*list, run);
  const size_t count = PM_ITEM_COUNT(*list, run);
  uint32_t cardinality = 0;
  for (size_t i = 0; i < count; i++) {
    cardinality += runs[i].end - runs[i].start;
  }
  const size_t plain_size = cardinality <= MAX_SORTED ? 2 * (size_t)cardinality : BITS_SIZE;
  const size_t runs_size = 2 + 4 * count;
  const bool as_runs =
      was_runs ? runs_size <= PM_MIN(plain_size + 2, (size_t)BITS_SIZE) : runs_size < plain_size;
  container->cardinality = cardinality;
  container->kind = as_runs ? PM_RUNS : cardinality <= MAX_SORTED ? PM_SORTED : PM_BITS;
  container->bytes = (pm_slice){NULL, as_runs ? runs_size : plain_size};
  uint8_t *to = pm_buffer_extend(out, container->bytes.size);
  if (to == NULL) {
    return;
  }
  memset(to, 0, container->bytes.size);
  if (as_runs) {
    pm_store_le16(to, (uint16_t)count);
    for (size_t i = 0; i < count; i++) {
      pm_store_le16(to + 2 + 4 * i, (uint16_t)runs[i].start);
      pm_store_le16(to + 4 + 4 * i, (uint16_t)(runs[i].end - runs[i].start - 1));
    }
    return;
  }
  for (size_t i = 0, at = 0; i < count; i++) {
    for (uint32_t value = runs[i].start; value < runs[i].end; value++, at += 2) {
      if (container->kind == PM_BITS) {
        pm_bit_set(to, value);
      } else {
        pm_store_le16(to + at, (uint16_t)value);
      }
    }
  }
}

static paimon_status malformed(paimon_error *err) {
  return pm_corrupt(err, "a value is not a serialized Roaring bitmap");
}

/* Adds the union of two containers of one key, either of which may be NULL. */
static paimon_status unite_pair(pm_bitmap_union *u, const pm_union_part *const pair[2],
                                paimon_error *err) {
  bool runs = false;
  bool bits = false;
  for (size_t side = 0; side < 2; side++) {
    u->runs[side].size = 0;
    if (pair[side] != NULL) {
      const bool valid = decode(&u->runs[side], pair[side]);
      PM_TRY(pm_buffer_check(&u->runs[side], err));
      if (!valid) {
        return malformed(err);
      }
      runs |= pair[side]->kind == PM_RUNS;
      bits |= pair[side]->kind == PM_BITS;
    }
  }
  u->runs[2].size = 0;
  merge_runs(&u->runs[2], &u->runs[0], &u->runs[1]);
  /* A key that only the right bitmap has gets a slot after all the others, in key order. */
  pm_union_part united = {.key = pair[pair[0] == NULL]->key,
                          .slot = pair[0] != NULL ? pair[0]->slot : UINT64_MAX};
  encode(&u->result_bytes, &united, &u->runs[2], runs && !bits);
  pm_buffer_append(&u->result, &united, sizeof united);
  PM_TRY(pm_buffer_check(&u->runs[2], err));
  PM_TRY(pm_buffer_check(&u->result_bytes, err));
  return pm_buffer_check(&u->result, err);
}

static paimon_status read_operand(pm_buffer *list, pm_buffer *slots, bool wide, pm_slice bytes,
                                  paimon_error *err) {
  pm_input in = pm_input_of(bytes);
  list->size = 0;
  if (wide) {
    pm_containers_read64(list, slots, &in);
  } else {
    PM_TRY(pm_containers_read32(list, slots, &in, err));
  }
  PM_TRY(pm_buffer_check(list, err));
  PM_TRY(pm_buffer_check(slots, err));
  const pm_union_part *containers = PM_ITEMS(*list, pm_union_part);
  for (size_t i = 1; i < PM_ITEM_COUNT(*list, pm_union_part); i++) {
    in.failed |= containers[i - 1].key >= containers[i].key;
  }
  return in.failed ? malformed(err) : PAIMON_OK;
}

paimon_status pm_bitmap_unite(pm_buffer *out, pm_bitmap_union *scratch, bool wide, pm_slice left,
                              pm_slice right, paimon_error *err) {
  PM_TRY(read_operand(&scratch->operands[0], &scratch->slots, wide, left, err));
  PM_TRY(read_operand(&scratch->operands[1], &scratch->slots, wide, right, err));
  const pm_union_part *a = PM_ITEMS(scratch->operands[0], pm_union_part);
  const pm_union_part *b = PM_ITEMS(scratch->operands[1], pm_union_part);
  const size_t a_count = PM_ITEM_COUNT(scratch->operands[0], pm_union_part);
  const size_t b_count = PM_ITEM_COUNT(scratch->operands[1], pm_union_part);
  scratch->result.size = scratch->result_bytes.size = 0;
  for (size_t i = 0, j = 0; i < a_count || j < b_count;) {
    const int order = i == a_count ? 1 : j == b_count ? -1 : PM_ORDER(a[i].key, b[j].key);
    const pm_union_part *const pair[2] = {order <= 0 ? &a[i++] : NULL, order >= 0 ? &b[j++] : NULL};
    PM_TRY(unite_pair(scratch, pair, err));
  }
  pm_union_part *result = PM_ITEMS(scratch->result, pm_union_part);
  const size_t count = PM_ITEM_COUNT(scratch->result, pm_union_part);
  for (size_t i = 0, at = 0; i < count; at += result[i++].bytes.size) {
    result[i].bytes.data = scratch->result_bytes.data + at;
  }
  if (wide) {
    pm_containers_write64(out, &scratch->slots, result, count);
  } else {
    pm_containers_write32(out, result, count);
  }
  PM_TRY(pm_buffer_check(&scratch->slots, err));
  return pm_buffer_check(out, err);
}

void pm_bitmap_union_release(pm_bitmap_union *scratch) {
  for (size_t i = 0; i < PM_COUNT(scratch->operands); i++) {
    pm_buffer_release(&scratch->operands[i]);
  }
  for (size_t i = 0; i < PM_COUNT(scratch->runs); i++) {
    pm_buffer_release(&scratch->runs[i]);
  }
  pm_buffer_release(&scratch->result);
  pm_buffer_release(&scratch->result_bytes);
  pm_buffer_release(&scratch->slots);
}
