/* A radix sort that starts at the highest bits in which the prefixes differ. Small groups, and
 * groups whose prefixes are all equal, are finished by comparing rows. */
#include "engine/merge/key_sort.h"

#include "engine/base/os/system.h"

enum {
  RADIX = 256,
  SMALL_GROUP = 24,
  MOST_REFINEMENTS = 4, /* Of one item's prefix. It bounds the recursion. */
};

typedef struct sorter {
  pm_tie_break tie_break;
  pm_refine_prefixes refine; /* May be NULL. */
  const void *context;
  size_t refinements; /* How often the current items' prefixes have been replaced. */
} sorter;

static inline int compare(const void *left, const void *right, void *context) {
  const sorter *s = context;
  const pm_keyed *a = left;
  const pm_keyed *b = right;
  if (pm_keyed_prefix(a) != pm_keyed_prefix(b)) {
    return pm_keyed_prefix(a) < pm_keyed_prefix(b) ? -1 : 1;
  }
  return s->tie_break(a->place.row, b->place.row, s->context);
}

/* `to` may be `items`. */
static inline void insertion_sort(sorter *s, pm_keyed *to, const pm_keyed *items, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const pm_keyed moved = items[i];
    size_t at = i;
    for (; at > 0 && compare(&moved, &to[at - 1], s) < 0; at--) {
      to[at] = to[at - 1];
    }
    to[at] = moved;
  }
}

static bool is_sorted(sorter *s, const pm_keyed *items, size_t count) {
  size_t i = 1;
  while (i < count && compare(&items[i - 1], &items[i], s) < 0) {
    i++;
  }
  return i >= count;
}

/* Sorts `items` into `to`, which is either `items` or `spare`. Each pass moves the items from one
 * of the two arrays to the other. */
static void radix_sort(sorter *s, pm_keyed *to, pm_keyed *items, pm_keyed *spare, size_t count);

static void sort_ties(sorter *s, pm_keyed *items, pm_keyed *spare, size_t count) {
  if (is_sorted(s, items, count)) {
    return;
  }
  if (s->refine == NULL || s->refinements == MOST_REFINEMENTS) {
    pm_qsort_r(items, count, sizeof *items, compare, s);
    return;
  }
  s->refine(items, count, s->context);
  s->refinements++;
  radix_sort(s, items, items, spare, count);
  s->refinements--;
}

static void radix_sort(sorter *s, pm_keyed *to, pm_keyed *items, pm_keyed *spare, size_t count) {
  if (count <= SMALL_GROUP) {
    insertion_sort(s, to, items, count);
    return;
  }
  uint64_t high = 0;
  uint64_t low = 0;
  for (size_t i = 1; i < count; i++) {
    high |= items[i].high ^ items[0].high;
    low |= items[i].low ^ items[0].low;
  }
  if ((high | low) == 0) {
    sort_ties(s, items, spare, count);
    if (to != items) {
      memcpy(to, items, count * sizeof *items);
    }
    return;
  }
  /* Sort by 8 bits, starting at the highest bit in which the prefixes differ. */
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
  for (uint32_t digit = 0, start = 0; digit < RADIX; start = ends[digit++]) {
    const size_t size = ends[digit] - start;
    if (size > SMALL_GROUP) {
      radix_sort(s, to + start, spare + start, items + start, size);
    } else {
      insertion_sort(s, to + start, spare + start, size);
    }
  }
}

void pm_sort_refining(pm_keyed *items, size_t count, pm_tie_break tie_break,
                      pm_refine_prefixes refine, const void *context) {
  sorter s = {.tie_break = tie_break, .refine = refine, .context = context};
  /* Rows often arrive in order. The scratch space after the items is then never touched. */
  if (!is_sorted(&s, items, count)) {
    radix_sort(&s, items, items, items + count, count);
  }
}

void pm_sort_prefixes(pm_keyed *items, size_t count, pm_tie_break tie_break, const void *context) {
  pm_sort_refining(items, count, tie_break, NULL, context);
}

/* ---- Sorting by a table's key ---- */

typedef struct key_order {
  const paimon_vector *batch;
  pm_columns key;
  const pm_sequence_rule *sequence;
  bool exact; /* Whether equal prefixes mean equal keys. */
} key_order;

/* Orders the keys of two rows that have equal prefixes. */
static inline int compare_keys(const key_order *o, uint32_t a, uint32_t b) {
  int order = 0;
  for (size_t i = 0; !o->exact && order == 0 && i < o->key.count; i++) {
    const paimon_vector *column = o->batch->children[o->key.items[i]];
    order = pm_vector_compare(column, a, column, b);
  }
  return order;
}

static int by_key_and_age(uint32_t a, uint32_t b, const void *context) {
  const key_order *o = context;
  const int order = compare_keys(o, a, b);
  return order != 0 ? order : pm_compare_row_age(o->sequence, o->batch, a, b);
}

paimon_status pm_key_sort(uint32_t *order, bool *starts_key, const paimon_vector *batch,
                          pm_columns key, const pm_sequence_rule *sequence, paimon_error *err) {
  const size_t count = batch->length;
  pm_keyed *items = malloc((2 * count + 1) * sizeof *items);
  PM_ALLOCATED(items);
  const key_order o = {batch, key, sequence,
                       pm_key_prefixes(items, batch, key.items, key.count, 0)};
  pm_sort_prefixes(items, count, by_key_and_age, &o);
  for (size_t i = 0; i < count; i++) {
    order[i] = items[i].place.row;
    starts_key[i] = i == 0 || pm_keyed_prefix(&items[i - 1]) != pm_keyed_prefix(&items[i]) ||
                    compare_keys(&o, order[i - 1], order[i]) != 0;
  }
  free(items);
  return PAIMON_OK;
}
