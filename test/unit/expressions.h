/* Builds expressions, and runs them through the operators of evaluate.h. Include after cmocka. */
#ifndef PAIMON_TEST_UNIT_EXPRESSIONS_H
#define PAIMON_TEST_UNIT_EXPRESSIONS_H

#include "engine/exec/expr/evaluate.h"
#include "test/unit/values.h"

static inline paimon_expr *expr_of(paimon_expr_op op, paimon_domain domain,
                                   const paimon_expr *const *arguments, size_t count) {
  paimon_expr *made = PM_NEW(&arena, paimon_expr, 1);
  *made = (paimon_expr){.op = op,
                        .domain = domain,
                        .arguments = pm_arena_copy(&arena, arguments, count * sizeof *arguments),
                        .argument_count = count};
  return made;
}

#define EXPR(op, domain, ...)                                                             \
  expr_of(PAIMON_EXPR_##op, PAIMON_DOMAIN_##domain, (const paimon_expr *[]){__VA_ARGS__}, \
          PM_COUNT(((const paimon_expr *[]){__VA_ARGS__})))

static inline paimon_domain domain_of(const paimon_type *type) {
  return pm_type_is_temporal(type)                            ? PAIMON_DOMAIN_TIME
         : type->layout == PAIMON_LAYOUT_BYTES                ? PAIMON_DOMAIN_BYTES
         : pm_layout_is_real(type->layout) || type->scale > 0 ? PAIMON_DOMAIN_REAL
                                                              : PAIMON_DOMAIN_INTEGER;
}

static inline const paimon_expr *variable_of(size_t variable, const paimon_type *type) {
  paimon_expr *made = expr_of(PAIMON_EXPR_VARIABLE, domain_of(type), NULL, 0);
  made->variable = variable;
  made->type = type;
  return made;
}

static inline paimon_expr *constant_of(paimon_domain domain, paimon_literal value) {
  paimon_expr *made = expr_of(PAIMON_EXPR_CONSTANT, domain, NULL, 0);
  made->constant = value;
  return made;
}

static inline const paimon_expr *integer_constant(int64_t integer) {
  return constant_of(PAIMON_DOMAIN_INTEGER, (paimon_literal){.integer = integer});
}

static inline const paimon_expr *text_constant(const char *text) {
  return constant_of(PAIMON_DOMAIN_BYTES, (paimon_literal){.bytes = text, .size = strlen(text)});
}

/* An operator that retains the frames that it gets. */
typedef struct frame_keeper {
  pm_operator base;
  paimon_vector *frames[64];
  size_t count;
} frame_keeper;

static inline paimon_status keep_frame(pm_operator *self, const paimon_vector *frame,
                                       pm_sender sender, paimon_error *error) {
  (void)sender;
  (void)error;
  frame_keeper *keeper = (frame_keeper *)self;
  assert_true(frame->length > 0 && keeper->count < PM_COUNT(keeper->frames));
  keeper->frames[keeper->count++] = pm_retain(frame);
  return PAIMON_OK;
}

static inline void drop_frames(frame_keeper *keeper) {
  while (keeper->count > 0) {
    pm_release(keeper->frames[--keeper->count]);
  }
}

static inline uint64_t random_bits(void) {
  static uint64_t state = 88172645463325252U;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

static inline size_t random_below(size_t limit) {
  return (size_t)(random_bits() >> 8) % limit;
}

#define RANDOM_ITEM(array) ((array)[random_below(PM_COUNT(array))])

#endif
