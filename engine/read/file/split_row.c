/* A leaf, here, is a field at any depth that is not itself a ROW. Leaves are known by their ids, so
 * renaming a field changes nothing. */
#include "engine/read/file/split_row.h"

/* ---- Planning ---- */

typedef struct planning {
  const paimon_type *const *held;
  size_t file_count;
  pm_map newest; /* Maps the id of a leaf to the newest file that holds it. */
} planning;

static pm_slice id_of(const pm_field *field) {
  return (pm_slice){(const uint8_t *)&field->id, sizeof field->id};
}

/* Assigns to `file` the leaves of `field` that no newer file has. Sets `*gained` if it gets any. */
static paimon_status take_leaves(bool *gained, planning *p, const pm_field *field, size_t file,
                                 paimon_error *err) {
  if (field->type->kind == PAIMON_ROW) {
    for (size_t i = 0; i < field->type->field_count; i++) {
      PM_TRY(take_leaves(gained, p, &field->type->fields[i], file, err));
    }
  } else if (pm_map_get(&p->newest, id_of(field)) == PM_ABSENT) {
    *gained = true;
    PM_TRY(pm_map_put(&p->newest, id_of(field), file, err));
  }
  return PAIMON_OK;
}

/* Sets `*source` to the file that has the leaves of `field`, if one has. Returns false if they are
 * in several files, or in another file than `*source` already names. */
static bool find_leaves(size_t *source, const planning *p, const pm_field *field) {
  if (field->type->kind == PAIMON_ROW) {
    bool together = true;
    for (size_t i = 0; together && i < field->type->field_count; i++) {
      together = find_leaves(source, p, &field->type->fields[i]);
    }
    return together;
  }
  const size_t file = pm_map_get(&p->newest, id_of(field));
  *source = *source == PM_ABSENT ? file : *source;
  return file == PM_ABSENT || file == *source;
}

/* Finds the file that supplies field `index` of `row`. If that field is a ROW and no file has its
 * current leaves, we take the file with its dropped leaves, which still shows where it is NULL. */
static bool find_source(size_t *source, const planning *p, const paimon_type *row, size_t index) {
  bool together = find_leaves(source, p, &row->fields[index]);
  if (*source != PM_ABSENT || row->fields[index].type->kind != PAIMON_ROW) {
    return together;
  }
  for (size_t file = 0; together && file < p->file_count; file++) {
    const paimon_type *held = p->held[file];
    const size_t at =
        held == NULL ? PM_ABSENT : pm_type_find_id(held, row->fields[index].id, index);
    together = at == PM_ABSENT || find_leaves(source, p, &held->fields[at]);
  }
  return together;
}

static paimon_status find_sources(pm_split_row *row, const planning *p, const pm_field *column,
                                  const pm_selection *wanted, paimon_error *err) {
  memset(row->sources, 0xFF, row->type->field_count * sizeof *row->sources);
  for (size_t i = 0; i < (wanted != NULL ? wanted->count : row->type->field_count); i++) {
    const size_t field = wanted != NULL ? wanted->fields[i] : i;
    if (!find_source(&row->sources[field], p, row->type, field)) {
      return pm_unsupported(err,
                            "the fields within '%s.%s' lie in several data files, which is not "
                            "supported (data-evolution.nested-field.enabled)",
                            column->name, row->type->fields[field].name);
    }
  }
  return PAIMON_OK;
}

/* Selects the fields that `file` supplies, with their wanted `parts`. NULL if out of memory. */
static const pm_selection *select_supplied(pm_arena *arena, const pm_split_row *row, size_t file,
                                           const pm_selection *const *parts) {
  size_t *fields = PM_NEW(arena, size_t, row->type->field_count);
  if (fields == NULL) {
    return NULL;
  }
  pm_selection selection = {.kind = PM_SELECT_FIELDS, .parts = parts, .fields = fields};
  for (size_t i = 0; i < row->type->field_count; i++) {
    if (row->sources[i] == file) {
      fields[selection.count++] = i;
    }
  }
  return pm_arena_copy(arena, &selection, sizeof selection);
}

static paimon_status plan(const pm_split_row **out, planning *p, pm_arena *arena,
                          const pm_field *column, const pm_selection *wanted, paimon_error *err) {
  bool *contributes = PM_NEW(arena, bool, p->file_count);
  PM_ALLOCATED(contributes);
  size_t contributor_count = 0;
  for (size_t file = 0; file < p->file_count; file++) {
    const pm_field held = {.type = p->held[file], .id = column->id};
    if (held.type != NULL) {
      PM_TRY(take_leaves(&contributes[file], p, &held, file, err));
    }
    contributor_count += contributes[file];
  }
  if (contributor_count < 2) {
    return PAIMON_OK;
  }
  const size_t field_count = column->type->field_count;
  pm_split_row *row = PM_NEW(arena, pm_split_row, 1);
  PM_ALLOCATED(row);
  *row = (pm_split_row){.type = column->type, .file_count = p->file_count};
  PM_ALLOCATED(row->sources = PM_NEW(arena, size_t, field_count));
  PM_ALLOCATED(row->selections = PM_NEW(arena, const pm_selection *, p->file_count));
  PM_TRY(find_sources(row, p, column, wanted, err));
  const pm_selection *const *parts =
      wanted != NULL ? wanted->parts : PM_NEW(arena, const pm_selection *, field_count);
  PM_ALLOCATED(parts);
  for (size_t file = 0; file < p->file_count; file++) {
    if (contributes[file]) {
      PM_ALLOCATED(row->selections[file] = select_supplied(arena, row, file, parts));
    }
  }
  *out = row;
  return PAIMON_OK;
}

paimon_status pm_split_row_plan(const pm_split_row **out, pm_arena *arena, const pm_field *column,
                                const pm_selection *wanted, const paimon_type *const *held,
                                size_t file_count, paimon_error *err) {
  planning p = {.held = held, .file_count = file_count};
  *out = NULL;
  const paimon_status status = plan(out, &p, arena, column, wanted, err);
  pm_map_release(&p.newest);
  return status;
}

/* ---- Assembling ---- */

/* Where a ROW is NULL, the vector of its field may hold anything, so this puts NULLs there. */
static paimon_status take_field(paimon_vector **out, pm_row_slice slice, size_t field, size_t count,
                                paimon_error *err) {
  const paimon_vector *values = slice.rows->children[field];
  if (slice.rows->validity == NULL) {
    return pm_vector_slice(out, values, slice.start, count, err);
  }
  PM_TRY(pm_vector_like(out, values, count, err));
  for (size_t start = slice.start, end; start < slice.start + count; start = end) {
    const bool null = pm_vector_is_null(slice.rows, start);
    end = start + 1;
    while (end < slice.start + count && pm_vector_is_null(slice.rows, end) == null) {
      end++;
    }
    if (null) {
      PM_TRY(pm_vector_append_nulls(*out, end - start, err));
    } else {
      PM_TRY(pm_vector_append_range(*out, values, start, end - start, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status mark_nulls(paimon_vector *out, const pm_split_row *row,
                                const pm_row_slice *slices, size_t count, paimon_error *err) {
  for (size_t file = 0; file < row->file_count; file++) {
    if (row->selections[file] != NULL && slices[file].rows->validity == NULL) {
      return PAIMON_OK;
    }
  }
  PM_TRY(pm_vector_need_validity(out, err));
  for (size_t i = 0; i < count; i++) {
    bool null = true;
    for (size_t file = 0; null && file < row->file_count; file++) {
      null = row->selections[file] == NULL ||
             pm_vector_is_null(slices[file].rows, slices[file].start + i);
    }
    if (null) {
      pm_bit_clear(out->validity, i);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_split_row_assemble(paimon_vector **out, const pm_split_row *row,
                                    const pm_row_slice *slices, size_t count, paimon_error *err) {
  paimon_vector *rows = NULL;
  paimon_status status;
  *out = NULL;
  PM_STEP(pm_vector_new(&rows, PAIMON_LAYOUT_ROW, row->type->field_count, count, err));
  PM_STEP(mark_nulls(rows, row, slices, count, err));
  for (size_t i = 0; i < rows->child_count; i++) {
    paimon_vector **field = &rows->children[i];
    if (row->sources[i] == PM_ABSENT) {
      PM_STEP(pm_vector_repeat(field, row->type->fields[i].type, PM_NULL_VALUE, count, err));
    } else {
      PM_STEP(take_field(field, slices[row->sources[i]], i, count, err));
    }
  }
  rows->length = count;
  *out = pm_retain(rows);

done:
  pm_release(rows);
  return status;
}
