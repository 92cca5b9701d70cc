/* The inside of a join's table. It gives each distinct word (key_words.h) a number, from 1 on. If
 * the words are dense, a bitmap says which occur, and a word's number is its rank among them.
 * Otherwise a hash table holds the numbers. The table copies no rows. */
#pragma once

#include "engine/exec/join/join.h"
#include "engine/exec/join/key_words.h"

/* Where a row of the table is: the index of its frame plus 1, above the bits of its row in that
 * frame. So 0 is no row. */
typedef uint32_t pm_row_id;
enum { PM_ROW_ID_BITS = 12 };
_Static_assert(PM_FRAME_ROWS == 1 << PM_ROW_ID_BITS, "a row id must hold any row of a frame");

static inline size_t pm_row_id_frame(pm_row_id id) {
  return id >> PM_ROW_ID_BITS;
}

static inline size_t pm_row_id_row(pm_row_id id) {
  return id % PM_FRAME_ROWS;
}

/* Memory that is reserved from the budget before it is allocated, and is freed all at once. */
typedef struct pm_join_memory {
  pm_arena arena;
  paimon_reservation reservation;
} pm_join_memory;

/* Reserves `bytes` more, or declines. */
paimon_status pm_join_memory_reserve(pm_join_memory *memory, size_t bytes, paimon_error *err);
/* Returns `count` zeroed items. On failure it returns NULL, and the status is in `err`. */
void *pm_join_memory_array(pm_join_memory *memory, size_t count, size_t size, paimon_error *err);
void pm_join_memory_release(pm_join_memory *memory);

struct pm_join_table {
  const pm_exec *exec;
  pm_join_memory memory;
  pm_frames frames;
  pm_variables keys;
  pm_key_coding coding;
  size_t rows;
  size_t indexed_rows; /* The rows that have no NULL key. */
  size_t word_count;
  struct pm_rank_block *blocks; /* NULL unless the words are dense. */
  struct pm_word_slot *slots;
  size_t slot_count;
};

static inline bool pm_join_table_is_unique(const pm_join_table *table) {
  return table->word_count == table->indexed_rows;
}

/* Gives the number of each row's word, or 0 if the table lacks it or a key is NULL. `scratch_words`
 * has room for PM_FRAME_ROWS words. */
void pm_join_table_find(uint32_t *numbers, uint64_t *scratch_words, const pm_join_table *table,
                        const paimon_vector *frame, pm_variables keys);

/* The rows of each word. A join that only asks whether a key occurs does not need them. */
typedef struct pm_row_lists {
  /* The rows of word number n are `ids[starts[n]]` up to before `ids[starts[n + 1]]`, in the
   * table's order. If the table is unique, `starts` is NULL, the one row is `ids[n]`, and `ids[0]`
   * is 0. */
  uint32_t *starts;
  pm_row_id *ids;
} pm_row_lists;

paimon_status pm_row_lists_init(pm_row_lists *out, pm_join_memory *memory,
                                const pm_join_table *table, paimon_error *err);
