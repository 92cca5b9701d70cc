#include "engine/read/read.h"

/* The slots that are not columns (read.h) count down from SIZE_MAX. A slot plus this number is its
 * index in `positions`: those slots wrap around to the start, and the columns follow. */
enum { SPECIAL_SLOTS = 6 };

paimon_status pm_read_init(pm_read *out, pm_arena *arena, const pm_store *store,
                           pm_counters *counters, paimon_error *err) {
  const size_t most = store->schema->row->field_count + SPECIAL_SLOTS;
  *out = (pm_read){.store = store, .counters = counters};
  PM_ALLOCATED(out->slots = PM_NEW(arena, size_t, most));
  PM_ALLOCATED(out->positions = PM_NEW(arena, size_t, most));
  memset(out->positions, 0xFF, most * sizeof *out->positions);
  return PAIMON_OK;
}

paimon_status pm_read_extend(pm_read *out, pm_arena *arena, const pm_read *base,
                             paimon_error *err) {
  const size_t size = (base->store->schema->row->field_count + SPECIAL_SLOTS) * sizeof(size_t);
  *out = *base;
  out->hint = NULL;
  out->parts = NULL;
  PM_ALLOCATED(out->slots = pm_arena_copy(arena, base->slots, size));
  PM_ALLOCATED(out->positions = pm_arena_copy(arena, base->positions, size));
  return PAIMON_OK;
}

size_t pm_read_position(const pm_read *read, size_t slot) {
  return read->positions[slot + SPECIAL_SLOTS];
}

size_t pm_read_add(pm_read *read, size_t slot) {
  if (pm_read_position(read, slot) == PM_ABSENT) {
    read->positions[slot + SPECIAL_SLOTS] = read->slot_count;
    read->slots[read->slot_count++] = slot;
  }
  return pm_read_position(read, slot);
}

const paimon_type *pm_slot_type(const pm_store *store, size_t slot) {
  const paimon_type *row = store->schema->row;
  if (slot < row->field_count) {
    return row->fields[slot].type;
  }
  return slot == PM_SLOT_KIND ? &pm_type_tinyint : &pm_type_bigint;
}

paimon_status pm_read_narrow(pm_read *read, pm_arena *arena, const pm_leaf *leaf,
                             paimon_error *err) {
  const pm_predicate *parts[] = {read->filter, NULL};
  PM_TRY(pm_predicate_leaf(&parts[1], arena, leaf, err));
  return pm_predicate_join(&read->filter, arena, PM_AND, parts, 2, err);
}

paimon_status pm_read_drop_retractions(pm_read *read, pm_arena *arena, paimon_error *err) {
  const pm_interval kinds[] = {{{.integer = PM_INSERT}, {.integer = PM_INSERT}, false},
                               {{.integer = PM_UPDATE_AFTER}, {.integer = PM_UPDATE_AFTER}, false}};
  const pm_leaf leaf = {
      pm_read_add(read, PM_SLOT_KIND), PAIMON_LAYOUT_INT8, kinds, 2, false, false, NULL};
  return pm_read_narrow(read, arena, &leaf, err);
}

paimon_status pm_read_key_filter(const pm_predicate **out, pm_arena *arena, const pm_read *read,
                                 paimon_error *err) {
  size_t *positions = PM_NEW(arena, size_t, read->slot_count);
  PM_ALLOCATED(positions);
  for (size_t i = 0; i < read->slot_count; i++) {
    positions[i] = pm_is_key_column(read->store->schema, read->slots[i]) ? i : PM_ABSENT;
  }
  return pm_predicate_remap(out, arena, read->filter, positions, err);
}

size_t pm_rows_keep(uint32_t *rows, size_t count, const uint8_t *keep) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    rows[kept] = rows[i];
    kept += keep[rows[i]];
  }
  return kept;
}

paimon_status pm_read_finish(paimon_vector **out, const pm_read *read, const paimon_vector *batch,
                             const uint8_t *keep, paimon_error *err) {
  uint32_t *rows = NULL;
  size_t count = batch->length;
  paimon_status status;
  *out = NULL;
  if (read->filter != NULL || keep != NULL) {
    PM_ALLOCATED(rows = malloc((count + 8) * sizeof *rows));
    PM_STEP(pm_predicate_select(rows, &count, read->filter, batch->children, batch->length, err));
    count = keep == NULL ? count : pm_rows_keep(rows, count, keep);
  }
  PM_STEP(pm_batch_new(out, count == 0 ? 0 : read->output_count, count, err));
  for (size_t i = 0; i < (*out)->child_count; i++) {
    if (count == batch->length) {
      (*out)->children[i] = pm_retain(batch->children[i]);
    } else {
      PM_STEP(pm_vector_take(&(*out)->children[i], batch->children[i], rows, count, err));
    }
  }

done:
  free(rows);
  return pm_release_if_failed(out, status);
}

paimon_status pm_feed_advance(pm_feed *feed, paimon_error *err) {
  pm_release(feed->batch);
  feed->batch = NULL;
  feed->used = 0;
  PM_TRY(feed->stream->next(&feed->batch, feed->stream, err));
  if (feed->batch == NULL) {
    pm_feed_release(feed);
  }
  return PAIMON_OK;
}

void pm_feed_release(pm_feed *feed) {
  pm_release(feed->batch);
  pm_stream_free(feed->stream);
  *feed = (pm_feed){0};
}
