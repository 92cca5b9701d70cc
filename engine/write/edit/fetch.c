/* Locators arrive one at a time, in the order of the scan that found them. A scan that merges files
 * alternates between them, but moves forwards in each. So we keep a cursor in each recently used
 * file, with a window of decoded rows that starts at one row and grows while locators stay
 * close. */
#include "engine/write/edit/fetch.h"

#include <inttypes.h>

#include "engine/read/file/file_stream.h"
#include "engine/read/lookup/probe.h"

enum { CURSORS = 16, LONGEST_WINDOW = 4096, SHORT_WINDOW = 64 };

typedef struct cursor {
  pm_live_file file; /* Without its deletion vector, so that no row of a window is left out. */
  pm_open_file *open;
  pm_stream *stream;
  paimon_vector *window;
  int64_t start; /* The position in the file of the window's first row. */
  /* Only if the merge engine combines records: the merged rows whose locators lie in the window,
   * with the locators as a last column. */
  paimon_vector *merged;
  uint64_t last_use;
} cursor;

struct pm_fetcher {
  paimon_write *write;
  const paimon_table *view;
  pm_arena arena;
  pm_read read;
  cursor cursors[CURSORS];
  uint64_t uses;
};

paimon_status pm_fetcher_new(pm_fetcher **out, paimon_write *write, const paimon_table *view,
                             paimon_error *err) {
  pm_fetcher *f = *out = calloc(1, sizeof *f);
  PM_ALLOCATED(f);
  f->write = write;
  f->view = view;
  const paimon_status status = pm_read_records(&f->read, &f->arena, write->store, err);
  if (status != PAIMON_OK) {
    pm_fetcher_free(f);
    *out = NULL;
  }
  return status;
}

static void close_cursor(cursor *c) {
  pm_stream_free(c->stream);
  pm_release(c->open);
  pm_release(c->window);
  pm_release(c->merged);
  *c = (cursor){0};
}

void pm_fetcher_free(pm_fetcher *fetcher) {
  if (fetcher != NULL) {
    for (size_t i = 0; i < CURSORS; i++) {
      close_cursor(&fetcher->cursors[i]);
    }
    pm_arena_release(&fetcher->arena);
    free(fetcher);
  }
}

/* Returns the file's cursor if it has one, or else closes and returns the least recently used. */
static cursor *choose_cursor(pm_fetcher *f, int64_t ordinal) {
  cursor *oldest = f->cursors;
  for (cursor *c = f->cursors; c < f->cursors + CURSORS; c++) {
    if (c->open != NULL && c->file.ordinal == ordinal) {
      return c;
    }
    oldest = c->last_use < oldest->last_use ? c : oldest;
  }
  close_cursor(oldest);
  return oldest;
}

static int64_t window_end(const cursor *c) {
  return c->start + (c->window == NULL ? 0 : (int64_t)c->window->length);
}

static paimon_status move_window(cursor *c, int64_t position, paimon_error *err) {
  pm_open_file *open = c->open;
  const bool is_near = c->stream != NULL && position >= c->start &&
                       position < window_end(c) + 2 * (int64_t)LONGEST_WINDOW;
  open->batch_rows = is_near ? PM_MIN(4 * open->batch_rows, (size_t)LONGEST_WINDOW) : 1;
  open->source.keep_pages = open->batch_rows <= SHORT_WINDOW;
  /* Skip ahead by reopening only if the format can seek. Others would decode all earlier rows. */
  const bool seeks = open->source.footer == NULL || open->source.footer->format->seeks;
  if (!is_near || (seeks && position >= window_end(c) + 4 * (int64_t)open->batch_rows)) {
    pm_stream_free(c->stream);
    pm_release(c->window);
    c->stream = NULL;
    c->window = NULL;
    c->start = position;
    PM_TRY(pm_file_stream_new(&c->stream, open, (pm_range){position, INT64_MAX}, err));
  }
  while (position >= window_end(c)) {
    c->start = window_end(c);
    pm_release(c->window);
    PM_TRY(c->stream->next(&c->window, c->stream, err));
    if (c->window == NULL) {
      return pm_corrupt(err, "'%s' ends before row %" PRId64, c->file.entry->file.name, position);
    }
  }
  return PAIMON_OK;
}

static paimon_status list_bucket(pm_buffer *files, const pm_fetcher *f, const pm_entry *entry,
                                 paimon_error *err) {
  const pm_overlay *overlay = f->view->store->overlay;
  pm_partition *partition;
  PM_TRY(pm_write_partition(&partition, f->write, entry->partition, err));
  if (overlay == NULL || overlay->hides == NULL || !overlay->hides(overlay, entry->partition)) {
    pm_partition_list_stored(files, f->write, partition, entry->bucket);
  }
  const paimon_type *row = f->view->store->schema->partition_row;
  const pm_overlay_part *part =
      overlay != NULL ? pm_overlay_find(&overlay->parts, row, entry->partition) : NULL;
  for (size_t i = 0; part != NULL && i < PM_ITEM_COUNT(part->added, pm_live_file); i++) {
    const pm_live_file *file = PM_ITEMS(part->added, pm_live_file) + i;
    if (file->entry->bucket == entry->bucket) {
      pm_buffer_append(files, file, sizeof *file);
    }
  }
  return pm_buffer_check(files, err);
}

/* Sets `c->merged`, by merging the window's records with the other records of their keys. */
static paimon_status merge_window(cursor *c, const pm_fetcher *f, paimon_error *err) {
  const pm_range locators = {pm_locator(&c->file, c->start), pm_locator(&c->file, window_end(c))};
  pm_arena arena = {0};
  pm_buffer files = {0};
  pm_read read;
  pm_probe probe;
  paimon_status status;
  PM_STEP(list_bucket(&files, f, c->file.entry, err));
  PM_STEP(pm_probe_rows(&probe, &arena, f->read.store, pm_run_of(&files),
                        pm_rows_of(c->window, 0, 0).columns, 0, c->window->length, err));
  PM_STEP(pm_read_extend(&read, &arena, &f->read, err));
  PM_STEP(pm_read_keep_locators(&read, &arena, locators, err));
  read.output_count = read.slot_count;
  PM_STEP(pm_probe_visit(&probe, &read, pm_collect_batch, &c->merged, err));

done:
  pm_buffer_release(&files);
  pm_arena_release(&arena);
  return status;
}

static paimon_status position_cursor(cursor *c, pm_fetcher *f, const pm_live_file *file,
                                     int64_t position, paimon_error *err) {
  if (c->open == NULL) {
    c->file =
        (pm_live_file){.entry = file->entry, .ordinal = file->ordinal, .buffered = file->buffered};
    PM_TRY(pm_open_file_new(&c->open, &f->read, &c->file, err));
  }
  if (position >= c->start && position < window_end(c)) {
    return PAIMON_OK;
  }
  pm_release(c->merged);
  c->merged = NULL;
  PM_TRY(move_window(c, position, err));
  return f->write->store->settings.combines_records ? merge_window(c, f, err) : PAIMON_OK;
}

paimon_status pm_fetch(const paimon_vector **batch, size_t *row, pm_fetcher *fetcher,
                       const pm_live_file *file, int64_t locator, paimon_error *err) {
  cursor *c = choose_cursor(fetcher, file->ordinal);
  const paimon_status status = position_cursor(c, fetcher, file, pm_locator_position(locator), err);
  if (status != PAIMON_OK) {
    close_cursor(c);
    return status;
  }
  c->last_use = ++fetcher->uses;
  *batch = c->window;
  *row = (size_t)(pm_locator_position(locator) - c->start);
  if (!fetcher->write->store->settings.combines_records) {
    return PAIMON_OK;
  }
  const int64_t *locators =
      c->merged == NULL ? NULL : c->merged->children[c->merged->child_count - 1]->values;
  const int64_t *found = locators == NULL ? NULL
                                          : bsearch(&locator, locators, c->merged->length,
                                                    sizeof locator, pm_order_int64);
  if (found == NULL) {
    return pm_fail(err, PAIMON_NOT_FOUND, "no row has the locator %" PRId64, locator);
  }
  *batch = c->merged;
  *row = (size_t)(found - locators);
  return PAIMON_OK;
}
