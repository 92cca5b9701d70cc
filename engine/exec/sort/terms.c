/* Compares rows by a sort's terms, and makes their prefixes (engine/merge/key_prefix.h). A prefix
 * has the ranks of two terms, or 16 bytes of one string. */
#include "engine/exec/sort/terms.h"

#include "engine/base/os/system.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* ---- Ranks, in ascending order. That of NULL is 0. ---- */

static inline uint64_t rank_of_integer(int64_t value) {
  return (uint64_t)value ^ SIGN_BIT;
}

static inline uint64_t rank_of_real(double value) {
  const double unsigned_zero = value + 0.0; /* This turns -0.0 into 0.0. */
  const uint64_t bits = pm_load_le64(&unsigned_zero);
  return bits ^ ((int64_t)bits < 0 ? UINT64_MAX : SIGN_BIT);
}

/* The 8 bytes from `offset` on, with zeros after the string's end. The string is in a vector, whose
 * padding may be read. */
static inline uint64_t rank_of_string(pm_slice value, size_t offset) {
  if (value.size <= offset) {
    return 0;
  }
  const size_t left = value.size - offset;
  return pm_load_be64(value.data + offset) & (left >= 8 ? UINT64_MAX : ~(UINT64_MAX >> (8 * left)));
}

static inline uint64_t rank_of(const paimon_vector *column, size_t row, size_t offset) {
  if (pm_vector_is_null(column, row)) {
    return 0;
  }
  if (column->layout == PAIMON_LAYOUT_INT64) {
    return rank_of_integer(PM_VALUES(column, int64_t)[row]);
  }
  return column->layout == PAIMON_LAYOUT_DOUBLE
             ? rank_of_real(PM_VALUES(column, double)[row])
             : rank_of_string(pm_vector_bytes(column, row), offset);
}

PM_ALSO_COMPILE_FOR("avx2")
static void rank_numbers(uint64_t *restrict out, const paimon_vector *column, size_t start,
                         size_t count, uint64_t flipped) {
  if (column->layout == PAIMON_LAYOUT_INT64) {
    const int64_t *values = PM_VALUES(column, int64_t) + start;
    for (size_t i = 0; i < count; i++) {
      out[i] = rank_of_integer(values[i]) ^ flipped;
    }
  } else {
    const double *values = PM_VALUES(column, double) + start;
    for (size_t i = 0; i < count; i++) {
      out[i] = rank_of_real(values[i]) ^ flipped;
    }
  }
}

void pm_rank_rows(uint64_t *out, const paimon_vector *column, size_t start, size_t count,
                  bool is_descending) {
  const uint64_t flipped = is_descending ? UINT64_MAX : 0;
  if (column->layout == PAIMON_LAYOUT_BYTES) {
    for (size_t i = 0; i < count; i++) {
      out[i] = rank_of_string(pm_vector_bytes(column, start + i), 0) ^ flipped;
    }
  } else {
    rank_numbers(out, column, start, count, flipped);
  }
  for (size_t i = 0; column->validity != NULL && i < count; i++) {
    out[i] = pm_bit(column->validity, start + i) ? out[i] : flipped;
  }
}

/* ---- Terms. The sequence number is one more, after the plan's. ---- */

static inline const paimon_vector *column_of(const pm_sort_plan *plan, const paimon_vector *batch,
                                             size_t term) {
  return batch->children[term < plan->term_count ? term : plan->column_count];
}

static inline bool is_descending(const pm_sort_plan *plan, size_t term) {
  return term < plan->term_count && plan->columns[term].is_descending;
}

static inline int compare_values(const paimon_vector *a, size_t a_row, const paimon_vector *b,
                                 size_t b_row) {
  const bool a_is_null = pm_vector_is_null(a, a_row);
  const bool b_is_null = pm_vector_is_null(b, b_row);
  if (a_is_null || b_is_null) {
    return b_is_null - a_is_null;
  }
  if (a->layout == PAIMON_LAYOUT_INT64) {
    return PM_ORDER(PM_VALUES(a, int64_t)[a_row], PM_VALUES(b, int64_t)[b_row]);
  }
  if (a->layout == PAIMON_LAYOUT_DOUBLE) {
    return PM_ORDER(PM_VALUES(a, double)[a_row], PM_VALUES(b, double)[b_row]);
  }
  const int order = pm_slice_compare(pm_vector_bytes(a, a_row), pm_vector_bytes(b, b_row));
  return PM_ORDER(order, 0);
}

static int compare_rows(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row,
                        const void *context) {
  const pm_sort_plan *plan = context;
  for (size_t term = 0; term <= plan->term_count; term++) {
    const int order =
        compare_values(column_of(plan, a, term), a_row, column_of(plan, b, term), b_row);
    if (order != 0) {
      return is_descending(plan, term) ? -order : order;
    }
  }
  return 0;
}

/* Sets the prefixes of items that agree in all terms before `term`, and if that is a string, in its
 * first `offset` bytes. */
static void set_prefixes(pm_keyed *items, size_t count, const paimon_vector *batch,
                         const pm_sort_plan *plan, size_t term, size_t offset) {
  const paimon_vector *first = column_of(plan, batch, term);
  const bool is_string = first->layout == PAIMON_LAYOUT_BYTES;
  const size_t second_term = is_string || term == plan->term_count ? term : term + 1;
  const paimon_vector *second = column_of(plan, batch, second_term);
  const size_t second_offset = is_string ? offset + 8 : 0;
  const uint64_t first_flipped = is_descending(plan, term) ? UINT64_MAX : 0;
  const uint64_t second_flipped = is_descending(plan, second_term) ? UINT64_MAX : 0;
  for (size_t i = 0; i < count; i++) {
    const uint32_t row = items[i].place.row;
    const uint64_t rank = rank_of(first, row, offset);
    items[i].high = rank ^ first_flipped;
    if (rank == 0 && !is_string && !pm_vector_is_null(first, row)) {
      /* The smallest integer has the rank of NULL, so the second term must not come between them.
       */
      items[i].low = ~first_flipped;
    } else {
      items[i].low = rank_of(second, row, second_offset) ^ second_flipped;
    }
  }
}

static void first_prefixes(pm_keyed *out, const paimon_vector *batch, uint32_t source,
                           const void *plan) {
  for (size_t start = 0; start < batch->length; start += PM_FRAME_ROWS) {
    const size_t count = PM_MIN(batch->length - start, (size_t)PM_FRAME_ROWS);
    for (size_t row = start; row < start + count; row++) {
      out[row].place = (pm_place){source, (uint32_t)row};
    }
    set_prefixes(out + start, count, batch, plan, 0, 0);
  }
}

static bool all_agree(const pm_keyed *items, size_t count, const paimon_vector *column) {
  size_t i = 1;
  while (i < count && compare_values(column, items[0].place.row, column, items[i].place.row) == 0) {
    i++;
  }
  return i == count;
}

/* How many bytes all the items' strings start with. It is 0 if one of them is NULL. */
static size_t common_prefix_size(const pm_keyed *items, size_t count, const paimon_vector *column) {
  const pm_slice first = pm_vector_bytes(column, items[0].place.row);
  size_t common = first.size;
  for (size_t i = 0; i < count && common > 0; i++) {
    const pm_slice value = pm_vector_bytes(column, items[i].place.row);
    const size_t most =
        pm_vector_is_null(column, items[i].place.row) ? 0 : PM_MIN(common, value.size);
    common = 0;
    while (common + 8 <= most &&
           pm_load_le64(first.data + common) == pm_load_le64(value.data + common)) {
      common += 8;
    }
    while (common < most && first.data[common] == value.data[common]) {
      common++;
    }
  }
  return common;
}

static void refine_prefixes(pm_keyed *items, size_t count, const paimon_vector *batch,
                            const void *context) {
  const pm_sort_plan *plan = context;
  size_t term = 0;
  while (term < plan->term_count && all_agree(items, count, column_of(plan, batch, term))) {
    term++;
  }
  const paimon_vector *column = column_of(plan, batch, term);
  const bool is_string = column->layout == PAIMON_LAYOUT_BYTES;
  set_prefixes(items, count, batch, plan, term,
               is_string ? common_prefix_size(items, count, column) : 0);
}

pm_sort_rules pm_rules_of_sort(const pm_sort_plan *plan) {
  return (pm_sort_rules){
      .order = {.prefixes = first_prefixes, .compare = compare_rows, .context = plan},
      .refine = refine_prefixes,
      .limit = plan->limit < 0 ? SIZE_MAX : (size_t)plan->limit};
}
