#include "ext/plan/pushdown.h"

#include "ext/plan/pattern.h"

/* An earlier version of the table may lack the column, which is then NULL in every row. So the term
 * holds for all rows (an empty AND) or for none (an empty OR). */
static paimon_status absent_column(paimon_predicate **out, const term *t, sqlite3_value *value,
                                   paimon_error *err) {
  const bool holds =
      t->op == SQLITE_INDEX_CONSTRAINT_ISNULL ||
      (t->op == SQLITE_INDEX_CONSTRAINT_IS && sqlite3_value_type(value) == SQLITE_NULL);
  return (holds ? paimon_predicate_and : paimon_predicate_or)(out, NULL, 0, err);
}

static paimon_status term_predicate(paimon_predicate **out, const pushdown *request, size_t i,
                                    paimon_error *err) {
  const term *t = &request->plan->terms[i];
  const uint16_t required = TERM_PUSHED | request->required;
  const statement_traits traits = request->plan->found.traits;
  *out = NULL;
  if ((t->uses & required) != required || (request->values[i] == NULL && !is_null_test(t->op)) ||
      ((t->uses & TERM_MAY_BE_ON) && traits.has_outer_join)) {
    return PAIMON_OK;
  }
  operand column = {.db = request->table->connection->db,
                    .opened = request->opened,
                    .position = request->positions[t->column]};
  if (column.position == ABSENT) {
    return absent_column(out, t, request->values[i], err);
  }
  column.writes_paimon = request->writes_paimon;
  column.type = paimon_type_field_type(paimon_table_type(request->opened), column.position);
  column.shown = form_of(column.type, request->table->args.exact_decimals);
  if ((t->uses & TERM_LIST) && form_is_text(column.shown) && traits.collates_list) {
    return PAIMON_OK;
  }
  if ((t->uses & TERM_PATTERN) && column.shown == FORM_STRING) {
    return pattern_predicate(out, &column, t, request->values[i], err);
  }
  if ((t->uses & TERM_PATTERN) && (t->uses & TERM_OMITTED)) {
    return table_refuse_changed(request->table, table_column_name(request->table, t->column), err);
  }
  return comparison_predicate(out, &column, t, request->values[i], err);
}

bool pushdown_uses_all(const pushdown *request) {
  bool uses_all = true;
  for (size_t i = 0; uses_all && i < request->plan->term_count; i++) {
    paimon_error ignored;
    paimon_predicate *part;
    uses_all = term_predicate(&part, request, i, &ignored) == PAIMON_OK &&
               (part != NULL || !(request->plan->terms[i].uses & TERM_PUSHED));
    paimon_predicate_free(part);
  }
  return uses_all;
}

static paimon_status set_filter(paimon_read_builder *builder, bool *is_lookup,
                                const pushdown *request, paimon_error *err) {
  paimon_predicate *parts[MOST_TERMS];
  paimon_predicate *filter = NULL;
  size_t count = 0;
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < request->plan->term_count; i++) {
    paimon_predicate *part;
    STEP(term_predicate(&part, request, i, err));
    if (is_lookup != NULL && i == request->plan->lookup_term) {
      *is_lookup = part != NULL && (request->plan->terms[i].uses & TERM_JOINS);
    }
    if (part != NULL) {
      parts[count++] = part;
    }
  }
  if (count > 0) {
    STEP(paimon_predicate_and(&filter, parts, count, err));
  }
  paimon_read_builder_set_filter(builder, filter);

done:
  paimon_predicate_free(filter);
  for (size_t i = 0; i < count; i++) {
    paimon_predicate_free(parts[i]);
  }
  return status;
}

paimon_status pushdown_builder(paimon_read_builder **out, bool *is_lookup, const pushdown *request,
                               paimon_error *err) {
  const table *t = request->table;
  TRY(paimon_read_builder_new(out, request->opened, err));
  paimon_read_builder_set_interrupt(*out, connection_interrupted, t->connection);
  paimon_status status = set_filter(*out, is_lookup, request, err);
  if (status == PAIMON_OK && t->args.shard_count > 0) {
    status = paimon_read_builder_set_shard(*out, t->args.shard, t->args.shard_count, err);
  }
  if (status != PAIMON_OK) {
    paimon_read_builder_free(*out);
    *out = NULL;
  }
  return status;
}

paimon_status pushdown_plan(paimon_scan **out, const pushdown *request, paimon_error *err) {
  paimon_read_builder *builder;
  TRY(pushdown_builder(&builder, NULL, request, err));
  const paimon_status status = paimon_scan_plan(out, builder, err);
  paimon_read_builder_free(builder);
  return status;
}
