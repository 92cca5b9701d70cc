/* The aggregate functions that join two byte strings into one: listagg and the bitmap unions. */
#include "engine/base/os/system.h"
#include "engine/data/text/java_string.h"
#include "engine/merge/aggregate/aggregate.h"
#include "engine/merge/aggregate/bitmap_union.h"

typedef struct joiner {
  const pm_aggregate *aggregate;
  pm_value total; /* The result so far. It points into a record, or at the whole of `built`. */
  pm_buffer built;
  pm_buffer next;
  /* For listagg with `distinct`: a token is in the result if it maps to the current `turn`. Raising
   * `turn` thus empties the set without clearing the map. */
  pm_map tokens;
  size_t turn;
  pm_bitmap_union bitmaps;
} joiner;

/* Takes the text up to the next delimiter off `*rest`. An empty delimiter splits at spaces. */
static pm_slice next_token(pm_slice *rest, pm_slice delimiter) {
  delimiter = delimiter.size == 0 ? pm_slice_of(" ") : delimiter;
  const uint8_t *found = pm_memmem(rest->data, rest->size, delimiter.data, delimiter.size);
  const pm_slice token = {rest->data, found == NULL ? rest->size : (size_t)(found - rest->data)};
  const size_t used = token.size + (found == NULL ? 0 : delimiter.size);
  *rest = (pm_slice){rest->data + used, rest->size - used};
  return token;
}

static void append_token(pm_buffer *out, pm_slice delimiter, pm_slice token) {
  pm_buffer_append(out, delimiter.data, delimiter.size);
  pm_buffer_append(out, token.data, token.size);
}

static paimon_status append_new_tokens(joiner *j, pm_buffer *out, pm_slice text,
                                       paimon_error *err) {
  const pm_slice delimiter = j->aggregate->delimiter;
  j->turn++;
  for (pm_slice rest = pm_buffer_slice(out); rest.size > 0;) {
    PM_TRY(pm_map_put(&j->tokens, next_token(&rest, delimiter), j->turn, err));
  }
  while (text.size > 0) {
    const pm_slice token = next_token(&text, delimiter);
    if (!pm_java_is_blank(token) && pm_map_get(&j->tokens, token) != j->turn) {
      PM_TRY(pm_map_put(&j->tokens, token, j->turn, err));
      append_token(out, delimiter, token);
    }
  }
  return PAIMON_OK;
}

static void swap_buffers(joiner *j) {
  const pm_buffer old = j->built;
  j->built = j->next;
  j->next = old;
  j->next.size = 0;
}

static paimon_status join(joiner *j, pm_slice left, pm_slice right, paimon_error *err) {
  const pm_aggregate *aggregate = j->aggregate;
  if (aggregate->function == PM_SKETCH) {
    return pm_unsupported(err, "aggregate function %s is not supported", aggregate->name);
  }
  if (aggregate->function != PM_LISTAGG) {
    PM_TRY(
        pm_bitmap_unite(&j->next, &j->bitmaps, aggregate->function == PM_RBM64, left, right, err));
    swap_buffers(j);
    return PAIMON_OK;
  }
  if (left.data != j->built.data) {
    pm_buffer_append(&j->next, left.data, left.size);
    swap_buffers(j); /* If `right` pointed into `built`, it stays valid in the other buffer. */
  }
  if (aggregate->distinct) {
    return append_new_tokens(j, &j->built, right, err);
  }
  append_token(&j->built, aggregate->delimiter, right);
  return PAIMON_OK;
}

static bool counts(const joiner *j, pm_value value) {
  return !value.null && !(j->aggregate->function == PM_LISTAGG && pm_java_is_blank(value.bytes));
}

static paimon_status add(joiner *j, pm_value left, pm_value right, paimon_error *err) {
  if (!counts(j, right) || !counts(j, left)) {
    j->total = counts(j, right) ? right : left;
    return PAIMON_OK;
  }
  PM_TRY(join(j, left.bytes, right.bytes, err));
  j->total = (pm_value){.bytes = pm_buffer_slice(&j->built)};
  return pm_buffer_check(&j->built, err);
}

static paimon_status fold_groups(paimon_vector *out, joiner *j, const pm_fold *fold,
                                 paimon_error *err) {
  for (size_t g = 0; g < fold->group_count; g++) {
    j->total = PM_NULL_VALUE;
    for (size_t row = fold->group_starts[g]; row < fold->group_starts[g + 1]; row++) {
      const pm_value value = pm_vector_get(fold->column, row);
      const int action = pm_step_action(fold->steps[row]);
      if (fold->steps[row] & PM_SEED) {
        j->total = value;
      }
      if (action != PM_SKIP) {
        PM_TRY(action == PM_ADD ? add(j, j->total, value, err) : add(j, value, j->total, err));
      }
    }
    PM_TRY(pm_vector_append(out, j->total, err));
  }
  return PAIMON_OK;
}

paimon_status pm_fold_bytes(paimon_vector **out, const pm_fold *fold, paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_BYTES, 0, fold->group_count, err));
  joiner j = {.aggregate = fold->aggregate};
  const paimon_status status = fold_groups(*out, &j, fold, err);
  pm_buffer_release(&j.built);
  pm_buffer_release(&j.next);
  pm_map_release(&j.tokens);
  pm_bitmap_union_release(&j.bitmaps);
  return status;
}
