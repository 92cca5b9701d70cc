/* Made-up rows for the tests of grouping and sorting, and a way to push them as frames from several
 * threads. Include after check.h. */
#ifndef PAIMON_TEST_UNIT_MADE_ROWS_H
#define PAIMON_TEST_UNIT_MADE_ROWS_H

#include <stdio.h>

#include "engine/base/budget.h"
#include "engine/exec/operator.h"

enum { SLOTS = 3, AMPLE_MEMORY = 1 << 30, TINY_MEMORY = 1 };

typedef enum arrangement { SHUFFLED, ASCENDING, DESCENDING, IN_RUNS } arrangement;

/* Describes a column. Each row picks a number below `distinct`, which decides its value. */
typedef struct column_recipe {
  paimon_domain domain;
  size_t distinct;
  arrangement arrangement;
  /* A number is `first + step * pick`, which wraps around; a real is an eighth of that. A string is
   * `step` equal bytes and then the pick's digits, or empty for the pick 0. */
  int64_t first;
  int64_t step;
  unsigned null_percent;
  bool has_dictionaries; /* The rows take turns with two dictionaries, which differ in order. */
} column_recipe;

static inline uint64_t random_below(uint64_t end) {
  static uint64_t state = 1;
  state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (state >> 24) % end;
}

static inline paimon_layout layout_of_domain(paimon_domain domain) {
  return domain == PAIMON_DOMAIN_BYTES  ? PAIMON_LAYOUT_BYTES
         : domain == PAIMON_DOMAIN_REAL ? PAIMON_LAYOUT_DOUBLE
                                        : PAIMON_LAYOUT_INT64;
}

static inline void append_pick(paimon_vector *column, const column_recipe *recipe, size_t pick) {
  const int64_t number = (int64_t)((uint64_t)recipe->first + (uint64_t)recipe->step * pick);
  if (recipe->domain == PAIMON_DOMAIN_REAL) {
    OK(pm_vector_append(column, (pm_value){.real = (double)number / 8}, &err));
  } else if (recipe->domain != PAIMON_DOMAIN_BYTES) {
    OK(pm_vector_append(column, (pm_value){.integer = number}, &err));
  } else {
    if (pick > 0) {
      pm_buffer_zeros(&column->bytes, (size_t)recipe->step);
      pm_buffer_format(&column->bytes, "%zu", pick);
    }
    OK(pm_vector_end_row(column, &err));
  }
}

static inline size_t pick_for_row(const column_recipe *recipe, size_t row, size_t length) {
  switch (recipe->arrangement) {
    case ASCENDING:
      return row * recipe->distinct / length;
    case DESCENDING:
      return (length - 1 - row) * recipe->distinct / length;
    case IN_RUNS:
      return row / 101 * 7919 % recipe->distinct;
    default:
      return random_below(recipe->distinct);
  }
}

/* Some frames, and the same rows as one batch without dictionaries. */
typedef struct made_rows {
  paimon_vector *all;
  paimon_vector **frames;
  size_t frame_count;
} made_rows;

static inline void fill_column(made_rows *rows, size_t variable, const column_recipe *recipe) {
  const paimon_layout layout = layout_of_domain(recipe->domain);
  paimon_vector *dictionaries[2] = {NULL, NULL};
  for (size_t d = 0; recipe->has_dictionaries && d < 2; d++) {
    OK(pm_vector_new(&dictionaries[d], layout, 0, 0, &err));
    for (size_t code = 0; code < recipe->distinct; code++) {
      append_pick(dictionaries[d], recipe, d == 0 ? code : recipe->distinct - 1 - code);
    }
  }
  paimon_vector **whole = &rows->all->children[variable];
  OK(pm_vector_new(whole, layout, 0, 0, &err));
  for (size_t f = 0; f < rows->frame_count; f++) {
    const size_t length = rows->frames[f]->length;
    const size_t d = f / 7 % 2;
    paimon_vector **column = &rows->frames[f]->children[variable];
    OK(recipe->has_dictionaries ? pm_vector_with_dictionary(column, dictionaries[d], length, &err)
                                : pm_vector_new(column, layout, 0, length, &err));
    for (size_t row = 0; row < length; row++) {
      const size_t pick = pick_for_row(recipe, (*whole)->length + row, rows->all->length);
      if (f > 0 && random_below(100) < recipe->null_percent) {
        OK(pm_vector_append_nulls(*column, 1, &err));
      } else if (recipe->has_dictionaries) {
        const size_t code = d == 0 ? pick : recipe->distinct - 1 - pick;
        PM_VALUES(*column, uint32_t)[(*column)->length++] = (uint32_t)code;
      } else {
        append_pick(*column, recipe, pick);
      }
    }
    OK(pm_vector_append_range(*whole, *column, 0, length, &err));
  }
  pm_release(dictionaries[0]);
  pm_release(dictionaries[1]);
}

/* Column i is the variable i of frames that have `width` variables. The frames' lengths vary, and
 * the first has no NULL. */
static inline made_rows make_rows(const column_recipe *recipes, size_t count, size_t width,
                                  size_t length) {
  made_rows rows = {.frames = calloc(length + 1, sizeof(paimon_vector *))};
  assert_non_null(rows.frames);
  OK(pm_batch_new(&rows.all, count, length, &err));
  for (size_t left = length; left > 0; rows.frame_count++) {
    const size_t wanted = rows.frame_count % 3 == 2 ? 1 + random_below(300) : PM_FRAME_ROWS;
    OK(pm_batch_new(&rows.frames[rows.frame_count], width, PM_MIN(wanted, left), &err));
    left -= rows.frames[rows.frame_count]->length;
  }
  for (size_t i = 0; i < count; i++) {
    fill_column(&rows, i, &recipes[i]);
  }
  return rows;
}

static inline void release_rows(made_rows *rows) {
  for (size_t f = 0; f < rows->frame_count; f++) {
    pm_release(rows->frames[f]);
  }
  free((void *)rows->frames);
  pm_release(rows->all);
}

typedef struct push_job {
  const made_rows *rows;
  pm_operator *op;
} push_job;

/* A slot pushes every third pair of frames. The two frames of a pair share a sequence number. */
static inline paimon_status push_share(void *context, size_t slot, size_t thread,
                                       paimon_error *error) {
  (void)thread;
  const push_job *job = context;
  for (size_t f = 0; f < job->rows->frame_count; f++) {
    if (f / 2 % SLOTS == slot) {
      PM_TRY(job->op->push(job->op, job->rows->frames[f], (pm_sender){slot, f / 2}, error));
    }
  }
  return PAIMON_OK;
}

static inline paimon_status push_rows(pm_operator *op, const made_rows *rows) {
  push_job job = {rows, op};
  return pm_parallel_for(
      NULL, (pm_loop){.run = push_share, .context = &job, .count = SLOTS, .slots = SLOTS}, &err);
}

static inline pm_exec exec_with(size_t memory, size_t width) {
  pm_exec exec = {.width = width, .slots = SLOTS};
  OK(pm_budget_new(&exec.budget, memory, &err));
  return exec;
}

/* Checks that everything that was reserved has been given back. */
static inline void release_exec(pm_exec *exec) {
  paimon_reservation probe = paimon_reservation_of(exec->budget);
  assert_int_equal(paimon_reservation_room(&probe), paimon_budget_limit(exec->budget));
  paimon_reservation_release(&probe);
  pm_release(exec->budget);
}

static inline bool always_interrupted(void *context) {
  (void)context;
  return true;
}

#endif
