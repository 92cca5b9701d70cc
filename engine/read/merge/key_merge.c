/* A chunk ends at the smallest last record of the inputs' current batches, so no record of a later
 * batch can belong in it. Each input contributes a sorted list. The lists are merged two at a time,
 * shortest first, so that one large run and a few small ones cost little more than one pass over
 * the large run. */
#include "engine/read/merge/key_merge.h"

#include "engine/read/file/file_stream.h"
#include "engine/read/order/backward_stream.h"
#include "engine/scan/repeats.h"

typedef struct input {
  pm_feed feed;
  pm_stream_origin origin; /* May be NULL. */
  size_t rank;    /* Among equal rows, the lower rank comes first. Always 0 in a merge by key. */
  pm_buffer keys; /* The sort prefix of each row of the batch, as a pm_keyed. */
  /* A file that repeats keys (engine/scan/repeats.h) may have more records of the batch's last key
   * in its next batch. The batch is incomplete until those have been appended to it. */
  bool is_incomplete;
  paimon_vector *following; /* The rest of that next batch, or NULL. */
  const pm_live_file *following_file;
} input;

typedef struct list {
  const pm_keyed *items;
  size_t count;
} list;

struct pm_key_merge {
  pm_arena arena;
  input *inputs;
  size_t input_count;
  pm_merge_order order;
  size_t added; /* Calls of pm_key_merge_add. */
  bool exact;   /* Whether the prefixes alone decide the order. */

  /* For a merge by key. */
  size_t *key; /* The positions of its columns in a batch. */
  size_t key_count;
  bool backward;

  const paimon_vector **batches;
  const pm_live_file **files;
  const paimon_vector **columns;
  list *lists; /* Has room for a list for each input, and for each merge of two lists. */
  pm_buffer merged;
  pm_buffer places;
  pm_buffer group_starts;
  pm_buffer recoders; /* A pm_recoder for each column, up to the last that has had a dictionary. */
};

static paimon_status allocate(pm_key_merge **out, size_t count, size_t key_count,
                              paimon_error *err) {
  pm_key_merge *m = *out = calloc(1, sizeof *m);
  PM_ALLOCATED(m);
  m->inputs = PM_NEW(&m->arena, input, count);
  m->batches = PM_NEW(&m->arena, const paimon_vector *, count);
  m->files = PM_NEW(&m->arena, const pm_live_file *, count);
  m->columns = PM_NEW(&m->arena, const paimon_vector *, count);
  m->lists = PM_NEW(&m->arena, list, 2 * count);
  m->key = PM_NEW(&m->arena, size_t, key_count);
  if (!m->inputs || !m->batches || !m->files || !m->columns || !m->lists || !m->key) {
    pm_key_merge_free(m);
    *out = NULL;
    return pm_no_memory(err);
  }
  m->key_count = key_count;
  return PAIMON_OK;
}

static void key_prefixes(pm_keyed *out, const paimon_vector *batch, uint32_t source,
                         const void *merge) {
  const pm_key_merge *m = merge;
  pm_key_prefixes(out, batch, m->key, m->key_count, source);
  for (size_t row = 0; m->backward && row < batch->length; row++) {
    out[row] = (pm_keyed){~out[row].high, ~out[row].low, out[row].place};
  }
}

static int compare_keys(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row,
                        const void *merge) {
  const pm_key_merge *m = merge;
  int order = 0;
  for (size_t i = 0; order == 0 && i < m->key_count; i++) {
    order = pm_vector_compare(a->children[m->key[i]], a_row, b->children[m->key[i]], b_row);
  }
  return m->backward ? -order : order;
}

paimon_status pm_key_merge_new(pm_key_merge **out, const pm_read *read, size_t count,
                               paimon_error *err) {
  const pm_schema *schema = read->store->schema;
  PM_TRY(allocate(out, count, schema->key.count, err));
  pm_key_merge *m = *out;
  m->order = (pm_merge_order){.prefixes = key_prefixes, .compare = compare_keys, .context = m};
  for (size_t i = 0; i < m->key_count; i++) {
    m->key[i] = pm_read_position(read, schema->key.items[i]);
  }
  /* NULL has the same prefix as the smallest value, so such keys may need a full comparison. */
  const bool nullable = pm_opt_is(&read->store->options, PM_OPT_PRIMARY_KEY_NULLABLE, "true");
  m->exact = !nullable && pm_key_prefix_is_exact(schema->key_row);
  m->backward = read->backward;
  m->input_count = count;
  for (size_t i = 0; i < count; i++) {
    m->inputs[i].origin = m->backward ? pm_backward_stream_origin : pm_file_stream_origin;
  }
  return PAIMON_OK;
}

paimon_status pm_key_merge_in_order(pm_key_merge **out, pm_merge_order order, size_t most,
                                    paimon_error *err) {
  PM_TRY(allocate(out, most, 0, err));
  (*out)->order = order;
  return PAIMON_OK;
}

void pm_key_merge_add(pm_key_merge *merge, pm_stream *stream) {
  size_t index = 0;
  while (merge->inputs[index].feed.stream != NULL) {
    index++;
  }
  merge->inputs[index].feed.stream = stream;
  merge->inputs[index].rank = merge->added++;
  merge->input_count = PM_MAX(merge->input_count, index + 1);
}

pm_stream **pm_key_merge_input(pm_key_merge *merge, size_t index) {
  return &merge->inputs[index].feed.stream;
}

pm_stream *pm_key_merge_divert(pm_key_merge *merge, size_t index, pm_stream *relay,
                               pm_stream_origin origin) {
  input *in = &merge->inputs[index];
  pm_stream *diverted = in->feed.stream;
  in->feed.stream = relay;
  in->origin = origin;
  return diverted;
}

void pm_key_merge_free(pm_key_merge *merge) {
  if (merge == NULL) {
    return;
  }
  for (size_t i = 0; i < merge->input_count; i++) {
    pm_feed_release(&merge->inputs[i].feed);
    pm_release(merge->inputs[i].following);
    pm_buffer_release(&merge->inputs[i].keys);
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(merge->recoders, pm_recoder); i++) {
    pm_recoder_release(&PM_ITEMS(merge->recoders, pm_recoder)[i]);
  }
  pm_buffer_release(&merge->recoders);
  pm_buffer_release(&merge->merged);
  pm_buffer_release(&merge->places);
  pm_buffer_release(&merge->group_starts);
  pm_arena_release(&merge->arena);
  free(merge);
}

/* Whether `a` comes before `b`, which has the same prefix. */
static bool before_in_full(const pm_key_merge *m, pm_place a, pm_place b) {
  int order = 0;
  if (m->order.compare != NULL) {
    order = m->order.compare(m->batches[a.source], a.row, m->batches[b.source], b.row,
                             m->order.context);
  }
  return order != 0 ? order < 0 : m->inputs[a.source].rank < m->inputs[b.source].rank;
}

/* `exact` is `m->exact`. Hot loops pass a constant, so they are compiled once for each value. */
static inline bool before(const pm_key_merge *m, bool exact, const pm_keyed *a, const pm_keyed *b) {
  if (exact || pm_keyed_prefix(a) != pm_keyed_prefix(b)) {
    return pm_keyed_prefix(a) < pm_keyed_prefix(b);
  }
  return before_in_full(m, a->place, b->place);
}

/* ---- Reading the inputs ---- */

/* Moves an input on to its next batch, which may be empty, or to its end. */
static paimon_status advance(pm_key_merge *m, size_t index, paimon_error *err) {
  input *in = &m->inputs[index];
  if (in->following != NULL || in->feed.stream == NULL) {
    pm_release(in->feed.batch);
    in->feed = (pm_feed){in->feed.stream, in->following, 0};
    in->following = NULL;
    m->files[index] = in->following_file;
  } else {
    PM_TRY(pm_feed_advance(&in->feed, err));
    const bool has_origin = in->origin != NULL && pm_feed_left(&in->feed) > 0;
    m->files[index] = has_origin ? in->origin(in->feed.stream) : NULL;
  }
  in->is_incomplete = pm_feed_left(&in->feed) > 0 && m->files[index] != NULL &&
                      pm_could_repeat_keys(m->files[index]);
  return PAIMON_OK;
}

/* How many of the first records of `next` have the last key of `batch`. */
static size_t count_continuing(const pm_key_merge *m, const paimon_vector *batch,
                               const paimon_vector *next) {
  size_t row = 0;
  while (row < next->length && compare_keys(batch, batch->length - 1, next, row, m) == 0) {
    row++;
  }
  return row;
}

/* Replaces `*batch` with a copy that also has the first `count` records of `next`. */
static paimon_status extend(paimon_vector **batch, const paimon_vector *next, size_t count,
                            paimon_error *err) {
  paimon_vector *longer;
  paimon_status status;
  PM_TRY(pm_vector_like(&longer, *batch, (*batch)->length + count, err));
  PM_STEP(pm_vector_append_range(longer, *batch, 0, (*batch)->length, err));
  PM_STEP(pm_vector_append_range(longer, next, 0, count, err));
  pm_release(*batch);
  *batch = pm_retain(longer);

done:
  pm_release(longer);
  return status;
}

/* Reads one more batch of an incomplete input, and moves the records that have the current batch's
 * last key into the current batch. */
static paimon_status complete(const pm_key_merge *m, input *in, paimon_error *err) {
  paimon_vector *next;
  PM_TRY(in->feed.stream->next(&next, in->feed.stream, err));
  if (next == NULL) {
    pm_stream_free(in->feed.stream);
    in->feed.stream = NULL;
    in->is_incomplete = false;
    return PAIMON_OK;
  }
  const size_t count = count_continuing(m, in->feed.batch, next);
  paimon_status status = count > 0 ? extend(&in->feed.batch, next, count, err) : PAIMON_OK;
  if (status == PAIMON_OK && count < next->length) {
    in->is_incomplete = false;
    in->following_file = in->origin(in->feed.stream);
    status = pm_vector_slice(&in->following, next, count, next->length - count, err);
  }
  pm_release(next);
  return status;
}

/* Reads the next batch of each input that has used up its current one. Sets `*starved` if an input
 * that has not ended still has no usable rows, so that no chunk can be made yet. */
static paimon_status refill(pm_key_merge *m, bool *starved, paimon_error *err) {
  for (size_t i = 0; i < m->input_count; i++) {
    input *in = &m->inputs[i];
    if (!in->is_incomplete && pm_feed_left(&in->feed) > 0) {
      continue;
    }
    if (!in->is_incomplete) {
      PM_TRY(advance(m, i, err));
    }
    if (in->is_incomplete) {
      PM_TRY(complete(m, in, err));
    }
    const paimon_vector *batch = m->batches[i] = in->feed.batch;
    if (batch != NULL && (batch->length == 0 || in->is_incomplete)) {
      *starved = true;
    } else if (batch != NULL) {
      in->keys.size = 0;
      PM_ALLOCATED(pm_buffer_extend(&in->keys, batch->length * sizeof(pm_keyed)));
      m->order.prefixes(PM_ITEMS(in->keys, pm_keyed), batch, (uint32_t)i, m->order.context);
    }
  }
  return PAIMON_OK;
}

/* ---- Choosing the records of a chunk ---- */

static int shortest_first(const void *left, const void *right) {
  const list *a = left;
  const list *b = right;
  return a->count != b->count ? PM_ORDER(a->count, b->count)
                              : PM_ORDER(a->items->place.source, b->items->place.source);
}

/* How many of the records do not come after `bound`. */
static size_t count_up_to(const pm_key_merge *m, list records, const pm_keyed *bound) {
  size_t high = records.count;
  /* The last record is tested first, so that the merge makes progress even through a damaged file
   * whose records are out of order. */
  size_t low = high > 0 && before(m, m->exact, bound, &records.items[high - 1]) ? 0 : high;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (before(m, m->exact, bound, &records.items[middle])) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/* How many of the next `count` rows of `in` come before the first that `must_wait` holds for. */
static size_t count_ready(const pm_key_merge *m, const input *in, size_t count) {
  size_t low = 0;
  while (low < count) {
    const size_t middle = low + (count - low) / 2;
    if (m->order.must_wait(in->feed.batch, in->feed.used + middle, m->order.context)) {
      count = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/* The most rows that a chunk takes from one input. A merge by key takes whole batches, so that a
 * key's records stay together. Other merges keep a chunk to about CHUNK_ROWS in total. */
static size_t most_rows_per_input(const pm_key_merge *m) {
  enum { CHUNK_ROWS = 8192, FEWEST_ROWS = 64 };
  size_t open = 0;
  for (size_t i = 0; m->added > 0 && i < m->input_count; i++) {
    open += m->batches[i] != NULL;
  }
  return open <= 1 ? SIZE_MAX : PM_MAX(CHUNK_ROWS / open, (size_t)FEWEST_ROWS);
}

static list unused_rows(const input *in, size_t most) {
  return (list){PM_ITEMS(in->keys, pm_keyed) + in->feed.used,
                PM_MIN(pm_feed_left(&in->feed), most)};
}

/* Takes from each input the list of its records that belong in the chunk, and returns the number of
 * lists that are not empty. */
static size_t take_lists(pm_key_merge *m, bool *waits) {
  const size_t most = most_rows_per_input(m);
  const pm_keyed *bound = NULL;
  for (const input *in = m->inputs; in < m->inputs + m->input_count; in++) {
    if (in->feed.batch != NULL) {
      const list rows = unused_rows(in, most);
      const pm_keyed *last = &rows.items[rows.count - 1];
      bound = bound == NULL || before(m, m->exact, last, bound) ? last : bound;
    }
  }
  size_t count = 0;
  for (input *in = m->inputs; in < m->inputs + m->input_count; in++) {
    if (in->feed.batch == NULL) {
      continue;
    }
    const list rows = unused_rows(in, most);
    const size_t within = count_up_to(m, rows, bound);
    const size_t taken = m->order.must_wait == NULL ? within : count_ready(m, in, within);
    *waits |= taken < within;
    in->feed.used += taken;
    m->lists[count] = (list){rows.items, taken};
    count += taken > 0;
  }
  qsort(m->lists, count, sizeof *m->lists, shortest_first);
  return count;
}

/* ---- Merging the lists ---- */

/* A merge of the lists `a` and `b` that is under way. */
typedef struct pair_merge {
  pm_keyed *to;
  const pm_keyed *a;
  const pm_keyed *b;
  const pm_keyed *a_end;
  const pm_keyed *b_end;
} pair_merge;

static inline void take_one(pair_merge *l, const pm_key_merge *m, bool exact) {
  /* An array is indexed because GCC would turn a conditional expression into a branch, which is
   * often mispredicted here. */
  const pm_keyed *const heads[] = {l->a, l->b};
  const size_t take_b = before(m, exact, l->b, l->a);
  *l->to++ = *heads[take_b];
  l->b += take_b;
  l->a += 1 - take_b;
}

static inline void finish_pair(pair_merge l, const pm_key_merge *m, bool exact) {
  while (l.a < l.a_end && l.b < l.b_end) {
    take_one(&l, m, exact);
  }
  memcpy(l.to, l.a, (size_t)(l.a_end - l.a) * sizeof *l.a);
  memcpy(l.to + (l.a_end - l.a), l.b, (size_t)(l.b_end - l.b) * sizeof *l.b);
}

/* Splits off the start of `rest` as an independent merge: the first `count` records of `b`, and the
 * records of `a` that are not after the following record of `b`. */
static pair_merge split_off(pair_merge *rest, const pm_key_merge *m, size_t count) {
  pair_merge cut = *rest;
  cut.b_end = rest->b += count;
  cut.a_end = rest->a += count_up_to(m, (list){cut.a, (size_t)(cut.a_end - cut.a)}, rest->b);
  rest->to += count + (size_t)(cut.a_end - cut.a);
  return cut;
}

/* How many records can be taken before either list could run out. */
static inline size_t sure_steps(const pair_merge *l) {
  return (size_t)PM_MIN(l->a_end - l->a, l->b_end - l->b);
}

/* Each step of a merge depends on the result of the step before. So the merge is split into three
 * independent parts, whose steps the processor can overlap. */
static void merge_in_thirds(pair_merge last, const pm_key_merge *m) {
  const size_t third = (size_t)(last.b_end - last.b) / 3;
  pair_merge rest = last;
  pair_merge first = split_off(&rest, m, third);
  pair_merge second = split_off(&rest, m, third);
  last = rest;
  for (size_t steps;
       (steps = PM_MIN(sure_steps(&first), PM_MIN(sure_steps(&second), sure_steps(&last)))) > 0;) {
    for (; steps > 0; steps--) {
      take_one(&first, m, true);
      take_one(&second, m, true);
      take_one(&last, m, true);
    }
  }
  finish_pair(first, m, true);
  finish_pair(second, m, true);
  finish_pair(last, m, true);
}

/* Of equal keys, those of `first` come first. */
static void merge_two(pm_keyed *to, const pm_key_merge *m, list first, list second) {
  const pair_merge whole = {to, first.items, second.items, first.items + first.count,
                            second.items + second.count};
  if (m->exact) {
    merge_in_thirds(whole, m);
  } else {
    finish_pair(whole, m, false);
  }
}

/* Merges `count` lists into one, always the two shortest next. As in Huffman coding, these are at
 * the heads of two queues: the original lists, sorted by length, and the merged ones, which only
 * get longer. Returns how many records it writes to `to`; if `to` is NULL, it only counts them. */
static size_t merge_lists(pm_key_merge *m, size_t count, pm_keyed *to) {
  size_t room = 0;
  for (size_t fresh = 0, made = count, end = count; end < 2 * count - 1; end++) {
    list pair[2];
    for (size_t i = 0; i < 2; i++) {
      const bool take_fresh =
          fresh < count && (made == end || m->lists[fresh].count <= m->lists[made].count);
      pair[i] = m->lists[take_fresh ? fresh++ : made++];
    }
    m->lists[end] = (list){to == NULL ? NULL : to + room, pair[0].count + pair[1].count};
    if (to != NULL) {
      merge_two(to + room, m, pair[0], pair[1]);
    }
    room += m->lists[end].count;
  }
  return room;
}

/* Fills the chunk's places and groups from the merged list, and returns the number of groups. */
static inline size_t find_groups(pm_chunk *out, const pm_key_merge *m, bool exact, list all) {
  pm_place *places = out->places;
  uint32_t *starts = out->group_starts;
  size_t groups = 1;
  places[0] = all.items[0].place;
  starts[0] = 0;
  for (size_t i = 1; i < all.count; i++) {
    places[i] = all.items[i].place;
    starts[groups] = (uint32_t)i;
    groups += before(m, exact, &all.items[i - 1], &all.items[i]);
  }
  starts[groups] = (uint32_t)all.count;
  return groups;
}

paimon_status pm_key_merge_next(pm_chunk *out, pm_key_merge *merge, paimon_error *err) {
  bool starved = false;
  *out = (pm_chunk){
      .batches = merge->batches, .files = merge->files, .stream_count = merge->input_count};
  PM_TRY(refill(merge, &starved, err));
  const size_t count = starved ? 0 : take_lists(merge, &out->waits);
  if (count == 0) {
    out->at_end = !starved && !out->waits;
    return PAIMON_OK;
  }
  if (!pm_buffer_reserve(&merge->merged, merge_lists(merge, count, NULL) * sizeof(pm_keyed))) {
    return pm_no_memory(err);
  }
  merge_lists(merge, count, PM_ITEMS(merge->merged, pm_keyed));
  const list all = merge->lists[2 * count - 2];
  if (!pm_buffer_reserve(&merge->places, all.count * sizeof(pm_place)) ||
      !pm_buffer_reserve(&merge->group_starts, (all.count + 1) * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  out->places = PM_ITEMS(merge->places, pm_place);
  out->group_starts = PM_ITEMS(merge->group_starts, uint32_t);
  out->count = all.count;
  out->group_count =
      merge->exact ? find_groups(out, merge, true, all) : find_groups(out, merge, false, all);
  out->one_source = count == 1;
  return PAIMON_OK;
}

paimon_status pm_key_merge_column(paimon_vector **out, pm_key_merge *merge, size_t position,
                                  const pm_place *places, size_t count, paimon_error *err) {
  for (size_t i = 0; i < merge->input_count; i++) {
    merge->columns[i] = merge->batches[i] == NULL ? NULL : merge->batches[i]->children[position];
  }
  if (merge->columns[places->source]->dictionary == NULL) {
    return pm_vector_interleave(out, merge->columns, merge->input_count, places, count, err);
  }
  const size_t size = (position + 1) * sizeof(pm_recoder);
  pm_buffer_zeros(&merge->recoders, size - PM_MIN(merge->recoders.size, size));
  PM_TRY(pm_buffer_check(&merge->recoders, err));
  return pm_recoder_interleave(out, &PM_ITEMS(merge->recoders, pm_recoder)[position],
                               merge->columns, merge->input_count, places, count, err);
}

paimon_status pm_key_merge_fill(paimon_vector *batch, pm_key_merge *merge, const pm_place *places,
                                bool consecutive, paimon_error *err) {
  for (size_t i = 0; i < batch->child_count; i++) {
    paimon_vector **column = &batch->children[i];
    if (*column == NULL && consecutive) {
      PM_TRY(pm_vector_slice(column, merge->batches[places->source]->children[i], places->row,
                             batch->length, err));
    } else if (*column == NULL) {
      PM_TRY(pm_key_merge_column(column, merge, i, places, batch->length, err));
    }
  }
  return PAIMON_OK;
}
