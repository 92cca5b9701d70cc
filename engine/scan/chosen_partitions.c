#include "engine/scan/chosen_partitions.h"

#include "engine/base/os/system.h"
#include "engine/data/text/parse.h"
#include "engine/meta/binary_row.h"
#include "engine/scan/fallback.h"
#include "engine/scan/live.h"

static const char greatest_word[] = "max_pt()";

bool pm_chooses_partitions(const pm_store *store) {
  return !pm_opt_is_default(&store->options, PM_OPT_SCAN_PARTITIONS);
}

/* A malformed value sorts as NULL here. It is reported later, when the path of a file is made from
 * it. */
static pm_value field_of(pm_slice row, size_t index, const paimon_type *type) {
  pm_value value;
  return pm_row_get(&value, row, index, type) ? value : PM_NULL_VALUE;
}

int pm_partition_compare(const paimon_type *columns, size_t count, pm_slice a, pm_slice b) {
  int order = 0;
  for (size_t i = 0; order == 0 && i < count; i++) {
    const paimon_type *type = columns->fields[i].type;
    const pm_value of_a = field_of(a, i, type);
    const pm_value of_b = field_of(b, i, type);
    order = pm_value_compare(type->layout, &of_a, &of_b);
  }
  return order;
}

bool pm_chosen_partitions_have(const pm_chosen_partitions *chosen, pm_slice partition) {
  bool found = chosen->columns == NULL;
  for (size_t i = 0; !found && i < chosen->count; i++) {
    found =
        pm_partition_compare(chosen->columns, chosen->compared, chosen->rows[i], partition) == 0;
  }
  return found;
}

/* Splits "a=1,b=2" into the text of a value for each of `columns`; NULL for a column not named. */
static paimon_status split_pairs(const char ***out, pm_arena *arena, const paimon_type *columns,
                                 const char *text, paimon_error *err) {
  pm_names pairs;
  PM_TRY(pm_names_split(&pairs, arena, text, err));
  PM_ALLOCATED(*out = PM_NEW(arena, const char *, columns->field_count));
  for (size_t i = 0; i < pairs.count; i++) {
    const char *equals = strchr(pairs.items[i], '=');
    if (equals == NULL) {
      return pm_invalid(err, "'%s' is not of the form column=value", pairs.items[i]);
    }
    const pm_slice spelled =
        pm_trim((pm_slice){(const uint8_t *)pairs.items[i], (size_t)(equals - pairs.items[i])});
    const char *name = pm_arena_copy(arena, spelled.data, spelled.size);
    PM_ALLOCATED(name);
    const size_t column = pm_type_find_name(columns, name, 0);
    if (column == PM_ABSENT) {
      return pm_invalid(err, "there is no partition column '%s'", name);
    }
    (*out)[column] = (const char *)pm_trim(pm_slice_of(equals + 1)).data;
  }
  return PAIMON_OK;
}

/* ---- A list of partitions ---- */

static paimon_status parse_partition(pm_slice *out, pm_arena *arena, const pm_store *store,
                                     const char *text, paimon_error *err) {
  const paimon_type *columns = store->schema->partition_row;
  const char *null_name = pm_opt_text(&store->options, PM_OPT_PARTITION_DEFAULT_NAME);
  const char **texts;
  PM_TRY(split_pairs(&texts, arena, columns, text, err));
  pm_value *values = PM_NEW(arena, pm_value, columns->field_count);
  PM_ALLOCATED(values);
  for (size_t i = 0; i < columns->field_count; i++) {
    const pm_field *field = &columns->fields[i];
    values[i] = PM_NULL_VALUE;
    if (texts[i] != NULL && strcmp(texts[i], null_name) != 0) {
      PM_TRY(pm_within(pm_value_parse(&values[i], field->type, pm_slice_of(texts[i]), err), err,
                       "partition column '%s', value '%s'", field->name, texts[i]));
    }
  }
  pm_buffer row = {0};
  pm_row_encode(&row, columns, values);
  *out = pm_arena_take(arena, &row);
  return out->data == NULL ? pm_no_memory(err) : PAIMON_OK;
}

static paimon_status parse_list(pm_chosen_partitions *out, pm_arena *arena, const pm_store *store,
                                const char *text, paimon_error *err) {
  size_t most = 1;
  for (const char *c = text; *c != 0; c++) {
    most += *c == ';';
  }
  PM_ALLOCATED(out->rows = PM_NEW(arena, pm_slice, most));
  while (*text != 0) {
    const size_t size = strcspn(text, ";");
    const char *one = pm_arena_copy(arena, text, size);
    PM_ALLOCATED(one);
    PM_TRY(parse_partition(&out->rows[out->count++], arena, store, one, err));
    text += size + (text[size] == ';');
  }
  return PAIMON_OK;
}

/* ---- The greatest partitions ---- */

/* Sets `out->compared` to the number of leading columns in a text such as
 * "a=max_pt(),b=max_pt()". */
static paimon_status count_levels(pm_chosen_partitions *out, pm_arena *arena, const char *text,
                                  paimon_error *err) {
  const char **texts;
  PM_TRY(split_pairs(&texts, arena, out->columns, text, err));
  out->compared = 0;
  for (size_t i = 0; i < out->columns->field_count; i++) {
    if (texts[i] != NULL &&
        (i != out->compared++ || !pm_same_word(pm_slice_of(texts[i]), greatest_word))) {
      return pm_invalid(err,
                        "%s can be given only for the leading partition columns, and not together "
                        "with other values",
                        greatest_word);
    }
  }
  return PAIMON_OK;
}

/* Adds the greatest partition of `live` that is below those chosen so far, if there is one. */
static paimon_status add_next_greatest(pm_chosen_partitions *out, pm_arena *arena,
                                       const pm_live *live, paimon_error *err) {
  const pm_slice *best = NULL;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_slice *next = &PM_ITEMS(live->files, pm_live_file)[i].entry->partition;
    if ((best == NULL || pm_partition_compare(out->columns, out->compared, *next, *best) > 0) &&
        !pm_chosen_partitions_have(out, *next)) {
      best = next;
    }
  }
  if (best != NULL) {
    out->rows[out->count] = (pm_slice){pm_arena_copy(arena, best->data, best->size), best->size};
    PM_ALLOCATED(out->rows[out->count++].data);
  }
  return PAIMON_OK;
}

static paimon_status choose_greatest(pm_chosen_partitions *out, pm_arena *arena,
                                     const pm_store *store, size_t count, paimon_error *err) {
  if (pm_fallback_name(store) != NULL) {
    return pm_unsupported(err, "the greatest partition of two branches is not supported");
  }
  PM_ALLOCATED(out->rows = PM_NEW(arena, pm_slice, count));
  pm_live live = {0};
  paimon_status status = pm_live_add_snapshot(&live, store, store->snapshot, NULL, err);
  for (size_t i = 0; status == PAIMON_OK && i < count; i++) {
    status = add_next_greatest(out, arena, &live, err);
  }
  pm_live_release(&live);
  if (out->count == 0) {
    /* As in Java, a streaming read that starts on an empty table reads every partition. */
    out->columns = NULL;
  }
  return status;
}

static paimon_status choose(pm_chosen_partitions *out, pm_arena *arena, const pm_store *store,
                            paimon_error *err) {
  const pm_options *options = &store->options;
  const char *text = pm_opt_text(options, PM_OPT_SCAN_PARTITIONS);
  if (out->compared == 0) {
    return pm_invalid(err, "the table has no partitions");
  }
  const bool two = pm_opt_is(options, PM_OPT_SCAN_PARTITIONS, "max_two_pt()");
  if (two || pm_opt_is(options, PM_OPT_SCAN_PARTITIONS, greatest_word)) {
    return choose_greatest(out, arena, store, two ? 2 : 1, err);
  }
  if (pm_strcasestr(text, greatest_word) == NULL) {
    return parse_list(out, arena, store, text, err);
  }
  PM_TRY(count_levels(out, arena, text, err));
  return choose_greatest(out, arena, store, 1, err);
}

paimon_status pm_chosen_partitions_init(pm_chosen_partitions *out, pm_arena *arena,
                                        const pm_store *store, paimon_error *err) {
  *out = (pm_chosen_partitions){0};
  if (!pm_chooses_partitions(store)) {
    return PAIMON_OK;
  }
  out->columns = store->schema->partition_row;
  out->compared = out->columns->field_count;
  return pm_within(choose(out, arena, store, err), err, "option '%s'",
                   pm_opt_setting(&store->options, PM_OPT_SCAN_PARTITIONS).key);
}
