/* A chunk ends at the smallest of the streams' last buffered keys, so no later record can belong
 * in it. Its records are merged two lists at a time, shortest first, which makes the usual shape,
 * one large run and a few small ones, cost little more than one pass over the large run. */
#include "engine/read/merge/key_merge.h"

#include "engine/merge/key_prefix.h"
#include "engine/read/file/file_stream.h"
#include "engine/read/order/backward_stream.h"
#include "engine/scan/repeats.h"

typedef struct input {
  pm_feed feed;
  pm_stream_origin origin;
  pm_buffer keys; /* A pm_keyed for each row of the batch. */
  /* A file that repeats keys may go on with a batch's last key in its next batch. That one is then
   * fetched first, and the records of that key are moved over. */
  bool is_incomplete;
  paimon_vector *following; /* What is left of the next batch, or NULL. */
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
  size_t *key; /* Positions in a batch. */
  size_t key_count;
  size_t prefix_columns;
  bool exact;
  bool backward;
  const paimon_vector **batches;
  const pm_live_file **files;
  const paimon_vector **columns;
  list *lists; /* Room for one for each input, and for each merge of two. */
  pm_buffer merged;
  pm_buffer places;
  pm_buffer group_starts;
};

static paimon_status init(pm_key_merge *m, const pm_read *read, size_t count, paimon_error *err) {
  const pm_schema *schema = read->store->schema;
  PM_ALLOCATED(m->inputs = PM_NEW(&m->arena, input, count));
  m->input_count = count;
  PM_ALLOCATED(m->batches = PM_NEW(&m->arena, const paimon_vector *, count));
  PM_ALLOCATED(m->files = PM_NEW(&m->arena, const pm_live_file *, count));
  PM_ALLOCATED(m->columns = PM_NEW(&m->arena, const paimon_vector *, count));
  PM_ALLOCATED(m->lists = PM_NEW(&m->arena, list, 2 * count));
  PM_ALLOCATED(m->key = PM_NEW(&m->arena, size_t, schema->key.count));
  for (; m->key_count < schema->key.count; m->key_count++) {
    m->key[m->key_count] = pm_read_position(read, schema->key.items[m->key_count]);
  }
  const bool nullable = pm_opt_is(&read->store->options, PM_OPT_PRIMARY_KEY_NULLABLE, "true");
  m->backward = read->backward;
  for (size_t i = 0; i < count; i++) {
    m->inputs[i].origin = m->backward ? pm_backward_stream_origin : pm_file_stream_origin;
  }
  m->prefix_columns = nullable ? 0 : m->key_count;
  m->exact = !nullable && pm_key_prefix_is_exact(schema->key_row);
  return PAIMON_OK;
}

paimon_status pm_key_merge_new(pm_key_merge **out, const pm_read *read, size_t count,
                               paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  const paimon_status status = init(*out, read, count, err);
  if (status != PAIMON_OK) {
    pm_key_merge_free(*out);
    *out = NULL;
  }
  return status;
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
  pm_buffer_release(&merge->merged);
  pm_buffer_release(&merge->places);
  pm_buffer_release(&merge->group_starts);
  pm_arena_release(&merge->arena);
  free(merge);
}

static int compare_whole(const pm_key_merge *m, pm_place a, pm_place b) {
  int order = 0;
  for (size_t i = 0; order == 0 && i < m->key_count; i++) {
    order = pm_vector_compare(m->batches[a.source]->children[m->key[i]], a.row,
                              m->batches[b.source]->children[m->key[i]], b.row);
  }
  return m->backward ? -order : order;
}

static inline bool before(const pm_key_merge *m, bool exact, const pm_keyed *a, const pm_keyed *b) {
  if (exact || pm_keyed_prefix(a) != pm_keyed_prefix(b)) {
    return pm_keyed_prefix(a) < pm_keyed_prefix(b);
  }
  return compare_whole(m, a->place, b->place) < 0;
}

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
    m->files[index] = pm_feed_left(&in->feed) > 0 ? in->origin(in->feed.stream) : NULL;
  }
  in->is_incomplete = pm_feed_left(&in->feed) > 0 && m->files[index] != NULL &&
                      pm_could_repeat_keys(m->files[index]);
  return PAIMON_OK;
}

/* How many of the first records of `next` have the last key of `batch`. */
static size_t count_continuing(const pm_key_merge *m, const paimon_vector *batch,
                               const paimon_vector *next) {
  for (size_t row = 0; row < next->length; row++) {
    for (size_t i = 0; i < m->key_count; i++) {
      if (pm_vector_compare(batch->children[m->key[i]], batch->length - 1,
                            next->children[m->key[i]], row) != 0) {
        return row;
      }
    }
  }
  return next->length;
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

/* Takes one step towards having all records of the batch's last key in the batch. */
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

/* Gives every stream that is not at its end some rows, or sets `*starved`. */
static paimon_status refill(pm_key_merge *m, bool *starved, paimon_error *err) {
  for (size_t i = 0; i < m->input_count; i++) {
    input *in = &m->inputs[i];
    if (!in->is_incomplete && pm_feed_left(&in->feed) > 0) {
      continue;
    }
    PM_TRY(in->is_incomplete ? PAIMON_OK : advance(m, i, err));
    PM_TRY(in->is_incomplete ? complete(m, in, err) : PAIMON_OK);
    const paimon_vector *batch = m->batches[i] = in->feed.batch;
    if (batch != NULL && (batch->length == 0 || in->is_incomplete)) {
      *starved = true;
    } else if (batch != NULL) {
      in->keys.size = 0;
      PM_ALLOCATED(pm_buffer_extend(&in->keys, batch->length * sizeof(pm_keyed)));
      pm_key_prefixes(PM_ITEMS(in->keys, pm_keyed), batch, m->key, m->prefix_columns, (uint32_t)i);
      for (size_t row = 0; m->backward && row < batch->length; row++) {
        pm_keyed *keyed = PM_ITEMS(in->keys, pm_keyed) + row;
        *keyed = (pm_keyed){~keyed->high, ~keyed->low, keyed->place};
      }
    }
  }
  return PAIMON_OK;
}

static int shortest_first(const void *left, const void *right) {
  const list *a = left;
  const list *b = right;
  return a->count != b->count ? PM_ORDER(a->count, b->count)
                              : PM_ORDER(a->items->place.source, b->items->place.source);
}

/* How many records are not after `bound`. */
static size_t count_up_to(const pm_key_merge *m, list records, const pm_keyed *bound) {
  size_t high = records.count;
  /* Testing the last record first also ensures progress through a file that is out of order. */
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

/* Takes from each stream its records up to the chunk's last key; returns the number of lists. */
static size_t take_lists(pm_key_merge *m) {
  const pm_keyed *bound = NULL;
  for (const input *in = m->inputs; in < m->inputs + m->input_count; in++) {
    if (in->feed.batch != NULL) {
      const pm_keyed *last = PM_ITEMS(in->keys, pm_keyed) + in->feed.batch->length - 1;
      bound = bound == NULL || before(m, m->exact, last, bound) ? last : bound;
    }
  }
  size_t count = 0;
  for (input *in = m->inputs; in < m->inputs + m->input_count; in++) {
    if (in->feed.batch == NULL) {
      continue;
    }
    const pm_keyed *rest = PM_ITEMS(in->keys, pm_keyed) + in->feed.used;
    const size_t taken = count_up_to(m, (list){rest, pm_feed_left(&in->feed)}, bound);
    in->feed.used += taken;
    m->lists[count] = (list){rest, taken};
    count += taken > 0;
  }
  qsort(m->lists, count, sizeof *m->lists, shortest_first);
  return count;
}

/* A merge of two lists that is under way. */
typedef struct lane {
  pm_keyed *to;
  const pm_keyed *a;
  const pm_keyed *b;
  const pm_keyed *a_end;
  const pm_keyed *b_end;
} lane;

static inline void take_one(lane *l, const pm_key_merge *m, bool exact) {
  /* GCC would turn a conditional expression into a branch, which is often mispredicted. */
  const pm_keyed *const heads[] = {l->a, l->b};
  const size_t take_b = before(m, exact, l->b, l->a);
  *l->to++ = *heads[take_b];
  l->b += take_b;
  l->a += 1 - take_b;
}

static inline void finish_lane(lane l, const pm_key_merge *m, bool exact) {
  while (l.a < l.a_end && l.b < l.b_end) {
    take_one(&l, m, exact);
  }
  memcpy(l.to, l.a, (size_t)(l.a_end - l.a) * sizeof *l.a);
  memcpy(l.to + (l.a_end - l.a), l.b, (size_t)(l.b_end - l.b) * sizeof *l.b);
}

/* Takes from `rest` its first `count` records of b, and those of a that are not after the next. */
static lane cut_lane(lane *rest, const pm_key_merge *m, size_t count) {
  lane cut = *rest;
  cut.b_end = rest->b += count;
  cut.a_end = rest->a += count_up_to(m, (list){cut.a, (size_t)(cut.a_end - cut.a)}, rest->b);
  rest->to += count + (size_t)(cut.a_end - cut.a);
  return cut;
}

static inline size_t sure_steps(const lane *l) {
  return (size_t)PM_MIN(l->a_end - l->a, l->b_end - l->b);
}

/* Each step has to wait for the one before, so three parts of the merge take theirs in turn. */
static void merge_in_lanes(lane last, const pm_key_merge *m) {
  const size_t third = (size_t)(last.b_end - last.b) / 3;
  lane rest = last;
  lane first = cut_lane(&rest, m, third);
  lane second = cut_lane(&rest, m, third);
  last = rest;
  for (size_t steps;
       (steps = PM_MIN(sure_steps(&first), PM_MIN(sure_steps(&second), sure_steps(&last)))) > 0;) {
    for (; steps > 0; steps--) {
      take_one(&first, m, true);
      take_one(&second, m, true);
      take_one(&last, m, true);
    }
  }
  finish_lane(first, m, true);
  finish_lane(second, m, true);
  finish_lane(last, m, true);
}

/* Of equal keys, those of `first` come first. */
static void merge_two(pm_keyed *to, const pm_key_merge *m, list first, list second) {
  const lane whole = {to, first.items, second.items, first.items + first.count,
                      second.items + second.count};
  if (m->exact) {
    merge_in_lanes(whole, m);
  } else {
    finish_lane(whole, m, false);
  }
}

/* Huffman's two queues: the sorted lists, and the results of merges, which only get longer. With a
 * NULL `to` it only adds up the room that they need. */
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
  const size_t count = starved ? 0 : take_lists(merge);
  if (count == 0) {
    out->at_end = !starved;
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
  return pm_vector_interleave(out, merge->columns, merge->input_count, places, count, err);
}
