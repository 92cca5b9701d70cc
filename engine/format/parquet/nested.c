#include "engine/format/parquet/nested.h"

#include "engine/format/parquet/records.h"

typedef struct leaf {
  pq_records records;
  struct leaf *next;
} leaf;

/* A node of the wanted column's type tree, paired with the Parquet schema node that stores it. */
typedef struct part {
  const paimon_type *type;
  const pq_node *node;          /* NULL if the file lacks it. */
  const pq_node *repeated;      /* The repeated node, if it is a list or a map. */
  const pq_records *shape_leaf; /* A leaf whose levels tell this node's NULLs and list lengths. */
  struct part *children;
} part;

struct pq_nested {
  pm_arena arena;
  const pq_schema *schema;
  leaf *leaves;
  part root;
};

/* ---- Matching types with the schema ---- */

static paimon_status add_leaf(pq_nested *nested, part *p, pq_conversion conversion,
                              bool levels_only, paimon_error *err) {
  leaf *added = PM_NEW(&nested->arena, leaf, 1);
  PM_ALLOCATED(added);
  added->records.column.conversion = conversion;
  added->records.levels_only = levels_only;
  added->next = nested->leaves;
  nested->leaves = added;
  p->shape_leaf = &added->records;
  return PAIMON_OK;
}

/* If the file has none of `p`'s wanted fields, any leaf below it must tell which rows are NULL. */
static paimon_status add_any_leaf(pq_nested *nested, part *p, paimon_error *err) {
  for (const pq_node *node = p->node; node < p->node + p->node->span; node++) {
    if (node->physical != PQ_GROUP) {
      return add_leaf(nested, p, (pq_conversion){.node = node, .exponent = INT8_MIN}, true, err);
    }
  }
  return pm_corrupt(err, "group '%.*s' has no columns", PQ_NAME(p->node));
}

static bool has_shape_of(const pq_node *node, const pq_list *list, const paimon_type *type) {
  if (type->layout == PAIMON_LAYOUT_LIST) {
    return list->repeated != NULL && (list->items[1] != NULL) == (type->field_count == 2);
  }
  return list->repeated == NULL &&
         (node->physical == PQ_GROUP) == (type->layout == PAIMON_LAYOUT_ROW);
}

static paimon_status bind(pq_nested *nested, part *p, const paimon_type *type, const pq_node *node,
                          bool as_element, paimon_error *err) {
  p->type = type;
  if (node == NULL) {
    return PAIMON_OK;
  }
  const pq_list list = pm_pq_list_of(node, as_element);
  if (node->logical == PQ_ALWAYS_NULL && list.repeated == NULL) {
    return PAIMON_OK;
  }
  if (!has_shape_of(node, &list, type)) {
    return pm_corrupt(err, "'%.*s' is stored in another shape than its type says", PQ_NAME(node));
  }
  if (type->kind == PAIMON_VARIANT &&
      pm_pq_child(nested->schema, node, pm_slice_of("typed_value")) != NULL) {
    return pm_unsupported(err, "a shredded VARIANT cannot be read as a plain one");
  }
  p->node = node;
  p->repeated = list.repeated;
  if (!pm_type_is_nested(type)) {
    pq_conversion conversion;
    PM_TRY(pm_pq_conversion(&conversion, node, type, err));
    return add_leaf(nested, p, conversion, false, err);
  }
  PM_ALLOCATED(p->children = PM_NEW(&nested->arena, part, type->field_count));
  for (size_t i = 0; i < type->field_count; i++) {
    const pm_field *field = &type->fields[i];
    const pq_node *child = list.repeated != NULL
                               ? list.items[i]
                               : pm_pq_child(nested->schema, node, pm_slice_of(field->name));
    PM_TRY(bind(nested, &p->children[i], field->type, child, child == list.repeated, err));
    p->shape_leaf = p->shape_leaf != NULL ? p->shape_leaf : p->children[i].shape_leaf;
  }
  return p->shape_leaf != NULL ? PAIMON_OK : add_any_leaf(nested, p, err);
}

paimon_status pm_pq_nested_open(pq_nested **out, const pq_schema *schema, const pq_node *node,
                                const paimon_type *type, paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  (*out)->schema = schema;
  const paimon_status status = bind(*out, &(*out)->root, type, node, false, err);
  if (status != PAIMON_OK) {
    pm_pq_nested_free(*out);
    *out = NULL;
  }
  return status;
}

void pm_pq_nested_leaves(const pq_schema *schema, const pq_node *node, const paimon_type *type,
                         pq_leaf_visitor visit, void *context) {
  pq_nested *nested;
  paimon_error ignored;
  if (pm_pq_nested_open(&nested, schema, node, type, &ignored) == PAIMON_OK) {
    for (const leaf *l = nested->leaves; l != NULL; l = l->next) {
      visit(l->records.column.conversion.node, context);
    }
    pm_pq_nested_free(nested);
  }
}

void pm_pq_nested_free(pq_nested *nested) {
  if (nested != NULL) {
    for (leaf *l = nested->leaves; l != NULL; l = l->next) {
      pm_pq_records_release(&l->records);
    }
    pm_arena_release(&nested->arena);
    free(nested);
  }
}

/* ---- Building vectors ---- */

/* Whether a value with these levels starts a new item of `within`, which is the innermost enclosing
 * list, or the schema's root, whose items are the rows. It does if the item exists (by the
 * definition level) and the value does not continue a deeper list (by the repetition level). */
static inline bool starts_slot(const pq_node *within, uint8_t repeat, uint8_t definition) {
  return (repeat <= within->repeat) & (definition >= within->definition);
}

static paimon_status disagree(paimon_error *err) {
  return pm_corrupt(err, "the levels of a nested column disagree");
}

/* Sets the bit in `validity` of each of `count` rows that is not NULL, and counts them. */
static paimon_status find_nulls(uint8_t *validity, size_t *present, const part *p,
                                const pq_node *within, size_t count, paimon_error *err) {
  const uint8_t *repeats = p->shape_leaf->repeats.data;
  const uint8_t *definitions = p->shape_leaf->definitions.data;
  /* A repeated field with no LIST around it is never NULL. With no items it is an empty list. */
  const uint8_t needed = (uint8_t)(p->node->definition - (p->node == p->repeated));
  size_t slot = 0;
  for (size_t i = 0, end = p->shape_leaf->repeats.size; i < end && slot <= count; i++) {
    const bool starts = starts_slot(within, repeats[i], definitions[i]);
    validity[slot / 8] |= (uint8_t)((starts & (definitions[i] >= needed)) << (slot % 8));
    slot += starts;
  }
  *present = pm_bits_count(validity, count);
  return slot == count ? PAIMON_OK : disagree(err);
}

static paimon_status find_offsets(paimon_vector *list, const part *p, const pq_node *within,
                                  paimon_error *err) {
  const uint8_t *repeats = p->shape_leaf->repeats.data;
  const uint8_t *definitions = p->shape_leaf->definitions.data;
  int32_t *offsets = list->values;
  size_t slot = 0;
  int32_t items = 0;
  bool follows_item = false;
  for (size_t i = 0, end = p->shape_leaf->repeats.size; i < end; i++) {
    const bool is_item = starts_slot(p->repeated, repeats[i], definitions[i]);
    if (starts_slot(within, repeats[i], definitions[i])) {
      offsets[slot++] = items;
    }
    if (repeats[i] == p->repeated->repeat && !(is_item && follows_item)) {
      return disagree(err);
    }
    follows_item = definitions[i] >= p->repeated->definition;
    items += is_item;
  }
  offsets[slot] = items;
  for (size_t i = 0; p->type->kind == PAIMON_VECTOR && i < slot; i++) {
    if (!pm_vector_is_null(list, i) && offsets[i + 1] - offsets[i] != p->type->precision) {
      return pm_corrupt(err, "a VECTOR of %d elements holds %d", p->type->precision,
                        offsets[i + 1] - offsets[i]);
    }
  }
  return PAIMON_OK;
}

/* Builds a vector of `count` rows for `p`. The caller releases `*out`, also after a failure. */
static paimon_status build(paimon_vector **out, const part *p, const pq_node *within, size_t count,
                           paimon_error *err) {
  if (p->node == NULL) {
    return pm_vector_repeat(out, p->type, PM_NULL_VALUE, count, err);
  }
  uint8_t *validity = calloc(count / 8 + 8, 1);
  PM_ALLOCATED(validity);
  size_t present;
  paimon_status status;
  PM_STEP(find_nulls(validity, &present, p, within, count, err));
  if (!pm_type_is_nested(p->type)) {
    status = present == p->shape_leaf->values->length
                 ? pm_pq_spread(out, p->shape_leaf->values, validity, count, err)
                 : disagree(err);
    goto done;
  }
  PM_STEP(pm_vector_new(out, p->type->layout, p->type->field_count, count, err));
  (*out)->length = count;
  if (present < count) {
    PM_STEP(pm_vector_need_validity(*out, err));
    pm_bits_copy((*out)->validity, 0, validity, 0, count);
  }
  if (p->repeated != NULL) {
    PM_STEP(find_offsets(*out, p, within, err));
    within = p->repeated;
    count = pm_vector_offset(*out, count);
  }
  for (size_t i = 0; i < p->type->field_count; i++) {
    PM_STEP(build(&(*out)->children[i], &p->children[i], within, count, err));
  }

done:
  free(validity);
  return status;
}

paimon_status pm_pq_nested_read(paimon_vector **out, pq_nested *nested, pq_reading *reading,
                                const pm_window *window, paimon_error *err) {
  *out = NULL;
  for (leaf *l = nested->leaves; l != NULL; l = l->next) {
    PM_TRY(pm_pq_records_read(&l->records, reading, window, err));
  }
  const size_t count = pm_window_wanted(window);
  return pm_release_if_failed(out, build(out, &nested->root, nested->schema->nodes, count, err));
}
