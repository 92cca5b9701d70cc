#include "engine/format/parquet/write/levels.h"

/* The levels of some rows, computed from the schema's root down to one node. Each entry is a pair
 * of levels. If its definition level equals `definition`, the entry stands for a row of that node's
 * vector. Otherwise it stands for a NULL or an empty list at or above the node. */
typedef struct level_list {
  size_t count;
  uint32_t *rows; /* Each entry's row in the vector. The next two share its allocation. */
  uint8_t *repeats;
  uint8_t *definitions;
  uint8_t definition;
  uint8_t repeat;
} level_list;

typedef struct leaf_cursor {
  pq_chunk_writer *next_chunk;
  pq_writing *writing;
  paimon_error *err;
} leaf_cursor;

static bool allocate(level_list *t, size_t count) {
  t->count = count;
  t->rows = malloc(count * (sizeof *t->rows + 2));
  if (t->rows != NULL) {
    t->repeats = (uint8_t *)(t->rows + count);
    t->definitions = t->repeats + count;
  }
  return t->rows != NULL;
}

/* Computes the levels of a field from its parent's. The caller frees `to->rows` in any case. */
static paimon_status enter_field(level_list *to, const level_list *from, const paimon_type *parent,
                                 size_t index, const paimon_vector *vector, const leaf_cursor *s) {
  paimon_error *err = s->err;
  const bool optional = pq_is_optional(parent, index);
  *to = (level_list){.definition = (uint8_t)(from->definition + optional), .repeat = from->repeat};
  if (!allocate(to, from->count)) {
    return pm_no_memory(err);
  }
  memcpy(to->rows, from->rows, from->count * sizeof *to->rows);
  memcpy(to->repeats, from->repeats, from->count);
  bool has_null = false;
  for (size_t i = 0; i < from->count; i++) {
    const bool alive = from->definitions[i] == from->definition;
    const bool null = alive && pm_vector_is_null(vector, from->rows[i]);
    to->definitions[i] = (uint8_t)(from->definitions[i] + (optional & alive & !null));
    has_null |= null;
  }
  if (!has_null || optional) {
    return PAIMON_OK;
  }
  const char *path = s->next_chunk->settings.leaf->dotted_path;
  return parent->layout == PAIMON_LAYOUT_LIST && parent->field_count == 2 && index == 0
             ? pm_invalid(err, "'%s': Parquet cannot hold a NULL key of a MAP or MULTISET", path)
             : pm_invalid(err, "'%s': '%s' is NOT NULL, but is given NULL", path,
                          parent->fields[index].name);
}

static size_t item_count(const level_list *t, size_t i, const paimon_vector *list) {
  return t->definitions[i] != t->definition
             ? 0
             : pm_vector_offset(list, t->rows[i] + 1) - pm_vector_offset(list, t->rows[i]);
}

static paimon_status enter_items(level_list *to, const level_list *from, const paimon_vector *list,
                                 paimon_error *err) {
  size_t count = 0;
  for (size_t i = 0; i < from->count; i++) {
    count += PM_MAX(item_count(from, i, list), (size_t)1);
  }
  *to = (level_list){.definition = (uint8_t)(from->definition + 1),
                     .repeat = (uint8_t)(from->repeat + 1)};
  if (!allocate(to, count)) {
    return pm_no_memory(err);
  }
  for (size_t i = 0, at = 0; i < from->count; i++) {
    const size_t items = item_count(from, i, list);
    to->rows[at] = 0;
    to->definitions[at] = from->definitions[i];
    for (size_t item = 0; item < items; item++) {
      to->rows[at + item] = (uint32_t)(pm_vector_offset(list, from->rows[i]) + item);
      to->repeats[at + item] = to->repeat;
      to->definitions[at + item] = to->definition;
    }
    to->repeats[at] = from->repeats[i];
    at += PM_MAX(items, (size_t)1);
  }
  return PAIMON_OK;
}

/* Adds the levels and values of a leaf to its chunk. It overwrites `t->rows`. */
static paimon_status add_leaf(leaf_cursor *s, level_list *t, const paimon_vector *vector) {
  size_t alive = 0;
  for (size_t i = 0; i < t->count; i++) {
    t->rows[alive] = t->rows[i];
    alive += t->definitions[i] == t->definition;
  }
  paimon_vector *values;
  PM_TRY(pm_vector_take(&values, vector, t->rows, alive, s->err));
  const pq_entries entries = {t->count, t->repeat > 0 ? t->repeats : NULL,
                              alive < t->count ? t->definitions : NULL, values};
  const paimon_status status = pm_pq_chunk_add(s->next_chunk++, s->writing, &entries, s->err);
  pm_release(values);
  return status;
}

/* Adds all leaves of child `index` of `parent`. `from` has the levels of the parent. */
static paimon_status add_field(leaf_cursor *s, const level_list *from, const paimon_type *parent,
                               size_t index, const paimon_vector *vector) {
  const paimon_type *type = parent->fields[index].type;
  level_list field = {0};
  level_list items = {0};
  paimon_status status;
  PM_STEP(enter_field(&field, from, parent, index, vector, s));
  if (!pm_type_is_nested(type)) {
    PM_STEP(add_leaf(s, &field, vector));
  } else if (type->layout == PAIMON_LAYOUT_LIST) {
    PM_STEP(enter_items(&items, &field, vector, s->err));
  }
  for (size_t i = 0; i < type->field_count; i++) {
    PM_STEP(add_field(s, items.rows != NULL ? &items : &field, type, i, vector->children[i]));
  }

done:
  free(field.rows);
  free(items.rows);
  return status;
}

/* Adds a scalar column that has no NULLs, and so needs no levels to be computed. */
static paimon_status add_dense(leaf_cursor *s, const paimon_vector *vector, size_t start,
                               size_t count) {
  paimon_vector *values;
  PM_TRY(pm_vector_slice(&values, vector, start, count, s->err));
  const pq_entries entries = {.count = count, .values = values};
  const paimon_status status = pm_pq_chunk_add(s->next_chunk++, s->writing, &entries, s->err);
  pm_release(values);
  return status;
}

size_t pm_pq_leaf_count(const paimon_type *type) {
  size_t count = !pm_type_is_nested(type);
  for (size_t i = 0; i < type->field_count; i++) {
    count += pm_pq_leaf_count(type->fields[i].type);
  }
  return count;
}

typedef struct addition {
  pq_columns_writer *columns;
  const paimon_vector *batch;
  size_t start;
  level_list root;
} addition;

/* Encodes one column. There are two task numbers for each column, and only one does the work: the
 * lower for slow nested and string columns, so that they start early, and the higher for others. */
static paimon_status add_column(void *context, size_t task, size_t slot, paimon_error *err) {
  const addition *a = context;
  const paimon_type *row = a->columns->type;
  const size_t i = task % row->field_count;
  const paimon_vector *vector = a->batch->children[i];
  const bool nested = pm_type_is_nested(row->fields[i].type);
  if ((nested || vector->layout == PAIMON_LAYOUT_BYTES) != (task < row->field_count)) {
    return PAIMON_OK;
  }
  leaf_cursor s = {a->columns->chunks + a->columns->first_chunks[i], &a->columns->writing[slot],
                   err};
  return vector->validity == NULL && !nested ? add_dense(&s, vector, a->start, a->root.count)
                                             : add_field(&s, &a->root, row, i, vector);
}

paimon_status pm_pq_add_rows(pq_columns_writer *columns, const paimon_vector *batch, size_t start,
                             size_t count, paimon_error *err) {
  enum { WORTH_SHARING = 1024 };
  addition a = {columns, batch, start, {0}};
  if (!allocate(&a.root, count)) {
    return pm_no_memory(err);
  }
  memset(a.root.repeats, 0, 2 * count);
  for (size_t i = 0; i < count; i++) {
    a.root.rows[i] = (uint32_t)(start + i);
  }
  const size_t slots = columns->pool != NULL && count >= WORTH_SHARING ? PM_WRITER_SLOTS : 1;
  const pm_loop loop = {add_column, &a, 2 * columns->type->field_count, slots, PM_TASK_CPU};
  const paimon_status status = pm_parallel_for(columns->pool, loop, err);
  free(a.root.rows);
  return status;
}
