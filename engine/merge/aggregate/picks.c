/* The aggregate functions whose result is the value of one of the records, or NULL. */
#include "engine/merge/aggregate/aggregate.h"

#define NO_ROW UINT32_MAX

typedef struct picker {
  const paimon_vector *column;
  pm_function function;
  bool started;  /* Whether first_value has taken its value. PM_SEED does not reset this. */
  bool compared; /* Whether two values were compared: an error for BLOB and nested types. */
} picker;

static inline bool is_null(const picker *p, uint32_t row) {
  return row == NO_ROW || pm_vector_is_null(p->column, row);
}

static inline uint32_t add(picker *p, uint32_t old, uint32_t row) {
  switch (p->function) {
    case PM_KEY_VALUE:
    case PM_LAST_VALUE:
      return row;
    case PM_LAST_NON_NULL:
      return is_null(p, row) ? old : row;
    case PM_FIRST_VALUE:
    case PM_FIRST_NON_NULL:
      if (p->started || (p->function == PM_FIRST_NON_NULL && is_null(p, row))) {
        return old;
      }
      p->started = true;
      return row;
    default:
      if (is_null(p, old) || is_null(p, row)) {
        return is_null(p, old) ? row : old;
      }
      p->compared = true;
      const bool rises = pm_vector_compare(p->column, old, p->column, row) < 0;
      return rises == (p->function == PM_LARGEST || p->function == PM_BOOL_OR) ? row : old;
  }
}

static inline uint32_t retract(const picker *p, uint32_t old, uint32_t row) {
  if (p->function == PM_KEY_VALUE) {
    return row;
  }
  return p->function == PM_LAST_NON_NULL && is_null(p, row) ? old : NO_ROW;
}

static inline uint32_t pick(picker *p, const uint8_t *steps, uint32_t start, uint32_t end) {
  uint32_t picked = NO_ROW;
  p->started = false;
  for (uint32_t row = start; row < end; row++) {
    picked = steps[row] & PM_SEED ? row : picked;
    const int action = pm_step_action(steps[row]);
    if (action == PM_ADD) {
      picked = add(p, picked, row);
    } else if (action == PM_ADD_OLDER) {
      picked = add(p, row, picked);
    } else if (action == PM_RETRACT) {
      picked = retract(p, picked, row);
    }
  }
  return picked == NO_ROW && is_null(p, start) ? start : picked;
}

static paimon_status take_or_null(paimon_vector **out, const paimon_vector *column,
                                  const uint32_t *rows, size_t count, paimon_error *err) {
  PM_TRY(pm_vector_like(out, column, count, err));
  for (size_t start = 0; start < count;) {
    size_t end = start;
    while (end < count && rows[end] != NO_ROW) {
      end++;
    }
    PM_TRY(pm_vector_append_rows(*out, column, rows + start, end - start, err));
    if (end < count) {
      PM_TRY(pm_vector_append_nulls(*out, 1, err));
    }
    start = end + 1;
  }
  return PAIMON_OK;
}

paimon_status pm_fold_picks(paimon_vector **out, const pm_fold *fold, paimon_error *err) {
  uint32_t *rows = malloc((fold->group_count + 1) * sizeof *rows);
  PM_ALLOCATED(rows);
  picker p = {.column = fold->column, .function = fold->aggregate->function};
  for (size_t g = 0; g < fold->group_count; g++) {
    rows[g] = pick(&p, fold->steps, fold->group_starts[g], fold->group_starts[g + 1]);
  }
  const paimon_status status =
      p.compared && fold->aggregate->field->type->kind >= PAIMON_BLOB
          ? pm_invalid(err, "%s cannot order values of this type", fold->aggregate->name)
          : take_or_null(out, fold->column, rows, fold->group_count, err);
  free(rows);
  return status;
}
