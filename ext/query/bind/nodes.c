/* Builds the engine's expressions, and keeps the binder's memory and its first failure. */
#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

#include "ext/query/bind/binder.h"
#include "ext/statement/sql_text.h"

/* Aliases and shared parts can make a short query stand for a huge one. These bound the work of
 * binding it, and the number of operations in one expression if it were written out. */
enum { MOST_STEPS = 2000000, MOST_WEIGHT = 20000 };

typedef struct node {
  paimon_expr expr;
  struct node *next;
  size_t weight;
} node;

/* The integer NULL. It also stands in for whatever could not be made. */
static const node null_node = {
    .expr = {.op = PAIMON_EXPR_CONSTANT, .domain = PAIMON_DOMAIN_INTEGER, .is_null = true}};

bound_value value_null(void) {
  return (bound_value){.kind = VALUE_NULL, .expr = &null_node.expr};
}

bound_value binder_decline(binder *b, const char *format, ...) {
  if (!binder_failed(b)) {
    va_list operands;
    va_start(operands, format);
    vsnprintf(b->err->message, sizeof b->err->message, format, operands);
    va_end(operands);
    b->status = b->err->status = PAIMON_UNSUPPORTED;
  }
  return value_null();
}

/* Whether the token is an alias that the printer has made up, such as "orders#1", with a dot after
 * it. */
static bool is_printed_alias(sql_token token) {
  return token.kind == TOKEN_QUOTED_NAME && memchr(token.start, '#', token.size) != NULL &&
         token.start[token.size] == '.';
}

/* It quotes the start of the expression, without those aliases. */
bound_value binder_decline_expr(binder *b, const sql_expr *expr) {
  enum { LONGEST_QUOTE = 80 };
  char quote[LONGEST_QUOTE];
  size_t size = 0;
  size_t at = 0;
  while (at < expr->span.size && size < LONGEST_QUOTE) {
    const char *next = expr->span.start + at;
    if (*next == '"' && is_printed_alias(sql_token_read(next))) {
      at += sql_token_read(next).size + 1;
    } else {
      quote[size++] = *next;
      at++;
    }
  }
  /* Do not cut a character in two. */
  while (size > 0 && at < expr->span.size && (expr->span.start[at] & 0xC0) == 0x80) {
    size--;
    at--;
  }
  return binder_decline(b, "the engine does not compute %.*s%s", (int)size, size > 0 ? quote : "",
                        at < expr->span.size ? "..." : "");
}

void binder_take_risk(binder *b) {
  if (b->avoids_risks) {
    binder_decline(b, "the engine might not take every value");
  }
}

bool binder_accept(binder *b, paimon_status status, const paimon_error *err) {
  if (status != PAIMON_OK && !binder_failed(b)) {
    *b->err = *err;
    b->status = status;
  }
  return !binder_failed(b);
}

bool binder_step(binder *b) {
  if (++b->steps > MOST_STEPS) {
    binder_decline(b, "the query is too large");
  }
  return !binder_failed(b);
}

void *binder_allocate(binder *b, size_t count, size_t size) {
  void *memory = paimon_arena_array(b->arena, count, size);
  if (memory == NULL && !binder_failed(b)) {
    b->status = no_memory(b->err);
  }
  return memory;
}

/* An array is full whenever its count is 0 or a power of two, so it needs no stored capacity. */
const void *binder_append(binder *b, const void *items, size_t *count, const void *item,
                          size_t size) {
  char *array = (char *)items;
  if ((*count & (*count - 1)) == 0) {
    array = binder_allocate(b, MAX(2 * *count, 1), size);
    if (array == NULL) {
      return items;
    }
    if (*count > 0) {
      memcpy(array, items, *count * size);
    }
  }
  memcpy(array + (*count)++ * size, item, size);
  return array;
}

static uint64_t bits_of(double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits;
}

static node **bucket_of(const binder *b, const paimon_expr *e) {
  const uint64_t seed =
      e->op + 64 * e->variable + (uint64_t)e->constant.integer + bits_of(e->constant.real);
  const uint64_t hash = e->argument_count > 0
                            ? XXH64(e->arguments, e->argument_count * sizeof *e->arguments, seed)
                            : XXH64(e->constant.bytes, e->constant.size, seed);
  return &b->buckets[hash % b->bucket_count];
}

/* Keeps the lists short, even for an IN with many thousands of values. */
static bool make_room_for_node(binder *b) {
  enum { FIRST_BUCKETS = 128, GROWTH = 4 };
  if (b->node_count < b->bucket_count) {
    return true;
  }
  node **old = b->buckets;
  const size_t old_count = b->bucket_count;
  const size_t count = MAX(old_count * GROWTH, FIRST_BUCKETS);
  node **buckets = binder_allocate(b, count, sizeof(node *));
  if (buckets == NULL) {
    return false;
  }
  b->buckets = buckets;
  b->bucket_count = count;
  for (size_t i = 0; i < old_count; i++) {
    while (old[i] != NULL) {
      node *moved = old[i];
      node **bucket = bucket_of(b, &moved->expr);
      old[i] = moved->next;
      moved->next = *bucket;
      *bucket = moved;
    }
  }
  return true;
}

static bool same_bytes(const void *a, const void *b, size_t size) {
  return size == 0 || memcmp(a, b, size) == 0;
}

static bool same_node(const paimon_expr *a, const paimon_expr *b) {
  return a->op == b->op && a->domain == b->domain && a->type == b->type &&
         a->variable == b->variable && a->select == b->select && a->is_null == b->is_null &&
         a->constant.integer == b->constant.integer &&
         bits_of(a->constant.real) == bits_of(b->constant.real) &&
         a->constant.size == b->constant.size &&
         same_bytes(a->constant.bytes, b->constant.bytes, a->constant.size) &&
         a->argument_count == b->argument_count &&
         same_bytes(a->arguments, b->arguments, a->argument_count * sizeof *a->arguments);
}

const paimon_expr *node_make(binder *b, paimon_expr model) {
  if (!binder_step(b) || !make_room_for_node(b)) {
    return &null_node.expr;
  }
  node **bucket = bucket_of(b, &model);
  for (const node *known = *bucket; known != NULL; known = known->next) {
    if (same_node(&known->expr, &model)) {
      return &known->expr;
    }
  }
  node *made = binder_allocate(b, 1, sizeof *made);
  const paimon_expr **operands = binder_allocate(b, model.argument_count, sizeof *operands);
  if (made == NULL || operands == NULL) {
    return &null_node.expr;
  }
  *made = (node){.expr = model, .next = *bucket, .weight = model.argument_count > 0};
  made->expr.arguments = operands;
  for (size_t i = 0; i < model.argument_count; i++) {
    operands[i] = model.arguments[i];
    made->weight += ((const node *)operands[i])->weight;
  }
  if (made->weight > MOST_WEIGHT) {
    return binder_decline(b, "an expression is too large").expr;
  }
  *bucket = made;
  b->node_count++;
  return &made->expr;
}

static const paimon_type *time_type(paimon_domain domain, const paimon_expr *like) {
  return domain == PAIMON_DOMAIN_TIME ? like->type : NULL;
}

const paimon_expr *node_of(binder *b, paimon_expr_op op, paimon_domain domain,
                           const paimon_expr *first, const paimon_expr *second) {
  const paimon_expr *operands[] = {first, second};
  return node_make(b, (paimon_expr){.op = op,
                                    .domain = domain,
                                    .type = time_type(domain, first),
                                    .arguments = operands,
                                    .argument_count = second != NULL ? 2 : 1});
}

const paimon_expr *node_test(binder *b, paimon_expr_op op, const paimon_expr *first,
                             const paimon_expr *second) {
  return node_of(b, op, PAIMON_DOMAIN_INTEGER, first, second);
}

const paimon_expr *node_like(binder *b, paimon_expr_op op, const paimon_expr *like,
                             const paimon_expr *const *operands, size_t count) {
  return node_make(b, (paimon_expr){.op = op,
                                    .domain = like->domain,
                                    .type = time_type(like->domain, like),
                                    .arguments = operands,
                                    .argument_count = count});
}

static const paimon_expr *constant(binder *b, paimon_domain domain, paimon_literal literal) {
  return node_make(
      b, (paimon_expr){.op = PAIMON_EXPR_CONSTANT, .domain = domain, .constant = literal});
}

const paimon_expr *node_integer(binder *b, int64_t integer) {
  return constant(b, PAIMON_DOMAIN_INTEGER, (paimon_literal){.integer = integer});
}

const paimon_expr *node_real(binder *b, double real) {
  return constant(b, PAIMON_DOMAIN_REAL, (paimon_literal){.real = real});
}

const paimon_expr *node_bytes(binder *b, const void *bytes, size_t size) {
  return constant(b, PAIMON_DOMAIN_BYTES, (paimon_literal){.bytes = bytes, .size = size});
}

const paimon_expr *node_null_like(binder *b, const paimon_expr *like) {
  if (like->domain == PAIMON_DOMAIN_INTEGER) {
    return &null_node.expr;
  }
  return node_make(b, (paimon_expr){.op = PAIMON_EXPR_CONSTANT,
                                    .domain = like->domain,
                                    .type = time_type(like->domain, like),
                                    .is_null = true});
}

const paimon_expr *node_new_variable(binder *b, const paimon_expr *like) {
  return node_make(b, (paimon_expr){.op = PAIMON_EXPR_VARIABLE,
                                    .domain = like->domain,
                                    .type = time_type(like->domain, like),
                                    .variable = b->variable_count++});
}

const paimon_expr *node_logic(binder *b, paimon_expr_op op, const paimon_expr *const *parts,
                              size_t count) {
  if (count == 1) {
    return parts[0];
  }
  const paimon_expr *const *flat = NULL;
  size_t flat_count = 0;
  for (size_t i = 0; i < count; i++) {
    const bool is_nested = parts[i]->op == op;
    const paimon_expr *const *inner = is_nested ? parts[i]->arguments : &parts[i];
    for (size_t j = 0; j < (is_nested ? parts[i]->argument_count : 1); j++) {
      APPEND(b, flat, flat_count, inner[j]);
    }
  }
  return node_like(b, op, &null_node.expr, flat, flat_count);
}

const paimon_expr *node_and(binder *b, const paimon_expr *first, const paimon_expr *second) {
  return node_logic(b, PAIMON_EXPR_AND, (const paimon_expr *[]){first, second}, 2);
}

const paimon_expr *node_or(binder *b, const paimon_expr *first, const paimon_expr *second) {
  return node_logic(b, PAIMON_EXPR_OR, (const paimon_expr *[]){first, second}, 2);
}

const paimon_expr *node_not(binder *b, const paimon_expr *condition) {
  return node_test(b, PAIMON_EXPR_NOT, condition, NULL);
}

const paimon_expr *node_if(binder *b, const paimon_expr *condition, const paimon_expr *then,
                           const paimon_expr *otherwise) {
  return node_like(b, PAIMON_EXPR_CASE, then, (const paimon_expr *[]){condition, then, otherwise},
                   3);
}
