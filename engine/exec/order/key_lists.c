/* A list is a series of blocks. A block has only the carried columns, since the terms are the same
 * in all of a list's rows. */
#include "engine/exec/order/key_lists.h"

#include "engine/base/os/system.h"
#include "engine/exec/group/key_index.h"
#include "engine/exec/group/string_ids.h"
#include "engine/io/spill_file.h"

enum {
  MOST_KEYS = 1024, /* With more, a frame has too few rows of each to copy them quickly. */
  BLOCK_BYTES = 1 << 20,
  LEAST_BYTES = 256 << 10,
  LEAST_SPILLED_BYTES = 4 << 10, /* If the average list gets less memory, a sort does better. */
};

typedef struct block {
  paimon_vector *rows; /* NULL if they are in the file, or have been given. */
  pm_spilled spilled;
} block;

typedef struct list {
  uint32_t key;         /* Its row in `keys`. */
  pm_buffer blocks;     /* Of block. */
  size_t settled_count; /* The first this many blocks are in the file, or are to stay in memory. */
  paimon_vector *open;  /* The last block if it takes more rows, or NULL. It is borrowed. */
  size_t open_size;
} list;

struct pm_key_lists {
  const pm_exec *exec;
  const pm_sort_plan *plan;
  pm_arena arena;

  /* A key has a word for each term, and then one with a bit for each term that is NULL. */
  pm_key_index index;
  pm_string_ids *strings;
  uint64_t **words;
  paimon_vector *keys; /* The terms of each list. NULL before the first frame. */
  pm_buffer lists;     /* Of list. */

  paimon_reservation memory;
  size_t held; /* The bytes of the blocks in memory, and of their dictionaries. */
  size_t kept; /* The part of `held` that is to stay in memory. */
  const paimon_vector **dictionaries; /* For each carried column, the last one that was counted. */
  pm_spill_file file;

  bool is_sorted;
  size_t next_list;
  size_t next_block;

  /* Scratch for one frame. */
  uint32_t numbers[PM_FRAME_ROWS];
  uint32_t rows[PM_FRAME_ROWS];
  uint32_t ends[MOST_KEYS];
};

size_t pm_key_lists_count(const pm_key_lists *s) {
  return PM_ITEM_COUNT(s->lists, list);
}

static size_t carried_count(const pm_key_lists *s) {
  return s->plan->column_count - s->plan->term_count;
}

static paimon_status allocate(pm_key_lists *s, paimon_error *err) {
  uint64_t random[2];
  pm_random_bits(random);
  const size_t term_count = s->plan->term_count;
  s->index = (pm_key_index){.width = term_count + 1,
                            .seed = random[0],
                            .null_word = random[1],
                            .most_cells = (size_t)4 * MOST_KEYS};
  PM_ALLOCATED(s->strings = PM_NEW(&s->arena, pm_string_ids, term_count));
  PM_ALLOCATED(s->dictionaries = PM_NEW(&s->arena, const paimon_vector *, carried_count(s)));
  PM_ALLOCATED(s->words = PM_NEW(&s->arena, uint64_t *, term_count + 1));
  for (size_t i = 0; i <= term_count; i++) {
    PM_ALLOCATED(s->words[i] = PM_NEW(&s->arena, uint64_t, PM_FRAME_ROWS));
  }
  for (size_t i = 0; i < term_count; i++) {
    s->strings[i].seed = random[0];
  }
  return PAIMON_OK;
}

paimon_status pm_key_lists_new(pm_key_lists **out, const pm_exec *exec, const pm_sort_plan *plan,
                               paimon_error *err) {
  pm_key_lists *s = *out = calloc(1, sizeof *s);
  PM_ALLOCATED(s);
  s->exec = exec;
  s->plan = plan;
  s->memory = paimon_reservation_of(exec->budget);
  s->file.purpose = "sorting";
  const paimon_status status = allocate(s, err);
  if (status != PAIMON_OK) {
    pm_key_lists_free(s);
    *out = NULL;
  }
  return status;
}

void pm_key_lists_free(pm_key_lists *lists) {
  if (lists == NULL) {
    return;
  }
  for (size_t i = 0; i < pm_key_lists_count(lists); i++) {
    pm_buffer *blocks = &PM_ITEMS(lists->lists, list)[i].blocks;
    for (size_t b = 0; b < PM_ITEM_COUNT(*blocks, block); b++) {
      pm_release(PM_ITEMS(*blocks, block)[b].rows);
    }
    pm_buffer_release(blocks);
  }
  for (size_t i = 0; lists->strings != NULL && i < lists->plan->term_count; i++) {
    pm_string_ids_release(&lists->strings[i]);
  }
  for (size_t i = 0; lists->dictionaries != NULL && i < carried_count(lists); i++) {
    pm_release(lists->dictionaries[i]);
  }
  pm_key_index_release(&lists->index);
  pm_release(lists->keys);
  pm_buffer_release(&lists->lists);
  pm_spill_close(&lists->file);
  paimon_reservation_release(&lists->memory);
  pm_arena_release(&lists->arena);
  free(lists);
}

/* ---- Adding ---- */

/* Gives a batch of `count` of the plan's columns, from `first` on. */
static paimon_status pick_columns(paimon_vector **out, const pm_key_lists *s,
                                  const paimon_vector *frame, size_t first, size_t count,
                                  paimon_error *err) {
  PM_TRY(pm_batch_new(out, count, frame->length, err));
  for (size_t i = 0; i < count; i++) {
    (*out)->children[i] = pm_retain(frame->children[s->plan->columns[first + i].variable]);
  }
  return PAIMON_OK;
}

/* Sets `s->numbers` to the number of each row's list. */
static paimon_status number_keys(pm_key_lists *s, const paimon_vector *terms, paimon_error *err) {
  const size_t length = terms->length;
  uint64_t *nulls = s->words[terms->child_count];
  memset(nulls, 0, length * sizeof *nulls);
  for (size_t i = 0; i < terms->child_count; i++) {
    const paimon_vector *term = terms->children[i];
    uint64_t *words = s->words[i];
    if (term->layout == PAIMON_LAYOUT_BYTES) {
      PM_TRY(pm_string_ids_find(words, &s->strings[i], term, err));
    } else {
      memcpy(words, term->values, length * sizeof *words);
    }
    for (size_t row = 0; term->validity != NULL && row < length; row++) {
      const uint64_t is_null = !pm_bit(term->validity, row);
      words[row] &= is_null - 1;
      nulls[row] |= is_null << i;
    }
  }
  return pm_key_index_find(s->numbers, &s->index, (const uint64_t *const *)s->words, length, err);
}

/* Puts the numbers of the frame's rows into `s->rows`, list after list. Those of list i end at
 * `s->ends[i]`. */
static void arrange_rows(pm_key_lists *s, size_t length) {
  uint32_t *ends = s->ends;
  memset(ends, 0, s->index.count * sizeof *ends);
  for (size_t row = 0; row < length; row++) {
    ends[s->numbers[row]]++;
  }
  for (uint32_t i = 0, start = 0; i < s->index.count; i++) {
    const uint32_t count = ends[i];
    ends[i] = start;
    start += count;
  }
  for (uint32_t row = 0; row < length; row++) {
    s->rows[ends[s->numbers[row]]++] = row;
  }
}

static paimon_status start_list(pm_key_lists *s, const paimon_vector *terms, uint32_t row,
                                paimon_error *err) {
  if (s->keys == NULL) {
    PM_TRY(pm_vector_like(&s->keys, terms, 1, err));
  }
  PM_TRY(pm_vector_append_rows(s->keys, terms, &row, 1, err));
  return pm_buffer_push(&s->lists, &(list){.key = (uint32_t)pm_key_lists_count(s)}, sizeof(list),
                        err);
}

static paimon_status append_rows(pm_key_lists *s, list *to, const paimon_vector *carried,
                                 const uint32_t *rows, size_t count, paimon_error *err) {
  if (to->open == NULL) {
    /* A list that has filled a block will probably fill the next, so that gets its room at once. */
    const bool is_long = PM_ITEM_COUNT(to->blocks, block) > to->settled_count;
    const size_t capacity =
        is_long ? PM_ITEMS(to->blocks, block)[PM_ITEM_COUNT(to->blocks, block) - 1].rows->length
                : 0;
    block added = {0};
    PM_TRY(pm_vector_like(&added.rows, carried, PM_MAX(capacity, count), err));
    PM_TRY(
        pm_release_if_failed(&added.rows, pm_buffer_push(&to->blocks, &added, sizeof added, err)));
    to->open = added.rows;
    to->open_size = 0;
  }
  PM_TRY(pm_vector_append_rows(to->open, carried, rows, count, err));
  const size_t size = pm_vector_size(to->open);
  s->held += size - to->open_size;
  to->open_size = size;
  /* A block ends before another frame like this one would make it grow. */
  const size_t length = to->open->length;
  const bool is_full = length + count + count / 4 > to->open->capacity;
  if (size >= 2 * BLOCK_BYTES || (is_full && (length >= PM_FRAME_ROWS || size >= BLOCK_BYTES))) {
    to->open = NULL;
  }
  return PAIMON_OK;
}

/* A block keeps alive the dictionaries of its columns. */
static void count_dictionaries(pm_key_lists *s, const paimon_vector *carried) {
  for (size_t i = 0; i < carried->child_count; i++) {
    const paimon_vector *dictionary = carried->children[i]->dictionary;
    if (dictionary != NULL && dictionary != s->dictionaries[i]) {
      pm_release(s->dictionaries[i]);
      s->dictionaries[i] = pm_retain(dictionary);
      s->held += pm_vector_size(dictionary);
    }
  }
}

/* Has the blocks that are in memory stay there, so that only later ones need be spilled. */
static void keep_blocks(pm_key_lists *s) {
  for (size_t i = 0; i < pm_key_lists_count(s); i++) {
    list *each = &PM_ITEMS(s->lists, list)[i];
    each->open = NULL;
    each->settled_count = PM_ITEM_COUNT(each->blocks, block);
  }
  s->kept = s->held;
}

static paimon_status spill(pm_key_lists *s, bool spills_kept, paimon_error *err) {
  for (size_t i = 0; i < pm_key_lists_count(s); i++) {
    list *each = &PM_ITEMS(s->lists, list)[i];
    const size_t count = PM_ITEM_COUNT(each->blocks, block);
    PM_TRY(pm_interrupt_check(&s->exec->interrupt, err));
    for (size_t n = spills_kept ? 0 : each->settled_count; n < count; n++) {
      block *b = &PM_ITEMS(each->blocks, block)[n];
      if (b->rows != NULL) {
        PM_TRY(pm_spill_rows(&b->spilled, &s->file, b->rows, 0, b->rows->length, err));
        pm_release(b->rows);
        b->rows = NULL;
      }
    }
    each->open = NULL;
    each->settled_count = count;
  }
  s->held = s->kept = spills_kept ? 0 : s->kept;
  return PAIMON_OK;
}

static paimon_status keep_within_budget(bool *fits, pm_key_lists *s, paimon_error *err) {
  const size_t key_size = 2 * pm_vector_size(s->keys); /* The index has the strings too. */
  const size_t most = PM_MAX(paimon_budget_limit(s->exec->budget) / 4 * 3, (size_t)LEAST_BYTES);
  const size_t least = PM_MAX(most / 8, (size_t)LEAST_BYTES);
  const size_t size = key_size + s->held;
  const size_t granted = paimon_reservation_resize(&s->memory, least, PM_MIN(size, most));
  if (granted >= size) {
    if (s->kept == 0 && size > most / 8 * 7) {
      keep_blocks(s);
    }
    return PAIMON_OK;
  }
  const size_t working_size = key_size + pm_key_lists_count(s) * LEAST_SPILLED_BYTES;
  *fits = working_size <= granted;
  return *fits ? spill(s, s->kept > 0 && s->kept + working_size > granted, err) : PAIMON_OK;
}

static paimon_status distribute(pm_key_lists *s, const paimon_vector *terms,
                                const paimon_vector *carried, paimon_error *err) {
  arrange_rows(s, terms->length);
  count_dictionaries(s, carried);
  for (uint32_t i = 0, start = 0; i < s->index.count; start = s->ends[i++]) {
    if (i == pm_key_lists_count(s)) {
      PM_TRY(start_list(s, terms, s->rows[start], err));
    }
    if (s->ends[i] > start) {
      list *to = &PM_ITEMS(s->lists, list)[i];
      PM_TRY(append_rows(s, to, carried, s->rows + start, s->ends[i] - start, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_key_lists_add(bool *fits, pm_key_lists *lists, const paimon_vector *frame,
                               paimon_error *err) {
  const size_t term_count = lists->plan->term_count;
  paimon_vector *terms = NULL;
  paimon_vector *carried = NULL;
  paimon_status status;
  PM_STEP(pick_columns(&terms, lists, frame, 0, term_count, err));
  PM_STEP(pick_columns(&carried, lists, frame, term_count, carried_count(lists), err));
  PM_STEP(number_keys(lists, terms, err));
  *fits = lists->index.count <= MOST_KEYS;
  if (*fits) {
    PM_STEP(distribute(lists, terms, carried, err));
    PM_STEP(keep_within_budget(fits, lists, err));
  }

done:
  pm_release(terms);
  pm_release(carried);
  return status;
}

/* ---- Giving the rows ---- */

static int compare_lists(const void *left, const void *right, void *context) {
  const pm_key_lists *s = context;
  int order = 0;
  for (size_t i = 0; order == 0 && i < s->plan->term_count; i++) {
    const paimon_vector *term = s->keys->children[i];
    order = pm_vector_compare(term, ((const list *)left)->key, term, ((const list *)right)->key);
    order = s->plan->columns[i].is_descending ? -PM_ORDER(order, 0) : order;
  }
  return order;
}

/* The caller releases `*out`, even after a failure. */
static paimon_status make_frame(paimon_vector **out, const pm_key_lists *s, uint32_t key,
                                const paimon_vector *carried, paimon_error *err) {
  const pm_sort_plan *plan = s->plan;
  PM_TRY(pm_batch_new(out, s->exec->width, carried->length, err));
  for (size_t i = 0; i < plan->column_count; i++) {
    paimon_vector **column = &(*out)->children[plan->columns[i].variable];
    if (i >= plan->term_count) {
      *column = pm_retain(carried->children[i - plan->term_count]);
      continue;
    }
    const paimon_vector *term = s->keys->children[i];
    const paimon_type type = {.layout = term->layout};
    PM_TRY(pm_vector_repeat(column, &type, pm_vector_get(term, key), carried->length, err));
  }
  return PAIMON_OK;
}

paimon_status pm_key_lists_next(paimon_vector **out, pm_key_lists *lists, paimon_error *err) {
  *out = NULL;
  if (lists->next_list == pm_key_lists_count(lists)) {
    return PAIMON_OK;
  }
  if (!lists->is_sorted) {
    pm_qsort_r(lists->lists.data, pm_key_lists_count(lists), sizeof(list), compare_lists, lists);
    lists->is_sorted = true;
  }
  const list *from = &PM_ITEMS(lists->lists, list)[lists->next_list];
  block *next = &PM_ITEMS(from->blocks, block)[lists->next_block++];
  if (lists->next_block == PM_ITEM_COUNT(from->blocks, block)) {
    lists->next_list++;
    lists->next_block = 0;
  }
  if (next->rows == NULL) {
    PM_TRY(pm_spill_take_rows(&next->rows, &lists->file, next->spilled, err));
  }
  const paimon_status status = make_frame(out, lists, from->key, next->rows, err);
  pm_release(next->rows);
  next->rows = NULL;
  return pm_release_if_failed(out, status);
}
