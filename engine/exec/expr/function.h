/* Most steps are functions: they give NULL if an argument is NULL, and otherwise a value that
 * depends only on the arguments. A function is defined for one row. It may also have a faster form
 * for whole vectors, and its results may be cached. */
#pragma once

#include "engine/exec/expr/program.h"

typedef struct pm_function pm_function;

/* Computes one row from arguments that are not NULL. `out->null` is false at first. Text may be
 * borrowed from the arguments, which are followed by PM_PADDING bytes, or built in the function's
 * `text`. */
typedef paimon_status (*pm_row_function)(pm_value *out, const pm_value *arguments,
                                         pm_function *function, paimon_error *err);

/* Computes all rows of `out`, whose NULLs are marked already. It may store anything in those. If it
 * leaves `*is_done` false, as on an overflow, the rows are computed again one by one. */
typedef paimon_status (*pm_vector_function)(bool *is_done, paimon_vector *out,
                                            pm_function *function, paimon_error *err);

/* Says which integers or times give a function the same result, so that it can be cached. */
typedef struct pm_grain {
  /* All values from one multiple of this to the next give one result. 0 means no caching. */
  int64_t size;
  int64_t edge; /* The last `edge` values of each grain are exceptions, and are not cached. */
  /* If `period` is not 0, results repeat after that many grains. They do so `periods` times, from
   * the grain numbered `first` on. */
  int64_t period;
  int64_t periods;
  int64_t first;
} pm_grain;

struct pm_function {
  pm_row_function for_row;
  pm_vector_function for_vector; /* It may be NULL. */
  pm_grain grain;
  void *state; /* Belongs to the two functions above. */

  /* pm_prepare_function sets the other members. */
  pm_program *program;
  pm_step *step;
  /* A vector for each argument, or NULL for a constant. If all are constants, the first has one. */
  const paimon_vector **inputs;
  size_t *varying; /* The positions of the arguments that have a vector. */
  size_t varying_count;
  pm_value *arguments;
  pm_buffer text;
  struct pm_result_cache *cache;
};

/* Makes `step` run a copy of `function`. */
paimon_status pm_prepare_function(pm_step *step, pm_program *program, const pm_function *function,
                                  paimon_error *err);

/* Calls `for_row` on one row of the inputs. Text lasts until the next call. */
paimon_status pm_function_call(pm_value *out, pm_function *function, size_t row, paimon_error *err);

/* ---- Caching (result_cache.c) ---- */

/* Computes a function by looking up its earlier results. Gives NULL if that would not pay for these
 * inputs. */
paimon_status pm_function_run_cached(const paimon_vector **out, pm_function *function,
                                     paimon_error *err);

/* ---- Parts that several files share ---- */

/* The row function of SUBSTRING. */
paimon_status pm_substring(pm_value *out, const pm_value *arguments, pm_function *function,
                           paimon_error *err);
static inline bool pm_has_constant_positions(const pm_step *substring) {
  return pm_step_is_constant(substring->arguments[1]) &&
         pm_step_is_constant(substring->arguments[substring->argument_count - 1]);
}
/* Declines a start or length that SUBSTRING does not take. */
paimon_status pm_check_substring(const pm_step *step, paimon_error *err);
/* Gives the text that has been built in the function's `text`. */
paimon_status pm_built_text(pm_value *out, const pm_function *function, paimon_error *err);
/* Declines unless the step's arguments from `first` on are constants. */
paimon_status pm_need_constants(const pm_step *step, size_t first, paimon_error *err);

static inline paimon_status pm_unknown_op(const pm_step *step, paimon_error *err) {
  return pm_unsupported(err, "operation %d does not take these arguments", (int)step->op);
}
