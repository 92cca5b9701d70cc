/* Compares expressions. */
#include "engine/exec/expr/tree.h"

#include "engine/data/type/type.h"

static bool same_constant(const paimon_expr *a, const paimon_expr *b) {
  if (a->is_null || b->is_null) {
    return a->is_null == b->is_null;
  }
  switch (a->domain) {
    case PAIMON_DOMAIN_REAL:
      /* Comparing the bits tells -0.0 from 0.0. */
      return pm_load_le64(&a->constant.real) == pm_load_le64(&b->constant.real);
    case PAIMON_DOMAIN_BYTES:
      return pm_slice_equal((pm_slice){a->constant.bytes, a->constant.size},
                            (pm_slice){b->constant.bytes, b->constant.size});
    default:
      return a->constant.integer == b->constant.integer;
  }
}

static bool same_type(const paimon_type *a, const paimon_type *b) {
  return a == b || (a != NULL && b != NULL && pm_type_equal(a, b));
}

bool pm_expr_equal(const paimon_expr *a, const paimon_expr *b) {
  if (a == b) {
    return true;
  }
  if (a->op != b->op || a->domain != b->domain || a->argument_count != b->argument_count) {
    return false;
  }
  if (a->op == PAIMON_EXPR_VARIABLE) {
    return a->variable == b->variable;
  }
  if (a->select != b->select || (a->domain == PAIMON_DOMAIN_TIME && !same_type(a->type, b->type))) {
    return false;
  }
  if (a->op == PAIMON_EXPR_CONSTANT) {
    return same_constant(a, b);
  }
  for (size_t i = 0; i < a->argument_count; i++) {
    if (!pm_expr_equal(a->arguments[i], b->arguments[i])) {
      return false;
    }
  }
  return true;
}

paimon_expr_op paimon_expr_mirror(paimon_expr_op op) {
  switch (op) {
    case PAIMON_EXPR_LESS:
      return PAIMON_EXPR_GREATER;
    case PAIMON_EXPR_LESS_OR_EQUAL:
      return PAIMON_EXPR_GREATER_OR_EQUAL;
    case PAIMON_EXPR_GREATER:
      return PAIMON_EXPR_LESS;
    case PAIMON_EXPR_GREATER_OR_EQUAL:
      return PAIMON_EXPR_LESS_OR_EQUAL;
    default:
      return op;
  }
}
