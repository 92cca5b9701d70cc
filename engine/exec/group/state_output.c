/* Reads the states of some groups: as they are, for another table, or as finished aggregates. */
#include "engine/data/kernels/kernels.h"
#include "engine/exec/group/states.h"

size_t pm_states_string_size(const pm_states *states, uint32_t group) {
  size_t size = 0;
  for (size_t i = 0; i < states->plan->count; i++) {
    if (states->plan->states[i].kind == PM_STATE_STRING_EXTREME) {
      size += PM_ITEMS(states->arrays[i], pm_string_extreme)[group].size;
    }
  }
  return size;
}

static paimon_status export_strings(paimon_vector **out, const pm_states *states, size_t state,
                                    const uint32_t *groups, size_t count, paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_BYTES, 0, count, err));
  for (size_t i = 0; i < count; i++) {
    const pm_string_extreme kept = PM_ITEMS(states->arrays[state], pm_string_extreme)[groups[i]];
    if (kept.capacity == 0) {
      PM_TRY(pm_vector_append_nulls(*out, 1, err));
    } else {
      const pm_slice value = {states->strings.data + kept.offset, kept.size};
      PM_TRY(pm_vector_append_bytes(*out, value, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status export_state(paimon_vector **out, const pm_states *states, size_t state,
                                  const uint32_t *groups, size_t count, paimon_error *err) {
  const pm_state_kind kind = states->plan->states[state].kind;
  if (kind == PM_STATE_STRING_EXTREME) {
    return export_strings(out, states, state, groups, count, err);
  }
  const paimon_layout layout =
      kind == PM_STATE_REAL_SUM ? PAIMON_LAYOUT_INT128 : PAIMON_LAYOUT_INT64;
  const size_t width = pm_layout_width(layout);
  PM_TRY(pm_vector_new(out, layout, 0, count, err));
  if (states->arrays[state].size == 0) {
    memset((*out)->values, 0, count * width);
  } else {
    pm_gather_values((*out)->values, states->arrays[state].data, width, groups, count);
  }
  (*out)->length = count;
  return PAIMON_OK;
}

paimon_status pm_states_export(paimon_vector **columns, const pm_states *states,
                               const uint32_t *groups, size_t count, paimon_error *err) {
  for (size_t i = 0; i < states->plan->count; i++) {
    PM_TRY(export_state(&columns[i], states, i, groups, count, err));
  }
  return PAIMON_OK;
}

/* ---- Finished aggregates ---- */

/* Tells how many values that are not NULL each group has in one input. */
typedef struct value_counts {
  const uint64_t *rows;
  const uint64_t *nulls; /* NULL if there are none. */
} value_counts;

static value_counts value_counts_of(const pm_states *states, size_t input) {
  const size_t rows = pm_state_of_kind(states->plan, PM_STATE_ROWS, PAIMON_NO_VARIABLE);
  const size_t nulls = pm_state_of_kind(states->plan, PM_STATE_NULLS, input);
  return (value_counts){PM_ITEMS(states->arrays[rows], uint64_t),
                        PM_ITEMS(states->arrays[nulls], uint64_t)};
}

static inline uint64_t count_values(value_counts counts, uint32_t group) {
  return counts.rows[group] - (counts.nulls != NULL ? counts.nulls[group] : 0);
}

static paimon_status check_overflow(const pm_state *state, value_counts counts,
                                    const uint32_t *groups, size_t count, paimon_error *err) {
  if (!state->total_overflows) {
    return PAIMON_OK;
  }
  const uint64_t most_values = PM_MAX(INT64_MAX / state->largest, 1);
  for (size_t i = 0; i < count; i++) {
    if (count_values(counts, groups[i]) > most_values) {
      return pm_unsupported(err, "a sum of integers might overflow");
    }
  }
  return PAIMON_OK;
}

/* Undoes rank_numbers of states.c. */
static inline uint64_t number_of_rank(uint64_t rank, const pm_state *state) {
  const uint64_t word = rank ^ (state->is_minimum ? ~PM_SIGN_BIT : PM_SIGN_BIT);
  return state->domain == PAIMON_DOMAIN_REAL && (int64_t)word < 0 ? word ^ ~PM_SIGN_BIT : word;
}

/* Fills `out` with a count, sum or extreme of numbers, for each of its rows. */
static paimon_status finish_numbers(paimon_vector *out, const pm_states *states, size_t position,
                                    const uint32_t *groups, paimon_error *err) {
  const pm_state *state = &states->plan->states[position];
  const void *accumulators = states->arrays[position].data;
  const value_counts counts = value_counts_of(states, state->input);
  const size_t count = out->length;
  uint64_t *words = out->values;
  if (state->kind == PM_STATE_NULLS) {
    for (size_t i = 0; i < count; i++) {
      words[i] = count_values(counts, groups[i]);
    }
    return PAIMON_OK;
  }
  if (state->kind == PM_STATE_INTEGER_SUM) {
    PM_TRY(check_overflow(state, counts, groups, count, err));
    pm_gather_values(words, accumulators, sizeof *words, groups, count);
  } else if (state->kind == PM_STATE_REAL_SUM) {
    for (size_t i = 0; i < count; i++) {
      const pm_real_sum sum = ((const pm_real_sum *)accumulators)[groups[i]];
      PM_VALUES(out, double)[i] = sum.high + sum.low;
    }
  } else {
    for (size_t i = 0; i < count; i++) {
      pm_store_le64(words + i, number_of_rank(((const uint64_t *)accumulators)[groups[i]], state));
    }
  }
  for (size_t i = 0; i < count; i++) {
    if (count_values(counts, groups[i]) == 0) {
      PM_TRY(pm_vector_need_validity(out, err));
      pm_bit_clear(out->validity, i);
      pm_store_le64(words + i, 0);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_states_finish(paimon_vector *frame, const pm_states *states,
                               const uint32_t *groups, paimon_error *err) {
  const pm_group_plan *plan = states->plan->group;
  for (size_t i = 0; i < plan->aggregate_count; i++) {
    const pm_group_aggregate *aggregate = &plan->aggregates[i];
    paimon_vector **out = &frame->children[aggregate->output];
    const size_t position = pm_state_of_aggregate(states->plan, aggregate);
    const pm_state_kind kind = states->plan->states[position].kind;
    if (kind == PM_STATE_ROWS || kind == PM_STATE_DISTINCT || kind == PM_STATE_STRING_EXTREME) {
      PM_TRY(export_state(out, states, position, groups, frame->length, err));
      continue;
    }
    const bool is_real = kind != PM_STATE_NULLS && aggregate->domain == PAIMON_DOMAIN_REAL;
    PM_TRY(pm_vector_new(out, is_real ? PAIMON_LAYOUT_DOUBLE : PAIMON_LAYOUT_INT64, 0,
                         frame->length, err));
    (*out)->length = frame->length;
    PM_TRY(finish_numbers(*out, states, position, groups, err));
  }
  return PAIMON_OK;
}
