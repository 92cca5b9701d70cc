/* A pass keeps the first rows of those that earlier passes did not give. What it holds stays in the
 * order of reading, so a row's position breaks ties. */
#include "engine/read/order/sort_stream.h"

enum { BATCH_ROWS = 4096 };

/* One row, and its number among those of a pass. */
typedef struct mark {
  paimon_vector *row; /* NULL if there is none. */
  int64_t number;
} mark;

typedef struct sort_stream {
  pm_stream stream;
  const pm_order *order;
  size_t memory;
  pm_stream_opener open;
  void *context;

  pm_stream *pass; /* NULL between passes. */
  int64_t seen;
  mark after; /* The last row of the previous pass. */
  mark until; /* The last row of this one, once memory has run out. */
  paimon_vector *rows;
  pm_buffer numbers; /* An int64_t for each of `rows`. */
  pm_buffer picks;   /* Of uint32_t. After a pass, the positions of `rows` in order. */
  size_t given;
  bool finished; /* No pass is left to start. */
} sort_stream;

static int by_order(const void *left, const void *right, void *stream) {
  const sort_stream *s = stream;
  const uint32_t a = *(const uint32_t *)left;
  const uint32_t b = *(const uint32_t *)right;
  const int order = pm_order_compare(s->order, s->rows, a, s->rows, b);
  return order != 0 ? order : PM_ORDER(a, b);
}

static int by_position(const void *left, const void *right) {
  return PM_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static paimon_status sort(sort_stream *s, paimon_error *err) {
  const size_t count = s->rows->length;
  if (!pm_buffer_reserve(&s->picks, count * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  for (size_t i = 0; i < count; i++) {
    PM_ITEMS(s->picks, uint32_t)[i] = (uint32_t)i;
  }
  qsort_r(s->picks.data, count, sizeof(uint32_t), by_order, s);
  return PAIMON_OK;
}

/* Gives up the later half of the rows, which a later pass will find again. */
static paimon_status halve(sort_stream *s, paimon_error *err) {
  PM_TRY(sort(s, err));
  uint32_t *picks = PM_ITEMS(s->picks, uint32_t);
  int64_t *numbers = PM_ITEMS(s->numbers, int64_t);
  const size_t count = (s->rows->length + 1) / 2;
  pm_release(s->until.row);
  s->until = (mark){NULL, numbers[picks[count - 1]]};
  PM_TRY(pm_vector_take(&s->until.row, s->rows, &picks[count - 1], 1, err));
  qsort(picks, count, sizeof *picks, by_position);
  paimon_vector *kept;
  PM_TRY(pm_vector_take(&kept, s->rows, picks, count, err));
  pm_release(s->rows);
  s->rows = kept;
  for (size_t i = 0; i < count; i++) {
    numbers[i] = numbers[picks[i]];
  }
  s->numbers.size = count * sizeof *numbers;
  return PAIMON_OK;
}

static bool follows(const sort_stream *s, const paimon_vector *batch, size_t row, mark m) {
  const int order = pm_order_compare(s->order, batch, row, m.row, 0);
  return order != 0 ? order > 0 : s->seen > m.number;
}

static paimon_status consider(sort_stream *s, const paimon_vector *batch, paimon_error *err) {
  if (!pm_buffer_reserve(&s->picks, batch->length * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  size_t count = 0;
  for (size_t row = 0; row < batch->length; row++, s->seen++) {
    if ((s->after.row == NULL || follows(s, batch, row, s->after)) &&
        (s->until.row == NULL || !follows(s, batch, row, s->until))) {
      PM_ITEMS(s->picks, uint32_t)[count++] = (uint32_t)row;
      pm_buffer_append(&s->numbers, &s->seen, sizeof s->seen);
    }
  }
  PM_TRY(pm_buffer_check(&s->numbers, err));
  if (count == 0) {
    return PAIMON_OK;
  }
  PM_TRY(s->rows == NULL ? pm_vector_like(&s->rows, batch, count, err) : PAIMON_OK);
  PM_TRY(pm_vector_append_rows(s->rows, batch, PM_ITEMS(s->picks, uint32_t), count, err));
  return pm_vector_size(s->rows) + s->numbers.size > s->memory ? halve(s, err) : PAIMON_OK;
}

static paimon_status read_on(sort_stream *s, paimon_error *err) {
  paimon_vector *batch;
  PM_TRY(s->pass->next(&batch, s->pass, err));
  if (batch != NULL) {
    const paimon_status status = consider(s, batch, err);
    pm_release(batch);
    return status;
  }
  pm_stream_free(s->pass);
  s->pass = NULL;
  pm_release(s->after.row);
  s->after = s->until;
  s->until = (mark){0};
  s->finished = s->after.row == NULL;
  return s->rows == NULL ? PAIMON_OK : sort(s, err);
}

static paimon_status give(paimon_vector **out, sort_stream *s, paimon_error *err) {
  const size_t count = PM_MIN(s->rows->length - s->given, (size_t)BATCH_ROWS);
  PM_TRY(pm_vector_take(out, s->rows, PM_ITEMS(s->picks, uint32_t) + s->given, count, err));
  s->given += count;
  if (s->given == s->rows->length) {
    pm_release(s->rows);
    s->rows = NULL;
    s->given = s->numbers.size = 0;
    s->seen = 0;
  }
  return PAIMON_OK;
}

static paimon_status sort_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  sort_stream *s = (sort_stream *)stream;
  *out = NULL;
  if (s->pass == NULL && s->rows != NULL) {
    return give(out, s, err);
  }
  if (s->finished) {
    return PAIMON_OK;
  }
  PM_TRY(s->pass == NULL ? s->open(&s->pass, s->context, err) : read_on(s, err));
  return pm_batch_new(out, 0, 0, err);
}

static void sort_free(pm_stream *stream) {
  sort_stream *s = (sort_stream *)stream;
  pm_stream_free(s->pass);
  pm_release(s->after.row);
  pm_release(s->until.row);
  pm_release(s->rows);
  pm_buffer_release(&s->numbers);
  pm_buffer_release(&s->picks);
  free(s);
}

paimon_status pm_sort_stream_new(pm_stream **out, const pm_order *order, size_t memory,
                                 pm_stream_opener open, void *context, paimon_error *err) {
  enum { LEAST_MEMORY = 64 << 10, MOST_MEMORY = 1 << 30 }; /* A column's offsets have 31 bits. */
  sort_stream *s = malloc(sizeof *s);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  *s = (sort_stream){.stream = {.next = sort_next, .free = sort_free},
                     .order = order,
                     .memory = PM_MIN(PM_MAX(memory, (size_t)LEAST_MEMORY), (size_t)MOST_MEMORY),
                     .open = open,
                     .context = context};
  return PAIMON_OK;
}
