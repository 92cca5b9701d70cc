#include "engine/format/avro/prefilter.h"

enum { NUMBER, BYTES, FIELD, OPTIONAL, ARRAY };

typedef struct pm_avro_move move;

typedef struct target {
  const pm_avro_node *record;
  const char *field;
} target;

static bool add_move(pm_avro_route *route, move added) {
  if (route->count == PM_AVRO_LONGEST_ROUTE) {
    return false;
  }
  route->moves[route->count++] = added;
  return true;
}

static bool add_value(pm_avro_route *route, const pm_avro_node *node, const target *to);

static bool add_governed(pm_avro_route *route, move head, const pm_avro_node *node,
                         const target *to) {
  const size_t at = route->count;
  if (!add_move(route, head) || !add_value(route, node, to)) {
    return false;
  }
  route->moves[at].span = (uint16_t)(route->count - at - 1);
  return true;
}

static bool add_members(pm_avro_route *route, const pm_avro_node *record, const target *to) {
  bool seeking = record == to->record;
  for (const pm_avro_member *m = record->members; m < record->members + record->member_count; m++) {
    const bool named = seeking && pm_slice_is(m->name, to->field);
    seeking &= !named;
    if (named && m->node->kind == PM_AVRO_BYTES ? !add_move(route, (move){.op = FIELD})
                                                : !add_value(route, m->node, to)) {
      return false;
    }
  }
  return true;
}

/* Adds the moves that skip one value. False for an unsupported type, or one encoded as no bytes. */
static bool add_value(pm_avro_route *route, const pm_avro_node *node, const target *to) {
  switch (node->kind) {
    case PM_AVRO_INT:
    case PM_AVRO_LONG:
      return add_move(route, (move){.op = NUMBER});
    case PM_AVRO_BYTES:
    case PM_AVRO_STRING:
      return add_move(route, (move){.op = BYTES});
    case PM_AVRO_RECORD:
      return node->takes_bytes && add_members(route, node, to);
    case PM_AVRO_ARRAY:
      return add_governed(route, (move){.op = ARRAY}, node->members[0].node, to);
    case PM_AVRO_UNION:
      if (node->member_count == 2 && pm_avro_value_branches(node) == 1) {
        const bool null_first = node->members[0].node->kind == PM_AVRO_NULL;
        return add_governed(route, (move){.op = OPTIONAL, .null_branch = null_first ? 0 : 2},
                            node->members[null_first].node, to);
      }
      return false;
    default:
      return false;
  }
}

void pm_avro_route_init(pm_avro_route *out, const pm_avro_footer *footer, const char *field) {
  out->count = 0;
  if (!add_value(out, footer->schema, &(target){footer->record, field})) {
    out->count = 0;
  }
}

/* The functions below return the position after what they read, or NULL if it is malformed. They
 * may read ten bytes past `end`. Branching on lengths is deliberate: the CPU predicts it well. */

static inline const uint8_t *pass_number(const uint8_t *at) {
  if (at[0] < 0x80) {
    return at + 1;
  }
  const uint64_t ends = ~pm_load_le64(at) & 0x8080808080808080;
  return ends != 0      ? at + (__builtin_ctzll(ends) + 1) / 8
         : at[8] < 0x80 ? at + 9
         : at[9] <= 1   ? at + 10
                        : NULL;
}

/* Reads a count, which must not be negative or take more than three bytes. */
static inline const uint8_t *read_count(size_t *out, const uint8_t *at) {
  *out = at[0] >> 1;
  if ((at[0] & 0x81) == 0) {
    return at + 1;
  }
  const bool is_short = at[1] < 0x80;
  *out = (*out & 0x3F) | (size_t)(at[1] & 0x7F) << 6 | (is_short ? 0 : (size_t)at[2] << 13);
  return (at[0] & 1) != 0 || (!is_short && at[2] >= 0x80) ? NULL : at + 3 - is_short;
}

static const uint8_t *follow(pm_slice *value, const uint8_t *at, const uint8_t *end, const move *m,
                             const move *last);

static const uint8_t *pass_array(pm_slice *value, const uint8_t *at, const uint8_t *end,
                                 const move *array) {
  for (size_t count; at != NULL && (at = read_count(&count, at)) != NULL && count > 0;) {
    for (; count > 0 && at != NULL; count--) {
      at = follow(value, at, end, array + 1, array + array->span);
    }
  }
  return at;
}

static const uint8_t *follow(pm_slice *value, const uint8_t *at, const uint8_t *end, const move *m,
                             const move *last) {
  for (size_t size; m <= last; m++) {
    if (at >= end) {
      return NULL;
    }
    if (m->op == NUMBER) {
      at = pass_number(at);
    } else if (m->op == OPTIONAL) {
      if (*at == m->null_branch) {
        m += m->span;
      } else if (*at != (m->null_branch ^ 2)) {
        return NULL;
      }
      at++;
    } else if (m->op == ARRAY) {
      at = *at == 0 ? at + 1 : pass_array(value, at, end, m);
      m += m->span;
    } else {
      at = read_count(&size, at);
      if (at == NULL || (ptrdiff_t)size > end - at) {
        return NULL;
      }
      if (m->op == FIELD) {
        *value = (pm_slice){at, size};
      }
      at += size;
    }
    if (at == NULL) {
      return NULL;
    }
  }
  return at <= end ? at : NULL;
}

bool pm_avro_route_follow(pm_slice *value, pm_input *in, const pm_avro_route *route) {
  *value = (pm_slice){0};
  if (route->count == 0 || in->left == 0) {
    return false;
  }
  const uint8_t *next =
      follow(value, in->next, in->next + in->left, route->moves, route->moves + route->count - 1);
  if (next == NULL || value->data == NULL) {
    return false;
  }
  in->left -= (size_t)(next - in->next);
  in->next = next;
  return true;
}
