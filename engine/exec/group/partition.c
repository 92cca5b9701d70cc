/* A partition is finished by importing its groups into a new store. If that has to spill too, it
 * divides them by another hash, and its partitions are finished in the same way. */
#include "engine/exec/group/partition.h"

enum {
  /* No real input is still too large after this many divisions, so the last level never spills. */
  LAST_LEVEL = 6,
  /* Fewer groups than this are not worth starting threads for. */
  PARALLEL_GROUPS = 32 << 10,
  /* Groups that are found without hashing are so quick to import that one thread does this many. */
  QUICK_GROUPS = 1 << 18,
  /* If a table was spilled with few of its rows combined, the next ones would do no better. So this
   * many times its rows are spilled without searching, before combining is tried again. */
  APART_FACTOR = 8,
  /* Such rows are spilled once there are this many, while they are still in the processor's cache.
   */
  APART_ROWS = PM_PARTITIONS * PM_FRAME_ROWS / 2,
};

paimon_status pm_group_store_new(pm_group_store **out, const pm_grouping *grouping, size_t level,
                                 paimon_error *err) {
  pm_group_store *store = calloc(1, sizeof *store);
  *out = NULL;
  PM_ALLOCATED(store);
  store->memory = paimon_reservation_of(grouping->exec->budget);
  store->level = level;
  store->file.purpose = "grouping";
  const paimon_status status = pm_group_table_init(&store->table, grouping, err);
  if (status != PAIMON_OK) {
    pm_group_store_free(store);
    return status;
  }
  *out = store;
  return PAIMON_OK;
}

static void clear_table(pm_group_store *store) {
  pm_group_table_clear(&store->table);
  free(store->listed);
  store->listed = NULL;
  memset(store->starts, 0, sizeof store->starts);
  paimon_reservation_resize(&store->memory, 0, 0);
}

void pm_group_store_free(pm_group_store *store) {
  if (store == NULL) {
    return;
  }
  pm_group_table_release(&store->table);
  free(store->listed);
  for (size_t i = 0; i < PM_PARTITIONS; i++) {
    pm_buffer_release(&store->blocks[i]);
  }
  pm_spill_close(&store->file);
  paimon_reservation_release(&store->memory);
  free(store);
}

/* ---- Spilling ---- */

/* The memory that list_partitions takes for each group. */
enum { LISTING_BYTES = sizeof(uint32_t) + sizeof(uint8_t) };

/* Divides groups by ranges of their first key, which is a number. That keeps dense or ascending
 * keys so within each partition. It needs bounds for all keys, so a spill uses hashes instead. */
typedef struct key_ranges {
  uint64_t first;
  unsigned shift; /* Each range has 2^shift values. */
} key_ranges;

static inline uint8_t partition_of(const pm_group_store *store, size_t group,
                                   const key_ranges *ranges) {
  const pm_group_table *table = &store->table;
  if (ranges == NULL) {
    return (uint8_t)(pm_group_table_hash(table, group, store->level) >> (64 - PM_PARTITION_BITS));
  }
  /* NULL may lie outside the bounds, but it too always gets the same partition. */
  const uint64_t word = PM_ITEMS(table->keys.keys, uint64_t)[group * table->keys.width];
  return ((word - ranges->first) >> ranges->shift) % PM_PARTITIONS;
}

/* Sets `listed` and `starts`. It divides by hash if `ranges` is NULL. */
static paimon_status list_partitions(pm_group_store *store, const key_ranges *ranges,
                                     paimon_error *err) {
  const size_t count = store->table.count;
  PM_ALLOCATED(store->listed = malloc((count + 1) * LISTING_BYTES));
  uint8_t *partitions = (uint8_t *)(store->listed + count);
  size_t ends[PM_PARTITIONS] = {0};
  for (size_t group = 0; group < count; group++) {
    partitions[group] = partition_of(store, group, ranges);
    ends[partitions[group]]++;
  }
  for (size_t i = 0; i < PM_PARTITIONS; i++) {
    store->starts[i + 1] = store->starts[i] + ends[i];
    ends[i] = store->starts[i];
  }
  for (size_t group = 0; group < count; group++) {
    store->listed[ends[partitions[group]]++] = (uint32_t)group;
  }
  return PAIMON_OK;
}

/* Exports a batch of a partition's groups, from position `*next` of `listed`, and advances that. */
static paimon_status export_next(paimon_vector **out, size_t *next, const pm_group_store *store,
                                 size_t partition, paimon_error *err) {
  const uint32_t *groups = store->listed + *next;
  const size_t count =
      pm_group_table_batch_length(&store->table, groups, store->starts[partition + 1] - *next);
  *next += count;
  return pm_group_table_export(out, &store->table, groups, count, err);
}

static paimon_status spill_batch(pm_group_store *store, size_t *next, size_t partition,
                                 paimon_error *err) {
  paimon_vector *batch;
  pm_spilled block;
  PM_TRY(export_next(&batch, next, store, partition, err));
  const paimon_status status = pm_spill_rows(&block, &store->file, batch, 0, batch->length, err);
  pm_release(batch);
  PM_TRY(status);
  return pm_buffer_push(&store->blocks[partition], &block, sizeof block, err);
}

/* Moves all groups from memory to the file. The partitions take turns, so that they read the same
 * part of the table while it is in the processor's cache. */
static paimon_status spill(pm_group_store *store, paimon_error *err) {
  PM_TRY(list_partitions(store, NULL, err));
  size_t next[PM_PARTITIONS];
  memcpy(next, store->starts, sizeof next);
  for (bool has_more = true; has_more;) {
    PM_TRY(pm_io_check(err));
    has_more = false;
    for (size_t i = 0; i < PM_PARTITIONS; i++) {
      if (next[i] < store->starts[i + 1]) {
        PM_TRY(spill_batch(store, &next[i], i, err));
        has_more = true;
      }
    }
  }
  pm_group_table *table = &store->table;
  if (table->keeps_rows_apart) {
    store->rows_to_keep_apart -= PM_MIN(table->row_count, store->rows_to_keep_apart);
  } else if (table->count > table->row_count / 4 * 3) {
    store->rows_to_keep_apart = APART_FACTOR * table->row_count;
  }
  clear_table(store);
  table->keeps_rows_apart = store->rows_to_keep_apart > 0;
  return PAIMON_OK;
}

paimon_status pm_group_store_fit(pm_group_store *store, paimon_error *err) {
  const pm_group_table *table = &store->table;
  const pm_grouping *grouping = table->grouping;
  const size_t size = pm_group_table_size(table) + table->count * LISTING_BYTES;
  const size_t wanted = PM_MIN(size, grouping->most_bytes);
  const size_t granted =
      wanted == store->memory.size
          ? wanted
          : paimon_reservation_resize(&store->memory, grouping->least_bytes, wanted);
  const bool can_divide = table->count > 1 && store->level < LAST_LEVEL;
  const bool is_full = granted < size || (table->keeps_rows_apart && table->count >= APART_ROWS);
  return is_full && can_divide ? spill(store, err) : PAIMON_OK;
}

/* ---- Finishing ---- */

/* One step of finishing some stores of the same level. */
typedef struct merge {
  pm_group_store **stores;
  size_t count;
  pm_operator *next;
  /* Whether the step may start threads. If not, it already runs on one, whose slot is `slot`. */
  bool may_start_threads;
  size_t slot;
  uint64_t sequence;        /* Of the first frame that it pushes. */
  const key_ranges *ranges; /* How to divide the stores; NULL means by hash. */
} merge;

static const pm_exec *exec_of(const merge *m) {
  return m->stores[0]->table.grouping->exec;
}

static paimon_status check_interrupt(const merge *m, paimon_error *err) {
  return m->slot == 0 ? pm_interrupt_check(&exec_of(m)->interrupt, err) : pm_io_check(err);
}

static paimon_status run_loop(merge *m, pm_loop_body body, size_t count, bool is_large,
                              paimon_error *err) {
  const size_t slots = m->may_start_threads && is_large ? exec_of(m)->slots : 1;
  return pm_parallel_for(NULL, (pm_loop){.run = body, .context = m, .count = count, .slots = slots},
                         err);
}

/* The step as one call of a loop's body sees it. */
static merge within_loop(const void *context, size_t slot) {
  merge m = *(const merge *)context;
  m.slot = m.may_start_threads ? slot : m.slot;
  m.may_start_threads = false;
  return m;
}

/* Lists up to a frame of consecutive groups from `first`, and returns how many. */
static size_t list_range(uint32_t *groups, const pm_group_table *table, size_t first) {
  const size_t count = PM_MIN(table->count - first, (size_t)PM_FRAME_ROWS);
  for (size_t i = 0; i < count; i++) {
    groups[i] = (uint32_t)(first + i);
  }
  return count;
}

/* Pushes one frame's worth of the groups of the first store, which has them all in memory. */
static paimon_status push_range(void *context, size_t index, size_t slot, paimon_error *err) {
  const merge m = within_loop(context, slot);
  const pm_group_table *table = &m.stores[0]->table;
  PM_TRY(check_interrupt(&m, err));
  uint32_t groups[PM_FRAME_ROWS];
  const size_t count = list_range(groups, table, index * PM_FRAME_ROWS);
  for (size_t done = 0, step; done < count; done += step) {
    paimon_vector *frame;
    step = pm_group_table_batch_length(table, groups + done, count - done);
    PM_TRY(pm_group_table_finish(&frame, table, groups + done, step, err));
    const paimon_status status =
        m.next->push(m.next, frame, (pm_sender){m.slot, m.sequence + index}, err);
    pm_release(frame);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

/* Adds a batch of partial groups to `store`, and releases the batch. */
static paimon_status import(pm_group_store *store, paimon_vector *batch, const merge *m,
                            paimon_error *err) {
  const paimon_status status = pm_group_table_import(&store->table, batch, err);
  pm_release(batch);
  PM_TRY(status);
  PM_TRY(check_interrupt(m, err));
  return pm_group_store_fit(store, err);
}

static paimon_status import_table(pm_group_store *store, const pm_group_table *from, const merge *m,
                                  paimon_error *err) {
  uint32_t groups[PM_FRAME_ROWS];
  for (size_t first = 0; first < from->count; first += PM_FRAME_ROWS) {
    const size_t count = list_range(groups, from, first);
    for (size_t done = 0, step; done < count; done += step) {
      paimon_vector *batch;
      step = pm_group_table_batch_length(from, groups + done, count - done);
      PM_TRY(pm_group_table_export(&batch, from, groups + done, step, err));
      PM_TRY(import(store, batch, m, err));
    }
  }
  return PAIMON_OK;
}

/* Several threads may do this at once for different partitions, since it only reads `from`. */
static paimon_status import_partition(pm_group_store *store, const pm_group_store *from,
                                      size_t partition, const merge *m, paimon_error *err) {
  paimon_vector *batch;
  for (size_t next = from->starts[partition]; next < from->starts[partition + 1];) {
    PM_TRY(export_next(&batch, &next, from, partition, err));
    PM_TRY(import(store, batch, m, err));
  }
  const pm_buffer blocks = from->blocks[partition];
  for (size_t i = 0; i < PM_ITEM_COUNT(blocks, pm_spilled); i++) {
    PM_TRY(pm_spill_take_rows(&batch, &from->file, PM_ITEMS(blocks, pm_spilled)[i], err));
    PM_TRY(import(store, batch, m, err));
  }
  return PAIMON_OK;
}

static paimon_status finish_stores(merge *m, paimon_error *err);

static paimon_status finish_partition(void *context, size_t partition, size_t slot,
                                      paimon_error *err) {
  merge m = within_loop(context, slot);
  pm_group_store *store;
  paimon_status status;
  PM_TRY(pm_group_store_new(&store, m.stores[0]->table.grouping, m.stores[0]->level + 1, err));
  for (size_t i = 0; i < m.count; i++) {
    PM_STEP(import_partition(store, m.stores[i], partition, &m, err));
  }
  m.stores = &store;
  m.count = 1;
  m.sequence += (uint64_t)partition << 32;
  PM_STEP(finish_stores(&m, err));

done:
  pm_group_store_free(store);
  return status;
}

/* Once a store has spilled, memory is short, so the groups that it still has follow the others. */
static paimon_status divide_store(void *context, size_t index, size_t slot, paimon_error *err) {
  (void)slot;
  const merge *m = context;
  pm_group_store *store = m->stores[index];
  return store->file.is_open ? spill(store, err) : list_partitions(store, m->ranges, err);
}

static bool has_spilled(const merge *m) {
  bool found = false;
  for (size_t i = 0; i < m->count; i++) {
    found |= m->stores[i]->file.is_open;
  }
  return found;
}

/* Returns false if the stores cannot be divided by ranges. */
static bool find_ranges(key_ranges *out, const merge *m) {
  if (has_spilled(m) || m->stores[0]->table.grouping->plan.keys[0].domain == PAIMON_DOMAIN_BYTES) {
    return false;
  }
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  for (size_t i = 0; i < m->count; i++) {
    int64_t low;
    int64_t high;
    if (!pm_key_index_bounds(&low, &high, &m->stores[i]->table.keys)) {
      return false;
    }
    lowest = PM_MIN(lowest, low);
    highest = PM_MAX(highest, high);
  }
  const uint64_t distance = (uint64_t)highest - (uint64_t)lowest;
  *out = (key_ranges){.first = (uint64_t)lowest};
  while (distance >> out->shift >= PM_PARTITIONS) {
    out->shift++;
  }
  return distance >= PM_PARTITIONS;
}

/* Whether importing all other tables into the first is quicker than merging by partitions. */
static bool is_quick_to_merge(const merge *m) {
  const pm_group_table *first = &m->stores[0]->table;
  size_t others = 0;
  for (size_t i = 1; i < m->count; i++) {
    others += m->stores[i]->table.count;
  }
  bool needs_hashing = first->keys.method == PM_KEYS_HASHED;
  for (size_t k = 0; k < first->keys.width; k++) {
    const paimon_vector *strings = first->strings[k].strings;
    needs_hashing |= strings != NULL && strings->length > PARALLEL_GROUPS;
  }
  return others <= (needs_hashing ? PARALLEL_GROUPS : QUICK_GROUPS);
}

static paimon_status finish_stores(merge *m, paimon_error *err) {
  if (!has_spilled(m) && is_quick_to_merge(m)) {
    for (; m->count > 1; m->count--) {
      PM_TRY(import_table(m->stores[0], &m->stores[m->count - 1]->table, m, err));
      clear_table(m->stores[m->count - 1]);
    }
  }
  if (m->count == 1 && !has_spilled(m)) {
    const size_t count = m->stores[0]->table.count;
    const size_t frames = (count + PM_FRAME_ROWS - 1) / PM_FRAME_ROWS;
    return run_loop(m, push_range, frames, count >= PARALLEL_GROUPS, err);
  }
  key_ranges ranges;
  merge division = *m;
  division.ranges = find_ranges(&ranges, m) ? &ranges : NULL;
  PM_TRY(run_loop(&division, divide_store, m->count, true, err));
  return run_loop(m, finish_partition, PM_PARTITIONS, true, err);
}

paimon_status pm_group_stores_finish(pm_group_store **stores, size_t count, pm_operator *next,
                                     paimon_error *err) {
  /* The largest table goes first, since the others may be imported into it. */
  for (size_t i = 1; i < count; i++) {
    if (stores[i]->table.count > stores[0]->table.count) {
      pm_group_store *larger = stores[i];
      stores[i] = stores[0];
      stores[0] = larger;
    }
  }
  merge m = {.stores = stores, .count = count, .next = next, .may_start_threads = true};
  return finish_stores(&m, err);
}
