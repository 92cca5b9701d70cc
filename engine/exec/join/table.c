#include "engine/exec/join/table.h"

#include "engine/base/os/system.h"
#include "engine/exec/source.h"

enum {
  BLOCK_WORDS = 32,
  /* A bitmap is used if it takes no more than one of these. */
  SMALL_BITMAP_BYTES = 256 << 10,
  BITMAP_BYTES_PER_ROW = 64,
  LEAST_BYTES = 1 << 20, /* This much is granted even if the budget is used up. */
  PREFETCH_STEP = 64,    /* So many slots are fetched from memory at once. */
  FRAMES_BETWEEN_INTERRUPTS = 32,
  ROWS_WORTH_THREADS = 1 << 17,
};

typedef struct pm_rank_block {
  uint32_t bits;   /* Which of BLOCK_WORDS consecutive words occur. */
  uint32_t before; /* How many smaller words occur. */
} rank_block;

typedef struct __attribute__((packed, aligned(4))) pm_word_slot {
  uint64_t word;
  uint32_t number; /* 0 in a free slot. */
} word_slot;

/* What one thread needs for one frame. */
typedef struct scratch {
  uint64_t words[PM_FRAME_ROWS];
  uint32_t numbers[PM_FRAME_ROWS];
} scratch;

/* ---- Memory ---- */

paimon_status pm_join_memory_reserve(pm_join_memory *memory, size_t bytes, paimon_error *err) {
  const size_t wanted = memory->reservation.size + bytes;
  return paimon_reservation_resize(&memory->reservation, LEAST_BYTES, wanted) < wanted
             ? pm_unsupported(err, "the index of a join does not fit in memory")
             : PAIMON_OK;
}

void *pm_join_memory_array(pm_join_memory *memory, size_t count, size_t size, paimon_error *err) {
  if (pm_join_memory_reserve(memory, count * size, err) != PAIMON_OK) {
    return NULL;
  }
  void *items = pm_arena_array(&memory->arena, count, size);
  if (items == NULL) {
    (void)pm_no_memory(err);
  }
  return items;
}

void pm_join_memory_release(pm_join_memory *memory) {
  pm_arena_release(&memory->arena);
  paimon_reservation_release(&memory->reservation);
}

/* ---- Finding words ---- */

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void find_in_bitmap(uint32_t *restrict numbers, const pm_join_table *table,
                           const uint64_t *restrict words, size_t count) {
  const rank_block *blocks = table->blocks;
  const uint64_t least = (uint64_t)table->coding.words.least;
  /* The bitmap has a clear bit after its last word, which stands for all words out of range. */
  const uint64_t outside = table->coding.words.span + 1;
  for (size_t i = 0; i < count; i++) {
    const uint64_t offset = PM_MIN(words[i] - least, outside);
    const rank_block block = blocks[offset / BLOCK_WORDS];
    const uint32_t up_to_word = block.bits << (BLOCK_WORDS - 1 - offset % BLOCK_WORDS);
    const uint32_t all_if_set = 0 - (up_to_word >> (BLOCK_WORDS - 1));
    numbers[i] = (block.before + (uint32_t)__builtin_popcount(up_to_word)) & all_if_set;
  }
}

/* Gives the slots at which the searches for some words start, and fetches them from memory. */
static void find_homes(size_t *homes, const pm_join_table *table, const uint64_t *words,
                       size_t count) {
  for (size_t i = 0; i < count; i++) {
    const uint64_t hash = pm_hash_mix(table->coding.seed, words[i]);
    homes[i] = (size_t)(((pm_uint128)hash * table->slot_count) >> 64);
    __builtin_prefetch(&table->slots[homes[i]]);
  }
}

/* Returns the slot that holds `word`, or the free one where it belongs. */
static inline word_slot *slot_of(const pm_join_table *table, size_t at, uint64_t word) {
  while ((table->slots[at].number != 0) & (table->slots[at].word != word)) {
    at = at + 1 == table->slot_count ? 0 : at + 1;
  }
  return &table->slots[at];
}

static void find_in_slots(uint32_t *restrict numbers, const pm_join_table *table,
                          const uint64_t *words, size_t count) {
  size_t homes[PREFETCH_STEP];
  for (size_t start = 0; start < count; start += PREFETCH_STEP) {
    const size_t step = PM_MIN(count - start, (size_t)PREFETCH_STEP);
    find_homes(homes, table, words + start, step);
    for (size_t i = 0; i < step; i++) {
      numbers[start + i] = slot_of(table, homes[i], words[start + i])->number;
    }
  }
}

void pm_join_table_find(uint32_t *numbers, uint64_t *scratch_words, const pm_join_table *table,
                        const paimon_vector *frame, pm_variables keys) {
  if (table->word_count == 0) {
    memset(numbers, 0, frame->length * sizeof *numbers);
    return;
  }
  const uint64_t *words = pm_key_words(scratch_words, &table->coding, frame, keys);
  if (table->blocks != NULL) {
    find_in_bitmap(numbers, table, words, frame->length);
  } else {
    find_in_slots(numbers, table, words, frame->length);
  }
  pm_clear_null_keys(numbers, frame, keys);
}

/* ---- Building ---- */

static paimon_status check_interrupt(const pm_join_table *table, size_t frame, paimon_error *err) {
  return (frame + 1) % FRAMES_BETWEEN_INTERRUPTS == 0
             ? pm_interrupt_check(&table->exec->interrupt, err)
             : PAIMON_OK;
}

/* Gives the words of those rows of `frame` that have no NULL key, and returns their number. */
static size_t words_to_add(const uint64_t **out, scratch *s, const pm_join_table *table,
                           const paimon_vector *frame) {
  const uint64_t *words = *out = pm_key_words(s->words, &table->coding, frame, table->keys);
  bool may_have_nulls = false;
  for (size_t k = 0; k < table->keys.count; k++) {
    may_have_nulls |= frame->children[table->keys.items[k]]->validity != NULL;
  }
  if (!may_have_nulls) {
    return frame->length;
  }
  memset(s->numbers, 0xFF, frame->length * sizeof *s->numbers);
  pm_clear_null_keys(s->numbers, frame, table->keys);
  size_t count = 0;
  for (size_t row = 0; row < frame->length; row++) {
    s->words[count] = words[row];
    count += s->numbers[row] != 0;
  }
  *out = s->words;
  return count;
}

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void add_to_bitmap(pm_join_table *table, const uint64_t *words, size_t count) {
  rank_block *blocks = table->blocks;
  const uint64_t least = (uint64_t)table->coding.words.least;
  for (size_t i = 0; i < count; i++) {
    const uint64_t offset = words[i] - least;
    blocks[offset / BLOCK_WORDS].bits |= UINT32_C(1) << (offset % BLOCK_WORDS);
  }
}

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static size_t rank_blocks(rank_block *blocks, size_t count) {
  uint32_t before = 0;
  for (size_t i = 0; i < count; i++) {
    blocks[i].before = before;
    before += (uint32_t)__builtin_popcount(blocks[i].bits);
  }
  return before;
}

static void add_to_slots(pm_join_table *table, const uint64_t *words, size_t count) {
  size_t homes[PREFETCH_STEP];
  for (size_t start = 0; start < count; start += PREFETCH_STEP) {
    const size_t step = PM_MIN(count - start, (size_t)PREFETCH_STEP);
    find_homes(homes, table, words + start, step);
    for (size_t i = 0; i < step; i++) {
      word_slot *slot = slot_of(table, homes[i], words[start + i]);
      if (slot->number == 0) {
        *slot = (word_slot){words[start + i], (uint32_t)++table->word_count};
      }
    }
  }
}

static paimon_status index_rows(pm_join_table *table, scratch *s, paimon_error *err) {
  const size_t rows = table->rows;
  PM_TRY(pm_key_coding_init(&table->coding, &table->memory.arena, table->frames, table->keys, err));
  const uint64_t block_count = table->coding.words.span / BLOCK_WORDS + 2;
  const size_t most_bytes = PM_MAX(rows * BITMAP_BYTES_PER_ROW, (size_t)SMALL_BITMAP_BYTES);
  if (block_count <= most_bytes / sizeof(rank_block)) {
    table->blocks = pm_join_memory_array(&table->memory, block_count, sizeof(rank_block), err);
  } else {
    /* Most searches fail, and those are quick only if most slots are free. So a table that will fit
     * in the processor's cache anyway gets more of them. */
    table->slot_count = PM_MAX(2 * rows, PM_MIN(8 * rows, SMALL_BITMAP_BYTES / sizeof(word_slot)));
    table->slots = pm_join_memory_array(&table->memory, table->slot_count, sizeof(word_slot), err);
  }
  if (table->blocks == NULL && table->slots == NULL) {
    return err->status;
  }
  for (size_t f = 0; f < table->frames.count; f++) {
    PM_TRY(check_interrupt(table, f, err));
    const uint64_t *words;
    const size_t count = words_to_add(&words, s, table, table->frames.items[f]);
    table->indexed_rows += count;
    if (table->blocks != NULL) {
      add_to_bitmap(table, words, count);
    } else {
      add_to_slots(table, words, count);
    }
  }
  if (table->blocks != NULL) {
    table->word_count = rank_blocks(table->blocks, block_count);
  }
  return PAIMON_OK;
}

static paimon_status build(pm_join_table *table, pm_operator *collect, paimon_error *err) {
  table->frames.count = pm_collect_frames(&table->frames.items, collect);
  table->rows = pm_collect_rows(collect);
  if (table->frames.count == 0) {
    return PAIMON_OK;
  }
  if (table->frames.count >= pm_row_id_frame(UINT32_MAX)) {
    return pm_unsupported(err, "one side of a join has too many rows");
  }
  scratch *s = malloc(sizeof *s);
  PM_ALLOCATED(s);
  const paimon_status status = index_rows(table, s, err);
  free(s);
  return status;
}

paimon_status pm_join_table_new(pm_join_table **out, const pm_exec *exec, pm_operator *collect,
                                pm_variables keys, paimon_error *err) {
  pm_join_table *table = *out = calloc(1, sizeof *table);
  PM_ALLOCATED(table);
  table->exec = exec;
  table->memory.reservation = paimon_reservation_of(exec->budget);
  table->keys.items = pm_arena_copy(&table->memory.arena, keys.items, keys.count * sizeof(size_t));
  table->keys.count = keys.count;
  const paimon_status status =
      table->keys.items == NULL ? pm_no_memory(err) : build(table, collect, err);
  if (status != PAIMON_OK) {
    pm_join_table_free(table);
    *out = NULL;
  }
  return status;
}

void pm_join_table_free(pm_join_table *table) {
  if (table != NULL) {
    pm_join_memory_release(&table->memory);
    free(table);
  }
}

/* ---- The rows of each word ---- */

typedef struct listing {
  const pm_join_table *table;
  pm_row_lists lists;
  scratch *scratches; /* One for each slot. */
} listing;

static const uint32_t *numbers_of_frame(const listing *l, size_t frame, size_t slot) {
  scratch *s = &l->scratches[slot];
  pm_join_table_find(s->numbers, s->words, l->table, l->table->frames.items[frame], l->table->keys);
  return s->numbers;
}

static paimon_status list_unique_rows(void *context, size_t frame, size_t slot, paimon_error *err) {
  (void)err;
  const listing *l = context;
  const uint32_t *numbers = numbers_of_frame(l, frame, slot);
  const size_t length = l->table->frames.items[frame]->length;
  for (size_t row = 0; row < length; row++) {
    if (numbers[row] != 0) {
      l->lists.ids[numbers[row]] = (pm_row_id)((frame + 1) << PM_ROW_ID_BITS | row);
    }
  }
  return PAIMON_OK;
}

/* A counting sort. Each list is filled from its end, which leaves `starts` at its start. The rows
 * with a NULL key form the list of the number 0, which no search reads. */
static paimon_status list_repeated_rows(const listing *l, paimon_error *err) {
  const pm_join_table *table = l->table;
  uint32_t *starts = l->lists.starts;
  for (size_t f = 0; f < table->frames.count; f++) {
    PM_TRY(check_interrupt(table, f, err));
    const uint32_t *numbers = numbers_of_frame(l, f, 0);
    for (size_t row = 0; row < table->frames.items[f]->length; row++) {
      starts[numbers[row]]++;
    }
  }
  for (size_t number = 1; number <= table->word_count + 1; number++) {
    starts[number] += starts[number - 1];
  }
  for (size_t f = table->frames.count; f-- > 0;) {
    PM_TRY(check_interrupt(table, f, err));
    const uint32_t *numbers = numbers_of_frame(l, f, 0);
    for (size_t row = table->frames.items[f]->length; row-- > 0;) {
      l->lists.ids[--starts[numbers[row]]] = (pm_row_id)((f + 1) << PM_ROW_ID_BITS | row);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_row_lists_init(pm_row_lists *out, pm_join_memory *memory,
                                const pm_join_table *table, paimon_error *err) {
  const bool is_unique = pm_join_table_is_unique(table);
  const size_t rows = table->rows;
  *out = (pm_row_lists){.ids = pm_join_memory_array(memory, rows + 1, sizeof *out->ids, err)};
  if (out->ids != NULL && !is_unique) {
    out->starts = pm_join_memory_array(memory, table->word_count + 2, sizeof *out->starts, err);
  }
  if (out->ids == NULL || (!is_unique && out->starts == NULL)) {
    return err->status;
  }
  const size_t slots = is_unique && rows >= ROWS_WORTH_THREADS ? table->exec->slots : 1;
  listing l = {table, *out, malloc(slots * sizeof(scratch))};
  PM_ALLOCATED(l.scratches);
  const pm_loop loop = {list_unique_rows, &l, table->frames.count, slots, PM_TASK_CPU};
  const pm_interrupt *before = pm_io_watch(&table->exec->interrupt);
  const paimon_status status =
      is_unique ? pm_parallel_for(NULL, loop, err) : list_repeated_rows(&l, err);
  pm_io_watch(before);
  free(l.scratches);
  return status;
}
