#include "engine/format/parquet/schema.h"

#include <xxhash.h>

#include "engine/base/limits.h"
#include "engine/format/parquet/thrift.h"

/* ---- Parsing ---- */

static void parse_logical_member(pq_node *node, pm_input *in) {
  const bool is_time = node->logical == PQ_TIME || node->logical == PQ_TIMESTAMP;
  PM_THRIFT_FIELDS (in, field) {
    if (node->logical == PQ_DECIMAL && field.id == 1) {
      node->scale = pm_thrift_size(in, field);
    } else if (node->logical == PQ_DECIMAL && field.id == 2) {
      node->precision = pm_thrift_size(in, field);
    } else if (node->logical == PQ_INTEGER && field.id == 1) {
      node->precision = pm_thrift_size(in, field);
    } else if (node->logical == PQ_INTEGER && field.id == 2) {
      node->is_unsigned = !pm_thrift_flag(in, field);
    } else if (is_time && field.id == 1) {
      node->is_utc = pm_thrift_flag(in, field);
    } else if (is_time && field.id == 2 && field.type == PM_THRIFT_STRUCT) {
      node->unit = (pq_unit)pm_thrift_choice(in);
    } else {
      pm_thrift_skip(in, field);
    }
  }
}

static void parse_logical(pq_node *node, pm_input *in) {
  PM_THRIFT_FIELDS (in, field) {
    if (pm_thrift_struct(in, field)) {
      node->logical = (pq_logical)PM_MIN(field.id, (uint16_t)PQ_OTHER_LOGICAL);
      parse_logical_member(node, in);
    }
  }
}

static void adopt_converted(pq_node *node, int32_t converted) {
  static const pq_logical logical[] = {
      PQ_STRING,  PQ_MAP,     PQ_MAP,     PQ_LIST,      PQ_ENUM,      PQ_DECIMAL,
      PQ_DATE,    PQ_TIME,    PQ_TIME,    PQ_TIMESTAMP, PQ_TIMESTAMP, PQ_INTEGER,
      PQ_INTEGER, PQ_INTEGER, PQ_INTEGER, PQ_INTEGER,   PQ_INTEGER,   PQ_INTEGER,
      PQ_INTEGER, PQ_JSON,    PQ_BSON,    PQ_INTERVAL};
  node->logical = converted < (int32_t)PM_COUNT(logical) ? logical[converted] : PQ_OTHER_LOGICAL;
  if (node->logical == PQ_INTEGER) {
    node->is_unsigned = converted < PQ_OLD_INT_8;
    node->precision = 8 << ((converted - PQ_OLD_UINT_8) % 4);
  }
  const bool millis = converted == PQ_OLD_TIME_MILLIS || converted == PQ_OLD_TIMESTAMP_MILLIS;
  node->unit = millis ? PQ_MILLIS : PQ_MICROS;
  node->is_utc = true;
}

static bool parse_element(pq_node *node, pm_input *in) {
  static const int32_t widths[] = {1, 4, 8, 12, 4, 8, 0};
  /* Indexed by field id: type, length, repetition, name, children, old type, scale, precision. */
  int32_t numbers[9] = {0, -1, -1, PQ_REQUIRED, 0, 0, -1, 0, 0};
  node->id = -1;
  PM_THRIFT_FIELDS (in, field) {
    if (field.id == 4) {
      node->name = pm_thrift_bytes(in, field);
    } else if (field.id < PM_COUNT(numbers)) {
      numbers[field.id] = pm_thrift_size(in, field);
    } else if (field.id == 9) {
      node->id = (int32_t)pm_thrift_integer(in, field);
    } else if (field.id == 10 && field.type == PM_THRIFT_STRUCT) {
      parse_logical(node, in);
    } else {
      pm_thrift_skip(in, field);
    }
  }
  if (node->name.data == NULL || numbers[1] > PQ_FIXED_BYTES || numbers[3] < 0 ||
      numbers[3] > PQ_REPEATED || numbers[5] < 0) {
    return false;
  }
  node->child_count = (uint32_t)numbers[5];
  node->physical = numbers[1] < 0 || numbers[5] > 0 ? PQ_GROUP : (pq_physical)numbers[1];
  node->repetition = (pq_repetition)numbers[3];
  node->width = node->physical < PQ_FIXED_BYTES ? widths[node->physical] : numbers[2];
  if (node->logical == PQ_UNANNOTATED && numbers[6] >= 0) {
    node->scale = numbers[7];
    node->precision = numbers[8];
    adopt_converted(node, numbers[6]);
  }
  return node->physical != PQ_FIXED_BYTES || node->width > 0;
}

static uint32_t *slot_of(const pq_schema *schema, uint32_t parent, pm_slice name) {
  for (size_t at = XXH3_64bits(name.data, name.size) + parent * (size_t)0x9E3779B1U;; at++) {
    uint32_t *slot = &schema->slots[at & schema->slot_mask];
    const pq_node *node = &schema->nodes[*slot];
    if (*slot == 0 || (node->parent == parent && pm_slice_equal(node->name, name))) {
      return slot;
    }
  }
}

const pq_node *pm_pq_child(const pq_schema *schema, const pq_node *group, pm_slice name) {
  const uint32_t index = *slot_of(schema, (uint32_t)(group - schema->nodes), name);
  return index == 0 ? NULL : &schema->nodes[index];
}

/* Computes the levels and the span of a node and of all the nodes below it. */
static paimon_status link_node(pq_schema *schema, uint32_t index, int depth, paimon_error *err) {
  pq_node *node = &schema->nodes[index];
  if (depth > PM_MAX_DEPTH) {
    return pm_corrupt(err, "the schema is nested more than %d deep", PM_MAX_DEPTH);
  }
  node->leaf = (uint32_t)schema->leaf_count;
  node->span = 1;
  schema->leaf_count += node->physical != PQ_GROUP;
  for (uint32_t i = 0; i < node->child_count; i++) {
    const uint32_t at = index + node->span;
    if (at >= schema->node_count) {
      return pm_corrupt(err, "the schema ends inside group '%.*s'", PQ_NAME(node));
    }
    pq_node *child = &schema->nodes[at];
    child->parent = index;
    child->definition = (uint8_t)(node->definition + (child->repetition != PQ_REQUIRED));
    child->repeat = (uint8_t)(node->repeat + (child->repetition == PQ_REPEATED));
    uint32_t *slot = slot_of(schema, index, child->name);
    *slot = *slot == 0 ? at : *slot;
    PM_TRY(link_node(schema, at, depth + 1, err));
    node->span += child->span;
  }
  return PAIMON_OK;
}

paimon_status pm_pq_schema_parse(pq_schema *out, pm_arena *arena, pm_input *in, size_t count,
                                 paimon_error *err) {
  enum { SMALLEST_ELEMENT = 4 };
  if (count == 0 || count > in->left / SMALLEST_ELEMENT) {
    return pm_corrupt(err, "the footer has no room for a schema of %zu elements", count);
  }
  *out = (pq_schema){.node_count = count, .slot_mask = 3};
  while (out->slot_mask < 2 * count) {
    out->slot_mask = 2 * out->slot_mask + 1;
  }
  PM_ALLOCATED(out->nodes = PM_NEW(arena, pq_node, count));
  PM_ALLOCATED(out->slots = PM_NEW(arena, uint32_t, out->slot_mask + 1));
  for (size_t i = 0; i < count; i++) {
    if (!parse_element(&out->nodes[i], in) || in->failed) {
      return pm_corrupt(err, "schema element %zu is malformed", i);
    }
  }
  pq_node *root = out->nodes;
  *root = (pq_node){.name = root->name, .physical = PQ_GROUP, .child_count = root->child_count};
  PM_TRY(link_node(out, 0, 0, err));
  return root->span == count ? PAIMON_OK : pm_corrupt(err, "the schema has more than one root");
}

/* ---- Lists and maps ---- */

/* Whether the repeated child of a LIST is itself the element. That is so in the layouts that came
 * before the standard one with three levels. */
static bool is_legacy_element(const pq_node *list, const pq_node *repeated) {
  if (repeated->child_count != 1 || repeated[1].repetition == PQ_REPEATED) {
    return true;
  }
  const pm_slice name = repeated->name;
  const size_t stem = list->name.size;
  return pm_slice_is(name, "array") ||
         (name.size > stem && pm_slice_equal((pm_slice){name.data, stem}, list->name) &&
          pm_slice_is((pm_slice){name.data + stem, name.size - stem}, "_tuple"));
}

pq_list pm_pq_list_of(const pq_node *node, bool as_element) {
  if (node->repetition == PQ_REPEATED && !as_element) {
    return (pq_list){node, {node, NULL}};
  }
  if (node->child_count != 1 || node[1].repetition != PQ_REPEATED) {
    return (pq_list){0};
  }
  const pq_node *repeated = node + 1;
  if (node->logical == PQ_LIST) {
    return (pq_list){repeated, {is_legacy_element(node, repeated) ? repeated : repeated + 1, NULL}};
  }
  if (node->logical == PQ_MAP && repeated->child_count >= 1 && repeated->child_count <= 2) {
    const pq_node *key = repeated + 1;
    return (pq_list){repeated, {key, repeated->child_count == 2 ? key + key->span : NULL}};
  }
  return (pq_list){0};
}
