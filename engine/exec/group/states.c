/* Plans the states, and adds rows and other tables' groups to them. state_output.c reads them. */
#include "engine/exec/group/states.h"

#include "engine/base/os/system.h"
#include "engine/exec/group/large_buffer.h"

/* ---- Planning ---- */

static size_t find_state(const pm_state_plan *plan, pm_state_kind kind, size_t input,
                         bool is_minimum) {
  size_t i = 0;
  while (i < plan->count && (plan->states[i].kind != kind || plan->states[i].input != input ||
                             plan->states[i].is_minimum != is_minimum)) {
    i++;
  }
  return i;
}

static pm_state_kind kind_of(const pm_group_aggregate *aggregate) {
  switch (aggregate->op) {
    case PAIMON_AGGREGATE_COUNT:
      return aggregate->input == PAIMON_NO_VARIABLE ? PM_STATE_ROWS : PM_STATE_NULLS;
    case PAIMON_AGGREGATE_COUNT_DISTINCT:
      return PM_STATE_DISTINCT;
    case PAIMON_AGGREGATE_SUM:
      return aggregate->domain == PAIMON_DOMAIN_REAL ? PM_STATE_REAL_SUM : PM_STATE_INTEGER_SUM;
    default:
      return aggregate->domain == PAIMON_DOMAIN_BYTES ? PM_STATE_STRING_EXTREME
                                                      : PM_STATE_NUMBER_EXTREME;
  }
}

size_t pm_state_of_aggregate(const pm_state_plan *plan, const pm_group_aggregate *aggregate) {
  return find_state(plan, kind_of(aggregate), aggregate->input,
                    aggregate->op == PAIMON_AGGREGATE_MIN);
}

size_t pm_state_of_kind(const pm_state_plan *plan, pm_state_kind kind, size_t input) {
  return find_state(plan, kind, input, false);
}

static void need_state(pm_state_plan *plan, pm_state_kind kind, size_t input, paimon_domain domain,
                       bool is_minimum) {
  if (find_state(plan, kind, input, is_minimum) == plan->count) {
    plan->states[plan->count++] =
        (pm_state){.kind = kind, .input = input, .domain = domain, .is_minimum = is_minimum};
    plan->passes += kind != PM_STATE_NULLS && kind != PM_STATE_DISTINCT;
  }
}

paimon_status pm_state_plan_init(pm_state_plan *out, pm_arena *arena, const pm_group_plan *group,
                                 paimon_error *err) {
  *out = (pm_state_plan){.group = group};
  PM_ALLOCATED(out->states = PM_NEW(arena, pm_state, 2 * group->aggregate_count + 1));
  for (size_t i = 0; i < group->aggregate_count; i++) {
    const pm_group_aggregate *aggregate = &group->aggregates[i];
    const pm_state_kind kind = kind_of(aggregate);
    need_state(out, kind, aggregate->input, aggregate->domain,
               aggregate->op == PAIMON_AGGREGATE_MIN);
    if (kind != PM_STATE_ROWS && kind != PM_STATE_DISTINCT && kind != PM_STATE_STRING_EXTREME) {
      need_state(out, PM_STATE_ROWS, PAIMON_NO_VARIABLE, PAIMON_DOMAIN_INTEGER, false);
      need_state(out, PM_STATE_NULLS, aggregate->input, aggregate->domain, false);
    }
  }
  return PAIMON_OK;
}

/* ---- Memory ---- */

static paimon_status grow_array(pm_states *states, size_t state, paimon_error *err) {
  const pm_state_kind kind = states->plan->states[state].kind;
  const size_t width = kind == PM_STATE_REAL_SUM         ? sizeof(pm_real_sum)
                       : kind == PM_STATE_STRING_EXTREME ? sizeof(pm_string_extreme)
                                                         : sizeof(uint64_t);
  pm_buffer *array = &states->arrays[state];
  const size_t extra = states->group_count * width - array->size;
  PM_TRY(pm_large_buffer_reserve(array, extra, err));
  pm_buffer_zeros(array, extra);
  return PAIMON_OK;
}

paimon_status pm_states_grow(pm_states *states, size_t group_count, paimon_error *err) {
  const pm_state_plan *plan = states->plan;
  if (states->arrays == NULL && plan->count > 0) {
    PM_ALLOCATED(states->arrays = calloc(plan->count, sizeof *states->arrays));
    PM_ALLOCATED(states->scratch = malloc(PM_FRAME_ROWS * sizeof *states->scratch));
  }
  states->group_count = group_count;
  for (size_t i = 0; i < plan->count; i++) {
    if (plan->states[i].kind != PM_STATE_NULLS || states->arrays[i].size > 0) {
      PM_TRY(grow_array(states, i, err));
    }
  }
  return PAIMON_OK;
}

size_t pm_states_size(const pm_states *states) {
  size_t size = states->strings.size;
  for (size_t i = 0; states->arrays != NULL && i < states->plan->count; i++) {
    size += states->arrays[i].size;
  }
  return size;
}

void pm_states_release(pm_states *states) {
  for (size_t i = 0; states->arrays != NULL && i < states->plan->count; i++) {
    pm_buffer_release(&states->arrays[i]);
  }
  free(states->arrays);
  free(states->scratch);
  pm_buffer_release(&states->strings);
  *states = (pm_states){.plan = states->plan};
}

/* ---- Preparing a column's values ---- */

/* Gives `words` with 0 in the rows where `column` is NULL. `words` may be `scratch`. */
static const void *zero_nulls(uint64_t *scratch, const void *words, const paimon_vector *column) {
  if (column->validity == NULL) {
    return words;
  }
  const uint8_t *validity = column->validity;
  const size_t length = column->length;
  for (size_t row = 0; row < length; row++) {
    const uint64_t word = pm_load_le64((const uint64_t *)words + row);
    pm_store_le64(scratch + row, word & (0 - (uint64_t)pm_bit(validity, row)));
  }
  return scratch;
}

/* Gives 1 for each row where `column` is NULL, or if `counts_nulls` is false, where it is not. */
static const uint64_t *ones_where(uint64_t *scratch, const paimon_vector *column,
                                  bool counts_nulls) {
  const uint8_t *validity = column->validity;
  const size_t length = column->length;
  for (size_t row = 0; row < length; row++) {
    scratch[row] = pm_bit(validity, row) != counts_nulls;
  }
  return scratch;
}

/* Gives a number that no value's magnitude exceeds, and that is at most twice the largest. */
PM_ALSO_COMPILE_FOR("avx2")
static uint64_t bound_magnitudes(const uint64_t *values, size_t length) {
  uint64_t bits = 0;
  for (size_t row = 0; row < length; row++) {
    bits |= (int64_t)values[row] < 0 ? 0 - values[row] : values[row];
  }
  return bits;
}

static void record_magnitudes(pm_state *state, const uint64_t *values, size_t length) {
  const uint64_t bound = bound_magnitudes(values, length);
  state->largest |= bound;
  const pm_uint128 added = (pm_uint128)bound * length;
  if (atomic_fetch_add(&state->total, (uint64_t)added) + added > INT64_MAX) {
    state->total_overflows = true;
  }
}

/* Whether a real is 2^961 or more in size. Smaller ones cannot overflow in any order. */
PM_ALSO_COMPILE_FOR("avx2")
static bool has_huge_real(const double *values, size_t length) {
  uint64_t carries = 0;
  for (size_t row = 0; row < length; row++) {
    carries |= (pm_load_le64(values + row) & ~PM_SIGN_BIT) + (UINT64_C(64) << 52);
  }
  return carries >> 63 != 0;
}

/* Maps numbers to words of which the largest is the wanted extreme. Returns false if there is a
 * real -0.0: it equals 0.0, so the extreme would depend on the order of the rows. */
PM_ALSO_COMPILE_FOR("avx2")
static bool rank_numbers(uint64_t *out, const uint64_t *values, size_t length,
                         const pm_state *state) {
  const uint64_t flipped = state->is_minimum ? ~PM_SIGN_BIT : PM_SIGN_BIT;
  const uint64_t flipped_if_negative = state->domain == PAIMON_DOMAIN_REAL ? ~PM_SIGN_BIT : 0;
  uint64_t has_negative_zero = 0;
  for (size_t row = 0; row < length; row++) {
    const uint64_t word = pm_load_le64(values + row);
    has_negative_zero |= word == PM_SIGN_BIT;
    out[row] = word ^ flipped ^ ((int64_t)word < 0 ? flipped_if_negative : 0);
  }
  return state->domain != PAIMON_DOMAIN_REAL || has_negative_zero == 0;
}

/* ---- Extremes of strings ---- */

/* Both strings are followed by padding, so their first 8 bytes can be read as one number. */
static inline int compare_strings(pm_slice a, pm_slice b) {
  const size_t common = PM_MIN(a.size, b.size);
  const uint64_t mask = common >= 8 ? UINT64_MAX : ~(UINT64_MAX >> (8 * common));
  const uint64_t left = pm_load_be64(a.data) & mask;
  const uint64_t right = pm_load_be64(b.data) & mask;
  if (left != right) {
    return left < right ? -1 : 1;
  }
  return common <= 8 ? PM_ORDER(a.size, b.size) : pm_slice_compare(a, b);
}

static paimon_status store_string(pm_states *states, pm_string_extreme *kept, pm_slice value,
                                  paimon_error *err) {
  if (value.size >= kept->capacity) {
    /* The old place is abandoned. Doubling keeps that waste below the size of the new one. */
    const size_t capacity = PM_MIN(PM_MAX(value.size + 1, (size_t)2 * kept->capacity), UINT32_MAX);
    kept->offset = states->strings.size;
    PM_ALLOCATED(pm_buffer_extend(&states->strings, capacity));
    kept->capacity = (uint32_t)capacity;
  }
  pm_copy(states->strings.data + kept->offset, value.data, value.size);
  kept->size = (uint32_t)value.size;
  states->longest = PM_MAX(states->longest, value.size);
  return PAIMON_OK;
}

static paimon_status keep_strings(pm_states *states, size_t state, const pm_row_groups *rows,
                                  const paimon_vector *column, paimon_error *err) {
  pm_string_extreme *extremes = PM_ITEMS(states->arrays[state], pm_string_extreme);
  const bool is_minimum = states->plan->states[state].is_minimum;
  for (size_t row = 0; row < rows->length; row++) {
    if (pm_vector_is_null(column, row)) {
      continue;
    }
    const pm_slice value = pm_vector_bytes(column, row);
    pm_string_extreme *kept = &extremes[rows->groups[row]];
    if (kept->capacity > 0) {
      const int order =
          compare_strings(value, (pm_slice){states->strings.data + kept->offset, kept->size});
      if (is_minimum ? order >= 0 : order <= 0) {
        continue;
      }
    }
    PM_TRY(store_string(states, kept, value, err));
  }
  return PAIMON_OK;
}

/* ---- Adding ---- */

static paimon_status add_nulls(pm_states *states, size_t state, const pm_row_groups *rows,
                               const uint64_t *counts, paimon_error *err) {
  if (bound_magnitudes(counts, rows->length) > 0) {
    PM_TRY(grow_array(states, state, err));
    pm_add_words(PM_ITEMS(states->arrays[state], uint64_t), rows, counts);
  }
  return PAIMON_OK;
}

static paimon_status add_numbers(pm_states *states, size_t position, const pm_row_groups *rows,
                                 const paimon_vector *column, paimon_error *err) {
  pm_state *state = &states->plan->states[position];
  void *accumulators = states->arrays[position].data;
  const void *values = zero_nulls(states->scratch, column->values, column);
  if (state->kind == PM_STATE_INTEGER_SUM) {
    record_magnitudes(state, values, rows->length);
    if (state->total_overflows && states->plan->group->is_partial) {
      return pm_unsupported(err, "a sum of integers might overflow");
    }
    pm_add_words(accumulators, rows, values);
  } else if (state->kind == PM_STATE_REAL_SUM) {
    if (has_huge_real(values, rows->length)) {
      return pm_unsupported(err, "a sum of reals might not be finite");
    }
    pm_add_reals(accumulators, rows, values);
  } else {
    if (!rank_numbers(states->scratch, values, rows->length, state)) {
      return pm_unsupported(err, "a minimum or maximum might be -0.0");
    }
    pm_keep_largest(accumulators, rows, zero_nulls(states->scratch, states->scratch, column));
  }
  return PAIMON_OK;
}

paimon_status pm_states_add_rows(pm_states *states, const pm_row_groups *rows,
                                 const paimon_vector *frame, paimon_error *err) {
  for (size_t i = 0; i < states->plan->count; i++) {
    const pm_state *state = &states->plan->states[i];
    if (state->kind == PM_STATE_ROWS) {
      pm_count_rows(PM_ITEMS(states->arrays[i], uint64_t), rows);
      continue;
    }
    const paimon_vector *column = frame->children[state->input];
    if (state->kind == PM_STATE_NULLS) {
      if (column->validity != NULL) {
        PM_TRY(add_nulls(states, i, rows, ones_where(states->scratch, column, true), err));
      }
    } else if (state->kind == PM_STATE_STRING_EXTREME) {
      PM_TRY(keep_strings(states, i, rows, column, err));
    } else if (state->kind != PM_STATE_DISTINCT) {
      PM_TRY(add_numbers(states, i, rows, column, err));
    }
  }
  return PAIMON_OK;
}

void pm_states_add_distinct(pm_states *states, size_t state, const pm_row_groups *rows,
                            const paimon_vector *frame) {
  const paimon_vector *column = frame->children[states->plan->states[state].input];
  uint64_t *counts = PM_ITEMS(states->arrays[state], uint64_t);
  if (column->validity == NULL) {
    pm_count_rows(counts, rows);
  } else {
    pm_add_words(counts, rows, ones_where(states->scratch, column, false));
  }
}

paimon_status pm_states_import(pm_states *states, const pm_row_groups *rows,
                               paimon_vector *const *columns, paimon_error *err) {
  for (size_t i = 0; i < states->plan->count; i++) {
    void *accumulators = states->arrays[i].data;
    switch (states->plan->states[i].kind) {
      case PM_STATE_NULLS:
        PM_TRY(add_nulls(states, i, rows, columns[i]->values, err));
        break;
      case PM_STATE_REAL_SUM:
        pm_add_real_sums(accumulators, rows, columns[i]->values);
        break;
      case PM_STATE_NUMBER_EXTREME:
        pm_keep_largest(accumulators, rows, columns[i]->values);
        break;
      case PM_STATE_STRING_EXTREME:
        PM_TRY(keep_strings(states, i, rows, columns[i], err));
        break;
      default:
        pm_add_words(accumulators, rows, columns[i]->values);
    }
  }
  return PAIMON_OK;
}
