/* The aggregate functions on arrays and maps. The result so far, `total`, is a list of row numbers
 * in the column's children, so that items are copied only once, at the end. Equal items have the
 * same id (identity.h). Where Java's order is that of a hash table, ours is order of appearance. */
#include "engine/data/text/java_string.h"
#include "engine/merge/aggregate/identity.h"

#define NO_ITEM UINT32_MAX

typedef struct item_list {
  uint32_t *items;
  size_t count;
  bool null;
} item_list;

typedef struct collector {
  const pm_aggregate *aggregate;
  const paimon_vector *column;
  const paimon_vector *elements; /* An array's elements, or a map's keys. */
  size_t first_item;
  const uint32_t *ids;
  /* For each id, its last position in `total`. This may be stale, so `find` checks it. */
  uint32_t *places;
  uint32_t *retracted; /* For each id, how often it occurs in the record being retracted. */
  item_list total;
  item_list input;
  /* Whether the function's rules, such as dropping duplicates, have been applied to `total`. */
  bool tidy;
  size_t removed;  /* How many places in `total` hold NO_ITEM. */
  uint32_t *taken; /* The items of all finished groups, one group after another. */
  size_t taken_count;
  uint32_t **field_sources; /* For nested_partial_update, a list like `taken` for each field. */
} collector;

static void load(item_list *list, const paimon_vector *column, size_t row) {
  const size_t first = pm_vector_offset(column, row);
  list->null = pm_vector_is_null(column, row);
  list->count = list->null ? 0 : pm_vector_offset(column, row + 1) - first;
  for (size_t i = 0; i < list->count; i++) {
    list->items[i] = (uint32_t)(first + i);
  }
}

static uint32_t id_of(const collector *c, uint32_t item) {
  return c->ids[item - c->first_item];
}

/* The place in `total` of the item that has the same id as `item`, or NULL. */
static uint32_t *find(collector *c, uint32_t item) {
  const size_t place = c->places[id_of(c, item)];
  if (place >= c->total.count) {
    return NULL;
  }
  uint32_t *entry = &c->total.items[place];
  return *entry != NO_ITEM && id_of(c, *entry) == id_of(c, item) ? entry : NULL;
}

static void push(collector *c, uint32_t item) {
  if (c->ids != NULL) {
    c->places[id_of(c, item)] = (uint32_t)c->total.count;
  }
  c->total.items[c->total.count++] = item;
}

static void drop(collector *c, uint32_t *entry) {
  *entry = NO_ITEM;
  c->removed++;
}

static void close_gaps(collector *c) {
  if (c->removed == 0) {
    return;
  }
  const size_t count = c->total.count;
  c->total.count = c->removed = 0;
  for (size_t i = 0; i < count; i++) {
    if (c->total.items[i] != NO_ITEM) {
      push(c, c->total.items[i]);
    }
  }
}

static bool is_nested_table(const collector *c) {
  return c->aggregate->function >= PM_NESTED_UPDATE;
}

/* Decides whether an item may enter the result. nested_update and nested_partial_update leave out
 * NULL rows, and `nested-key-null-strategy` says what happens to a row whose key is NULL. */
static paimon_status admit(bool *out, const collector *c, uint32_t item, paimon_error *err) {
  const pm_aggregate *aggregate = c->aggregate;
  *out = !is_nested_table(c) || !pm_vector_is_null(c->elements, item);
  for (size_t i = 0; *out && i < aggregate->nested_key.count; i++) {
    if (pm_vector_is_null(c->elements->children[aggregate->nested_key.items[i]], item)) {
      if (aggregate->null_keys == PM_NULL_KEYS_ERROR) {
        return pm_invalid(err, "a nested key is NULL, and 'nested-key-null-strategy' is 'error'");
      }
      *out = aggregate->null_keys == PM_NULL_KEYS_MERGE;
    }
  }
  return PAIMON_OK;
}

static bool is_older(const collector *c, uint32_t item, uint32_t than) {
  const pm_columns *sequence = &c->aggregate->nested_sequence;
  int order = 0;
  for (size_t i = 0; order == 0 && i < sequence->count; i++) {
    const paimon_vector *field = c->elements->children[sequence->items[i]];
    order = pm_vector_compare(field, item, field, than);
  }
  return order < 0;
}

/* Whether the function keeps only one of several items that have the same id. */
static bool has_keys(const pm_aggregate *aggregate) {
  switch (aggregate->function) {
    case PM_COLLECT:
      return aggregate->distinct;
    case PM_NESTED_UPDATE:
      return aggregate->nested_key.count > 0;
    default:
      return aggregate->function != PM_NESTED_PARTIAL_UPDATE;
  }
}

/* Puts the items of `list` into `total`. The two may share their memory. */
static paimon_status put_all(collector *c, item_list list, bool keyed, bool by_sequence,
                             int64_t limit, paimon_error *err) {
  for (size_t i = 0; i < list.count; i++) {
    const uint32_t item = list.items[i];
    bool admitted;
    if (!keyed && (int64_t)c->total.count >= limit) {
      break;
    }
    PM_TRY(admit(&admitted, c, item, err));
    uint32_t *entry = admitted && keyed ? find(c, item) : NULL;
    if (entry == NULL && admitted && (int64_t)c->total.count < limit) {
      push(c, item);
    } else if (entry != NULL && c->aggregate->function != PM_COLLECT &&
               !(by_sequence && is_older(c, item, *entry))) {
      *entry = item;
    }
  }
  return PAIMON_OK;
}

static paimon_status make_tidy(collector *c, bool by_sequence, paimon_error *err) {
  if (c->tidy) {
    return PAIMON_OK;
  }
  /* With nested or binary elements, Java's collect does not remove duplicates from `total`. */
  const bool binary = pm_type_is_binary(c->aggregate->field->type->fields[0].type);
  const bool trusted =
      c->aggregate->function == PM_COLLECT && (binary || c->elements->layout >= PAIMON_LAYOUT_LIST);
  const item_list old = c->total;
  c->total.count = 0;
  c->total.null = false;
  c->tidy = true;
  return put_all(c, old, has_keys(c->aggregate) && !trusted, by_sequence, INT64_MAX, err);
}

/* merge_map_with_keytime: a key keeps the value with the later time. A NULL value removes it. */
static paimon_status put_by_time(collector *c, uint32_t item, paimon_error *err) {
  const paimon_type *row = c->aggregate->field->type->fields[1].type;
  const paimon_vector *values = c->column->children[1];
  const paimon_vector *times = values->children[c->aggregate->time_field];
  uint32_t *entry = find(c, item);
  if (pm_vector_is_null(values, item)) {
    if (entry != NULL) {
      drop(c, entry);
    }
    return PAIMON_OK;
  }
  if (pm_vector_is_null(times, item)) {
    return PAIMON_OK;
  }
  if (entry == NULL) {
    push(c, item);
    return PAIMON_OK;
  }
  if (!pm_vector_is_null(values, *entry) && !pm_vector_is_null(times, *entry)) {
    if (!pm_type_is_string(row->fields[c->aggregate->time_field].type)) {
      return pm_invalid(err, "%s needs a time field of type STRING", c->aggregate->name);
    }
    if (pm_java_string_compare(pm_vector_bytes(times, item), pm_vector_bytes(times, *entry)) <= 0) {
      return PAIMON_OK;
    }
  }
  *entry = item;
  return PAIMON_OK;
}

static void swap_operands(collector *c) {
  const item_list total = c->total;
  c->total = c->input;
  c->input = total;
}

static paimon_status add(collector *c, paimon_error *err) {
  const pm_aggregate *aggregate = c->aggregate;
  const bool map = c->column->child_count == 2;
  const bool keyed = has_keys(aggregate);
  if (c->input.null && (c->total.null || aggregate->function != PM_COLLECT)) {
    return PAIMON_OK;
  }
  if (map && c->total.null) {
    swap_operands(c);
    c->tidy = false;
    return PAIMON_OK;
  }
  int64_t limit = aggregate->count_limit;
  const size_t untidy_count = c->total.count;
  if (!keyed && !c->total.null && (int64_t)untidy_count >= limit) {
    return PAIMON_OK;
  }
  PM_TRY(make_tidy(c, true, err));
  if (aggregate->function == PM_MERGE_MAP_BY_TIME) {
    for (size_t i = 0; i < c->input.count; i++) {
      PM_TRY(put_by_time(c, c->input.items[i], err));
    }
    close_gaps(c);
    return PAIMON_OK;
  }
  if (!keyed) {
    /* As in Java, NULL rows that make_tidy dropped still count towards `count-limit`. */
    limit -= (int64_t)(untidy_count - c->total.count);
  }
  return put_all(c, c->input, keyed, true, limit, err);
}

static paimon_status retract(collector *c, paimon_error *err) {
  /* collect removes one occurrence for each retracted item. The other functions remove all. */
  const bool once = c->aggregate->function == PM_COLLECT;
  if (c->total.null || c->input.null) {
    return PAIMON_OK;
  }
  if (!once) {
    PM_TRY(make_tidy(c, false, err));
  }
  for (size_t i = 0; i < c->input.count; i++) {
    bool admitted;
    PM_TRY(admit(&admitted, c, c->input.items[i], err));
    c->retracted[id_of(c, c->input.items[i])] += admitted;
  }
  for (size_t i = 0; i < c->total.count; i++) {
    uint32_t *times = &c->retracted[id_of(c, c->total.items[i])];
    if (*times > 0) {
      *times -= once;
      drop(c, &c->total.items[i]);
    }
  }
  for (size_t i = 0; i < c->input.count; i++) {
    c->retracted[id_of(c, c->input.items[i])] = 0;
  }
  close_gaps(c);
  return PAIMON_OK;
}

static paimon_status apply(collector *c, size_t row, uint8_t step, paimon_error *err) {
  const int action = pm_step_action(step);
  if (step & PM_SEED) {
    load(&c->total, c->column, row);
    c->tidy = false;
  }
  if (action == PM_SKIP) {
    return PAIMON_OK;
  }
  load(&c->input, c->column, row);
  /* An older record's items go first. As in Java, collect does so only with `ignore-retract`. */
  if (action == PM_ADD_OLDER &&
      (c->aggregate->function != PM_COLLECT || c->aggregate->ignore_retract)) {
    swap_operands(c);
    c->tidy = false;
  }
  return action == PM_RETRACT ? retract(c, err) : add(c, err);
}

/* For nested_partial_update: leaves one row for each key, and notes for each of its fields which
 * item has the last value that is not NULL. */
static void combine_fields(collector *c) {
  const size_t count = c->total.count;
  c->total.count = 0;
  for (size_t i = 0; i < count; i++) {
    const uint32_t item = c->total.items[i];
    const uint32_t *entry = c->tidy ? find(c, item) : NULL;
    const size_t place = entry != NULL ? (size_t)(entry - c->total.items) : c->total.count;
    for (size_t f = 0; f < c->elements->child_count; f++) {
      if (entry == NULL || !pm_vector_is_null(c->elements->children[f], item)) {
        c->field_sources[f][c->taken_count + place] = item;
      }
    }
    if (entry == NULL) {
      push(c, item);
    }
  }
}

static paimon_status end_group(paimon_vector *out, collector *c, paimon_error *err) {
  if (c->total.null) {
    return pm_vector_append_nulls(out, 1, err);
  }
  if (c->field_sources != NULL) {
    combine_fields(c);
  }
  pm_copy(c->taken + c->taken_count, c->total.items, c->total.count * sizeof(uint32_t));
  c->taken_count += c->total.count;
  PM_VALUES(out, int32_t)[++out->length] = (int32_t)c->taken_count;
  return PAIMON_OK;
}

static paimon_status take_items(paimon_vector *out, const collector *c, paimon_error *err) {
  for (size_t i = 0; i < out->child_count; i++) {
    PM_TRY(
        pm_vector_take(&out->children[i], c->column->children[i], c->taken, c->taken_count, err));
  }
  for (size_t f = 0; c->field_sources != NULL && f < c->elements->child_count; f++) {
    paimon_vector **field = &out->children[0]->children[f];
    pm_release(*field);
    PM_TRY(
        pm_vector_take(field, c->elements->children[f], c->field_sources[f], c->taken_count, err));
  }
  return PAIMON_OK;
}

static bool needs_ids(const pm_fold *fold) {
  bool needed = has_keys(fold->aggregate) || fold->aggregate->nested_key.count > 0;
  for (size_t row = fold->group_starts[0]; row < fold->group_starts[fold->group_count]; row++) {
    needed |= pm_step_action(fold->steps[row]) == PM_RETRACT;
  }
  return needed;
}

static paimon_status prepare(collector *c, pm_arena *arena, const pm_fold *fold,
                             paimon_error *err) {
  c->first_item = pm_vector_offset(c->column, fold->group_starts[0]);
  const size_t count =
      pm_vector_offset(c->column, fold->group_starts[fold->group_count]) - c->first_item;
  /* `count` places are enough, because each item enters `total` at most once. A step that both
   * seeds and adds could enter it twice, but no engine gives one. */
  PM_ALLOCATED(c->total.items = PM_NEW(arena, uint32_t, count));
  PM_ALLOCATED(c->input.items = PM_NEW(arena, uint32_t, count));
  PM_ALLOCATED(c->taken = PM_NEW(arena, uint32_t, count));
  if (c->aggregate->function == PM_NESTED_PARTIAL_UPDATE) {
    PM_ALLOCATED(c->field_sources = PM_NEW(arena, uint32_t *, c->elements->child_count));
    for (size_t f = 0; f < c->elements->child_count; f++) {
      PM_ALLOCATED(c->field_sources[f] = PM_NEW(arena, uint32_t, count));
    }
  }
  if (!needs_ids(fold)) {
    return PAIMON_OK;
  }
  uint32_t *ids = PM_NEW(arena, uint32_t, count);
  PM_ALLOCATED(c->ids = ids);
  PM_ALLOCATED(c->places = PM_NEW(arena, uint32_t, count + 1));
  PM_ALLOCATED(c->retracted = PM_NEW(arena, uint32_t, count + 1));
  return pm_identify_items(ids, fold, c->first_item, count, err);
}

paimon_status pm_fold_collections(paimon_vector **out, const pm_fold *fold, paimon_error *err) {
  const paimon_vector *column = fold->column;
  collector c = {.aggregate = fold->aggregate, .column = column, .elements = column->children[0]};
  pm_arena arena = {0};
  paimon_status status;
  PM_STEP(pm_vector_new(out, PAIMON_LAYOUT_LIST, column->child_count, fold->group_count, err));
  PM_STEP(prepare(&c, &arena, fold, err));
  for (size_t g = 0; g < fold->group_count; g++) {
    c.total = (item_list){.items = c.total.items, .null = true};
    c.tidy = false;
    for (size_t row = fold->group_starts[g]; row < fold->group_starts[g + 1]; row++) {
      PM_STEP(apply(&c, row, fold->steps[row], err));
    }
    PM_STEP(end_group(*out, &c, err));
  }
  status = take_items(*out, &c, err);

done:
  pm_arena_release(&arena);
  return status;
}
