/* A radix sort on the keys' prefixes, from the highest bits that differ. Comparisons finish small
 * groups, and those that the prefix does not tell apart. */
#include "engine/write/key_sort.h"

#include "engine/merge/key_prefix.h"

enum { RADIX = 256, SMALL_GROUP = 24 };

typedef struct sorter {
  const pm_write_rules *rules;
  const paimon_vector *batch;
  bool exact; /* Equal prefixes mean equal keys. */
} sorter;

static int compare_whole_keys(const sorter *s, uint32_t a, uint32_t b) {
  const pm_columns *key = &s->rules->schema->key;
  int order = 0;
  for (size_t i = 0; order == 0 && i < key->count; i++) {
    const paimon_vector *column = s->batch->children[key->items[i]];
    order = pm_vector_compare(column, a, column, b);
  }
  return order;
}

static inline int compare_keys(const sorter *s, const pm_keyed *a, const pm_keyed *b) {
  const int order = PM_ORDER(pm_keyed_prefix(a), pm_keyed_prefix(b));
  return order != 0 || s->exact ? order : compare_whole_keys(s, a->place.row, b->place.row);
}

static inline int compare(const void *left, const void *right, void *context) {
  const sorter *s = context;
  const pm_keyed *a = left;
  const pm_keyed *b = right;
  int order = compare_keys(s, a, b);
  if (order == 0) {
    order = pm_compare_row_age(&s->rules->sequence, s->batch, a->place.row, b->place.row);
  }
  return order != 0 ? order : PM_ORDER(a->place.row, b->place.row);
}

static void insertion_sort(sorter *s, pm_keyed *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    const pm_keyed moved = items[i];
    size_t at = i;
    for (; at > 0 && compare(&moved, &items[at - 1], s) < 0; at--) {
      items[at] = items[at - 1];
    }
    items[at] = moved;
  }
}

static bool is_sorted(sorter *s, const pm_keyed *items, size_t count) {
  size_t i = 1;
  while (i < count && compare(&items[i - 1], &items[i], s) < 0) {
    i++;
  }
  return i >= count;
}

static void radix_sort(sorter *s, pm_keyed *items, pm_keyed *spare, size_t count) {
  if (count <= SMALL_GROUP) {
    insertion_sort(s, items, count);
    return;
  }
  uint64_t high = 0;
  uint64_t low = 0;
  for (size_t i = 1; i < count; i++) {
    high |= items[i].high ^ items[0].high;
    low |= items[i].low ^ items[0].low;
  }
  if ((high | low) == 0) {
    if (!is_sorted(s, items, count)) {
      qsort_r(items, count, sizeof *items, compare, s);
    }
    return;
  }
  const int shift = PM_MAX(56 - __builtin_clzll(high != 0 ? high : low), 0);
  uint32_t ends[RADIX] = {0};
  for (size_t i = 0; i < count; i++) {
    ends[(uint8_t)((high != 0 ? items[i].high : items[i].low) >> shift)]++;
  }
  for (uint32_t digit = 0, start = 0; digit < RADIX; digit++) {
    const uint32_t size = ends[digit];
    ends[digit] = start;
    start += size;
  }
  for (size_t i = 0; i < count; i++) {
    spare[ends[(uint8_t)((high != 0 ? items[i].high : items[i].low) >> shift)]++] = items[i];
  }
  memcpy(items, spare, count * sizeof *items);
  for (uint32_t digit = 0, start = 0; digit < RADIX; start = ends[digit++]) {
    if (ends[digit] - start > 1) {
      radix_sort(s, items + start, spare, ends[digit] - start);
    }
  }
}

paimon_status pm_key_sort(uint32_t *order, bool *starts_key, const pm_write_rules *rules,
                          const paimon_vector *batch, paimon_error *err) {
  const size_t count = batch->length;
  sorter s = {rules, batch, pm_key_prefix_is_exact(rules->schema->key_row)};
  /* The second half is touched only if the rows are out of order. */
  pm_keyed *items = malloc((2 * count + 1) * sizeof *items);
  PM_ALLOCATED(items);
  pm_key_prefixes(items, batch, rules->schema->key.items, rules->schema->key.count, 0);
  if (!is_sorted(&s, items, count)) {
    radix_sort(&s, items, items + count, count);
  }
  for (size_t i = 0; i < count; i++) {
    order[i] = items[i].place.row;
    starts_key[i] = i == 0 || compare_keys(&s, &items[i - 1], &items[i]) != 0;
  }
  free(items);
  return PAIMON_OK;
}
