/* A lower bound on _snapshot_id that has expired must be an error, and the scan can only report
 * that if it gets the bound. So a plan with a lower bound beats every plan without one, even if it
 * needs a scan for each side of an OR. A plan that cannot use the bound, because its value comes
 * from a later table of the join, loses to all others.
 *
 * Otherwise no plan costs less than half of another. One scan then beats a scan for each side of an
 * OR, which would return the changes of a key out of order. */
#include "ext/plan/stream_cost.h"

#define BOUNDED_COST 1e6
#define UNBOUNDED_COST 1e12
#define BOUND_MISSED_COST 1e30
#define JOIN_DISCOUNT 0.6

void stream_cost_apply(const table *t, sqlite3_index_info *info) {
  if (!table_is_system(t, "$changes")) {
    return;
  }
  bool bounded = false;
  bool missed = false;
  bool joins = false;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *c = &info->aConstraint[i];
    sqlite3_value *constant;
    joins |= info->aConstraintUsage[i].argvIndex > 0 &&
             sqlite3_vtab_rhs_value(info, i, &constant) != SQLITE_OK;
    if ((size_t)c->iColumn < t->column_count && t->columns[c->iColumn] == 0) {
      const bool from = c->op == SQLITE_INDEX_CONSTRAINT_GT || c->op == SQLITE_INDEX_CONSTRAINT_GE;
      bounded |= c->usable && (from || c->op == SQLITE_INDEX_CONSTRAINT_EQ);
      missed |= !c->usable && from;
    }
  }
  info->estimatedCost = missed ? BOUND_MISSED_COST : bounded ? BOUNDED_COST : UNBOUNDED_COST;
  info->estimatedCost *= joins ? JOIN_DISCOUNT : 1;
}
