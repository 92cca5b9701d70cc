#include "engine/read/order/piece_stream.h"

#include "engine/read/lookup/probe.h"
#include "engine/read/order/backward_stream.h"
#include "engine/read/section_reader.h"

typedef struct piece_stream {
  pm_stream stream;
  const pm_ordered_piece *piece;
  const pm_read *base;
  pm_allowance allowance;

  /* These are set only while the files are open. */
  pm_stream *rows;
  pm_arena arena;
  pm_read read;
  pm_section_reader sections;
  bool stays_open;
  bool was_cut; /* The sort has dropped its later rows. */
  size_t to_skip;

  paimon_vector *given; /* The last batch that was given, or NULL. */
  /* How many rows given so far equal the last one in the piece's `lead` term (pieces.h), or all if
   * it has none. Reopened files are read from that value on, so these rows are skipped. */
  size_t ties;
} piece_stream;

static paimon_status open_file(pm_stream **out, const piece_stream *s, paimon_error *err) {
  const pm_run run = s->piece->section->runs[0];
  const int64_t first = pm_locator(run.files, 0);
  const pm_range part = {PM_MAX(s->piece->locators.start - first, 0),
                         s->piece->locators.end - first};
  if (s->read.backward) {
    return pm_backward_stream_new(out, &s->sections.lone_files, run, part, err);
  }
  pm_open_file *file;
  PM_TRY(pm_open_file_new(&file, &s->sections.lone_files, run.files, err));
  const paimon_status status = pm_file_stream_new(out, file, part, err);
  pm_release(file);
  return status;
}

/* Opens the piece's rows in the order in which they are stored, or in the reverse. */
static paimon_status open_stored(pm_stream **out, piece_stream *s, paimon_error *err) {
  const pm_range locators = s->piece->locators;
  const pm_section *section = s->piece->section;
  bool plain;
  PM_TRY(pm_section_is_plain(&plain, s->piece->store, section, err));
  if (!plain && (locators.start > 0 || locators.end < INT64_MAX)) {
    PM_TRY(pm_read_keep_locators(&s->read, &s->arena, locators, err));
  }
  PM_TRY(pm_section_reader_init(&s->sections, &s->arena, &s->read, err));
  if (plain) {
    return open_file(out, s, err);
  }
  if (s->read.backward) {
    return pm_merge_runs(out, &s->sections.merging, section->runs, section->run_count, err);
  }
  s->sections.section = section;
  return pm_section_reader_next(out, &s->sections, err);
}

static bool has_lead(const piece_stream *s) {
  const size_t lead = s->piece->lead;
  return lead != PM_ABSENT && !pm_layout_is_real(s->piece->order->terms[lead].type->layout);
}

/* Narrows the read so that it resumes at the `lead` term's value in the last row given. */
static paimon_status resume_at_lead(piece_stream *s, paimon_error *err) {
  const paimon_vector *column = s->given->children[s->piece->lead];
  const pm_value last = pm_vector_get(column, column->length - 1);
  const bool bytes = column->layout == PAIMON_LAYOUT_BYTES;
  const bool backward = s->read.backward;
  if (last.null && !backward) {
    return PAIMON_OK;
  }
  const pm_value lowest = bytes ? (pm_value){.bytes = {0}} : (pm_value){.integer = PM_INT128_MIN};
  const pm_value highest = bytes ? PM_NULL_VALUE : (pm_value){.integer = PM_INT128_MAX};
  const pm_interval rest = {backward ? lowest : last, backward ? last : highest, false};
  const pm_leaf leaf = {s->piece->lead, column->layout, &rest, !last.null, backward, false, NULL};
  return pm_read_narrow(&s->read, &s->arena, &leaf, err);
}

static void give_back_runs(const piece_stream *s) {
  if (s->allowance.runs_left != NULL) {
    atomic_fetch_add(s->allowance.runs_left, (long)s->piece->section->run_count);
  }
}

static paimon_status open_rows(piece_stream *s, paimon_error *err) {
  const pm_ordered_piece *piece = s->piece;
  s->stays_open = s->allowance.runs_left == NULL ||
                  atomic_fetch_sub(s->allowance.runs_left, (long)piece->section->run_count) > 0;
  if (!s->stays_open) {
    give_back_runs(s);
  }
  s->to_skip = s->ties;
  PM_TRY(pm_read_extend(&s->read, &s->arena, s->base, err));
  s->read.backward = piece->way == PM_BACKWARD;
  if (s->given != NULL && has_lead(s)) {
    PM_TRY(resume_at_lead(s, err));
  }
  PM_TRY(open_stored(&s->rows, s, err));
  if (piece->way == PM_NEEDS_SORT) {
    return pm_sort_stream(&s->rows, pm_order_for_merge(piece->order), s->allowance.space, err);
  }
  return PAIMON_OK;
}

static void close_rows(piece_stream *s) {
  pm_stream_free(s->rows);
  s->rows = NULL;
  pm_section_reader_release(&s->sections);
  pm_arena_release(&s->arena);
  if (s->stays_open) {
    give_back_runs(s);
    s->stays_open = false;
  }
}

/* Gives the rows of `batch` that were not given before. If the files are about to be closed, it
 * gives only as many as the allowance permits, and copies them so that they keep no pages alive. */
static paimon_status trim(paimon_vector **out, piece_stream *s, const paimon_vector *batch,
                          paimon_error *err) {
  const size_t start = PM_MIN(s->to_skip, batch->length);
  const size_t left = batch->length - start;
  s->to_skip -= start;
  if (left == 0) {
    return pm_batch_new(out, 0, 0, err);
  }
  if (s->stays_open && start == 0) {
    *out = pm_retain(batch);
    return PAIMON_OK;
  }
  const size_t fitting =
      s->allowance.space.most_bytes / (pm_vector_size(batch) / batch->length + 1) + 1;
  const size_t count = s->stays_open ? left : PM_MIN(left, fitting);
  PM_TRY(pm_vector_like(out, batch, count, err));
  for (size_t i = 0; i < batch->child_count; i++) {
    /* Do not share the dictionary: it may be far larger than the rows. */
    if (batch->children[i]->dictionary != NULL) {
      pm_release((*out)->children[i]);
      PM_TRY(pm_vector_new(&(*out)->children[i], PAIMON_LAYOUT_BYTES, 0, count, err));
    }
  }
  return pm_vector_append_range(*out, batch, start, count, err);
}

static bool is_in_order(const piece_stream *s, const paimon_vector *batch) {
  const pm_ordered_piece *piece = s->piece;
  const pm_order *order = piece->order;
  if (pm_edge_compare(order, &piece->start, &piece->end) == 0) {
    return true;
  }
  bool ordered =
      (s->given == NULL ? pm_edge_compare_row(order, &piece->start, batch, 0)
                        : pm_order_compare(order, s->given, s->given->length - 1, batch, 0)) <= 0 &&
      pm_edge_compare_row(order, &piece->end, batch, batch->length - 1) >= 0;
  for (size_t row = 1; ordered && row < batch->length; row++) {
    ordered = pm_order_compare(order, batch, row - 1, batch, row) <= 0;
  }
  return ordered;
}

static void count_ties(piece_stream *s, const paimon_vector *batch) {
  if (!has_lead(s)) {
    s->ties += batch->length;
    return;
  }
  const size_t lead = s->piece->lead;
  const paimon_vector *column = batch->children[lead];
  size_t first = batch->length - 1;
  while (first > 0 && pm_vector_compare(column, first - 1, column, first) == 0) {
    first--;
  }
  const bool go_on =
      first == 0 && s->given != NULL &&
      pm_vector_compare(s->given->children[lead], s->given->length - 1, column, 0) == 0;
  s->ties = (go_on ? s->ties : 0) + batch->length - first;
}

static paimon_status note_given(piece_stream *s, const paimon_vector *batch, paimon_error *err) {
  if (!is_in_order(s, batch)) {
    return pm_corrupt(err, "table '%s': data file '%s', or one that overlaps it, is out of order",
                      s->piece->store->path, s->piece->section->files.files->entry->file.name);
  }
  count_ties(s, batch);
  pm_release(s->given);
  s->given = pm_retain(batch);
  if (!s->stays_open) {
    close_rows(s);
  }
  return PAIMON_OK;
}

static paimon_status piece_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  piece_stream *s = (piece_stream *)stream;
  paimon_vector *batch;
  *out = NULL;
  if (s->rows == NULL) {
    PM_TRY(open_rows(s, err));
  }
  PM_TRY(s->rows->next(&batch, s->rows, err));
  if (batch == NULL && s->was_cut && s->ties < s->allowance.limit) {
    /* The sort dropped rows that turn out to be wanted, so read the files again and sort all. */
    close_rows(s);
    s->was_cut = false;
    s->allowance.space.expected_rows = SIZE_MAX;
    return pm_batch_new(out, 0, 0, err);
  }
  if (batch == NULL) {
    return PAIMON_OK;
  }
  paimon_status status = trim(out, s, batch, err);
  pm_release(batch);
  if (status == PAIMON_OK && (*out)->length > 0) {
    status = note_given(s, *out, err);
  }
  return pm_release_if_failed(out, status);
}

static void piece_free(pm_stream *stream) {
  piece_stream *s = (piece_stream *)stream;
  close_rows(s);
  pm_release(s->given);
  free(s);
}

paimon_status pm_piece_stream_new(pm_stream **out, const pm_ordered_piece *piece,
                                  const pm_read *read, pm_allowance allowance, paimon_error *err) {
  piece_stream *s = malloc(sizeof *s);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  /* A sort has closed its files by the time that it gives its first row. */
  if (piece->way == PM_NEEDS_SORT) {
    allowance.runs_left = NULL;
  }
  allowance.space.was_cut = &s->was_cut;
  *s = (piece_stream){.stream = {.next = piece_next, .free = piece_free},
                      .piece = piece,
                      .base = read,
                      .allowance = allowance};
  return PAIMON_OK;
}
