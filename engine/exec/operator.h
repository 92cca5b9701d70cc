/* A query runs as a series of pipelines. In each, a table or some kept rows are pushed through a
 * chain of operators, on several threads at once, and the last operator keeps what arrives.
 *
 * Rows travel in frames. A frame is a batch with one child for each variable of the query
 * (paimonlite/sys/select.h), which is NULL unless a later operator needs that variable. A table's
 * column keeps its stored layout. Every other variable has the layout of its domain. */
#pragma once

#include "engine/base/pool.h"
#include "engine/data/vector/vector.h"
#include "paimonlite/sys/budget.h"
#include "paimonlite/sys/select.h"

/* A frame has at most this many rows, so that its columns stay in the processor's cache. */
enum { PM_FRAME_ROWS = 4096 };

/* What all the operators of one query share. It outlives them and whatever they make. */
typedef struct pm_exec {
  paimon_context *context;
  paimon_budget *budget;
  pm_interrupt interrupt; /* Only slot 0 may check it. */
  size_t width;           /* The number of variables. */
  size_t slots;           /* The most threads that work at once, the caller's included. */
} pm_exec;

/* A list of variables, none of them twice. */
typedef struct pm_variables {
  const size_t *items;
  size_t count;
} pm_variables;

/* Says who pushes a frame, and where its rows came from. */
typedef struct pm_sender {
  /* Below `slots`. Calls that run at the same time have different slots, so an operator keeps its
   * scratch memory and partial results for each slot. Slot 0 is the query's own thread. */
  size_t slot;
  /* Ascends with the order of the source's frames. The frames that an operator makes from one frame
   * inherit its number, and are pushed in order by the same thread. */
  uint64_t sequence;
} pm_sender;

/* Make this the first member of an operator's struct. An operator borrows the lists and expressions
 * that it was made with, and its `next` operator. After a failure it can only be freed. */
typedef struct pm_operator {
  /* `frame` is borrowed and has at least one row. The operator may retain its columns. */
  paimon_status (*push)(struct pm_operator *self, const paimon_vector *frame, pm_sender sender,
                        paimon_error *err);
  void (*free)(struct pm_operator *self);
} pm_operator;

static inline void pm_operator_free(pm_operator *op) {
  if (op != NULL) {
    op->free(op);
  }
}
