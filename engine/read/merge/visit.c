#include "engine/read/merge/visit.h"

#include "engine/read/section_reader.h"

paimon_status pm_stream_visit(pm_stream *stream, pm_batch_visitor visit, void *context,
                              paimon_error *err) {
  pm_feed feed = {.stream = stream};
  paimon_status status = PAIMON_OK;
  while (feed.stream != NULL) {
    PM_STEP(pm_feed_advance(&feed, err));
    if (pm_feed_left(&feed) > 0) {
      PM_STEP(visit(feed.batch, context, err));
    }
  }

done:
  pm_feed_release(&feed);
  return status;
}

paimon_status pm_chosen_files_visit(const pm_read *read, pm_run files, pm_run bucket,
                                    pm_batch_visitor visit, void *context, paimon_error *err) {
  if (files.count == 0) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  pm_buffer sections = {0};
  pm_section_reader reader = {0};
  paimon_status status;
  PM_STEP(pm_store_has_key(read->store)
              ? pm_sections_by_key(&sections, &arena, read->store, files, bucket, err)
              : pm_sections_of_files(&sections, &arena, files, false, err));
  PM_STEP(pm_section_reader_init(&reader, &arena, read, err));
  for (size_t i = 0; i < PM_ITEM_COUNT(sections, pm_section); i++) {
    reader.section = PM_ITEMS(sections, pm_section) + i;
    pm_stream *stream;
    PM_STEP(pm_section_reader_next(&stream, &reader, err));
    while (stream != NULL) {
      PM_STEP(pm_stream_visit(stream, visit, context, err));
      PM_STEP(pm_section_reader_next(&stream, &reader, err));
    }
  }

done:
  pm_section_reader_release(&reader);
  pm_buffer_release(&sections);
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_collect_batch(const paimon_vector *batch, void *context, paimon_error *err) {
  paimon_vector **records = context;
  if (*records == NULL) {
    PM_TRY(pm_vector_like(records, batch, batch->length, err));
  }
  return pm_vector_append_range(*records, batch, 0, batch->length, err);
}
