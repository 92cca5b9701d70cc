/* A file's schema: a tree whose leaves are its stored columns. */
#pragma once

#include "engine/data/type/type.h"
#include "engine/format/parquet/spec.h"

/* Nodes lie depth first: a group's first child follows it, and a sibling lies `span` further. */
typedef struct pq_node {
  pm_slice name;
  pq_physical physical;
  pq_repetition repetition;
  pq_logical logical;
  pq_unit unit;
  int32_t width;     /* Of a plain value in bytes; 0 for BYTE_ARRAY. */
  int32_t precision; /* A decimal's digits, or an integer's bits. */
  int32_t scale;
  int32_t id; /* The field id, or -1. */
  uint32_t child_count;
  uint32_t span;
  uint32_t parent;
  uint32_t leaf;      /* The number of the first leaf at or below this node. */
  uint8_t definition; /* The levels at which this node is present, and repeats. */
  uint8_t repeat;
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

/* How a node holds a list or a map. */
typedef struct pq_list {
  const pq_node *repeated; /* NULL if it holds neither. */
  const pq_node *items[2]; /* The element, or a key and a value. The element may be `repeated`. */
} pq_list;

/* With `as_element`, the node's own repetition has been accounted for by the list above it. */
pq_list pm_pq_list_of(const pq_node *node, bool as_element);

/* The type that a node has in a bare file. */
paimon_status pm_pq_describe(const paimon_type **out, pm_arena *arena, const pq_schema *schema,
                             const pq_node *node, paimon_error *err);

/* For "%.*s". */
#define PQ_NAME(node) (int)PM_MIN((node)->name.size, (size_t)200), (const char *)(node)->name.data
