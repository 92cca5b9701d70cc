/* A program is a set of expressions that are compiled for use on one thread. It has one step for
 * each distinct part of them, and a step computes a whole vector at a time.
 *
 * A step's vector is in its domain's layout, but for two savings. A condition gives a mask: INT8
 * values that are 1 or 0. And a table's column of narrow integers or dates stays narrow until
 * pm_program_widen is asked for it. A NULL row holds zero, so a mask is 1 only where it is true. */
#pragma once

#include "engine/data/kernels/arithmetic.h"
#include "engine/data/kernels/kernels.h"
#include "engine/data/vector/vector.h"
#include "paimonlite/sys/select.h"

typedef struct pm_step pm_step;

typedef struct pm_program {
  pm_arena arena; /* Holds the steps and their state. */
  pm_map steps;   /* Finds a step by its definition, or by the address of its expression. */
  const pm_kernels *kernels;
  const pm_arithmetic *arithmetic;
  pm_buffer pool;     /* Vectors to use again, once the pool is their only owner. */
  pm_buffer held;     /* A stack of the vectors that running steps have been lent. */
  pm_buffer shared;   /* The steps that have a `result`. */
  size_t most_cached; /* How many results a step may cache. Each takes up to some 200 bytes. */
  uint64_t last_row_set;
  size_t slow_runs; /* How often a step has had to work on one row at a time. */
} pm_program;

/* The rows that steps work on. A step's vector has one value for each. */
typedef struct pm_row_set {
  pm_program *program;
  const paimon_vector *frame;
  const uint32_t *list; /* Some of the frame's rows, or NULL for all of them. */
  size_t count;         /* It is never 0. */
  uint64_t id;
  bool is_exact; /* Whether pm_step_run_where must leave out every row that is not wanted. */
} pm_row_set;

typedef paimon_status (*pm_step_runner)(const paimon_vector **out, pm_step *step,
                                        const pm_row_set *rows, paimon_error *err);

struct pm_step {
  paimon_expr_op op;
  paimon_domain domain;
  paimon_layout layout; /* INT8 for a condition, and otherwise the domain's. */
  const paimon_type *type;
  size_t variable;
  pm_value constant;
  paimon_rounder round_closely;
  pm_step **arguments;
  size_t argument_count;

  pm_step_runner run;
  void *state; /* Belongs to `run`. */

  size_t depth;
  size_t uses;
  bool reads_text;
  bool was_slow; /* Whether its last run, with its arguments', added to `slow_runs`. */
  /* A step with several uses keeps its vector for the row set `result_id`. */
  const paimon_vector *result;
  uint64_t result_id;
};

static inline bool pm_step_is_constant(const pm_step *step) {
  return step->op == PAIMON_EXPR_CONSTANT;
}

/* ---- Compiling ---- */

/* `memory` is the thread's share of the budget, from which the caches take their size. */
void pm_program_init(pm_program *program, size_t memory);
/* Accepts a zeroed program. */
void pm_program_release(pm_program *program);

/* The program borrows `expr`. */
paimon_status pm_program_compile(pm_step **out, pm_program *program, const paimon_expr *expr,
                                 paimon_error *err);
/* The same, for a step that gives a mask. */
paimon_status pm_program_compile_condition(pm_step **out, pm_program *program,
                                           const paimon_expr *expr, paimon_error *err);
/* Moves the steps that read text behind the others, since those are cheaper and may leave them
 * fewer rows. */
paimon_status pm_steps_put_text_last(pm_step **steps, size_t count, pm_program *program,
                                     paimon_error *err);

/* Each of these sets `run` and `state` for the steps of some ops. */
paimon_status pm_prepare_variable(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_constant(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_number(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_comparison(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_logic(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_case(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_round(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_text(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_time(pm_step *step, pm_program *program, paimon_error *err);
paimon_status pm_prepare_time_format(pm_step *step, pm_program *program, paimon_error *err);

/* ---- Running. Every vector that these give is lent: it lasts until the calling step returns, or
 * else until pm_program_end_frame. ---- */

pm_row_set pm_program_begin_frame(pm_program *program, const paimon_vector *frame);
/* Call it after a failure too. Whoever has retained a vector may keep it. */
void pm_program_end_frame(pm_program *program);

paimon_status pm_step_run(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                          paimon_error *err);
/* Runs a step for the `count` rows, at least one, in which `mask` is 1. The vector still has a
 * value for every row, but those of the others are arbitrary, and they never cause a decline. */
paimon_status pm_step_run_where(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                const uint8_t *mask, size_t count, paimon_error *err);

/* Gives a vector of `length` rows, none of them NULL, for the caller to fill. */
paimon_status pm_program_vector(paimon_vector **out, pm_program *program, paimon_layout layout,
                                size_t length, paimon_error *err);
/* Gives a mask that has `value` in all its rows. */
paimon_status pm_program_mask(paimon_vector **out, pm_program *program, bool value, size_t length,
                              paimon_error *err);
/* Does the work of pm_vector_take, in memory that is used again. */
paimon_status pm_program_take(const paimon_vector **out, pm_program *program,
                              const paimon_vector *from, const uint32_t *rows, size_t count,
                              paimon_error *err);
/* Replaces a vector of narrow integers with one of 64 bits, and leaves any other alone. */
paimon_status pm_program_widen(const paimon_vector **vector, pm_program *program,
                               paimon_error *err);

/* A loop calls these two around each turn, to give back the vectors that the turn was lent. */
static inline size_t pm_program_mark(const pm_program *program) {
  return program->held.size;
}
void pm_program_give_back(pm_program *program, size_t mark);

/* ---- NULLs ---- */

/* Marks as NULL the rows that are NULL in `from`. */
paimon_status pm_inherit_nulls(paimon_vector *to, const paimon_vector *from, paimon_error *err);
/* Marks as NULL the rows in which `mask` is 1, but for those whose bit is set in `unless`. That
 * bitmap may be NULL. */
paimon_status pm_set_nulls_where(paimon_vector *to, const uint8_t *mask, const uint8_t *unless,
                                 paimon_error *err);
/* Stores zero in the NULL rows of a vector of fixed-width values or dictionary indexes. */
void pm_zero_nulls(paimon_vector *vector);
