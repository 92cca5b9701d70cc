#include "engine/format/format.h"

#include "engine/data/vector/flat_size.h"
#include "engine/format/registry.h"

paimon_status pm_footer_read(pm_footer **out, pm_file *file, const pm_format *format,
                             pm_cache *cache, paimon_error *err) {
  *out = NULL;
  if (format == NULL) {
    PM_TRY(pm_format_recognize(&format, file, err));
  }
  PM_TRY(format->read_footer(out, file, cache, err));
  (*out)->format = format;
  return PAIMON_OK;
}

paimon_status pm_footer_load(pm_footer **out, pm_file *file, const pm_format *format,
                             pm_cache *cache, paimon_error *err) {
  const pm_cache_key key = pm_cache_key_of(file, PM_CACHED_FOOTER, 0, 0);
  *out = pm_cache_get(cache, key);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  PM_TRY(pm_footer_read(out, file, format, cache, err));
  pm_cache_put(cache, key, *out, (*out)->size);
  return PAIMON_OK;
}

void pm_footer_prefetch(pm_prefetch *prefetch, pm_file *file, const pm_format *format,
                        pm_cache *cache) {
  /* Fetch the file's tail: SMALLEST_TAIL for the footer, and 1/SHARE of the file for indexes. */
  enum { SMALL_FILE = 128 << 10, SMALLEST_TAIL = 32 << 10, LARGEST_TAIL = 1 << 20, SHARE = 512 };
  pm_prefetcher *prefetcher = pm_prefetcher_of(file);
  if (prefetcher == NULL) {
    return;
  }
  pm_footer *known = pm_cache_get(cache, pm_cache_key_of(file, PM_CACHED_FOOTER, 0, 0));
  if (known == NULL) {
    const bool whole =
        file->size <= SMALL_FILE || (format != NULL && format->footer_reads_whole_file);
    const uint64_t tail = PM_MIN(SMALLEST_TAIL + file->size / SHARE, (uint64_t)LARGEST_TAIL);
    const uint64_t size = whole && file->size <= pm_prefetcher_room(prefetcher) / 2
                              ? file->size
                              : PM_MIN(tail, file->size);
    pm_prefetch_span(prefetch, file, (pm_span){file->size - size, size});
  }
  pm_release(known);
}

static paimon_status visit_window(const pm_source *source, pm_group_reader *reader,
                                  const pm_window *window, pm_batch_visitor visit, void *context,
                                  paimon_error *err) {
  paimon_vector *batch;
  paimon_status status = pm_batch_new(&batch, source->columns->field_count, window->count, err);
  for (size_t i = 0; status == PAIMON_OK && i < batch->child_count; i++) {
    status = source->footer->format->read_column(&batch->children[i], reader, i, window, err);
  }
  if (status == PAIMON_OK) {
    status = visit(batch, context, err);
  }
  pm_release(batch);
  return status;
}

paimon_status pm_source_visit(const pm_source *source, pm_batch_visitor visit, void *context,
                              paimon_error *err) {
  enum { BATCH_ROWS = 4096 };
  const pm_footer *footer = source->footer;
  paimon_status status = PAIMON_OK;
  for (size_t group = 0; status == PAIMON_OK && group < footer->group_count; group++) {
    const int64_t end = footer->group_starts[group + 1];
    pm_group_reader *reader = NULL;
    status = footer->format->open_group(&reader, source, group, err);
    pm_window window = {.start = footer->group_starts[group]};
    for (; status == PAIMON_OK && window.start < end; window.start += (int64_t)window.count) {
      window.count = (size_t)PM_MIN(end - window.start, (int64_t)BATCH_ROWS);
      status = visit_window(source, reader, &window, visit, context, err);
    }
    footer->format->close_group(reader);
  }
  return status;
}

paimon_status pm_size_limit_check_vector(pm_size_limit *limit, const paimon_vector *values,
                                         paimon_error *err) {
  return limit == NULL || values == NULL
             ? PAIMON_OK
             : pm_size_limit_check(limit, pm_vector_flat_size(values), err);
}
