/* The first variables of a pass's frames are the columns that it reads. The sort operator compares
 * only the layouts of its domains, so a key in another form gets further variables as its terms. */
#include "engine/exec/order/pass.h"

#include "engine/exec/order/key_lists.h"
#include "engine/exec/source.h"
#include "engine/read/read_builder.h"

struct pm_pass {
  pm_operator op; /* Adds the terms to a frame, and hands it to `sort` or `lists`. */
  pm_arena arena;
  const paimon_sort_request *request;
  paimon_read_builder *builder;
  pm_exec exec;

  paimon_source_column *columns; /* Column i is variable i. */
  size_t column_count;
  size_t key_variables[PAIMON_MOST_SORT_KEYS];
  size_t *outputs; /* The variable of each wanted column. */
  size_t output_count;
  pm_sort_plan plan;

  pm_threshold *threshold;
  atomic_size_t rows_read;
  pm_operator *sort;
  pm_key_lists *lists;
};

/* ---- Setting up ---- */

static paimon_layout layout_of_key(const pm_pass *pass, size_t k) {
  const size_t column = pass->request->keys[k].column;
  return column == PAIMON_ROW_LOCATOR ? PAIMON_LAYOUT_INT64
                                      : pass->builder->table->type->fields[column].type->layout;
}

static bool is_its_own_term(paimon_layout layout) {
  return layout == PAIMON_LAYOUT_INT64 || layout == PAIMON_LAYOUT_BYTES;
}

static size_t term_count_of(paimon_layout layout) {
  return layout == PAIMON_LAYOUT_INT128 ? 2 : 1;
}

static size_t add_column(pm_pass *pass, size_t position) {
  pass->columns[pass->column_count] = (paimon_source_column){pass->column_count, position};
  return pass->column_count++;
}

/* Gives the variable of a wanted column: that of a key, or else a new one. */
static size_t variable_of_wanted(pm_pass *pass, size_t position) {
  for (size_t k = 0; k < pass->request->key_count; k++) {
    if (pass->request->keys[k].column == position) {
      return pass->key_variables[k];
    }
  }
  return add_column(pass, position);
}

static void add_terms(pm_pass *pass, pm_sort_column *columns) {
  for (size_t k = 0; k < pass->request->key_count; k++) {
    const paimon_layout layout = layout_of_key(pass, k);
    const paimon_domain domain = layout == PAIMON_LAYOUT_BYTES ? PAIMON_DOMAIN_BYTES
                                 : pm_layout_is_real(layout)   ? PAIMON_DOMAIN_REAL
                                                               : PAIMON_DOMAIN_INTEGER;
    for (size_t part = 0; part < term_count_of(layout); part++) {
      const size_t variable = is_its_own_term(layout) ? pass->key_variables[k] : pass->exec.width++;
      columns[pass->plan.term_count++] =
          (pm_sort_column){variable, domain, pass->request->keys[k].is_descending};
    }
  }
}

static paimon_status lay_out(pm_pass *pass, const size_t *wanted, size_t count, paimon_error *err) {
  const size_t key_count = pass->request->key_count;
  pm_sort_column *columns = PM_NEW(&pass->arena, pm_sort_column, PM_MOST_PASS_TERMS + count);
  bool *is_listed = PM_NEW(&pass->arena, bool, key_count + count);
  PM_ALLOCATED(columns);
  PM_ALLOCATED(is_listed);
  PM_ALLOCATED(pass->columns = PM_NEW(&pass->arena, paimon_source_column, key_count + count));
  PM_ALLOCATED(pass->outputs = PM_NEW(&pass->arena, size_t, count));
  for (size_t k = 0; k < key_count; k++) {
    pass->key_variables[k] = add_column(pass, pass->request->keys[k].column);
    is_listed[pass->key_variables[k]] = is_its_own_term(layout_of_key(pass, k));
  }
  for (; pass->output_count < count; pass->output_count++) {
    pass->outputs[pass->output_count] = variable_of_wanted(pass, wanted[pass->output_count]);
  }
  pass->exec.width = pass->column_count;
  add_terms(pass, columns);
  pass->plan.columns = columns;
  pass->plan.column_count = pass->plan.term_count;
  for (size_t i = 0; i < count; i++) {
    if (!is_listed[pass->outputs[i]]) {
      is_listed[pass->outputs[i]] = true;
      columns[pass->plan.column_count++].variable = pass->outputs[i];
    }
  }
  return PAIMON_OK;
}

paimon_status pm_pass_new(pm_pass **out, const paimon_sort_request *request, const size_t *wanted,
                          size_t count, paimon_error *err) {
  paimon_context *context = request->builder->table->store->context;
  pm_pass *pass = calloc(1, sizeof *pass);
  *out = NULL;
  PM_ALLOCATED(pass);
  pass->request = request;
  pass->exec = (pm_exec){.context = context,
                         .budget = context->budget,
                         .interrupt = request->builder->interrupt,
                         .slots = (size_t)context->threads + 1};
  paimon_status status;
  PM_STEP(pm_builder_derive(&pass->builder, request->builder, err));
  PM_STEP(lay_out(pass, wanted, count, err));
  *out = pass;
  pass = NULL;

done:
  pm_pass_free(pass);
  return status;
}

void pm_pass_free(pm_pass *pass) {
  if (pass != NULL) {
    pm_operator_free(pass->sort);
    pm_key_lists_free(pass->lists);
    paimon_read_builder_free(pass->builder);
    pm_arena_release(&pass->arena);
    free(pass);
  }
}

paimon_read_builder *pm_pass_builder(pm_pass *pass) {
  return pass->builder;
}

size_t pm_pass_rows_read(const pm_pass *pass) {
  return pass->rows_read;
}

/* ---- Computing terms ---- */

/* Makes NaN a NULL, and -0.0 a plain zero. */
static paimon_status fill_reals(paimon_vector *term, const paimon_vector *key, paimon_error *err) {
  double *values = term->values;
  for (size_t row = 0; row < key->length; row++) {
    values[row] = pm_vector_real(key, row) + 0.0;
    if (isnan(values[row])) {
      PM_TRY(pm_vector_need_validity(term, err));
      pm_bit_clear(term->validity, row);
      values[row] = 0;
    }
  }
  return PAIMON_OK;
}

/* For a key of 128 bits, part 0 is its high half, and part 1 its low half as a signed number. */
static void fill_integers(int64_t *restrict values, const paimon_vector *key, size_t part) {
  const size_t length = key->length;
  if (key->layout == PAIMON_LAYOUT_INT32) {
    for (size_t row = 0; row < length; row++) {
      values[row] = PM_VALUES(key, const int32_t)[row];
    }
    return;
  }
  const int shift = key->layout == PAIMON_LAYOUT_INT128 && part == 0 ? 64 : 0;
  const int64_t flipped = part == 1 ? INT64_MIN : 0;
  for (size_t row = 0; row < length; row++) {
    values[row] = (int64_t)(pm_vector_integer(key, row) >> shift) ^ flipped;
  }
}

/* The caller releases `*out`, even after a failure. */
static paimon_status make_term(paimon_vector **out, const paimon_vector *key, size_t part,
                               paimon_error *err) {
  const bool is_real = pm_layout_is_real(key->layout);
  PM_TRY(pm_vector_new(out, is_real ? PAIMON_LAYOUT_DOUBLE : PAIMON_LAYOUT_INT64, 0, key->length,
                       err));
  paimon_vector *term = *out;
  term->length = key->length;
  if (key->validity != NULL) {
    PM_TRY(pm_vector_need_validity(term, err));
    pm_bits_copy(term->validity, 0, key->validity, 0, key->length);
  }
  if (is_real) {
    return fill_reals(term, key, err);
  }
  fill_integers(term->values, key, part);
  return PAIMON_OK;
}

/* Makes a frame of `count` rows of `columns` from `start` on, and of their terms. The caller
 * releases `*out`, even after a failure. */
static paimon_status make_frame(paimon_vector **out, const pm_pass *pass,
                                const paimon_vector *columns, size_t start, size_t count,
                                paimon_error *err) {
  PM_TRY(pm_batch_new(out, pass->exec.width, count, err));
  paimon_vector **variables = (*out)->children;
  for (size_t i = 0; i < pass->column_count; i++) {
    if (count == columns->length) {
      variables[i] = pm_retain(columns->children[i]);
    } else {
      PM_TRY(pm_vector_slice(&variables[i], columns->children[i], start, count, err));
    }
  }
  size_t next = pass->column_count;
  for (size_t k = 0; k < pass->request->key_count; k++) {
    const paimon_vector *key = variables[pass->key_variables[k]];
    for (size_t part = 0; !is_its_own_term(key->layout) && part < term_count_of(key->layout);
         part++) {
      PM_TRY(make_term(&variables[next++], key, part, err));
    }
  }
  return PAIMON_OK;
}

/* ---- Reading ---- */

static paimon_status push_to_sort(pm_operator *self, const paimon_vector *columns, pm_sender sender,
                                  paimon_error *err) {
  pm_pass *pass = (pm_pass *)self;
  paimon_vector *frame = NULL;
  paimon_status status;
  pass->rows_read += columns->length;
  if (pass->threshold != NULL) {
    PM_STEP(pm_threshold_offer(pass->threshold, columns->children[pass->key_variables[0]], err));
  }
  PM_STEP(make_frame(&frame, pass, columns, 0, columns->length, err));
  PM_STEP(pass->sort->push(pass->sort, frame, sender, err));

done:
  pm_release(frame);
  return status;
}

paimon_status pm_pass_sort(pm_pass *pass, const paimon_scan *scan, int64_t limit,
                           pm_threshold *threshold, paimon_error *err) {
  pass->op.push = push_to_sort;
  pass->threshold = threshold;
  pass->plan.limit = limit;
  PM_TRY(pm_sort_new(&pass->sort, &pass->exec, &pass->plan, err));
  return pm_push_table(&pass->exec, pass->builder, scan, pass->columns, pass->column_count,
                       &pass->op, err);
}

static paimon_status distribute_batch(bool *fits, pm_pass *pass, const paimon_vector *batch,
                                      paimon_error *err) {
  paimon_status status = PAIMON_OK;
  for (size_t start = 0; status == PAIMON_OK && *fits && start < batch->length;
       start += PM_FRAME_ROWS) {
    paimon_vector *frame = NULL;
    const size_t count = PM_MIN(batch->length - start, (size_t)PM_FRAME_ROWS);
    status = make_frame(&frame, pass, batch, start, count, err);
    if (status == PAIMON_OK) {
      status = pm_key_lists_add(fits, pass->lists, frame, err);
    }
    pm_release(frame);
  }
  return status;
}

static paimon_status open_reader(paimon_reader **out, pm_pass *pass, paimon_error *err) {
  size_t *positions = PM_NEW(&pass->arena, size_t, pass->column_count);
  PM_ALLOCATED(positions);
  for (size_t i = 0; i < pass->column_count; i++) {
    positions[i] = pass->columns[i].position;
  }
  PM_TRY(paimon_read_builder_set_projection(pass->builder, positions, pass->column_count, err));
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(pass->request->scan, &splits);
  return paimon_reader_open(out, pass->builder, splits, count, err);
}

paimon_status pm_pass_distribute(bool *fits, pm_pass *pass, bool only_start, paimon_error *err) {
  paimon_reader *reader = NULL;
  paimon_vector *batch = NULL;
  paimon_status status;
  *fits = true;
  PM_STEP(pm_key_lists_new(&pass->lists, &pass->exec, &pass->plan, err));
  PM_STEP(open_reader(&reader, pass, err));
  while (*fits && (!only_start || pass->rows_read < PM_FRAME_ROWS)) {
    pm_release(batch);
    PM_STEP(paimon_reader_next_batch(&batch, reader, err));
    if (batch == NULL) {
      break;
    }
    pass->rows_read += batch->length;
    PM_STEP(distribute_batch(fits, pass, batch, err));
  }

done:
  pm_release(batch);
  paimon_reader_free(reader);
  return status;
}

size_t pm_pass_rows_per_key(const pm_pass *pass) {
  const size_t keys = pm_key_lists_count(pass->lists);
  return keys > 0 ? (size_t)pass->rows_read / keys : 1;
}

paimon_status pm_pass_next(paimon_vector **out, pm_pass *pass, paimon_error *err) {
  paimon_vector *frame = NULL;
  *out = NULL;
  PM_TRY(pass->lists != NULL ? pm_key_lists_next(&frame, pass->lists, err)
                             : pm_sort_next(&frame, pass->sort, err));
  if (frame == NULL) {
    return PAIMON_OK;
  }
  const paimon_status status = pm_batch_new(out, pass->output_count, frame->length, err);
  for (size_t i = 0; status == PAIMON_OK && i < pass->output_count; i++) {
    (*out)->children[i] = pm_retain(frame->children[pass->outputs[i]]);
  }
  pm_release(frame);
  return status;
}
