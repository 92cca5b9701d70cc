#include "engine/data/type/selection.h"

#include "engine/data/text/cast.h"

/* ---- Taking the wanted parts from whole values ---- */

/* Makes a vector with the length and the NULLs of `model`. The caller sets its children. */
static paimon_status frame(paimon_vector **out, const paimon_vector *model, const paimon_type *type,
                           paimon_error *err) {
  PM_TRY(pm_vector_new(out, type->layout, type->field_count, model->length, err));
  if (model->validity != NULL) {
    PM_TRY(pm_vector_need_validity(*out, err));
    pm_bits_copy((*out)->validity, 0, model->validity, 0, model->length);
  }
  (*out)->length = model->length;
  return PAIMON_OK;
}

/* Stores in `entries` the position of each wanted key in one row of `maps`, or PM_ABSENT. */
static void find_keys(size_t *entries, const pm_map *keys, const paimon_vector *maps, size_t row) {
  memset(entries, 0xFF, keys->count * sizeof *entries);
  const size_t end = pm_vector_is_null(maps, row) ? 0 : pm_vector_offset(maps, row + 1);
  for (size_t i = pm_vector_offset(maps, row); i < end; i++) {
    const size_t key = pm_vector_is_null(maps->children[0], i)
                           ? PM_ABSENT
                           : pm_map_get(keys, pm_vector_bytes(maps->children[0], i));
    if (key != PM_ABSENT) {
      entries[key] = i;
    }
  }
}

/* Appends one row's entries. A MAP gets keys and values; a ROW gets each value in its own field. */
static paimon_status append_entries(paimon_vector *out, const pm_selection *s,
                                    const size_t *entries, const paimon_vector *values, size_t row,
                                    paimon_error *err) {
  const bool as_map = s->kind == PM_SELECT_ENTRIES;
  for (size_t k = 0; k < s->count; k++) {
    if (entries[k] != PM_ABSENT) {
      if (as_map) {
        PM_TRY(pm_vector_append_bytes(out->children[0], s->keys[k], err));
      }
      PM_TRY(pm_vector_append_range(out->children[as_map ? 1 : k], values, entries[k], 1, err));
    } else if (!as_map) {
      PM_TRY(pm_vector_append_nulls(out->children[k], 1, err));
    }
  }
  if (as_map) {
    PM_VALUES(out, int32_t)[row + 1] = (int32_t)out->children[0]->length;
  }
  return PAIMON_OK;
}

/* Fills `out` with the whole values of the wanted keys. The caller selects parts of those. */
static paimon_status pick_keys(paimon_vector *out, const paimon_vector *maps, const pm_selection *s,
                               paimon_error *err) {
  const bool as_map = s->kind == PM_SELECT_ENTRIES;
  size_t *entries = malloc(s->count * sizeof *entries);
  PM_ALLOCATED(entries);
  pm_map keys = {0};
  paimon_status status = PAIMON_OK;
  for (size_t k = 0; k < s->count; k++) {
    PM_STEP(pm_map_put(&keys, s->keys[k], k, err));
  }
  for (size_t i = 0; i < out->child_count; i++) {
    PM_STEP(as_map && i == 0 ? pm_vector_new(&out->children[i], PAIMON_LAYOUT_BYTES, 0, 0, err)
                             : pm_vector_like(&out->children[i], maps->children[1], 0, err));
  }
  if (as_map) {
    PM_VALUES(out, int32_t)[0] = 0;
  }
  for (size_t row = 0; row < maps->length; row++) {
    find_keys(entries, &keys, maps, row);
    PM_STEP(append_entries(out, s, entries, maps->children[1], row, err));
  }

done:
  pm_map_release(&keys);
  free(entries);
  return status;
}

static paimon_status select_keys(paimon_vector *out, const paimon_vector *maps,
                                 const pm_selection *s, paimon_error *err) {
  PM_TRY(pick_keys(out, maps, s, err));
  for (size_t i = s->kind == PM_SELECT_ENTRIES; i < out->child_count; i++) {
    paimon_vector *whole = out->children[i];
    const paimon_status status = pm_select(&out->children[i], whole, s->parts[1], err);
    pm_release(whole);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

static paimon_status select_children(paimon_vector *out, const paimon_vector *whole,
                                     const pm_selection *s, paimon_error *err) {
  if (s->kind == PM_SELECT_ENTRIES || s->kind == PM_SELECT_VALUES) {
    return select_keys(out, whole, s, err);
  }
  if (s->kind == PM_SELECT_ITEMS) {
    memcpy(out->values, whole->values, (whole->length + 1) * sizeof(int32_t));
  }
  for (size_t i = 0; i < out->child_count; i++) {
    const size_t field = s->kind == PM_SELECT_FIELDS ? s->fields[i] : i;
    PM_TRY(
        s->kind == PM_SELECT_PATHS
            ? pm_variant_get(&out->children[i], whole, &s->paths[i], s->type->fields[i].type, err)
            : pm_select(&out->children[i], whole->children[field], s->parts[field], err));
  }
  return PAIMON_OK;
}

paimon_status pm_select(paimon_vector **out, const paimon_vector *whole,
                        const pm_selection *selection, paimon_error *err) {
  if (selection == NULL) {
    *out = pm_retain(whole);
    return PAIMON_OK;
  }
  *out = NULL;
  paimon_status status = frame(out, whole, selection->type, err);
  if (status == PAIMON_OK) {
    status = select_children(*out, whole, selection, err);
  }
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}

/* ---- Leaving unwanted fields unread ---- */

/* Finds a file's field in `now`, the table's current ROW. PM_ABSENT means it was dropped. */
static size_t current_field(const pm_field *written, const paimon_type *now, size_t hint) {
  const size_t at = pm_type_find_id(now, written->id, hint);
  return at != PM_ABSENT && pm_cast_keeps_any(written->type, now->fields[at].type) ? at : PM_ABSENT;
}

static bool is_wanted(const pm_selection *selection, size_t field) {
  bool wanted = selection->kind != PM_SELECT_FIELDS;
  for (size_t i = 0; !wanted && i < selection->count; i++) {
    wanted = selection->fields[i] == field;
  }
  return wanted;
}

/* If a file has none of the wanted fields, we must still learn from it in which rows the ROW is
 * NULL. This chooses the field that is cheapest to read for that, or gives PM_ABSENT if all are
 * dropped. */
static size_t cheapest_field(const paimon_type *written, const paimon_type *now) {
  size_t best = PM_ABSENT;
  for (size_t i = 0; i < written->field_count; i++) {
    if (current_field(&written->fields[i], now, i) != PM_ABSENT &&
        (best == PM_ABSENT ||
         written->fields[i].type->layout < written->fields[best].type->layout)) {
      best = i;
    }
  }
  return best;
}

paimon_status pm_selection_narrow(const paimon_type **written, const pm_selection **selection,
                                  pm_arena *arena, const paimon_type *now, paimon_error *err) {
  const paimon_type *whole = *written;
  const pm_selection *wanted = *selection;
  if (wanted == NULL || whole->kind != now->kind) {
    *selection = NULL;
    return PAIMON_OK;
  }
  if (wanted->kind == PM_SELECT_PATHS) {
    return PAIMON_OK;
  }
  paimon_type *type = pm_arena_copy(arena, whole, sizeof *whole);
  pm_selection *aligned = pm_arena_copy(arena, wanted, sizeof *wanted);
  pm_field *fields = PM_NEW(arena, pm_field, whole->field_count);
  const pm_selection **parts = PM_NEW(arena, const pm_selection *, whole->field_count);
  if (type == NULL || aligned == NULL || fields == NULL || parts == NULL) {
    return pm_no_memory(err);
  }
  size_t count = 0;
  for (size_t i = 0; i < whole->field_count; i++) {
    const size_t at = whole->kind == PAIMON_ROW ? current_field(&whole->fields[i], now, i) : i;
    if (at != PM_ABSENT && is_wanted(wanted, at)) {
      fields[count] = whole->fields[i];
      parts[count] = wanted->parts[at];
      PM_TRY(pm_selection_narrow(&fields[count].type, &parts[count], arena, now->fields[at].type,
                                 err));
      count++;
    }
  }
  const size_t spare = count == 0 ? cheapest_field(whole, now) : PM_ABSENT;
  if (spare != PM_ABSENT) {
    fields[count++] = whole->fields[spare];
  }
  type->fields = fields;
  type->field_count = count;
  aligned->parts = parts;
  *written = count > 0 ? type : whole;
  *selection = count > 0 ? aligned : NULL;
  return PAIMON_OK;
}
