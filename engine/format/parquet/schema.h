/* Parses a Parquet file's schema, which is a tree whose leaves are the stored columns. */
#pragma once

#include "engine/data/type/type.h"
#include "engine/format/parquet/spec.h"

/* Nodes are in one array, depth first. A node's first child follows it directly, and its next
 * sibling is `span` nodes further on. */
typedef struct pq_node {
  pm_slice name;
  pq_physical physical;
  pq_repetition repetition;
  pq_logical logical;
  pq_unit unit;
  int32_t width;     /* The size of a PLAIN value in bytes, or 0 for BYTE_ARRAY. */
  int32_t precision; /* A decimal's digits, or an integer's bits. */
  int32_t scale;
  int32_t id; /* The field id, or -1. */
  uint32_t child_count;
  uint32_t span;
  uint32_t parent;
  uint32_t leaf;      /* The number of the first leaf at or below this node. */
  uint8_t definition; /* The definition level at which this node is not NULL. */
  uint8_t repeat;     /* The repetition level at which it repeats. */
  bool is_unsigned;
  bool is_utc;
  bool has_order; /* Whether the file says that bounds follow the order of the type. */
} pq_node;

typedef struct pq_schema {
  pq_node *nodes; /* The root is first. */
  size_t node_count;
  size_t leaf_count;
  uint32_t *slots; /* A hash table of nodes, by parent and name. */
  size_t slot_mask;
} pq_schema;

/* Reads `count` SchemaElements. Names are borrowed from the input. */
paimon_status pm_pq_schema_parse(pq_schema *out, pm_arena *arena, pm_input *in, size_t count,
                                 paimon_error *err);
/* NULL if `group` has no such child. */
const pq_node *pm_pq_child(const pq_schema *schema, const pq_node *group, pm_slice name);

/* The nodes that make up a list or a map. */
typedef struct pq_list {
  const pq_node *repeated; /* NULL if the node is neither a list nor a map. */
  const pq_node *items[2]; /* The element, or a key and a value. The element may be `repeated`. */
} pq_list;

/* Interprets `node` as a list or a map. In Parquet, a repeated field with no LIST around it is both
 * a list and that list's element. With `as_element`, it is taken as the element. */
pq_list pm_pq_list_of(const pq_node *node, bool as_element);

/* A node's name, as the two arguments of "%.*s". */
#define PQ_NAME(node) (int)PM_MIN((node)->name.size, (size_t)200), (const char *)(node)->name.data
