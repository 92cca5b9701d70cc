#include "engine/exec/plan/table_scan.h"

#include "engine/exec/join/join.h"
#include "engine/exec/plan/scan_predicate.h"
#include "engine/exec/source.h"
#include "engine/read/filter.h"
#include "paimonlite/sys/planner.h"

static void scan_clear(void *self) {
  pm_table_scan *scan = self;
  paimon_scan_free(scan->planned);
  paimon_predicate_free(scan->narrowed);
  paimon_predicate_free(scan->filter);
}

static void describe_column(pm_variable_info *info, const paimon_source *source, size_t position) {
  const paimon_type *row = paimon_table_type(paimon_read_builder_table(source->table));
  if (position >= row->field_count) {
    info->layout = PAIMON_LAYOUT_INT64; /* It is the read order. */
    return;
  }
  info->stored_type = row->fields[position].type;
  info->layout = info->stored_type->layout;
  info->position = position;
}

paimon_status pm_table_scan_new(pm_table_scan **out, pm_query *query, const paimon_source *source,
                                paimon_error *err) {
  pm_table_scan *scan = *out = PM_NEW(&query->arena, pm_table_scan, 1);
  PM_ALLOCATED(scan);
  *scan = (pm_table_scan){.query = query, .source = source, .stored_rows = 1};
  for (size_t i = 0; i < source->column_count; i++) {
    pm_variable_info *info = &query->variables[source->columns[i].variable];
    *info = (pm_variable_info){.source = source};
    if (!query->is_dry_run) {
      describe_column(info, source, source->columns[i].position);
    }
  }
  return pm_arena_adopt(&query->arena, scan, scan_clear) ? PAIMON_OK : pm_no_memory(err);
}

/* Replaces `*filter`, which may be NULL, with `*filter AND part`, and frees `part`. */
static paimon_status add_part(paimon_predicate **filter, paimon_predicate *part,
                              paimon_error *err) {
  if (*filter == NULL) {
    *filter = part;
    return PAIMON_OK;
  }
  paimon_predicate *const parts[] = {*filter, part};
  const paimon_status status = paimon_predicate_and(filter, parts, PM_COUNT(parts), err);
  paimon_predicate_free(parts[0]);
  paimon_predicate_free(parts[1]);
  return status;
}

paimon_status pm_table_scan_offer(bool *taken, pm_table_scan *scan, const paimon_expr *condition,
                                  paimon_error *err) {
  paimon_predicate *part = NULL;
  if (!scan->query->is_dry_run) {
    PM_TRY(pm_scan_predicate(&part, scan->query, scan->source, condition, err));
  }
  *taken = part != NULL;
  return part == NULL ? PAIMON_OK : add_part(&scan->filter, part, err);
}

paimon_status pm_table_scan_plan(pm_table_scan *scan, paimon_error *err) {
  const paimon_source *source = scan->source;
  if (scan->query->is_dry_run) {
    return PAIMON_OK;
  }
  paimon_read_builder_set_filter(source->table, scan->filter);
  PM_TRY(paimon_scan_plan(&scan->planned, source->table, err));
  scan->stored_rows = (double)paimon_scan_stored_rows(scan->planned);
  return PAIMON_OK;
}

void pm_table_scan_estimate(const pm_table_scan *scan) {
  const paimon_source *source = scan->source;
  for (size_t i = 0; scan->planned != NULL && i < source->column_count; i++) {
    pm_variable_info *info = &scan->query->variables[source->columns[i].variable];
    const double values = (double)paimon_scan_most_values(
        scan->planned, paimon_read_builder_table(source->table), source->columns[i].position);
    info->source_rows = scan->stored_rows;
    info->most_values = values > 0 ? PM_MIN(values, scan->stored_rows) : scan->stored_rows;
  }
}

paimon_status pm_table_scan_narrow(pm_table_scan *scan, const pm_variable_info *column,
                                   pm_operator *collect, size_t key, paimon_error *err) {
  const paimon_type *type = column->stored_type;
  if (type == NULL || type->layout == PAIMON_LAYOUT_INT128 ||
      !(pm_type_is_integer(type) || pm_type_is_temporal(type) || pm_type_is_string(type))) {
    return PAIMON_OK;
  }
  paimon_predicate *part;
  PM_TRY(pm_filter_new(&part, err));
  const paimon_status status =
      pm_key_predicate(&part->root, &part->arena, collect, key, column->position, type, err);
  if (status != PAIMON_OK || part->root == NULL) {
    paimon_predicate_free(part);
    return status;
  }
  if (scan->narrowed == NULL) {
    scan->narrowed = pm_retain(scan->filter);
  }
  return add_part(&scan->narrowed, part, err);
}

static paimon_status list_wanted(paimon_source_column **out, size_t *count, pm_table_scan *scan,
                                 const pm_variable_set *wanted, paimon_error *err) {
  const paimon_source *source = scan->source;
  *count = 0;
  PM_ALLOCATED(*out = PM_NEW(&scan->query->arena, paimon_source_column, source->column_count));
  for (size_t i = 0; i < source->column_count; i++) {
    if (pm_set_has(wanted, source->columns[i].variable)) {
      (*out)[(*count)++] = source->columns[i];
    }
  }
  return PAIMON_OK;
}

paimon_status pm_table_scan_open(pm_table_cursor **out, pm_table_scan *scan,
                                 const pm_variable_set *wanted, pm_operator *next,
                                 paimon_error *err) {
  paimon_source_column *columns;
  size_t count;
  PM_TRY(list_wanted(&columns, &count, scan, wanted, err));
  return pm_table_cursor_open(out, &scan->query->exec, scan->source->table, scan->planned, columns,
                              count, next, err);
}

paimon_status pm_table_scan_push(pm_table_scan *scan, const pm_variable_set *wanted,
                                 pm_operator *next, paimon_error *err) {
  const paimon_source *source = scan->source;
  paimon_source_column *columns;
  size_t count;
  PM_TRY(list_wanted(&columns, &count, scan, wanted, err));
  paimon_status status;
  if (scan->narrowed != NULL) {
    /* The keys may rule out whole partitions, buckets and files. */
    paimon_scan_free(scan->planned);
    paimon_read_builder_set_filter(source->table, scan->narrowed);
    PM_STEP(paimon_scan_plan(&scan->planned, source->table, err));
  }
  status =
      pm_push_table(&scan->query->exec, source->table, scan->planned, columns, count, next, err);

done:
  paimon_read_builder_set_filter(source->table, scan->filter);
  return status;
}
