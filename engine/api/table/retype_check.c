#include "engine/api/table/retype_check.h"

#include "engine/base/advice.h"
#include "engine/data/text/cast.h"
#include "engine/data/text/lossless.h"
#include "engine/merge/engine.h"
#include "engine/meta/manifest/entry_names.h"
#include "engine/read/file/file_stream.h"

/* The column's type in one data file, in the current schema, and in the new schema. */
typedef struct retyping {
  const paimon_type *stored;
  const paimon_type *before;
  const paimon_type *after;
} retyping;

static const pm_field *changed_field(const pm_retype_check *check) {
  return &check->latest->row->fields[check->column];
}

/* ---- NULLs ---- */

/* How many child types can be compared pairwise. A change of type never adds or drops a field, so
 * nested types of one kind have the same fields. */
static size_t shared_children(const paimon_type *before, const paimon_type *after) {
  return before->kind == after->kind ? after->field_count : 0;
}

static bool forbids_nulls(const paimon_type *before, const paimon_type *after) {
  bool forbids = before->nullable && !after->nullable;
  for (size_t i = 0; !forbids && i < shared_children(before, after); i++) {
    forbids = forbids_nulls(before->fields[i].type, after->fields[i].type);
  }
  return forbids;
}

static bool has_forbidden_null(const paimon_vector *values, size_t row, const paimon_type *before,
                               const paimon_type *after) {
  if (pm_vector_is_null(values, row)) {
    return before->nullable && !after->nullable;
  }
  const bool list = after->layout == PAIMON_LAYOUT_LIST;
  const size_t start = list ? pm_vector_offset(values, row) : row;
  const size_t end = list ? pm_vector_offset(values, row + 1) : row + 1;
  for (size_t i = 0; i < shared_children(before, after); i++) {
    for (size_t item = start; item < end; item++) {
      if (has_forbidden_null(values->children[i], item, before->fields[i].type,
                             after->fields[i].type)) {
        return true;
      }
    }
  }
  return false;
}

static paimon_status refuse_null(paimon_error *err) {
  return pm_invalid(err, "a stored value is NULL");
}

/* ---- Values ---- */

/* Checks that the value reads the same after the change as it does now, with one exception. If an
 * earlier change of type made it read wrongly, or not at all (`before` is NULL), this change may
 * restore the value that the file holds. */
static paimon_status check_value(const retyping *r, const paimon_vector *stored,
                                 const paimon_vector *before, const paimon_vector *after,
                                 size_t row, paimon_error *err) {
  const pm_cell in_file = {stored, r->stored, row};
  const pm_cell present = before == NULL ? in_file : (pm_cell){before, r->before, row};
  const pm_cell future = {after, r->after, row};
  pm_cell from = present;
  pm_cell to = future;
  if (pm_cell_is_kept(&from, &to)) {
    return PAIMON_OK;
  }
  pm_cell now[] = {in_file, present};
  pm_cell later[] = {in_file, future};
  const bool restored = !pm_cell_is_kept(&now[0], &now[1]) && pm_cell_is_kept(&later[0], &later[1]);
  return restored ? PAIMON_OK : pm_cell_refuse_change(from, to, err);
}

static paimon_status check_values(const retyping *r, const paimon_vector *stored,
                                  paimon_error *err) {
  const bool retypes = !pm_type_equal(r->before, r->after);
  const bool forbids = forbids_nulls(r->before, r->after);
  paimon_vector *before = NULL;
  paimon_vector *after = NULL;
  paimon_status status = pm_cast(&before, stored, r->stored, r->before, err);
  if (status == PAIMON_NO_MEMORY) {
    return status;
  }
  PM_STEP(pm_cast(&after, stored, r->stored, r->after, err));
  for (size_t row = 0; row < stored->length; row++) {
    if (retypes) {
      PM_STEP(check_value(r, stored, before, after, row, err));
    }
    if (forbids && has_forbidden_null(after, row, r->before, r->after)) {
      PM_STEP(refuse_null(err));
    }
  }

done:
  pm_release(before);
  pm_release(after);
  return status;
}

/* Whether the types alone show that the file's values are kept. */
static bool is_surely_kept(const retyping *r) {
  return !forbids_nulls(r->before, r->after) &&
         (pm_type_equal(r->before, r->after) ||
          (pm_cast_is_lossless(r->stored, r->before) && pm_cast_is_lossless(r->before, r->after) &&
           pm_cast_is_lossless(r->stored, r->after)));
}

/* ---- Files ---- */

/* Reads and checks the column in every record of the file, in the type that it was written with.
 * Replaced and deleted records are included, because a reader casts them before it discards
 * them. */
static paimon_status read_file(const pm_store *store, const pm_schema *written_with, size_t column,
                               const pm_live_file *file, const retyping *r, paimon_error *err) {
  pm_store *as_written;
  PM_TRY(pm_store_derive(&as_written, store, store->snapshot, err));
  pm_release(as_written->schema);
  as_written->schema = pm_retain(written_with);
  pm_arena arena = {0};
  pm_read read;
  pm_stream *stream = NULL;
  paimon_vector *batch = NULL;
  paimon_status status;
  PM_STEP(pm_read_init(&read, &arena, as_written, NULL, err));
  pm_read_add(&read, column);
  read.output_count = 1;
  read.bypasses_cache = true;
  PM_STEP(pm_run_stream_new(&stream, &read, (pm_run){file, 1}, err));
  do {
    pm_release(batch);
    batch = NULL;
    PM_STEP(pm_io_check(err));
    PM_STEP(stream->next(&batch, stream, err));
    if (batch != NULL && batch->length > 0) {
      PM_STEP(check_values(r, batch->children[0], err));
    }
  } while (batch != NULL);

done:
  pm_release(batch);
  pm_stream_free(stream);
  pm_arena_release(&arena);
  pm_release(as_written);
  return status;
}

static paimon_status check_file(const pm_retype_check *check, const pm_live_file *file,
                                paimon_error *err) {
  const pm_field *field = changed_field(check);
  const pm_schema *written_with;
  PM_TRY(pm_store_schema(&written_with, check->store, file->entry->file.schema_id, err));
  const size_t column = pm_type_find_id(written_with->row, field->id, check->column);
  if (column == PM_ABSENT ||
      !pm_cast_keeps_any(written_with->row->fields[column].type, check->type)) {
    return field->type->nullable && !check->type->nullable ? refuse_null(err) : PAIMON_OK;
  }
  const retyping r = {written_with->row->fields[column].type, field->type, check->type};
  return is_surely_kept(&r) ? PAIMON_OK
                            : read_file(check->store, written_with, column, file, &r, err);
}

static paimon_status check_new_files(pm_retype_check *check, const pm_live *live,
                                     paimon_error *err) {
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_live_file *file = PM_ITEMS(live->files, pm_live_file) + i;
    const pm_slice name = pm_slice_of(file->entry->file.name);
    if (pm_map_get(&check->passed, name) == PM_ABSENT) {
      PM_TRY(check_file(check, file, err));
      PM_TRY(pm_map_put(&check->passed, name, 0, err));
    }
  }
  return PAIMON_OK;
}

/* ---- Merging ---- */

/* Finds out whether merging the records of one key orders them by the column, or aggregates it. */
static paimon_status takes_part_in_merging(bool *out, const pm_retype_check *check,
                                           paimon_error *err) {
  const pm_schema *schema = check->latest;
  pm_arena arena = {0};
  const pm_engine *engine;
  pm_names sequence;
  paimon_status status;
  PM_STEP(pm_engine_new(&engine, &arena, schema, &schema->options, err));
  PM_STEP(pm_names_split(&sequence, &arena, pm_opt_given(&schema->options, PM_OPT_SEQUENCE_FIELD),
                         err));
  *out = !pm_engine_only_picks(engine, check->column) ||
         pm_names_contain(&sequence, changed_field(check)->name);

done:
  pm_arena_release(&arena);
  return status;
}

/* Finds out whether any bucket may hold two records of one key, since its files may overlap. */
static paimon_status has_unmerged_records(bool *out, const pm_live *live, paimon_error *err) {
  pm_map levels = {0};
  pm_buffer bucket = {0};
  paimon_status status = PAIMON_OK;
  *out = false;
  for (size_t i = 0; !*out && i < pm_live_count(live); i++) {
    const pm_entry *entry = PM_ITEMS(live->files, pm_live_file)[i].entry;
    const size_t level = (uint32_t)entry->file.level;
    PM_STEP(pm_bucket_name(&bucket, entry->partition, entry->bucket, err));
    const size_t other = pm_map_get(&levels, pm_buffer_slice(&bucket));
    *out = entry->bucket == PM_BUCKET_POSTPONE ||
           (other != PM_ABSENT && (other != level || level == 0));
    PM_STEP(pm_map_put(&levels, pm_buffer_slice(&bucket), level, err));
  }

done:
  pm_buffer_release(&bucket);
  pm_map_release(&levels);
  return status;
}

/* Refuses a change that could alter the result of a merge. Even if every record keeps its value, a
 * sum may overflow in the new type, or '9' may now sort after '10'. */
static paimon_status check_merging(const pm_retype_check *check, const pm_live *live,
                                   paimon_error *err) {
  const paimon_type *before = changed_field(check)->type;
  const paimon_type *after = check->type;
  const bool same_family =
      before->kind == after->kind || (pm_type_is_integer(before) && pm_type_is_integer(after));
  /* A decimal's scale must stay, since the `product` aggregate rounds to it. Text must not get
   * shorter, since `listagg` concatenates it. */
  const bool merges_alike =
      same_family && (pm_type_is_number(after)
                          ? pm_cast_is_lossless(before, after) && before->scale == after->scale
                          : after->precision >= before->precision);
  if (check->latest->key.count == 0 || merges_alike) {
    return PAIMON_OK;
  }
  bool takes_part;
  bool unmerged = false;
  PM_TRY(takes_part_in_merging(&takes_part, check, err));
  if (takes_part) {
    PM_TRY(has_unmerged_records(&unmerged, live, err));
  }
  return unmerged ? pm_invalid(err,
                               "records are merged by its values, and another type could merge "
                               "them to other rows; %s first",
                               pm_advice()->compact)
                  : PAIMON_OK;
}

static paimon_status check_snapshot(pm_retype_check *check, const pm_live *live,
                                    const pm_snapshot *snapshot, paimon_error *err) {
  const char *name = changed_field(check)->name;
  const paimon_status status = check_new_files(check, live, err);
  if (status == PAIMON_INVALID && (check->latest->key.count > 0 || snapshot->index.name != NULL)) {
    const paimon_error cause = *err;
    return pm_invalid(err,
                      "column '%s': %s; if its row has been updated or deleted since, %s first",
                      name, cause.message, pm_advice()->compact);
  }
  return pm_within(status == PAIMON_OK ? check_merging(check, live, err) : status, err,
                   "column '%s'", name);
}

paimon_status pm_retype_check_run(pm_retype_check *check, paimon_error *err) {
  pm_snapshot *snapshot;
  PM_TRY(pm_branch_latest_snapshot(&snapshot, &check->store->branch, err));
  pm_live live = {0};
  paimon_status status = PAIMON_OK;
  if (snapshot != NULL) {
    PM_STEP(pm_live_add_snapshot(&live, check->store, snapshot, NULL, err));
    PM_STEP(check_snapshot(check, &live, snapshot, err));
  }

done:
  pm_live_release(&live);
  pm_release(snapshot);
  return status;
}

void pm_retype_check_release(pm_retype_check *check) {
  pm_map_release(&check->passed);
}
