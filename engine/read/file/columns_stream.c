/* The rows are read in stretches: ranges of row ids that lie in the same set of files. A stretch
 * can be shorter than a data file, since that file's blobs may be in several blob files. */
#include "engine/read/file/columns_stream.h"

#include <inttypes.h>

#include "engine/format/registry.h"
#include "engine/meta/manifest/written_columns.h"
#include "engine/meta/paths/paths.h"
#include "engine/read/file/file_stream.h"
#include "engine/read/file/split_row.h"

/* A part is one file, together with the slots (read.h) that it is asked for. */
typedef struct part {
  pm_live_file file; /* A copy without the deletion vector, so that all parts give the same rows. */
  const pm_live_file *original;
  const paimon_type *held; /* A ROW of the columns that the file holds. */
  int64_t first;           /* Its row ids are those from `first` up to `end`. */
  int64_t end;
  bool is_blob;
  bool is_ordinary;
  bool active; /* Whether the current stretch reads from it. */
  pm_read read;
  pm_open_file *open;
  pm_feed feed;
} part;

typedef struct columns_stream {
  pm_stream stream;
  pm_arena arena;
  const pm_read *read;
  part *parts; /* Sorted with the newest first. */
  size_t part_count;
  bool *has;        /* Whether a part has a slot, indexed by part and then by slot. */
  bool splits_rows; /* Whether a file may hold only some fields of a ROW. */
  /* One for each slot. It is NULL unless several parts supply the fields of the slot's ROW. */
  const pm_split_row **split;
  pm_row_slice *slices; /* One for each part. */
  /* The stretch's oldest file that is neither a blob file nor has ".vector." in its name. The
   * deletion vector and the row locators refer to positions in it. */
  part *anchor;
  pm_deletions *deletions;
  int64_t next; /* The next row id. */
  int64_t stretch_end;
  int64_t end;
  pm_buffer keep;
} columns_stream;

static int newest_first(const void *left, const void *right) {
  const pm_data_file *a = &((const part *)left)->file.entry->file;
  const pm_data_file *b = &((const part *)right)->file.entry->file;
  const int order = PM_ORDER(b->max_sequence, a->max_sequence);
  return order != 0 ? order : strcmp(b->name, a->name);
}

static bool covers(const part *p, int64_t row) {
  return p->first <= row && row < p->end;
}

/* Finds the first part, starting at `from`, that has the slot at `position` for the next row. */
static part *supplier(const columns_stream *s, size_t position, const part *from) {
  for (size_t i = (size_t)(from - s->parts); i < s->part_count; i++) {
    part *p = &s->parts[i];
    const bool has = s->read->slots[position] == PAIMON_ROW_LOCATOR
                         ? p == s->anchor
                         : s->has[i * s->read->slot_count + position];
    if (has && covers(p, s->next)) {
      return p;
    }
  }
  return NULL;
}

static paimon_status find_anchor(columns_stream *s, paimon_error *err) {
  part *anchor = NULL;
  s->stretch_end = s->end;
  for (part *p = s->parts; p < s->parts + s->part_count; p++) {
    pm_feed_release(&p->feed);
    p->active = false;
    anchor = p->is_ordinary && covers(p, s->next) ? p : anchor;
    if (p->end > s->next) {
      s->stretch_end = PM_MIN(s->stretch_end, p->first > s->next ? p->first : p->end);
    }
  }
  if (anchor == NULL) {
    return pm_corrupt(err, "no ordinary data file of '%s' holds row id %" PRId64,
                      s->read->store->path, s->next);
  }
  if (anchor == s->anchor) {
    return PAIMON_OK;
  }
  s->anchor = anchor;
  pm_release(s->deletions);
  return pm_file_deletions(&s->deletions, s->read->store, anchor->original, err);
}

/* Where several parts supply a ROW, makes `p` read only the fields that no newer part replaces. */
static paimon_status narrow_split_rows(const columns_stream *s, part *p, pm_arena *arena,
                                       paimon_error *err) {
  const size_t column_count = s->read->store->schema->row->field_count;
  const pm_selection **parts = PM_NEW(arena, const pm_selection *, column_count);
  PM_ALLOCATED(parts);
  for (size_t i = 0; i < s->read->slot_count; i++) {
    const size_t slot = s->read->slots[i];
    if (s->split[i] != NULL) {
      parts[slot] = s->split[i]->selections[p - s->parts];
    } else if (slot < column_count && s->read->parts != NULL) {
      parts[slot] = s->read->parts[slot];
    }
  }
  p->read.parts = parts;
  return PAIMON_OK;
}

static paimon_status activate(columns_stream *s, part *p, size_t slot, paimon_error *err) {
  if (p->read.store == NULL) {
    PM_TRY(pm_read_init(&p->read, &s->arena, s->read->store, s->read->counters, err));
    p->read.parts = s->read->parts;
    p->read.splits_rows = s->splits_rows;
    p->read.tuning = s->read->tuning;
    p->read.prefetcher = s->read->prefetcher;
    if (s->splits_rows) {
      PM_TRY(narrow_split_rows(s, p, &s->arena, err));
    }
  }
  if (pm_read_position(&p->read, slot) == PM_ABSENT) {
    pm_read_add(&p->read, slot);
    p->read.output_count++;
    pm_release(p->open);
    p->open = NULL;
  }
  p->active = true;
  return PAIMON_OK;
}

static paimon_status begin_stretch(columns_stream *s, paimon_error *err) {
  PM_TRY(find_anchor(s, err));
  for (size_t i = 0; i < s->read->slot_count; i++) {
    /* Older files may be needed too: a blob file may have only a placeholder for a value in an
     * older one, and a ROW's fields may come from several files. */
    for (part *p = supplier(s, i, s->parts); p != NULL;
         p = p->is_blob || s->split[i] != NULL ? supplier(s, i, p + 1) : NULL) {
      PM_TRY(activate(s, p, s->read->slots[i], err));
    }
  }
  for (part *p = s->parts; p < s->parts + s->part_count; p++) {
    if (!p->active) {
      pm_release(p->open);
      p->open = NULL;
      continue;
    }
    if (p->open == NULL) {
      PM_TRY(pm_open_file_new(&p->open, &p->read, &p->file, err));
    }
    const pm_range rows = {s->next - p->first, s->stretch_end - p->first};
    PM_TRY(pm_file_stream_new(&p->feed.stream, p->open, rows, err));
  }
  return PAIMON_OK;
}

/* Reads a batch for each active part that needs one, and counts the rows that all have ready. */
static paimon_status fill_feeds(size_t *count, columns_stream *s, paimon_error *err) {
  enum { MOST_ROWS = 4096 };
  *count = (size_t)PM_MIN(s->stretch_end - s->next, (int64_t)MOST_ROWS);
  for (part *p = s->parts; p < s->parts + s->part_count; p++) {
    if (p->active && pm_feed_left(&p->feed) == 0) {
      PM_TRY(pm_feed_advance(&p->feed, err));
      if (p->feed.batch == NULL) {
        return pm_corrupt(err, "data file '%s' ends early", p->file.entry->file.name);
      }
    }
    *count = p->active ? PM_MIN(*count, pm_feed_left(&p->feed)) : *count;
  }
  return PAIMON_OK;
}

static const paimon_vector *column_of(const part *p, size_t slot) {
  return p->feed.batch->children[pm_read_position(&p->read, slot)];
}

static bool is_placeholder(const part *p, int64_t row_id) {
  const pm_footer *footer = p->is_blob ? p->open->source.footer : NULL;
  return footer != NULL && pm_format_holds(footer->format, PM_HOLDS_BLOBS) &&
         footer->format->is_placeholder(footer, row_id - p->first);
}

static paimon_status resolve_blobs(paimon_vector *column, const columns_stream *s, size_t position,
                                   const part *newest, size_t count, paimon_error *err) {
  const size_t slot = s->read->slots[position];
  for (size_t i = 0; i < count; i++) {
    const part *p = newest;
    while (p != NULL && is_placeholder(p, s->next + (int64_t)i)) {
      p = supplier(s, position, p + 1);
    }
    if (p == NULL) {
      PM_TRY(pm_vector_append_nulls(column, 1, err));
    } else {
      PM_TRY(pm_vector_append_range(column, column_of(p, slot), p->feed.used + i, 1, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status unite_fields(paimon_vector **out, const columns_stream *s, size_t position,
                                  size_t count, paimon_error *err) {
  for (const part *p = supplier(s, position, s->parts); p != NULL;
       p = supplier(s, position, p + 1)) {
    s->slices[p - s->parts] = (pm_row_slice){column_of(p, s->read->slots[position]), p->feed.used};
  }
  return pm_split_row_assemble(out, s->split[position], s->slices, count, err);
}

static paimon_status assemble(paimon_vector *batch, const columns_stream *s, paimon_error *err) {
  for (size_t i = 0; i < batch->child_count; i++) {
    const size_t slot = s->read->slots[i];
    const paimon_type *type = pm_slot_type(s->read->store, slot);
    const part *p = supplier(s, i, s->parts);
    paimon_vector **column = &batch->children[i];
    if (p == NULL) {
      PM_TRY(pm_vector_repeat(column, type, PM_NULL_VALUE, batch->length, err));
    } else if (s->split[i] != NULL) {
      PM_TRY(unite_fields(column, s, i, batch->length, err));
    } else if (!p->is_blob || supplier(s, i, p + 1) == NULL) {
      PM_TRY(pm_vector_slice(column, column_of(p, slot), p->feed.used, batch->length, err));
    } else {
      PM_TRY(pm_vector_of_type(column, type, batch->length, err));
      PM_TRY(resolve_blobs(*column, s, i, p, batch->length, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status columns_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  columns_stream *s = (columns_stream *)stream;
  size_t count;
  *out = NULL;
  if (s->next == s->end) {
    return PAIMON_OK;
  }
  if (s->next == s->stretch_end) {
    PM_TRY(begin_stretch(s, err));
  }
  PM_TRY(fill_feeds(&count, s, err));
  s->keep.size = 0;
  PM_ALLOCATED(pm_buffer_extend(&s->keep, count));
  memset(s->keep.data, 1, count);
  const bool deletes =
      s->deletions != NULL &&
      pm_deletions_mask(s->deletions, s->keep.data, s->next - s->anchor->first, count) > 0;
  paimon_vector *batch;
  PM_TRY(pm_batch_new(&batch, s->read->slot_count, count, err));
  paimon_status status = assemble(batch, s, err);
  if (status == PAIMON_OK) {
    status = pm_read_finish(out, s->read, batch, deletes ? s->keep.data : NULL, err);
  }
  pm_release(batch);
  for (part *p = s->parts; p < s->parts + s->part_count; p++) {
    p->feed.used += p->active ? count : 0;
  }
  s->next += (int64_t)count;
  return status;
}

static void columns_free(pm_stream *stream) {
  columns_stream *s = (columns_stream *)stream;
  for (size_t i = 0; i < s->part_count; i++) {
    pm_feed_release(&s->parts[i].feed);
    pm_release(s->parts[i].open);
  }
  pm_release(s->deletions);
  pm_buffer_release(&s->keep);
  pm_arena_release(&s->arena);
  free(s);
}

static paimon_status add_part(columns_stream *s, const pm_live_file *live, paimon_error *err) {
  const pm_store *store = s->read->store;
  const pm_data_file *file = &live->entry->file;
  const char *extension = pm_path_extension(file->name);
  const pm_format *format = pm_format_of_file(file->name);
  /* A video file counts as a blob file. We cannot decode it, so reading its column fails. */
  const bool is_blob = pm_format_holds(format, PM_HOLDS_BLOBS) || strcmp(extension, "video") == 0;
  part *p = &s->parts[s->part_count++];
  *p = (part){.file = {.entry = live->entry, .ordinal = live->ordinal},
              .original = live,
              .first = file->first_row_id,
              .end = file->first_row_id + file->rows,
              .is_blob = is_blob,
              .is_ordinary = !is_blob && strstr(file->name, ".vector.") == NULL};
  /* An unknown format is refused even if none of its columns is wanted. It may only accompany a
   * data file, as blobs do. If we took it for the `anchor`, we would miss the deletion vector. */
  if (p->is_ordinary && format == NULL) {
    return pm_unsupported(err, "the file format '%s' is not supported", extension);
  }
  s->end = PM_MAX(s->end, p->end);
  const pm_schema *schema;
  PM_TRY(pm_store_schema(&schema, store, file->schema_id, err));
  s->splits_rows |= pm_store_splits_rows(store, schema);
  return pm_written_row(&p->held, &s->arena, schema, file, err);
}

/* Finds the parts that contribute to the ROW at `position`, and clears the others in `has`. */
static paimon_status plan_split_row(columns_stream *s, size_t position,
                                    const paimon_type *const *held, paimon_error *err) {
  const size_t slot = s->read->slots[position];
  const pm_field *column = &s->read->store->schema->row->fields[slot];
  const pm_selection *wanted = s->read->parts != NULL ? s->read->parts[slot] : NULL;
  PM_TRY(
      pm_split_row_plan(&s->split[position], &s->arena, column, wanted, held, s->part_count, err));
  const pm_split_row *row = s->split[position];
  for (size_t i = 0; i < s->part_count; i++) {
    const part *p = &s->parts[i];
    /* One choice of files serves all stretches, so each file must cover all rows, as in Java. */
    if (held[i] != NULL && (p->first != s->next || p->end != s->end)) {
      return pm_corrupt(err,
                        "data file '%s' holds fields of '%s' for only some rows of the files "
                        "that it overlaps",
                        p->file.entry->file.name, column->name);
    }
    s->has[i * s->read->slot_count + position] &= row == NULL || row->selections[i] != NULL;
  }
  return PAIMON_OK;
}

/* Fills in `has` for one slot. `held` has room for a type for each part. */
static paimon_status find_holders(columns_stream *s, size_t position, const paimon_type **held,
                                  paimon_error *err) {
  const pm_schema *schema = s->read->store->schema;
  const size_t slot = s->read->slots[position];
  const bool is_stored =
      slot < schema->row->field_count && pm_columns_position(&schema->partition, slot) == PM_ABSENT;
  for (size_t i = 0; i < s->part_count; i++) {
    const part *p = &s->parts[i];
    const size_t at =
        is_stored ? pm_type_find_id(p->held, schema->row->fields[slot].id, slot) : PM_ABSENT;
    held[i] = at != PM_ABSENT ? p->held->fields[at].type : NULL;
    s->has[i * s->read->slot_count + position] = is_stored ? at != PM_ABSENT : p->is_ordinary;
  }
  return is_stored && s->splits_rows && schema->row->fields[slot].type->kind == PAIMON_ROW
             ? plan_split_row(s, position, held, err)
             : PAIMON_OK;
}

static paimon_status init(columns_stream *s, pm_run files, paimon_error *err) {
  const size_t slots = s->read->slot_count;
  const paimon_type **held = PM_NEW(&s->arena, const paimon_type *, files.count);
  PM_ALLOCATED(held);
  PM_ALLOCATED(s->parts = PM_NEW(&s->arena, part, files.count));
  PM_ALLOCATED(s->slices = PM_NEW(&s->arena, pm_row_slice, files.count));
  PM_ALLOCATED(s->has = PM_NEW(&s->arena, bool, files.count *slots));
  PM_ALLOCATED(s->split = PM_NEW(&s->arena, const pm_split_row *, slots));
  s->next = s->stretch_end = files.files[0].entry->file.first_row_id;
  for (const pm_live_file *live = files.files; live < files.files + files.count; live++) {
    PM_TRY(pm_within(add_part(s, live, err), err, "data file '%s'", live->entry->file.name));
  }
  qsort(s->parts, s->part_count, sizeof *s->parts, newest_first);
  for (size_t i = 0; i < slots; i++) {
    PM_TRY(find_holders(s, i, held, err));
  }
  return PAIMON_OK;
}

paimon_status pm_columns_stream_new(pm_stream **out, const pm_read *read, pm_run files,
                                    paimon_error *err) {
  columns_stream *s = calloc(1, sizeof *s);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  s->stream = (pm_stream){columns_next, columns_free};
  s->read = read;
  return pm_stream_opened(out, init(s, files, err));
}
