#include "engine/write/files/records.h"

#include "engine/meta/binary_row.h"
#include "engine/read/section_reader.h"
#include "engine/scan/statistics.h"

paimon_status pm_read_records(pm_read *out, pm_arena *arena, const pm_store *store,
                              paimon_error *err) {
  PM_TRY(pm_read_init(out, arena, store, NULL, err));
  for (size_t c = 0; c < store->schema->row->field_count; c++) {
    pm_read_add(out, c);
  }
  if (pm_store_has_key(store) || store->settings.row_tracking) {
    pm_read_add(out, PM_SLOT_SEQUENCE);
    pm_read_add(out, pm_store_has_key(store) ? PM_SLOT_KIND : PM_SLOT_ROW_ID);
  }
  out->output_count = out->slot_count;
  return PAIMON_OK;
}

static paimon_status drain(pm_stream *stream, pm_batch_visitor visit, void *context,
                           paimon_error *err) {
  pm_feed feed = {.stream = stream};
  paimon_status status = PAIMON_OK;
  while (status == PAIMON_OK && feed.stream != NULL) {
    status = pm_feed_advance(&feed, err);
    if (status == PAIMON_OK && pm_feed_left(&feed) > 0) {
      status = visit(feed.batch, context, err);
    }
  }
  pm_feed_release(&feed);
  return status;
}

static paimon_status keep_by_key(pm_run *files, pm_arena *arena, const pm_read *read,
                                 paimon_error *err) {
  size_t *columns = PM_NEW(arena, size_t, read->slot_count);
  pm_live_file *kept = PM_NEW(arena, pm_live_file, files->count);
  PM_ALLOCATED(columns);
  PM_ALLOCATED(kept);
  for (size_t i = 0; i < read->slot_count; i++) {
    columns[i] = pm_is_key_column(read->store->schema, read->slots[i]) ? read->slots[i] : PM_ABSENT;
  }
  const pm_predicate *filter;
  PM_TRY(pm_predicate_remap(&filter, arena, read->filter, columns, err));
  size_t count = 0;
  for (size_t i = 0; i < files->count; i++) {
    bool matches;
    PM_TRY(pm_file_may_match(&matches, read->store, files->files[i].entry, filter, err));
    kept[count] = files->files[i];
    count += matches;
  }
  *files = (pm_run){kept, count};
  return PAIMON_OK;
}

paimon_status pm_files_visit(const pm_read *read, pm_run files, pm_batch_visitor visit,
                             void *context, paimon_error *err) {
  pm_arena arena = {0};
  pm_buffer sections = {0};
  pm_section_reader reader = {0};
  paimon_status status;
  const pm_run unfiltered = files;
  PM_STEP(keep_by_key(&files, &arena, read, err));
  PM_STEP(pm_store_has_key(read->store)
              ? pm_sections_by_key(&sections, &arena, read->store, files, unfiltered, err)
              : pm_sections_of_files(&sections, &arena, files, false, err));
  if (sections.size > 0) {
    PM_STEP(pm_section_reader_init(&reader, &arena, read, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(sections, pm_section); i++) {
    reader.section = PM_ITEMS(sections, pm_section) + i;
    for (pm_stream *stream;;) {
      PM_STEP(pm_section_reader_next(&stream, &reader, err));
      if (stream == NULL) {
        break;
      }
      PM_STEP(drain(stream, visit, context, err));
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

paimon_status pm_partitions_add(pm_partitions *partitions, pm_slice partition, paimon_error *err) {
  if (pm_map_get(&partitions->numbers, partition) != PM_ABSENT) {
    return PAIMON_OK;
  }
  pm_buffer_append(&partitions->list, &partition, sizeof partition);
  PM_TRY(pm_buffer_check(&partitions->list, err));
  return pm_map_put(&partitions->numbers, partition, partitions->numbers.count, err);
}

void pm_partitions_release(pm_partitions *partitions) {
  pm_map_release(&partitions->numbers);
  pm_buffer_release(&partitions->list);
}

typedef struct chooser {
  const paimon_type *row;
  const pm_partitions *partitions;
} chooser;

static bool may_hold(const pm_stats *stats, const paimon_type *row, pm_slice partition) {
  for (size_t c = 0; c < row->field_count; c++) {
    const paimon_type *type = row->fields[c].type;
    pm_value value;
    pm_value low;
    pm_value high;
    if (!pm_layout_is_real(type->layout) && pm_row_get(&value, partition, c, type) &&
        pm_row_get(&low, stats->min, c, type) && pm_row_get(&high, stats->max, c, type) &&
        !value.null && !low.null && !high.null &&
        (pm_value_compare(type->layout, &value, &low) < 0 ||
         pm_value_compare(type->layout, &value, &high) > 0)) {
      return false;
    }
  }
  return true;
}

static paimon_status choose_manifest(bool *wanted, const pm_manifest_meta *meta, void *context,
                                     paimon_error *err) {
  const chooser *c = context;
  (void)err;
  *wanted = false;
  for (size_t i = 0; !*wanted && i < c->partitions->numbers.count; i++) {
    *wanted = may_hold(&meta->partition_stats, c->row, PM_ITEMS(c->partitions->list, pm_slice)[i]);
  }
  return PAIMON_OK;
}

static paimon_status choose_entry(bool *wanted, const pm_entry *entry, void *context,
                                  paimon_error *err) {
  const chooser *c = context;
  (void)err;
  *wanted = c->row->field_count == 0 ||
            pm_map_get(&c->partitions->numbers, entry->partition) != PM_ABSENT;
  return PAIMON_OK;
}

paimon_status pm_live_add_partitions(pm_live *live, const pm_store *store,
                                     const pm_snapshot *snapshot, const pm_partitions *partitions,
                                     paimon_error *err) {
  chooser c = {store->schema->partition_row, partitions};
  return pm_live_add_snapshot(live, store, snapshot,
                              &(pm_live_filter){choose_manifest, choose_entry, &c, NULL}, err);
}
