#include "engine/read/file/file_columns.h"

#include "engine/data/text/cast.h"
#include "engine/data/text/lossless.h"
#include "engine/format/shredding/shredding.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/manifest/written_columns.h"
#include "engine/read/file/blob_descriptor.h"
#include "engine/scan/statistics.h"

/* Where one slot's values come from. */
typedef struct pm_slot_source {
  size_t stored;              /* The slot's column in `pm_file_columns.stored`, or PM_ABSENT. */
  const paimon_type *written; /* That column's type. */
  bool needs_cast;
  bool has_descriptors;      /* Whether the file stores only where each blob is. */
  const pm_selection *parts; /* The parts of `written` that are wanted. */
  const pm_shredding *shredding;
  /* The value of every row if no column is stored. With `fills_nulls`, it replaces stored NULLs. */
  pm_value value;
  bool adds_position; /* Whether a row's value is `value` plus its position in the file. */
  bool fills_nulls;
} slot_source;

typedef struct mapping {
  pm_file_columns *columns;
  pm_arena *arena;
  const paimon_type *held; /* A ROW of the file's columns, from the schema it was written with. */
  pm_field *fields;
} mapping;

static void store_as(slot_source *s, mapping *m, pm_field field) {
  s->stored = m->columns->stored.field_count++;
  s->written = field.type;
  m->fields[s->stored] = field;
}

static void find_system_source(slot_source *s, mapping *m, size_t slot) {
  const pm_store *store = m->columns->read->store;
  const pm_live_file *live = m->columns->file;
  const pm_data_file *file = &live->entry->file;
  const bool keyed = pm_store_has_key(store);
  if (slot == PAIMON_ROW_LOCATOR) {
    s->value.integer = pm_locator(live, 0);
    s->adds_position = true;
  } else if (slot == PM_SLOT_LEVEL) {
    s->value.integer = file->level;
  } else if (slot == PM_SLOT_KIND) {
    s->value.integer = PM_INSERT;
    /* A file with no retractions has only +I and +U, so skip the column unless they must differ. */
    if (keyed && (file->delete_rows != 0 || m->columns->read->exact_kinds)) {
      store_as(s, m, (pm_field){.name = "_VALUE_KIND", .type = &pm_type_tinyint});
    }
  } else if (slot == PM_SLOT_ROW_ID) {
    s->value = (pm_value){.integer = file->first_row_id, .null = file->first_row_id < 0};
    s->adds_position = s->fills_nulls = !s->value.null;
    store_as(s, m, (pm_field){.name = "_ROW_ID", .type = &pm_type_bigint});
  } else if (m->columns->read->counts_sequence) {
    s->value.integer = file->min_sequence;
    s->adds_position = true;
  } else if (keyed && store->settings.snapshot_ordering && file->source == PM_SOURCE_APPEND) {
    s->value.integer = file->min_sequence;
  } else {
    s->value.integer = file->max_sequence;
    s->fills_nulls = !keyed;
    store_as(s, m, (pm_field){.name = "_SEQUENCE_NUMBER", .type = &pm_type_bigint});
  }
}

/* Options can make a BLOB column store references to blobs. Follows those or refuses them. */
static paimon_status follow_blob_references(slot_source *s, mapping *m, const char *name,
                                            paimon_error *err) {
  const pm_options *options = &m->columns->read->store->options;
  pm_names names;
  PM_TRY(
      pm_names_split(&names, m->arena, pm_opt_given(options, PM_OPT_BLOB_DESCRIPTOR_FIELD), err));
  s->has_descriptors = pm_names_contain(&names, name);
  m->columns->fetches_blobs |= s->has_descriptors;
  PM_TRY(pm_names_split(&names, m->arena, pm_opt_given(options, PM_OPT_BLOB_VIEW_FIELD), err));
  return pm_names_contain(&names, name)
             ? pm_unsupported(err,
                              "column '%s' refers to the blobs of another table, which is not "
                              "supported (blob-view-field)",
                              name)
             : PAIMON_OK;
}

static paimon_status find_column_source(slot_source *s, mapping *m, size_t slot,
                                        paimon_error *err) {
  const pm_store *store = m->columns->read->store;
  const pm_entry *entry = m->columns->file->entry;
  const pm_field *field = &store->schema->row->fields[slot];
  const size_t in_partition = pm_columns_position(&store->schema->partition, slot);
  if (in_partition != PM_ABSENT) {
    return pm_row_get(&s->value, entry->partition, in_partition, field->type)
               ? PAIMON_OK
               : pm_corrupt(err, "its manifest holds a malformed value of '%s'", field->name);
  }
  if (store->schema->clashes != NULL && store->schema->clashes[slot] != NULL) {
    return pm_invalid(err, "%s", store->schema->clashes[slot]);
  }
  const size_t column = pm_type_find_id(m->held, field->id, slot);
  const pm_field *written = column == PM_ABSENT ? NULL : &m->held->fields[column];
  if (written == NULL || !pm_cast_keeps_any(written->type, field->type)) {
    s->value = PM_NULL_VALUE;
    return PAIMON_OK;
  }
  store_as(s, m, *written);
  if (m->columns->read->parts != NULL) {
    s->parts = m->columns->read->parts[slot];
    PM_TRY(pm_selection_narrow(&s->written, &s->parts, m->arena, field->type, err));
    m->fields[s->stored].type = s->written;
  }
  s->needs_cast = !pm_type_equal(s->written, field->type);
  return field->type->kind == PAIMON_BLOB ? follow_blob_references(s, m, field->name, err)
                                          : PAIMON_OK;
}

static paimon_status decide_constant(const pm_predicate **out, pm_arena *arena,
                                     const pm_predicate *leaf, void *context, paimon_error *err) {
  const slot_source *s = &((pm_file_columns *)context)->sources[leaf->leaf.column];
  if (s->stored != PM_ABSENT || s->adds_position) {
    *out = leaf;
    return PAIMON_OK;
  }
  return pm_predicate_join(out, arena, pm_leaf_contains(&leaf->leaf, &s->value) ? PM_AND : PM_OR,
                           NULL, 0, err);
}

static paimon_status move_to_stored(const pm_predicate **out, pm_arena *arena,
                                    const pm_predicate *leaf, void *context, paimon_error *err) {
  const pm_file_columns *columns = context;
  const slot_source *s = &columns->sources[leaf->leaf.column];
  const paimon_type *type =
      pm_slot_type(columns->read->store, columns->read->slots[leaf->leaf.column]);
  *out = NULL;
  if (s->stored == PM_ABSENT || s->fills_nulls || s->has_descriptors ||
      !pm_type_keeps_values(s->written, type)) {
    return PAIMON_OK;
  }
  pm_predicate moved = *leaf;
  moved.leaf.column = s->stored;
  moved.leaf.layout = s->written->layout;
  if (moved.leaf.layout != leaf->leaf.layout) {
    moved.leaf.test = NULL;
    return pm_predicate_leaf(out, arena, &moved.leaf, err);
  }
  PM_ALLOCATED(*out = pm_arena_copy(arena, &moved, sizeof moved));
  return PAIMON_OK;
}

static paimon_status find_held(mapping *m, const pm_data_file *file, paimon_error *err) {
  const pm_read *read = m->columns->read;
  const pm_store *store = read->store;
  const pm_schema *schema;
  PM_TRY(pm_store_schema(&schema, store, file->schema_id, err));
  PM_TRY(pm_store_check_file_generation(store, file->name, file->schema_id, err));
  PM_TRY(pm_written_row(&m->held, m->arena, schema, file, err));
  /* If every field that a file has of a ROW has since been dropped, Java reads the ROW as NULL. But
   * where a ROW may be spread over files, it reads as a ROW of NULLs, which this arranges. */
  if (store->settings.data_evolution &&
      (read->splits_rows || pm_store_splits_rows(store, schema))) {
    PM_ALLOCATED(m->held = pm_type_outliving_fields(m->arena, m->held));
  }
  return PAIMON_OK;
}

static paimon_status map_slots(mapping *m, paimon_error *err) {
  pm_file_columns *columns = m->columns;
  const pm_read *read = columns->read;
  PM_TRY(find_held(m, &columns->file->entry->file, err));
  PM_ALLOCATED(columns->sources = PM_NEW(m->arena, slot_source, read->slot_count));
  PM_ALLOCATED(m->fields = PM_NEW(m->arena, pm_field, read->slot_count));
  columns->stored =
      (paimon_type){.kind = PAIMON_ROW, .layout = PAIMON_LAYOUT_ROW, .fields = m->fields};
  for (size_t i = 0; i < read->slot_count; i++) {
    columns->sources[i].stored = PM_ABSENT;
    if (read->slots[i] < read->store->schema->row->field_count) {
      PM_TRY(find_column_source(&columns->sources[i], m, read->slots[i], err));
    } else {
      find_system_source(&columns->sources[i], m, read->slots[i]);
    }
  }
  PM_TRY(pm_predicate_rewrite(&columns->filter, m->arena, read->filter, decide_constant, columns,
                              err));
  const pm_predicate *pruning = columns->filter;
  if (read->hint != NULL) {
    const pm_predicate *both[] = {columns->filter, NULL};
    PM_TRY(pm_predicate_rewrite(&both[1], m->arena, read->hint, decide_constant, columns, err));
    PM_TRY(pm_predicate_join(&pruning, m->arena, PM_AND, both, 2, err));
  }
  return pm_predicate_rewrite(&columns->stored_filter, m->arena, pruning, move_to_stored, columns,
                              err);
}

paimon_status pm_file_columns_init(pm_file_columns *out, pm_arena *arena, const pm_read *read,
                                   const pm_live_file *file, paimon_error *err) {
  *out = (pm_file_columns){.read = read, .file = file};
  mapping m = {.columns = out, .arena = arena};
  return map_slots(&m, err);
}

/* Fails if the file has the field's id under another name, which means that a schema file was
 * edited. Columns are found by name, so this one would otherwise read as NULL. */
static paimon_status check_name(const pm_file_columns *columns, const pm_footer *footer,
                                const pm_field *field, paimon_error *err) {
  const pm_slice other = footer->format->other_name(footer, field);
  return other.size == 0
             ? PAIMON_OK
             : pm_corrupt(err,
                          "its column '%.*s' is called '%s' in schema-%lld; if that file was "
                          "edited, put the name back and use RENAME COLUMN",
                          (int)PM_MIN(other.size, (size_t)200), (const char *)other.data,
                          field->name, (long long)columns->file->entry->file.schema_id);
}

paimon_status pm_file_columns_adapt(pm_file_columns *columns, pm_arena *arena,
                                    const pm_footer *footer, paimon_error *err) {
  const pm_store *store = columns->read->store;
  const bool has_ids = store->listing == NULL && footer->format->other_name != NULL;
  for (size_t i = 0; i < columns->read->slot_count; i++) {
    slot_source *s = &columns->sources[i];
    if (has_ids && s->stored != PM_ABSENT &&
        columns->read->slots[i] < store->schema->row->field_count) {
      PM_TRY(check_name(columns, footer, &columns->stored.fields[s->stored], err));
    }
    if (s->stored != PM_ABSENT && pm_type_is_nested(s->written)) {
      pm_field *field = (pm_field *)&columns->stored.fields[s->stored];
      const paimon_type *stored;
      PM_TRY(pm_shredding_plan(&s->shredding, &stored, arena, footer, field, s->parts, err));
      field->type = stored;
    }
  }
  return PAIMON_OK;
}

/* Makes a BIGINT vector of `s->value`, but takes the non-NULL values of `known`, if given. */
static paimon_status fill(paimon_vector **out, const slot_source *s, const paimon_vector *known,
                          const pm_window *window, size_t count, paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_INT64, 0, count, err));
  int64_t *values = (*out)->values;
  const int64_t first = (int64_t)s->value.integer + (s->adds_position ? window->start : 0);
  const int64_t position_mask = s->adds_position ? -1 : 0;
  if (window->picks == NULL) {
    for (size_t i = 0; i < count; i++) {
      values[i] = first + ((int64_t)i & position_mask);
    }
  } else {
    for (size_t i = 0; i < count; i++) {
      values[i] = first + (window->picks[i] & position_mask);
    }
  }
  for (size_t i = 0; known != NULL && i < count; i++) {
    values[i] = pm_vector_is_null(known, i) ? values[i] : PM_VALUES(known, int64_t)[i];
  }
  (*out)->length = count;
  return PAIMON_OK;
}

static paimon_status check_kinds(const paimon_vector *kinds, paimon_error *err) {
  uint8_t all = 0;
  for (size_t i = 0; i < kinds->length; i++) {
    all |= PM_VALUES(kinds, uint8_t)[i];
  }
  const bool has_null =
      kinds->validity != NULL && pm_bits_count(kinds->validity, kinds->length) < kinds->length;
  return all <= PM_DELETE && !has_null ? PAIMON_OK
                                       : pm_corrupt(err, "a record has no valid _VALUE_KIND");
}

/* Releases `*vector`, and replaces it with `*next`, or with NULL if `status` is a failure. */
static paimon_status replace_vector(paimon_vector **vector, paimon_vector *const *next,
                                    paimon_status status) {
  pm_release(*vector);
  *vector = status == PAIMON_OK ? *next : NULL;
  return status;
}

paimon_status pm_file_columns_read(paimon_vector **out, const pm_file_columns *columns,
                                   const pm_format *format, pm_group_reader *reader,
                                   size_t position, const pm_window *window, paimon_error *err) {
  const slot_source *s = &columns->sources[position];
  const size_t slot = columns->read->slots[position];
  const paimon_type *type = pm_slot_type(columns->read->store, slot);
  const size_t count = pm_window_wanted(window);
  if (s->stored == PM_ABSENT) {
    return s->adds_position ? fill(out, s, NULL, window, count, err)
                            : pm_vector_repeat(out, type, s->value, count, err);
  }
  paimon_vector *next = NULL;
  PM_TRY(format->read_column(out, reader, s->stored, window, err));
  if (s->shredding != NULL) {
    PM_TRY(replace_vector(out, &next, pm_shredding_assemble(&next, s->shredding, *out, err)));
  }
  if (s->has_descriptors) {
    const pm_store *store = columns->read->store;
    PM_TRY(replace_vector(out, &next, pm_blobs_fetch(&next, &store->branch, *out, err)));
  }
  if (s->needs_cast) {
    /* A Paimon table's values are cast as in Java. For bare files, a cast must lose nothing. */
    const pm_store *store = columns->read->store;
    const paimon_status status =
        (store->listing != NULL ? pm_cast_exactly : pm_cast)(&next, *out, s->written, type, err);
    PM_TRY(pm_within(replace_vector(out, &next, status), err, "column '%s'",
                     store->schema->row->fields[slot].name));
  }
  if (s->fills_nulls) {
    PM_TRY(replace_vector(out, &next, fill(&next, s, *out, window, count, err)));
  }
  if (slot == PM_SLOT_KIND && check_kinds(*out, err) != PAIMON_OK) {
    return replace_vector(out, &next, err->status);
  }
  return PAIMON_OK;
}

size_t pm_file_columns_cost(const pm_file_columns *columns, const pm_format *format,
                            pm_group_reader *reader, size_t position, int64_t row) {
  const slot_source *s = &columns->sources[position];
  return s->stored == PM_ABSENT || s->has_descriptors || format->row_cost == NULL
             ? 0
             : format->row_cost(reader, s->stored, row);
}
