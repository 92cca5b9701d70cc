/* The operator that keeps frames in memory, and the source that pushes them again. */
#include "engine/base/os/thread.h"
#include "engine/exec/source.h"

enum {
  /* Frames share dictionaries, so a dictionary is not counted again while it is among this many
   * that were counted last. */
  REMEMBERED_DICTIONARIES = 64,
  /* This much is granted even if the budget is used up. */
  LEAST_BYTES = 1 << 20,
  ROWS_WORTH_THREADS = 1 << 15,
};

typedef struct kept_frame {
  paimon_vector *frame;
  uint64_t sequence;
  size_t arrival; /* Orders the frames that have the same sequence. */
} kept_frame;

typedef struct collector {
  pm_operator base;
  const pm_exec *exec;
  pm_variables kept;
  size_t most_bytes;

  pm_mutex lock;    /* Guards what follows. */
  pm_buffer frames; /* Of kept_frame. */
  pm_buffer sorted; /* Has room for a pointer to each frame. pm_collect_frames fills it. */
  bool is_sorted;
  size_t rows;
  size_t bytes;
  paimon_reservation reservation;
  const paimon_vector *dictionaries[REMEMBERED_DICTIONARIES];
  size_t dictionaries_counted;
} collector;

static size_t count_dictionary(collector *c, const paimon_vector *dictionary) {
  for (size_t i = 0; i < REMEMBERED_DICTIONARIES; i++) {
    if (c->dictionaries[i] == dictionary) {
      return 0;
    }
  }
  c->dictionaries[c->dictionaries_counted++ % REMEMBERED_DICTIONARIES] = dictionary;
  return pm_vector_size(dictionary);
}

/* Takes over `frame`, even on failure. The caller holds the lock. */
static paimon_status keep(collector *c, paimon_vector *frame, uint64_t sequence,
                          paimon_error *err) {
  kept_frame *kept = pm_buffer_extend(&c->sorted, sizeof frame) == NULL
                         ? NULL
                         : pm_buffer_extend(&c->frames, sizeof *kept);
  if (kept == NULL) {
    pm_release(frame);
    return pm_no_memory(err);
  }
  *kept = (kept_frame){frame, sequence, c->frames.size};
  c->is_sorted = false;
  c->rows += frame->length;
  c->bytes += sizeof *kept + sizeof *frame + frame->child_count * sizeof frame;
  for (size_t i = 0; i < c->kept.count; i++) {
    const paimon_vector *column = frame->children[c->kept.items[i]];
    c->bytes += pm_vector_size(column);
    c->bytes += column->dictionary != NULL ? count_dictionary(c, column->dictionary) : 0;
  }
  if (c->bytes > c->most_bytes ||
      paimon_reservation_resize(&c->reservation, LEAST_BYTES, c->bytes) < c->bytes) {
    return pm_unsupported(err, "the rows that the query must keep do not fit in memory");
  }
  return PAIMON_OK;
}

/* A vector that borrows its values would keep a whole page alive, which the budget cannot see. So
 * such a vector is copied. The caller releases `*out`, even on failure. */
static paimon_status own_column(paimon_vector **out, const paimon_vector *column,
                                paimon_error *err) {
  if (column->lender == NULL) {
    *out = pm_retain(column);
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_like(out, column, column->length, err));
  return pm_vector_append_range(*out, column, 0, column->length, err);
}

static paimon_status collect_push(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                                  paimon_error *err) {
  collector *c = (collector *)self;
  paimon_vector *copy;
  PM_TRY(pm_batch_new(&copy, c->exec->width, frame->length, err));
  for (size_t i = 0; i < c->kept.count; i++) {
    const size_t variable = c->kept.items[i];
    PM_TRY(pm_release_if_failed(
        &copy, own_column(&copy->children[variable], frame->children[variable], err)));
  }
  pm_lock(&c->lock);
  const paimon_status status = keep(c, copy, sender.sequence, err);
  pm_unlock(&c->lock);
  return status;
}

static void collect_free(pm_operator *self) {
  collector *c = (collector *)self;
  for (size_t i = 0; i < PM_ITEM_COUNT(c->frames, kept_frame); i++) {
    pm_release(PM_ITEMS(c->frames, kept_frame)[i].frame);
  }
  pm_buffer_release(&c->frames);
  pm_buffer_release(&c->sorted);
  paimon_reservation_release(&c->reservation);
  pm_mutex_destroy(&c->lock);
  free(c);
}

paimon_status pm_collect_new(pm_operator **out, const pm_exec *exec, pm_variables kept,
                             size_t most_bytes, paimon_error *err) {
  collector *c = calloc(1, sizeof *c);
  *out = (pm_operator *)c;
  PM_ALLOCATED(c);
  c->base = (pm_operator){collect_push, collect_free};
  c->exec = exec;
  c->kept = kept;
  c->most_bytes = most_bytes;
  c->reservation = paimon_reservation_of(exec->budget);
  pm_mutex_init(&c->lock);
  return PAIMON_OK;
}

static int in_source_order(const void *left, const void *right) {
  const kept_frame *a = left;
  const kept_frame *b = right;
  return a->sequence != b->sequence ? PM_ORDER(a->sequence, b->sequence)
                                    : PM_ORDER(a->arrival, b->arrival);
}

size_t pm_collect_frames(paimon_vector *const **out, pm_operator *collect) {
  collector *c = (collector *)collect;
  kept_frame *frames = PM_ITEMS(c->frames, kept_frame);
  paimon_vector **sorted = PM_ITEMS(c->sorted, paimon_vector *);
  const size_t count = PM_ITEM_COUNT(c->frames, kept_frame);
  if (!c->is_sorted && count > 0) {
    qsort(frames, count, sizeof *frames, in_source_order);
    for (size_t i = 0; i < count; i++) {
      sorted[i] = frames[i].frame;
    }
    c->is_sorted = true;
  }
  *out = sorted;
  return count;
}

size_t pm_collect_rows(const pm_operator *collect) {
  return ((const collector *)collect)->rows;
}

typedef struct replay {
  paimon_vector *const *frames;
  pm_operator *next;
} replay;

static paimon_status push_frame(void *context, size_t index, size_t slot, paimon_error *err) {
  const replay *r = context;
  return r->next->push(r->next, r->frames[index], (pm_sender){slot, index}, err);
}

paimon_status pm_push_collected(const pm_exec *exec, pm_operator *collect, pm_operator *next,
                                paimon_error *err) {
  replay r = {.next = next};
  const pm_loop loop = {.run = push_frame,
                        .context = &r,
                        .count = pm_collect_frames(&r.frames, collect),
                        .slots = pm_collect_rows(collect) < ROWS_WORTH_THREADS ? 1 : exec->slots};
  const pm_interrupt *before = pm_io_watch(&exec->interrupt);
  const paimon_status status = pm_parallel_for(NULL, loop, err);
  pm_io_watch(before);
  return status;
}
