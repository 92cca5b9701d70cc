/* Updates and deletes rows that are named by their locators. In a table with no primary key, the
 * old row's position is marked as deleted. In a primary-key table the edit is written as new
 * records, after a check that the merge engine will turn them into the row that was asked for. */
#include "engine/merge/engine.h"
#include "engine/write/commit/owner_rules.h"
#include "engine/write/edit/fetch.h"
#include "paimonlite/sys/rows.h"

/* The rows of `pm_editor.pair`. */
enum { OLD, NEW };
enum { BLOCK_ROWS = 4096 };

/* The state of the edits made through one view (see write.h). Each row is edited at most once. */
typedef struct pm_editor {
  const paimon_table *view;
  pm_fetcher *fetcher;
  pm_map blocks;    /* From locator / BLOCK_ROWS to where that block of rows starts in `edited`. */
  pm_buffer edited; /* A bit for each locator, set once its row has been edited. */
  pm_map replaced_keys; /* Keys (with partitions) onto which an update moved another row. */
  paimon_vector *pair;  /* The old row and the new. */
  paimon_vector *shown; /* The batch that paimon_write_fetch last returned. */
  pm_buffer key;
} pm_editor;

/* The row that is being fetched, updated or deleted. */
typedef struct subject {
  pm_editor *editor;
  int64_t locator;
  const pm_live_file *file;
  pm_origin origin;
  size_t bit;                 /* Its bit in `edited`. */
  const paimon_vector *batch; /* Once fetched, its values are row `row` of this batch. */
  size_t row;
} subject;

void pm_editor_free(pm_editor *editor) {
  if (editor != NULL) {
    pm_fetcher_free(editor->fetcher);
    pm_release(editor->view);
    pm_release(editor->pair);
    pm_release(editor->shown);
    pm_map_release(&editor->blocks);
    pm_map_release(&editor->replaced_keys);
    pm_buffer_release(&editor->edited);
    pm_buffer_release(&editor->key);
    free(editor);
  }
}

static paimon_status find_subject(subject *out, paimon_write *write, const paimon_table *view,
                                  int64_t locator, paimon_error *err) {
  pm_editor **editor = &write->pending.editor;
  *out = (subject){.locator = locator};
  PM_TRY(pm_view_locate(&out->file, &out->origin, write, view, locator, err));
  if (*editor == NULL || (*editor)->view != view) {
    pm_editor_free(*editor);
    PM_ALLOCATED(*editor = calloc(1, sizeof **editor));
    (*editor)->view = pm_retain(view);
  }
  pm_editor *e = out->editor = *editor;
  const int64_t block = locator / BLOCK_ROWS;
  const pm_slice name = {(const uint8_t *)&block, sizeof block};
  size_t first = pm_map_get(&e->blocks, name);
  if (first == PM_ABSENT) {
    first = 8 * e->edited.size;
    pm_buffer_zeros(&e->edited, BLOCK_ROWS / 8);
    PM_TRY(pm_buffer_check(&e->edited, err));
    PM_TRY(pm_map_put(&e->blocks, name, first, err));
  }
  out->bit = first + (size_t)(locator % BLOCK_ROWS);
  return PAIMON_OK;
}

static paimon_status fetch(subject *s, paimon_write *write, paimon_error *err) {
  pm_editor *e = s->editor;
  if (e->fetcher == NULL) {
    PM_TRY(pm_fetcher_new(&e->fetcher, write, e->view, err));
  }
  return pm_fetch(&s->batch, &s->row, e->fetcher, s->file, s->locator, err);
}

paimon_status paimon_write_fetch(const paimon_vector **batch, size_t *row, paimon_write *write,
                                 const paimon_table *view, int64_t locator, paimon_error *err) {
  subject s;
  *batch = NULL;
  PM_TRY(pm_write_enter(write, err));
  PM_TRY(find_subject(&s, write, view, locator, err));
  PM_TRY(fetch(&s, write, err));
  paimon_vector **shown = &s.editor->shown;
  bool is_current = *shown != NULL;
  for (size_t c = 0; is_current && c < write->rules.width; c++) {
    is_current = (*shown)->children[c] == s.batch->children[c];
  }
  if (!is_current) {
    pm_release(*shown);
    PM_TRY(pm_batch_new(shown, write->rules.width, s.batch->length, err));
    for (size_t c = 0; c < write->rules.width; c++) {
      (*shown)->children[c] = pm_retain(s.batch->children[c]);
    }
  }
  *batch = *shown;
  *row = s.row;
  return PAIMON_OK;
}

static paimon_status begin_edit(subject *out, paimon_write *write, const char *action,
                                const paimon_table *view, int64_t locator, paimon_error *err) {
  PM_TRY(pm_write_enter(write, err));
  if (write->pending.overwrite != NULL) {
    return pm_invalid(err, "%s cannot be part of an overwrite", action);
  }
  if (write->pending.edits == 0 && write->rules.engine == NULL) {
    PM_TRY(pm_store_permits_for_now(write->store, PM_ACTION_EDIT, err));
  }
  PM_TRY(pm_write_begin_reading(write, action, err));
  return find_subject(out, write, view, locator, err);
}

static paimon_status end_edit(const subject *s, paimon_write *write, unsigned effect,
                              paimon_status status) {
  if (status == PAIMON_OK) {
    pm_bit_set(s->editor->edited.data, s->bit);
    write->pending.edits++;
    write->pending.effects |= effect;
  }
  return status;
}

/* ---- Tables with no primary key ---- */

static paimon_status find_masked(pm_masked **out, pm_pending *p, const pm_live_file *file,
                                 paimon_error *err) {
  const pm_slice name = {(const uint8_t *)&file->ordinal, sizeof file->ordinal};
  const size_t number = pm_map_get(&p->masked_numbers, name);
  if (number != PM_ABSENT) {
    *out = PM_POINTERS(p->masked, pm_masked)[number];
    return PAIMON_OK;
  }
  PM_ALLOCATED(*out = PM_NEW(&p->arena, pm_masked, 1));
  (*out)->listed.file = *file;
  const size_t partition = pm_map_get(&p->partition_numbers, file->entry->partition);
  (*out)->partition = PM_POINTERS(p->partitions, pm_partition)[partition];
  PM_TRY(pm_push_pointer(&p->masked, *out, err));
  PM_TRY(pm_push_pointer(&(*out)->partition->masked, *out, err));
  return pm_map_put(&p->masked_numbers, name, PM_POINTER_COUNT(p->masked) - 1, err);
}

static paimon_status record_deletion(paimon_write *write, const subject *s, paimon_error *err) {
  const int64_t row = s->origin.first_row + pm_locator_position(s->locator);
  if (s->origin.bucket != NULL) {
    PM_TRY(pm_bucket_will_change(write, s->origin.bucket, err));
    return pm_buffer_push(&s->origin.bucket->deleted, &row, sizeof row, err);
  }
  pm_masked *masked;
  PM_TRY(find_masked(&masked, &write->pending, s->file, err));
  PM_TRY(pm_masked_will_change(write, masked, err));
  return pm_buffer_push(&masked->deleted, &row, sizeof row, err);
}

static paimon_status delete_position(paimon_write *write, const subject *s, paimon_error *err) {
  return pm_write_end_on_failure(write, record_deletion(write, s, err), err);
}

/* ---- The old row and the new ---- */

/* Appends the old and the new row to the editor's `pair`. Where `columns[c]` is a null pointer the
 * new row keeps the old value, and if `columns` is NULL it keeps them all. */
static paimon_status fill_pair(const subject *s, const pm_write_rules *rules,
                               const paimon_vector *const *columns, size_t row, paimon_error *err) {
  paimon_vector *pair = s->editor->pair;
  for (size_t c = 0; c < rules->width; c++) {
    const paimon_vector *from = s->batch->children[c];
    size_t at = s->row;
    PM_TRY(pm_vector_append_range(pair->children[c], from, at, 1, err));
    if (columns != NULL && columns[c] != NULL) {
      PM_TRY(pm_rules_check_shape(rules, c, columns[c], row + 1, err));
      const bool has_default = rules->defaults != NULL && rules->defaults->children[c] != NULL;
      const bool defaults = has_default && pm_vector_is_null(columns[c], row);
      from = defaults ? rules->defaults->children[c] : columns[c];
      at = defaults ? 0 : row;
    }
    PM_TRY(pm_vector_append_range(pair->children[c], from, at, 1, err));
  }
  pair->length = 2;
  return PAIMON_OK;
}

static paimon_status make_pair(subject *s, paimon_write *write, const paimon_vector *const *columns,
                               size_t row, paimon_error *err) {
  paimon_vector **pair = &s->editor->pair;
  PM_TRY(fetch(s, write, err));
  if (*pair == NULL) {
    PM_TRY(pm_vector_of_type(pair, write->rules.schema->row, 2, err));
  }
  pm_vector_truncate(*pair, 0);
  const paimon_status status = fill_pair(s, &write->rules, columns, row, err);
  if (status != PAIMON_OK) {
    pm_release(*pair);
    *pair = NULL;
  }
  return status;
}

static paimon_status accept_pair(paimon_write *write, const paimon_vector *pair, size_t start,
                                 size_t count, const int8_t *kinds, int32_t bucket,
                                 paimon_error *err) {
  return pm_write_accept(
      write, (pm_input_rows){pm_rows_of(pair, start, count), kinds, bucket, true, -1}, err);
}

/* ---- Primary-key tables ---- */

static const char *engine_name(const paimon_write *write) {
  return pm_opt_text(&write->store->options, PM_OPT_MERGE_ENGINE);
}

static paimon_status check_deletable(const paimon_write *write, const char *action,
                                     paimon_error *err) {
  const pm_engine *engine = write->rules.engine;
  if (write->rules.ignored[PM_DELETE]) {
    return pm_unsupported(err, "%s has no meaning with ignore-delete=true", action);
  }
  if (!pm_engine_can_delete(engine)) {
    return pm_unsupported(
        err, "%s has no meaning with merge-engine=%s%s", action, engine_name(write),
        pm_engine_has(engine, PM_MERGE_KEEPS_FIRST) ? ""
                                                    : " unless it has remove-record-on-delete");
  }
  return PAIMON_OK;
}

/* Sets to NULL the values of the old row that its delete record does not need. A merge engine that
 * combines records would carry them over into a later insert of the key. */
static paimon_status blank_old_row(paimon_vector *pair, const pm_write_rules *rules,
                                   paimon_error *err) {
  for (size_t c = 0; c < rules->width; c++) {
    bool needed = pm_columns_position(&rules->required, c) != PM_ABSENT ||
                  pm_columns_position(&rules->sequence.fields, c) != PM_ABSENT;
    needed |= pm_engine_orders_by(rules->engine, c);
    paimon_vector *blanked;
    if (!needed) {
      PM_TRY(pm_vector_of_type(&blanked, rules->schema->row->fields[c].type, 2, err));
      paimon_vector *before = pair->children[c];
      pair->children[c] = blanked;
      paimon_status status = pm_vector_append_nulls(blanked, 1, err);
      if (status == PAIMON_OK) {
        status = pm_vector_append_range(blanked, before, NEW, 1, err);
      }
      pm_release(before);
      PM_TRY(status);
    }
  }
  return PAIMON_OK;
}

/* Tries an edit on the merge engine: merges the old row with row `later` of the pair, as a record
 * of `kind`. Fails unless a delete leaves no row, and an update leaves exactly the new row. */
static paimon_status check_outcome(const paimon_write *write, const paimon_vector *pair,
                                   uint32_t later, int8_t kind, paimon_error *err) {
  const pm_write_rules *rules = &write->rules;
  paimon_vector *records;
  paimon_vector *merged = NULL;
  int8_t merged_kind;
  paimon_status status;
  PM_TRY(pm_vector_take(&records, pair, (uint32_t[]){OLD, later}, 2, err));
  PM_STEP(pm_rules_merge_pair(&merged, &merged_kind, rules, records, kind, err));
  if (kind == PM_DELETE && !pm_kind_retracts(merged_kind)) {
    PM_STEP(pm_unsupported(err,
                           "merge-engine=%s would keep a deleted row whose sequence group is NULL",
                           engine_name(write)));
  }
  for (size_t c = 0; kind != PM_DELETE && c < rules->width; c++) {
    if (pm_vector_compare(merged->children[c], 0, pair->children[c], later) != 0) {
      PM_STEP(pm_unsupported(
          err, "UPDATE is refused: merge-engine=%s would not give column '%s' the value asked for",
          engine_name(write), rules->schema->row->fields[c].name));
    }
  }

done:
  pm_release(merged);
  pm_release(records);
  return status;
}

/* Returns the row's bucket if buckets are dynamic, which saves a search of the hash index. */
static int32_t known_bucket(const paimon_write *write, const subject *s) {
  return write->store->settings.buckets == PM_BUCKET_DYNAMIC ? s->file->entry->bucket
                                                             : PAIMON_ANY_BUCKET;
}

static paimon_status prepare_removal(paimon_write *write, const subject *s, paimon_error *err) {
  if (!write->store->settings.combines_records) {
    return PAIMON_OK;
  }
  PM_TRY(check_outcome(write, s->editor->pair, OLD, PM_DELETE, err));
  return pm_write_end_on_failure(write, blank_old_row(s->editor->pair, &write->rules, err), err);
}

/* Remembers a deleted key, so that the buffer does not merge the delete with a later insert. */
static paimon_status note_removal(paimon_write *write, const subject *s, paimon_error *err) {
  pm_partition *partition;
  pm_bucket *bucket;
  pm_slice key;
  if (!write->store->settings.combines_records) {
    return PAIMON_OK;
  }
  PM_TRY(pm_write_partition(&partition, write, s->file->entry->partition, err));
  PM_TRY(pm_write_bucket(&bucket, write, partition, s->file->entry->bucket, false, err));
  PM_TRY(pm_router_key(&key, &write->router, pm_rows_of(s->editor->pair, 0, 0).columns, OLD, err));
  return pm_map_put(&bucket->removed, key, 0, err);
}

paimon_status paimon_write_delete(paimon_write *write, const paimon_table *view, int64_t locator,
                                  paimon_error *err) {
  subject s;
  if (write->rules.engine != NULL) {
    PM_TRY(check_deletable(write, "DELETE", err));
  }
  PM_TRY(begin_edit(&s, write, "DELETE", view, locator, err));
  if (pm_bit(s.editor->edited.data, s.bit)) {
    return PAIMON_OK;
  }
  if (write->rules.engine == NULL) {
    return end_edit(&s, write, PM_DELETES, delete_position(write, &s, err));
  }
  PM_TRY(make_pair(&s, write, NULL, 0, err));
  PM_TRY(prepare_removal(write, &s, err));
  PM_TRY(accept_pair(write, s.editor->pair, OLD, 1, (int8_t[]){PM_DELETE}, known_bucket(write, &s),
                     err));
  return end_edit(&s, write, PM_DELETES,
                  pm_write_end_on_failure(write, note_removal(write, &s, err), err));
}

static paimon_status update_in_place(paimon_write *write, const subject *s, paimon_error *err) {
  static const int8_t kinds[] = {PM_UPDATE_BEFORE, PM_UPDATE_AFTER};
  const pm_write_rules *rules = &write->rules;
  const paimon_vector *pair = s->editor->pair;
  if (pm_compare_row_age(&rules->sequence, pair, NEW, OLD) < 0) {
    return pm_unsupported(
        err, "UPDATE is refused: it would make the row older by sequence.field, and so be ignored");
  }
  if (!pm_engine_has(rules->engine, PM_MERGE_KEEPS_LAST)) {
    PM_TRY(check_outcome(write, pair, NEW, PM_UPDATE_AFTER, err));
  }
  const size_t first =
      rules->input_changelog && pm_engine_has(rules->engine, PM_MERGE_KEEPS_LAST) ? OLD : NEW;
  return accept_pair(write, pair, first, 2 - first, kinds + first, known_bucket(write, s), err);
}

static paimon_status whole_key(pm_slice *out, paimon_write *write, pm_editor *editor, size_t row,
                               paimon_error *err) {
  const paimon_vector *const *columns = pm_rows_of(editor->pair, 0, 0).columns;
  pm_slice partition;
  pm_slice key;
  PM_TRY(pm_router_partition(&partition, &write->router, columns, row, err));
  PM_TRY(pm_router_key(&key, &write->router, columns, row, err));
  editor->key.size = 0;
  pm_buffer_append(&editor->key, partition.data, partition.size);
  pm_buffer_append(&editor->key, key.data, key.size);
  *out = pm_buffer_slice(&editor->key);
  return pm_buffer_check(&editor->key, err);
}

/* Writes an update that changes the key as a delete of the old key and an insert of the new. */
static paimon_status write_move(paimon_write *write, const subject *s, paimon_error *err) {
  static const int8_t kinds[] = {PM_DELETE, PM_INSERT};
  pm_slice key;
  PM_TRY(whole_key(&key, write, s->editor, OLD, err));
  /* Skip the delete if an earlier update has moved another row onto the old key. */
  const size_t first = pm_map_get(&s->editor->replaced_keys, key) == PM_ABSENT ? OLD : NEW;
  PM_TRY(prepare_removal(write, s, err));
  PM_TRY(
      accept_pair(write, s->editor->pair, first, 2 - first, kinds + first, PAIMON_ANY_BUCKET, err));
  return pm_write_end_on_failure(write, note_removal(write, s, err), err);
}

/* Like write_move, for a table whose records are ordered by `sequence.field`. An earlier delete of
 * the new key may count as newer and hide the row. The update is then undone and refused. */
static paimon_status write_checked_move(paimon_write *write, const subject *s, paimon_error *err) {
  size_t mark;
  bool arrived = false;
  PM_TRY(paimon_write_mark(&mark, write, err));
  paimon_status status;
  PM_STEP(write_move(write, s, err));
  PM_STEP(pm_write_end_on_failure(
      write, pm_write_has_key(&arrived, write, pm_rows_of(s->editor->pair, 0, 0).columns, NEW, err),
      err));
  if (!arrived) {
    PM_STEP(paimon_write_rollback(write, mark, err));
    status = pm_unsupported(
        err, "UPDATE is refused: the new key has a delete that is newer by sequence.field");
  }

done:
  paimon_write_release(write, mark);
  return status;
}

static paimon_status move_row(paimon_write *write, const subject *s, bool replace,
                              paimon_error *err) {
  const pm_write_rules *rules = &write->rules;
  const pm_rows row = pm_rows_of(s->editor->pair, NEW, 1);
  bool taken;
  PM_TRY(check_deletable(write, "UPDATE of a key", err));
  PM_TRY(pm_rules_check_nulls(rules, row, err));
  PM_TRY(pm_write_has_key(&taken, write, row.columns, NEW, err));
  if (taken && !replace) {
    return pm_fail(err, PAIMON_EXISTS, "another row has the same primary key");
  }
  if (taken &&
      (!pm_engine_has(rules->engine, PM_MERGE_KEEPS_LAST) || rules->sequence.fields.count > 0)) {
    return pm_unsupported(err,
                          "a row cannot replace another with sequence.field or with a merge-engine "
                          "other than deduplicate");
  }
  PM_TRY(rules->sequence.fields.count > 0 ? write_checked_move(write, s, err)
                                          : write_move(write, s, err));
  pm_slice key;
  if (taken) {
    PM_TRY(pm_write_end_on_failure(write, whole_key(&key, write, s->editor, NEW, err), err));
    PM_TRY(pm_write_end_on_failure(write, pm_map_put(&s->editor->replaced_keys, key, 0, err), err));
  }
  return PAIMON_OK;
}

static paimon_status update_unkeyed(paimon_write *write, const subject *s, paimon_error *err) {
  pm_input_rows input = {pm_rows_of(s->editor->pair, NEW, 1), NULL, PAIMON_ANY_BUCKET, true, -1};
  if (write->store->settings.row_tracking) {
    const pm_value id =
        pm_vector_get(s->batch->children[write->rules.width + PM_EXTRA_ROW_ID], s->row);
    input.row_id = id.null ? -1 : (int64_t)id.integer;
  }
  PM_TRY(pm_write_accept(write, input, err));
  return delete_position(write, s, err);
}

paimon_status paimon_write_update(paimon_write *write, const paimon_table *view, int64_t locator,
                                  const paimon_vector *const *columns, size_t row, bool replace,
                                  paimon_error *err) {
  const pm_engine *engine = write->rules.engine;
  subject s;
  if (engine != NULL && !pm_engine_has(engine, PM_MERGE_TAKES_UPDATE)) {
    return pm_unsupported(err, "UPDATE has no meaning with merge-engine=%s", engine_name(write));
  }
  PM_TRY(begin_edit(&s, write, "UPDATE", view, locator, err));
  if (pm_bit(s.editor->edited.data, s.bit)) {
    return PAIMON_OK;
  }
  PM_TRY(make_pair(&s, write, columns, row, err));
  if (engine == NULL) {
    return end_edit(&s, write, PM_UPDATES, update_unkeyed(write, &s, err));
  }
  const pm_columns *key = &write->rules.schema->primary_key;
  bool moves = false;
  for (size_t i = 0; i < key->count; i++) {
    const paimon_vector *column = s.editor->pair->children[key->items[i]];
    moves = moves || pm_vector_compare(column, OLD, column, NEW) != 0;
  }
  return end_edit(&s, write, PM_UPDATES,
                  moves ? move_row(write, &s, replace, err) : update_in_place(write, &s, err));
}
