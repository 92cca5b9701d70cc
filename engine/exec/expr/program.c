/* Runs steps, and lends them vectors. A few vectors serve all the steps of a program, frame after
 * frame, so they stay in the processor's cache and cost no allocation. */
#include "engine/exec/expr/program.h"

/* ---- Lending vectors ---- */

static paimon_status hold(pm_program *program, const paimon_vector *vector, paimon_error *err) {
  PM_TRY(pm_buffer_push(&program->held, &vector, sizeof vector, err));
  pm_retain(vector);
  return PAIMON_OK;
}

void pm_program_give_back(pm_program *program, size_t mark) {
  while (program->held.size > mark) {
    program->held.size -= sizeof(paimon_vector *);
    pm_release(PM_ITEMS(program->held, paimon_vector *)[PM_ITEM_COUNT(program->held, void *)]);
  }
}

static bool is_free(const paimon_vector *pooled) {
  return atomic_load_explicit(&pooled->object.owners, memory_order_acquire) == 1;
}

/* Empties a vector but keeps the memory for its values. */
static void empty_vector(paimon_vector *vector) {
  free(vector->validity);
  pm_release(vector->dictionary);
  vector->validity = NULL;
  vector->dictionary = NULL;
  vector->length = 0;
  vector->bytes.size = 0;
}

static paimon_status find_vector(paimon_vector **out, pm_program *program, paimon_layout layout,
                                 size_t capacity, paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(program->pool, paimon_vector *); i++) {
    *out = PM_ITEMS(program->pool, paimon_vector *)[i];
    /* A later operator may keep the vector, so it must not be much larger than is needed. */
    if ((*out)->layout == layout && (*out)->capacity <= 2 * capacity + 64 && is_free(*out)) {
      empty_vector(*out);
      return pm_vector_reserve(*out, capacity, err);
    }
  }
  PM_TRY(pm_vector_new(out, layout, 0, capacity, err));
  return pm_release_if_failed(out, pm_buffer_push(&program->pool, out, sizeof *out, err));
}

paimon_status pm_program_vector(paimon_vector **out, pm_program *program, paimon_layout layout,
                                size_t length, paimon_error *err) {
  PM_TRY(find_vector(out, program, layout, length, err));
  (*out)->length = length;
  if (layout == PAIMON_LAYOUT_BYTES) {
    PM_VALUES(*out, int32_t)[0] = 0;
  }
  return hold(program, *out, err);
}

paimon_status pm_program_mask(paimon_vector **out, pm_program *program, bool value, size_t length,
                              paimon_error *err) {
  PM_TRY(pm_program_vector(out, program, PAIMON_LAYOUT_INT8, length, err));
  memset((*out)->values, value, length);
  return PAIMON_OK;
}

paimon_status pm_program_take(const paimon_vector **out, pm_program *program,
                              const paimon_vector *from, const uint32_t *rows, size_t count,
                              paimon_error *err) {
  paimon_vector *taken;
  PM_TRY(pm_program_vector(&taken, program, from->layout, count, err));
  taken->length = 0;
  taken->dictionary = pm_retain(from->dictionary);
  *out = taken;
  return pm_vector_append_rows(taken, from, rows, count, err);
}

paimon_status pm_program_widen(const paimon_vector **vector, pm_program *program,
                               paimon_error *err) {
  const paimon_vector *from = *vector;
  if (from->layout >= PAIMON_LAYOUT_INT64) {
    return PAIMON_OK;
  }
  paimon_vector *wide;
  PM_TRY(pm_program_vector(&wide, program, PAIMON_LAYOUT_INT64, from->length, err));
  program->arithmetic->widen(wide->values, from->values, pm_layout_width(from->layout),
                             from->length);
  *vector = wide;
  return pm_inherit_nulls(wide, from, err);
}

/* ---- Programs and frames ---- */

void pm_program_init(pm_program *program, size_t memory) {
  /* The most is enough for seven years of hours. */
  enum { FEWEST_CACHED = 1 << 12, MOST_CACHED = 1 << 16, MEMORY_PER_RESULT = 2048 };
  const size_t cached = PM_MIN(memory / MEMORY_PER_RESULT, (size_t)MOST_CACHED);
  *program = (pm_program){.kernels = pm_best_kernels(),
                          .arithmetic = pm_best_arithmetic(),
                          .most_cached = PM_MAX(cached, (size_t)FEWEST_CACHED)};
}

void pm_program_release(pm_program *program) {
  pm_program_end_frame(program);
  for (size_t i = 0; i < PM_ITEM_COUNT(program->pool, paimon_vector *); i++) {
    pm_release(PM_ITEMS(program->pool, paimon_vector *)[i]);
  }
  pm_buffer_release(&program->pool);
  pm_buffer_release(&program->held);
  pm_buffer_release(&program->shared);
  pm_map_release(&program->steps);
  pm_arena_release(&program->arena);
}

pm_row_set pm_program_begin_frame(pm_program *program, const paimon_vector *frame) {
  return (pm_row_set){
      .program = program, .frame = frame, .count = frame->length, .id = ++program->last_row_set};
}

void pm_program_end_frame(pm_program *program) {
  pm_program_give_back(program, 0);
  for (size_t i = 0; i < PM_ITEM_COUNT(program->shared, pm_step *); i++) {
    pm_step *step = PM_ITEMS(program->shared, pm_step *)[i];
    pm_release(step->result);
    step->result = NULL;
  }
  program->shared.size = 0;

  /* A vector that a later operator has retained leaves the pool. */
  paimon_vector **pool = PM_ITEMS(program->pool, paimon_vector *);
  size_t kept = 0;
  for (size_t i = 0; i < PM_ITEM_COUNT(program->pool, paimon_vector *); i++) {
    if (is_free(pool[i])) {
      empty_vector(pool[i]);
      pool[kept++] = pool[i];
    } else {
      pm_release(pool[i]);
    }
  }
  program->pool.size = kept * sizeof *pool;
}

/* ---- Running steps ---- */

static bool has_result(const pm_step *step, const pm_row_set *rows) {
  return step->result != NULL && step->result_id == rows->id;
}

static paimon_status keep_result(pm_step *step, const pm_row_set *rows, const paimon_vector *result,
                                 paimon_error *err) {
  if (step->result == NULL) {
    PM_TRY(pm_buffer_push(&rows->program->shared, &step, sizeof step, err));
  }
  pm_retain(result);
  pm_release(step->result);
  step->result = result;
  step->result_id = rows->id;
  return PAIMON_OK;
}

paimon_status pm_step_run(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                          paimon_error *err) {
  pm_program *program = rows->program;
  if (has_result(step, rows)) {
    *out = step->result;
    return hold(program, *out, err);
  }
  const size_t mark = pm_program_mark(program);
  const size_t slow_runs = program->slow_runs;
  PM_TRY(step->run(out, step, rows, err));
  step->was_slow = program->slow_runs != slow_runs;
  if (step->uses > 1) {
    PM_TRY(keep_result(step, rows, *out, err));
  }
  pm_retain(*out);
  pm_program_give_back(program, mark);
  const paimon_status status = hold(program, *out, err);
  pm_release(*out);
  return status;
}

/* Runs a step on just the rows of the mask, and moves its values back to those rows. */
static paimon_status run_selected(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                  const uint8_t *mask, bool is_exact, paimon_error *err) {
  pm_program *program = rows->program;
  paimon_vector *list;
  paimon_vector *places;
  PM_TRY(pm_program_vector(&list, program, PAIMON_LAYOUT_INT32, rows->count + 8, err));
  PM_TRY(pm_program_vector(&places, program, PAIMON_LAYOUT_INT32, rows->count, err));
  uint32_t *selected = list->values;
  uint32_t *place = places->values;
  const size_t count = program->kernels->select(selected, mask, rows->count, 0);
  memset(place, 0, rows->count * sizeof *place);
  for (size_t i = 0; i < count; i++) {
    place[selected[i]] = (uint32_t)i;
  }
  for (size_t i = 0; rows->list != NULL && i < count; i++) {
    selected[i] = rows->list[selected[i]];
  }
  const pm_row_set subset = {program, rows->frame, selected, count, ++program->last_row_set,
                             is_exact};
  const paimon_vector *values;
  PM_TRY(pm_step_run(&values, step, &subset, err));
  return pm_program_take(out, program, values, place, rows->count, err);
}

paimon_status pm_step_run_where(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                const uint8_t *mask, size_t count, paimon_error *err) {
  if (count == rows->count || has_result(step, rows)) {
    return pm_step_run(out, step, rows, err);
  }
  /* Selecting rows costs more than running a few vectorized loops on all of them. */
  if (rows->is_exact || (step->was_slow && count <= rows->count / 2)) {
    return run_selected(out, step, rows, mask, rows->is_exact, err);
  }
  const paimon_status status = pm_step_run(out, step, rows, err);
  /* The decline may have come from a row that is not wanted. The second try is exact throughout,
   * or nested steps would each try twice again. */
  return status == PAIMON_UNSUPPORTED ? run_selected(out, step, rows, mask, true, err) : status;
}

/* ---- NULLs ---- */

paimon_status pm_inherit_nulls(paimon_vector *to, const paimon_vector *from, paimon_error *err) {
  if (from->validity == NULL) {
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_need_validity(to, err));
  uint8_t *restrict bits = to->validity;
  const uint8_t *restrict other = from->validity;
  const size_t size = (to->length + 7) / 8;
  for (size_t i = 0; i < size; i++) {
    bits[i] &= other[i];
  }
  return PAIMON_OK;
}

paimon_status pm_set_nulls_where(paimon_vector *to, const uint8_t *mask, const uint8_t *unless,
                                 paimon_error *err) {
  PM_TRY(pm_vector_need_validity(to, err));
  uint8_t *bits = to->validity;
  const size_t size = (to->length + 7) / 8;
  for (size_t i = 0; i < size; i++) {
    bits[i] &= (uint8_t)~pm_mask_bits(mask + 8 * i) | (unless != NULL ? unless[i] : 0);
  }
  if (to->length % 8 != 0) {
    bits[size - 1] |= (uint8_t)(0xFF << to->length % 8);
  }
  return PAIMON_OK;
}

#define ZERO_NULLS(type)                                                               \
  for (; nulls != 0; nulls &= nulls - 1) {                                             \
    memset(PM_VALUES(vector, type) + start + __builtin_ctzll(nulls), 0, sizeof(type)); \
  }

void pm_zero_nulls(paimon_vector *vector) {
  if (vector->validity == NULL) {
    return;
  }
  const size_t width = pm_layout_width(vector->layout);
  if (width == 1) {
    pm_best_kernels()->set_nulls(vector->values, vector->validity, vector->length, false);
    return;
  }
  for (size_t start = 0; start < vector->length; start += 64) {
    uint64_t nulls = ~pm_load_le64(vector->validity + start / 8);
    if (vector->length - start < 64) {
      nulls &= (UINT64_C(1) << (vector->length - start)) - 1;
    }
    PM_FOR_WIDTH(width, ZERO_NULLS)
  }
}
