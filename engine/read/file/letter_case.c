#include "engine/read/file/letter_case.h"

#include "engine/data/text/java_string.h"

typedef struct matcher {
  pm_arena *arena;  /* Holds the result. */
  pm_arena scratch; /* Holds the type that the file describes. */
  pm_buffer folded;
} matcher;

/* An index of the fields of one of the file's ROWs, by their case-folded names. */
typedef struct spellings {
  const paimon_type *in_file;
  pm_map last;      /* Maps a folded name to the position of the last field that has it. */
  size_t *previous; /* For each field, the previous one with its folded name, or PM_ABSENT. */
} spellings;

static paimon_status list_spellings(spellings *s, matcher *m, paimon_error *err) {
  PM_ALLOCATED(s->previous = PM_NEW(&m->scratch, size_t, s->in_file->field_count));
  for (size_t i = 0; i < s->in_file->field_count; i++) {
    PM_TRY(pm_java_fold_case(&m->folded, s->in_file->fields[i].name, err));
    s->previous[i] = pm_map_get(&s->last, pm_buffer_slice(&m->folded));
    PM_TRY(pm_map_put(&s->last, pm_buffer_slice(&m->folded), i, err));
  }
  return PAIMON_OK;
}

/* Finds the file's field that matches `name` in any letter case, or NULL. It skips one whose name
 * is exactly that of another field of `declared`, the schema's ROW. */
static paimon_status find_spelling(const pm_field **out, matcher *m, const spellings *s,
                                   const paimon_type *declared, const char *name,
                                   paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_java_fold_case(&m->folded, name, err));
  for (size_t at = pm_map_get(&s->last, pm_buffer_slice(&m->folded)); at != PM_ABSENT;
       at = s->previous[at]) {
    const pm_field *field = &s->in_file->fields[at];
    if (strcmp(field->name, name) != 0 &&
        pm_type_find_name(declared, field->name, 0) != PM_ABSENT) {
      continue;
    }
    if (*out != NULL) {
      return pm_corrupt(err, "'%s' could be its column '%s' or '%s' (case-sensitive=false)", name,
                        field->name, (*out)->name);
    }
    *out = field;
  }
  return PAIMON_OK;
}

static paimon_status respell_type(const paimon_type **type, matcher *m, const paimon_type *declared,
                                  const paimon_type *in_file, paimon_error *err);

/* Gives `fields`, which are some of the fields of `declared`, the names that the file uses. */
static paimon_status respell_row(pm_field *fields, size_t count, matcher *m,
                                 const paimon_type *declared, const paimon_type *in_file,
                                 paimon_error *err) {
  spellings s = {.in_file = in_file};
  paimon_status status;
  PM_STEP(list_spellings(&s, m, err));
  for (pm_field *field = fields; field < fields + count; field++) {
    const pm_field *found;
    PM_STEP(find_spelling(&found, m, &s, declared, field->name, err));
    if (found == NULL) {
      continue;
    }
    if (pm_type_is_nested(field->type)) {
      const size_t at = pm_type_find_name(declared, field->name, (size_t)(field - fields));
      PM_STEP(respell_type(&field->type, m,
                           at == PM_ABSENT ? field->type : declared->fields[at].type, found->type,
                           err));
    }
    field->name = pm_arena_text(m->arena, found->name);
    if (field->name == NULL) {
      PM_STEP(pm_no_memory(err));
    }
  }

done:
  pm_map_release(&s.last);
  return status;
}

/* Replaces `*type` with a copy that has the file's field names. If the file holds another kind of
 * value there, the type stays, and the format decides whether it can be read. */
static paimon_status respell_type(const paimon_type **type, matcher *m, const paimon_type *declared,
                                  const paimon_type *in_file, paimon_error *err) {
  const size_t count = (*type)->field_count;
  if (!pm_type_contains(*type, PAIMON_ROW) || in_file->layout != (*type)->layout ||
      declared->kind != (*type)->kind) {
    return PAIMON_OK;
  }
  paimon_type *copy = pm_arena_copy(m->arena, *type, sizeof *copy);
  pm_field *fields = pm_arena_copy(m->arena, (*type)->fields, count * sizeof *fields);
  PM_ALLOCATED(copy);
  PM_ALLOCATED(fields);
  copy->fields = fields;
  *type = copy;
  if (copy->kind == PAIMON_ROW) {
    return respell_row(fields, count, m, declared, in_file, err);
  }
  for (size_t i = 0; i < PM_MIN(count, in_file->field_count); i++) {
    PM_TRY(
        respell_type(&fields[i].type, m, declared->fields[i].type, in_file->fields[i].type, err));
  }
  return PAIMON_OK;
}

paimon_status pm_match_letter_case(pm_file_columns *columns, pm_arena *arena,
                                   const pm_footer *footer, paimon_error *err) {
  const pm_store *store = columns->read->store;
  bool sensitive;
  PM_TRY(pm_opt_flag(&sensitive, &store->options, PM_OPT_CASE_SENSITIVE, err));
  /* A blob file has no column names. */
  if (sensitive || pm_format_holds(footer->format, PM_HOLDS_BLOBS)) {
    return PAIMON_OK;
  }
  const pm_schema *written_with;
  const paimon_type *in_file;
  matcher m = {.arena = arena};
  paimon_status status;
  PM_STEP(pm_store_schema(&written_with, store, columns->file->entry->file.schema_id, err));
  PM_STEP(footer->format->describe(&in_file, &m.scratch, footer, err));
  status = respell_row((pm_field *)columns->stored.fields, columns->stored.field_count, &m,
                       written_with->row, in_file, err);

done:
  pm_arena_release(&m.scratch);
  pm_buffer_release(&m.folded);
  return status;
}
