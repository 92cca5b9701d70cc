#include "engine/read/lookup/sorted_file.h"

#include <xxhash.h>

#include "engine/read/file/file_stream.h"
#include "engine/read/lookup/probe.h"
#include "engine/scan/repeats.h"

enum {
  ROW_BITS = 17,               /* A block has fewer rows than 2 to this power. */
  MOST_STORED_BYTES = 8 << 20, /* The most bytes of a file that one search turns into blocks. */
  /* A file may have SPARE_BLOCKS blocks, and one more for every ROWS_FOR_A_BLOCK rows. Without a
   * limit, a bitmap index that prunes down to single rows would cause a block for each row. */
  SPARE_BLOCKS = 256,
  ROWS_FOR_A_BLOCK = 256,
  MOST_PATIENCE = 128,
};

typedef struct block {
  pm_range rows;
  const pm_value *first; /* Its first and last key. */
  const pm_value *last;
  /* What worth_keeping remembers, to decide when to cache the block again. */
  uint64_t variant;  /* Identifies the set of columns that was last cached. */
  uint32_t misses;   /* How often that set has been missing from the cache since. */
  uint32_t patience; /* After how many misses it is cached again. */
} block;

/* Some decoded columns of a block, as the cache holds them. */
typedef struct decoded {
  pm_object object;
  const pm_schema *schema; /* Retained because its address is part of the cache key. */
  paimon_vector *batch;
} decoded;

void pm_sorted_file_release(pm_sorted_file *file) {
  pm_buffer_release(&file->blocks);
  pm_arena_release(&file->edges);
  pm_release(file->deletions);
}

/* Fails, and makes later searches of the file by `given` or fewer key columns fail at once. */
static paimon_status give_up(pm_sorted_file *file, size_t given, paimon_error *err) {
  file->too_short = PM_MAX(file->too_short, given);
  return pm_unsupported(err, "a search would cost more than a reader");
}

/* ---- The columns of a block ---- */

static void decoded_clear(void *self) {
  pm_release(((decoded *)self)->schema);
  pm_release(((decoded *)self)->batch);
}

/* Copies the stream's `count` rows into one batch, and frees the stream. The stream's own batches
 * could keep more memory alive than the cache would be charged for. */
static paimon_status collect(paimon_vector **out, pm_stream *stream, size_t count,
                             const pm_search *search, paimon_error *err) {
  pm_feed feed = {.stream = stream};
  paimon_status status = PAIMON_OK;
  while (feed.stream != NULL) {
    PM_STEP(pm_interrupt_check(&search->interrupt, err));
    PM_STEP(pm_feed_advance(&feed, err));
    if (pm_feed_left(&feed) > 0) {
      if (*out == NULL) {
        PM_STEP(pm_vector_like(out, feed.batch, count, err));
      }
      PM_STEP(pm_vector_append_range(*out, feed.batch, 0, feed.batch->length, err));
    }
  }
  if (*out == NULL || (*out)->length != count) {
    status = pm_corrupt(err, "a block has fewer rows than expected");
  }

done:
  pm_feed_release(&feed);
  return status;
}

static paimon_status decode(paimon_vector **out, const pm_sorted_file *file, pm_range rows,
                            const pm_read *read, const pm_search *search, paimon_error *err) {
  const pm_live_file undeleted = {.entry = file->live->entry};
  pm_counters work = {0};
  pm_read counted = *read;
  counted.counters = &work;
  pm_open_file *open;
  pm_stream *stream;
  PM_TRY(pm_open_file_new(&open, &counted, &undeleted, err));
  open->source.keep_pages = false;
  const pm_file *stored = open->source.file;
  const bool replaced =
      stored != NULL && memcmp(stored->identity, file->identity, sizeof file->identity) != 0;
  paimon_status status = open->columns.fetches_blobs || replaced
                             ? pm_unsupported(err, "the file has blobs or has been replaced")
                             : pm_file_stream_new(&stream, open, rows, err);
  if (status == PAIMON_OK) {
    status = collect(out, stream, (size_t)(rows.end - rows.start), search, err);
  }
  pm_release(open);
  pm_count(search->counters, PAIMON_BYTES_READ, work.values[PAIMON_BYTES_READ]);
  pm_count(search->counters, PAIMON_ROWS_READ, work.values[PAIMON_ROWS_READ]);
  return status;
}

/* Compares `row` with the one before it. Integer columns are compared inline, for speed. */
static inline int compare_with_previous(const paimon_vector *keys, size_t row) {
  int order = 0;
  for (size_t i = 0; order == 0 && i < keys->child_count; i++) {
    const paimon_vector *column = keys->children[i];
    if (column->validity == NULL && column->layout == PAIMON_LAYOUT_INT64) {
      order = PM_ORDER(PM_VALUES(column, int64_t)[row], PM_VALUES(column, int64_t)[row - 1]);
    } else if (column->validity == NULL && column->layout == PAIMON_LAYOUT_INT32) {
      order = PM_ORDER(PM_VALUES(column, int32_t)[row], PM_VALUES(column, int32_t)[row - 1]);
    } else {
      order = pm_vector_compare(column, row, column, row - 1);
    }
  }
  return order;
}

static paimon_status check_order(const paimon_vector *keys, paimon_error *err) {
  for (size_t row = 1; row < keys->length; row++) {
    if (compare_with_previous(keys, row) <= 0) {
      return pm_corrupt(err, "the keys do not ascend");
    }
  }
  return PAIMON_OK;
}

static paimon_status load(decoded **out, pm_sorted_file *file, pm_range rows, const pm_read *read,
                          const pm_search *search, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, decoded_clear));
  (*out)->schema = pm_retain(read->store->schema);
  paimon_status status;
  PM_STEP(decode(&(*out)->batch, file, rows, read, search, err));
  if (read == search->keys) {
    PM_STEP(check_order((*out)->batch, err));
  }
  if (pm_vector_size((*out)->batch) > pm_cache_limit(read->store->context->cache) / 8) {
    status = pm_unsupported(err, "the cache is too small");
  }

done:
  if (status != PAIMON_OK && status != PAIMON_INTERRUPTED) {
    file->too_short = SIZE_MAX;
  }
  return pm_release_if_failed(out, status);
}

static pm_cache_key cache_key(const pm_hit *hit, const pm_read *read, const pm_search *search) {
  /* The key's columns are checked for order only when they are read through `search->keys`. So if
   * another read has the same columns, it must get a different cache entry. */
  const uint64_t seed = (uintptr_t)read->store->schema + (read == search->keys);
  return (pm_cache_key){
      {hit->file->identity[0], hit->file->identity[1]},
      PM_CACHED_PAGE,
      ~((uint64_t)hit->block.start << ROW_BITS | (uint64_t)(hit->block.end - hit->block.start)),
      XXH3_64bits_withSeed(read->slots, read->slot_count * sizeof *read->slots, seed)};
}

/* Gives the batch in `found`. The search takes over the caller's reference to `found`. */
static paimon_status use(const paimon_vector **out, decoded *found, pm_search *search,
                         paimon_error *err) {
  *out = found->batch;
  pm_count(search->counters, PAIMON_PAGES_READ, (int64_t)found->batch->child_count);
  return pm_hold(&search->held, found, err);
}

paimon_status pm_hit_columns(const paimon_vector **out, const pm_hit *hit, const pm_read *read,
                             pm_search *search, paimon_error *err) {
  pm_cache *cache = read->store->context->cache;
  const pm_cache_key key = cache_key(hit, read, search);
  decoded *found = pm_cache_get(cache, key);
  if (found == NULL) {
    PM_TRY(load(&found, hit->file, hit->block, read, search, err));
    pm_cache_put(cache, key, found, pm_vector_size(found->batch));
  }
  return use(out, found, search, err);
}

/* Whether to decode and cache the whole block. That costs several times as much as decoding a few
 * rows, so it happens only on the second request. After each eviction it waits for more requests,
 * so that blocks do not keep evicting each other from a cache that is too small for all. */
static bool worth_keeping(block *b, pm_cache *cache, pm_cache_key key) {
  key.kind = PM_CACHED_MARK;
  if (b->variant == key.variant ? ++b->misses < b->patience : !pm_cache_seen(cache, key)) {
    return false;
  }
  b->patience = b->variant == key.variant ? PM_MIN(4 * b->patience, (uint32_t)MOST_PATIENCE) : 8;
  b->variant = key.variant;
  b->misses = 0;
  return true;
}

paimon_status pm_hits_fetch(const paimon_vector **out, pm_hit *hits, size_t count,
                            const pm_read *read, pm_search *search, paimon_error *err) {
  pm_cache *cache = read->store->context->cache;
  const pm_cache_key key = cache_key(hits, read, search);
  decoded *found = pm_cache_get(cache, key);
  if (found != NULL) {
    return use(out, found, search, err);
  }
  if (worth_keeping(&PM_ITEMS(hits->file->blocks, block)[hits->number], cache, key)) {
    return pm_hit_columns(out, hits, read, search, err);
  }
  const size_t skipped = hits[0].row;
  const pm_range rows = {hits->block.start + (int64_t)skipped,
                         hits->block.start + (int64_t)hits[count - 1].row + 1};
  for (size_t i = 0; i < count; i++) {
    hits[i].block = rows;
    hits[i].row -= skipped;
  }
  PM_TRY(load(&found, hits->file, rows, read, search, err));
  return use(out, found, search, err);
}

/* ---- Learning where keys lie ---- */

static size_t block_count(const pm_sorted_file *file) {
  return PM_ITEM_COUNT(file->blocks, block);
}

static paimon_status copy_key(const pm_value **out, pm_arena *arena, const paimon_vector *keys,
                              size_t row, paimon_error *err) {
  pm_value *values = PM_NEW(arena, pm_value, keys->child_count);
  PM_ALLOCATED(*out = values);
  for (size_t i = 0; i < keys->child_count; i++) {
    pm_value *value = &values[i];
    *value = pm_vector_get(keys->children[i], row);
    if (!value->null && keys->children[i]->layout == PAIMON_LAYOUT_BYTES) {
      PM_ALLOCATED(value->bytes.data = pm_arena_copy(arena, value->bytes.data, value->bytes.size));
    }
  }
  return PAIMON_OK;
}

static paimon_status insert_block(pm_sorted_file *file, size_t at, pm_range rows, pm_search *search,
                                  paimon_error *err) {
  const size_t count = block_count(file);
  if ((int64_t)count > SPARE_BLOCKS + file->live->entry->file.rows / ROWS_FOR_A_BLOCK) {
    return give_up(file, SIZE_MAX, err);
  }
  const paimon_vector *keys;
  block added = {.rows = rows};
  PM_TRY(pm_hit_columns(&keys, &(pm_hit){.file = file, .block = rows}, search->keys, search, err));
  PM_TRY(copy_key(&added.first, &file->edges, keys, 0, err));
  PM_TRY(copy_key(&added.last, &file->edges, keys, keys->length - 1, err));
  PM_ALLOCATED(pm_buffer_extend(&file->blocks, sizeof added));
  block *blocks = PM_ITEMS(file->blocks, block);
  memmove(blocks + at + 1, blocks + at, (count - at) * sizeof added);
  blocks[at] = added;
  return PAIMON_OK;
}

/* Makes blocks of those parts of `rows` that are not in a block yet. */
static paimon_status cover(pm_sorted_file *file, pm_range rows, pm_search *search,
                           paimon_error *err) {
  for (size_t at = 0; rows.start < rows.end; at++) {
    const int64_t next =
        at < block_count(file) ? PM_ITEMS(file->blocks, block)[at].rows.start : INT64_MAX;
    if (rows.start < next) {
      PM_TRY(insert_block(file, at, (pm_range){rows.start, PM_MIN(rows.end, next)}, search, err));
    }
    rows.start = PM_MAX(rows.start, PM_ITEMS(file->blocks, block)[at].rows.end);
  }
  return PAIMON_OK;
}

/* Makes blocks of the rows that pruning has left of `open`, unless they are too many. */
static paimon_status cover_pruned(pm_sorted_file *file, const pm_open_file *open, pm_search *search,
                                  paimon_error *err) {
  const pm_data_file *stored = &file->live->entry->file;
  const int64_t rows = pm_ranges_rows(&open->rows);
  if (rows == 0) {
    return PAIMON_OK;
  }
  if (open->source.file == NULL || rows >> ROW_BITS != 0 ||
      stored->size / PM_MAX(stored->rows, 1) > MOST_STORED_BYTES / rows) {
    return give_up(file, search->given, err);
  }
  if (block_count(file) == 0) {
    memcpy(file->identity, open->source.file->identity, sizeof file->identity);
  }
  for (size_t i = 0; i < pm_ranges_count(&open->rows); i++) {
    PM_TRY(cover(file, pm_ranges_at(&open->rows, i), search, err));
  }
  return PAIMON_OK;
}

/* The filter's conditions on the given columns of the key, over their positions in the key. */
static paimon_status key_filter(const pm_predicate **out, pm_arena *arena, const pm_search *search,
                                paimon_error *err) {
  const size_t width = search->keys->store->schema->row->field_count;
  size_t *positions = PM_NEW(arena, size_t, width);
  PM_ALLOCATED(positions);
  for (size_t c = 0; c < width; c++) {
    const size_t position = pm_read_position(search->keys, c);
    positions[c] = position < search->given ? position : PM_ABSENT;
  }
  return pm_predicate_remap(out, arena, search->filter, positions, err);
}

/* Prunes the file for this search and adds blocks, so that every matching record is in one. */
static paimon_status learn(pm_sorted_file *file, pm_search *search, paimon_error *err) {
  pm_arena arena = {0};
  pm_read read = *search->keys;
  pm_open_file *open = NULL;
  paimon_status status;
  PM_STEP(key_filter(&read.filter, &arena, search, err));
  PM_STEP(pm_open_file_new(&open, &read, file->live, err));
  status = cover_pruned(file, open, search, err);

done:
  pm_release(open);
  pm_arena_release(&arena);
  return status;
}

/* ---- Searching ---- */

static int compare_edge(const pm_value *edge, const pm_search *search) {
  const pm_field *fields = search->keys->store->schema->key_row->fields;
  int order = 0;
  for (size_t i = 0; order == 0 && i < search->given; i++) {
    order = pm_value_compare(fields[i].type->layout, &edge[i], &search->key[i]);
  }
  return order;
}

static inline int compare_row(const paimon_vector *keys, size_t row, const pm_search *search) {
  int order = 0;
  for (size_t i = 0; order == 0 && i < search->given; i++) {
    const paimon_vector *column = keys->children[i];
    if (pm_vector_is_null(column, row)) {
      order = -1;
    } else if (column->layout == PAIMON_LAYOUT_BYTES) {
      order = pm_slice_compare(pm_vector_bytes(column, row), search->key[i].bytes);
    } else {
      const pm_int128 value = pm_vector_integer(column, row);
      order = PM_ORDER(value, search->key[i].integer);
    }
  }
  return order;
}

/* Where the key would be if the values of the block's first column were evenly spaced. */
static size_t guess_row(const block *b, const paimon_vector *keys, const pm_search *search) {
  if (keys->children[0]->layout == PAIMON_LAYOUT_BYTES || b->first->null || b->last->null) {
    return keys->length / 2;
  }
  const double first = (double)b->first->integer;
  const double share =
      ((double)search->key->integer - first) / ((double)b->last->integer - first + 1);
  return share > 0 && share < 1 ? (size_t)(share * (double)(keys->length - 1)) : 0;
}

/* The first row whose key is not below the search's. It steps outwards from a guess in growing
 * steps and then bisects, since the long jumps of a plain bisection would each be a cache miss. */
static size_t first_row_reaching(const block *b, const paimon_vector *keys,
                                 const pm_search *search) {
  size_t row = guess_row(b, keys, search);
  size_t end = row;
  for (size_t step = 8; row > 0 && compare_row(keys, row - 1, search) >= 0; step *= 4) {
    end = row - 1;
    row -= PM_MIN(step, row);
  }
  for (size_t step = 8; end < keys->length && compare_row(keys, end, search) < 0; step *= 4) {
    row = end + 1;
    end = PM_MIN(end + step, keys->length);
  }
  while (row < end) {
    const size_t middle = row + (end - row) / 2;
    if (compare_row(keys, middle, search) < 0) {
      row = middle + 1;
    } else {
      end = middle;
    }
  }
  return row;
}

/* The first block whose last key is not below the search's. */
static size_t first_block_reaching(const pm_sorted_file *file, const pm_search *search) {
  size_t at = 0;
  for (size_t end = block_count(file); at < end;) {
    const size_t middle = at + (end - at) / 2;
    if (compare_edge(PM_ITEMS(file->blocks, block)[middle].last, search) < 0) {
      at = middle + 1;
    } else {
      end = middle;
    }
  }
  return at;
}

/* Whether the blocks are sure to have every row with the key. `at` is the result of
 * first_block_reaching. */
static bool is_covered(const pm_sorted_file *file, size_t at, const pm_search *search) {
  const block *blocks = PM_ITEMS(file->blocks, block);
  /* If the key is unique in the file, a block that starts or ends with it is enough. Otherwise the
   * blocks must extend beyond the key, since the neighbouring rows might have it too. */
  const int margin =
      search->given == search->keys->slot_count && !pm_is_flushed(file->live) ? 0 : 1;
  int64_t known = at == 0 ? 0 : blocks[at - 1].rows.end;
  for (; at < block_count(file); known = blocks[at++].rows.end) {
    if (blocks[at].rows.start != known && compare_edge(blocks[at].first, search) > -margin) {
      return false;
    }
    if (compare_edge(blocks[at].last, search) >= margin) {
      return true;
    }
  }
  return known == file->live->entry->file.rows;
}

static paimon_status search_block(pm_sorted_file *file, size_t number, pm_search *search,
                                  paimon_error *err) {
  const block *b = &PM_ITEMS(file->blocks, block)[number];
  pm_hit hit = {.file = file, .number = number, .block = b->rows};
  PM_TRY(pm_hit_columns(&hit.keys, &hit, search->keys, search, err));
  for (hit.row = first_row_reaching(b, hit.keys, search);
       hit.row < hit.keys->length && compare_row(hit.keys, hit.row, search) == 0; hit.row++) {
    uint8_t alive = 1;
    if (file->deletions != NULL) {
      pm_deletions_mask(file->deletions, &alive, b->rows.start + (int64_t)hit.row, 1);
    }
    if (search->hit_count == PM_MOST_HITS) {
      return give_up(file, search->given, err);
    }
    search->hits[search->hit_count] = hit;
    search->hit_count += alive;
  }
  return PAIMON_OK;
}

paimon_status pm_sorted_file_search(pm_sorted_file *file, pm_search *search, paimon_error *err) {
  if (search->given <= file->too_short ||
      !pm_file_keeps_keys(search->keys->store, &file->live->entry->file)) {
    return give_up(file, search->given, err);
  }
  if (file->deletions == NULL && file->live->deletion_file != NULL) {
    PM_TRY(pm_file_deletions(&file->deletions, search->keys->store, file->live, err));
    search->remembered += (size_t)file->live->deletion_range->length;
  }
  size_t at = first_block_reaching(file, search);
  if (!is_covered(file, at, search)) {
    const size_t before = file->blocks.capacity + file->edges.size;
    const paimon_status status = learn(file, search, err);
    search->remembered += file->blocks.capacity + file->edges.size - before;
    PM_TRY(status);
    at = first_block_reaching(file, search);
  }
  const block *blocks = PM_ITEMS(file->blocks, block);
  const size_t first_block = at;
  const size_t first_hit = search->hit_count;
  for (; at < block_count(file) && compare_edge(blocks[at].first, search) <= 0; at++) {
    PM_TRY(search_block(file, at, search, err));
  }
  const int64_t found = (int64_t)(search->hit_count - first_hit);
  pm_count(search->counters, PAIMON_FILES_READ, 1);
  pm_count(search->counters, at > first_block ? PAIMON_ROW_GROUPS_READ : PAIMON_ROW_GROUPS_SKIPPED,
           1);
  pm_count(search->counters, PAIMON_ROWS_READ, found);
  pm_count(search->counters, PAIMON_ROWS_SKIPPED, file->live->entry->file.rows - found);
  return PAIMON_OK;
}
