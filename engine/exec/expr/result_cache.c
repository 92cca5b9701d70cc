/* Caches the results of a function: for each combination of entries in its inputs' dictionaries, or
 * for each grain of its one time or integer, such as each day. A result is computed when a row
 * first needs it, so an entry that no row uses costs nothing and cannot cause a decline.
 *
 * A result is kept as a code: a condition's own value, the position of an integer in `integers`, or
 * the position of text in `texts`. Equal texts have one code. */
#include "engine/exec/expr/function.h"
#include "engine/exec/expr/text_table.h"

#define UNKNOWN UINT32_MAX

enum {
  MOST_INPUTS = 4,
  /* The table of codes is made once a row has come for every so many of its places. */
  PLACES_PER_ROW = 4,
  /* A place in that table takes far less memory than a result, so there may be more of them. */
  PLACES_PER_RESULT = 4,
  FEWEST_GRAINS = 1 << 8,
  GRAIN_GROWTH = 16,
};

typedef struct cached_grain {
  int32_t grain;
  uint32_t code;
} cached_grain;

typedef struct pm_result_cache {
  const paimon_vector *dictionaries[MOST_INPUTS];
  size_t dictionary_rows;
  uint32_t *entry_codes; /* One for each combination of the dictionaries' entries, or NULL. */

  cached_grain *grains; /* A grain's place is its lowest bits. A newer one replaces an older. */
  size_t grain_count;   /* A power of two. */
  size_t replaced;

  pm_buffer integers;
  pm_text_table texts;
  pm_map text_codes;
  size_t rows; /* How many the current results have served. */
  bool is_useless;
} pm_result_cache;

static void forget_entries(pm_result_cache *cache) {
  free(cache->entry_codes);
  cache->entry_codes = NULL;
  pm_buffer_release(&cache->integers);
}

static void forget_results(pm_result_cache *cache) {
  forget_entries(cache);
  free(cache->grains);
  cache->grains = NULL;
  cache->grain_count = 0;
  pm_text_table_clear(&cache->texts);
  pm_map_release(&cache->text_codes);
  cache->rows = 0;
}

static void release_cache(void *self) {
  pm_result_cache *cache = self;
  forget_results(cache);
  for (size_t i = 0; i < MOST_INPUTS; i++) {
    pm_release(cache->dictionaries[i]);
  }
}

static paimon_status code_of_text(uint32_t *code, pm_result_cache *cache, pm_slice text,
                                  paimon_error *err) {
  size_t position = pm_map_get(&cache->text_codes, text);
  if (position == PM_ABSENT) {
    position = pm_text_table_count(&cache->texts);
    PM_TRY(pm_text_table_add(&cache->texts, text, err));
    PM_TRY(pm_map_put(&cache->text_codes, text, position, err));
  }
  *code = (uint32_t)position;
  return PAIMON_OK;
}

/* Leaves `*code` alone on failure. */
static paimon_status compute_code(uint32_t *code, pm_function *function, size_t row,
                                  paimon_error *err) {
  pm_result_cache *cache = function->cache;
  pm_value result;
  PM_TRY(pm_function_call(&result, function, row, err));
  if (function->step->layout == PAIMON_LAYOUT_BYTES) {
    return code_of_text(code, cache, result.bytes, err);
  }
  const int64_t integer = (int64_t)result.integer;
  if (function->step->layout == PAIMON_LAYOUT_INT8) {
    *code = (uint32_t)integer;
    return PAIMON_OK;
  }
  PM_TRY(pm_buffer_push(&cache->integers, &integer, sizeof integer, err));
  *code = (uint32_t)PM_ITEM_COUNT(cache->integers, int64_t) - 1;
  return PAIMON_OK;
}

/* ---- By dictionary entry ---- */

static const paimon_vector *input_of(const pm_function *function, size_t position) {
  return function->inputs[function->varying[position]];
}

static bool has_only_dictionaries(const pm_function *function) {
  for (size_t i = 0; i < function->varying_count; i++) {
    if (i == MOST_INPUTS || input_of(function, i)->dictionary == NULL) {
      return false;
    }
  }
  return true;
}

/* Afterwards, `entry_codes` is NULL if the dictionaries are too large for the rows that use them.
 */
static paimon_status follow_dictionaries(pm_function *function, paimon_error *err) {
  pm_result_cache *cache = function->cache;
  const size_t most = function->program->most_cached * PLACES_PER_RESULT;
  size_t count = 1;
  for (size_t i = 0; i < function->varying_count; i++) {
    const paimon_vector *dictionary = input_of(function, i)->dictionary;
    if (cache->dictionaries[i] != dictionary) {
      forget_entries(cache);
      pm_release(cache->dictionaries[i]);
      cache->dictionaries[i] = pm_retain(dictionary);
      cache->dictionary_rows = 0;
    }
    count = PM_MIN(count * dictionary->length, most + 1);
  }
  cache->dictionary_rows += input_of(function, 0)->length;
  if (cache->entry_codes == NULL && count <= most &&
      count <= cache->dictionary_rows * PLACES_PER_ROW) {
    PM_ALLOCATED(cache->entry_codes = malloc(count * sizeof(uint32_t)));
    memset(cache->entry_codes, 0xFF, count * sizeof(uint32_t));
  }
  return PAIMON_OK;
}

/* Gives each row's place in `entry_codes`. */
static paimon_status combine_indexes(const uint32_t **out, const pm_function *function,
                                     paimon_error *err) {
  *out = input_of(function, 0)->values;
  for (size_t i = 1; i < function->varying_count; i++) {
    const paimon_vector *input = input_of(function, i);
    paimon_vector *places;
    PM_TRY(pm_program_vector(&places, function->program, PAIMON_LAYOUT_INT32, input->length, err));
    const uint32_t entries = (uint32_t)input->dictionary->length;
    const uint32_t *earlier = *out;
    const uint32_t *indexes = input->values;
    uint32_t *to = places->values;
    for (size_t row = 0, count = input->length; row < count; row++) {
      to[row] = earlier[row] * entries + indexes[row];
    }
    *out = to;
  }
  return PAIMON_OK;
}

static paimon_status look_up_entries(paimon_vector *codes, pm_function *function,
                                     paimon_error *err) {
  uint32_t *entry_codes = function->cache->entry_codes;
  const size_t count = codes->length;
  const uint32_t *indexes;
  PM_TRY(combine_indexes(&indexes, function, err));
  uint32_t *to = codes->values;
  pm_gather_values(to, entry_codes, sizeof *to, indexes, count);
  pm_zero_nulls(codes);
  if (function->program->kernels->largest(to, count) != UNKNOWN) {
    return PAIMON_OK;
  }
  size_t computed = 0;
  for (size_t row = 0; row < count; row++) {
    if (to[row] == UNKNOWN) {
      uint32_t *code = &entry_codes[indexes[row]];
      if (*code == UNKNOWN) {
        PM_TRY(compute_code(code, function, row, err));
        computed++;
      }
      to[row] = *code;
    }
  }
  function->program->slow_runs += computed > count / 4;
  return PAIMON_OK;
}

/* ---- By grain ---- */

/* Starts a larger table whenever the current one has proved too small. */
static paimon_status size_grains(pm_result_cache *cache, size_t most, paimon_error *err) {
  const size_t count = cache->grains == NULL ? FEWEST_GRAINS : cache->grain_count * GRAIN_GROWTH;
  if (cache->grains != NULL &&
      (cache->replaced < cache->grain_count / 4 || count > most * PLACES_PER_RESULT)) {
    return PAIMON_OK;
  }
  cached_grain *grains = malloc(count * sizeof *grains);
  PM_ALLOCATED(grains);
  for (size_t i = 0; i < count; i++) {
    /* No lookup can find a grain that is in another's place. */
    grains[i] = (cached_grain){(int32_t)i + 1, UNKNOWN};
  }
  free(cache->grains);
  cache->grains = grains;
  cache->grain_count = count;
  cache->replaced = 0;
  return PAIMON_OK;
}

/* Stands for a value that must not be cached. No cached grain has it, since they have 32 bits. */
#define NO_GRAIN INT64_MAX

static void number_grains(int64_t *restrict to, const int64_t *restrict values, size_t count,
                          pm_grain grain) {
  const pm_divisor size = pm_divisor_of((uint64_t)grain.size);
  const uint64_t first_exception = (uint64_t)(grain.size - grain.edge);
  for (size_t row = 0; row < count; row++) {
    const int64_t number = pm_divide_down(values[row], size);
    const uint64_t within = (uint64_t)values[row] - (uint64_t)number * (uint64_t)grain.size;
    to[row] = within < first_exception ? number : NO_GRAIN;
  }
  if (grain.period == 0) {
    return;
  }
  const pm_divisor period = pm_divisor_of((uint64_t)grain.period);
  for (size_t row = 0; row < count; row++) {
    const uint64_t number = (uint64_t)to[row] - (uint64_t)grain.first;
    const uint64_t within = number - pm_divide(number, period) * (uint64_t)grain.period;
    to[row] = number < (uint64_t)(grain.period * grain.periods) ? (int64_t)within : NO_GRAIN;
  }
}

static paimon_status cache_grain(uint32_t *code, pm_function *function, int64_t grain, size_t row,
                                 paimon_error *err) {
  pm_result_cache *cache = function->cache;
  PM_TRY(compute_code(code, function, row, err));
  if (grain == (int32_t)grain) {
    cached_grain *place = &cache->grains[(size_t)grain & (cache->grain_count - 1)];
    cache->replaced += place->code != UNKNOWN;
    *place = (cached_grain){(int32_t)grain, *code};
  }
  return PAIMON_OK;
}

static paimon_status look_up_grains(paimon_vector *codes, pm_function *function,
                                    paimon_error *err) {
  const paimon_vector *input = input_of(function, 0);
  const size_t count = input->length;
  PM_TRY(size_grains(function->cache, function->program->most_cached, err));
  PM_TRY(pm_program_widen(&input, function->program, err));
  const int64_t *numbers = input->values;
  if (function->grain.size > 1) {
    paimon_vector *numbered;
    PM_TRY(pm_program_vector(&numbered, function->program, PAIMON_LAYOUT_INT64, count, err));
    number_grains(numbered->values, input->values, count, function->grain);
    numbers = numbered->values;
  }
  const cached_grain *grains = function->cache->grains;
  const size_t last_place = function->cache->grain_count - 1;
  uint32_t *to = codes->values;
  for (size_t row = 0; row < count; row++) {
    const cached_grain found = grains[(size_t)numbers[row] & last_place];
    to[row] = found.code;
    if (__builtin_expect(found.grain != numbers[row], 0) && !pm_vector_is_null(codes, row)) {
      PM_TRY(cache_grain(&to[row], function, numbers[row], row, err));
    }
  }
  pm_zero_nulls(codes);
  return PAIMON_OK;
}

/* ---- Results ---- */

static paimon_status decode(const paimon_vector **out, pm_function *function, paimon_vector *codes,
                            paimon_error *err) {
  pm_result_cache *cache = function->cache;
  pm_program *program = function->program;
  const paimon_layout layout = function->step->layout;
  cache->rows += codes->length;
  if (layout == PAIMON_LAYOUT_BYTES) {
    return pm_text_table_attach(out, &cache->texts, codes, program, err);
  }
  paimon_vector *result;
  PM_TRY(pm_program_vector(&result, program, layout, codes->length, err));
  PM_TRY(pm_inherit_nulls(result, codes, err));
  *out = result;
  if (layout == PAIMON_LAYOUT_INT8) {
    program->arithmetic->narrow(result->values, codes->values, codes->length);
    return PAIMON_OK;
  }
  /* There are no integers yet if all rows have been NULL. */
  if (cache->integers.size > 0) {
    pm_gather_values(result->values, cache->integers.data, sizeof(int64_t), codes->values,
                     codes->length);
  }
  pm_zero_nulls(result);
  return PAIMON_OK;
}

static paimon_status need_cache(pm_function *function, paimon_error *err) {
  if (function->cache == NULL) {
    pm_arena *arena = &function->program->arena;
    pm_result_cache *cache = PM_NEW(arena, pm_result_cache, 1);
    if (cache == NULL || !pm_arena_adopt(arena, cache, release_cache)) {
      return pm_no_memory(err);
    }
    function->cache = cache;
  }
  return PAIMON_OK;
}

paimon_status pm_function_run_cached(const paimon_vector **out, pm_function *function,
                                     paimon_error *err) {
  pm_program *program = function->program;
  const bool has_grain = function->grain.size > 0;
  *out = NULL;
  if (!has_grain && !has_only_dictionaries(function)) {
    return PAIMON_OK;
  }
  PM_TRY(need_cache(function, err));
  pm_result_cache *cache = function->cache;
  const size_t integer_count = PM_ITEM_COUNT(cache->integers, int64_t);
  if (pm_text_table_is_full(&cache->texts, program) ||
      integer_count > program->most_cached * PLACES_PER_RESULT) {
    /* Storing a result costs several times as much as computing it again. */
    cache->is_useless = cache->rows < 4 * (pm_text_table_count(&cache->texts) + integer_count);
    forget_results(cache);
  }
  if (cache->is_useless) {
    return PAIMON_OK;
  }
  if (!has_grain) {
    PM_TRY(follow_dictionaries(function, err));
    if (cache->entry_codes == NULL) {
      return PAIMON_OK;
    }
  }
  paimon_vector *codes;
  const size_t count = input_of(function, 0)->length;
  PM_TRY(pm_program_vector(&codes, program, PAIMON_LAYOUT_BYTES, count, err));
  for (size_t i = 0; i < function->varying_count; i++) {
    PM_TRY(pm_inherit_nulls(codes, input_of(function, i), err));
  }
  PM_TRY(has_grain ? look_up_grains(codes, function, err) : look_up_entries(codes, function, err));
  return decode(out, function, codes, err);
}
