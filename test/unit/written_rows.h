/* Rows to write and to expect, as JSON arrays with ' for ". Include after cmocka. */
#ifndef PAIMON_TEST_UNIT_WRITTEN_ROWS_H
#define PAIMON_TEST_UNIT_WRITTEN_ROWS_H

#include "test/unit/writing.h"

static const char keyed[] = "id INT, note STRING, PRIMARY KEY (id)";

/* A batch of the table's columns, in which any value may be NULL. */
static inline paimon_vector *batch_of(const paimon_table *table, const char *rows) {
  const paimon_type *row = paimon_table_type(table);
  const pm_json *list;
  paimon_vector *batch;
  OK(pm_json_parse(&list, &arena, pm_slice_of(quoted(rows)), &err));
  OK(pm_batch_new(&batch, row->field_count, (size_t)cJSON_GetArraySize(list), &err));
  for (size_t c = 0; c < row->field_count; c++) {
    pm_buffer column = {0};
    for (const pm_json *item = list->child; item != NULL; item = item->next) {
      const pm_json *value = item->child;
      for (size_t i = 0; i < c; i++) {
        value = value->next;
      }
      pm_buffer_byte(&column, item == list->child ? '[' : ',');
      pm_json_print(&column, value);
    }
    pm_buffer_byte(&column, ']');
    batch->children[c] =
        vector_of(pm_type_with_nullable(&arena, row->fields[c].type, true), kept(&column));
  }
  return batch;
}

static inline paimon_status write_kinds(job j, const char *rows, const int8_t *kinds) {
  paimon_vector *batch = batch_of(j.table, rows);
  const paimon_status status = paimon_write_batch(j.write, batch, kinds, PAIMON_ANY_BUCKET, &err);
  pm_release(batch);
  return status;
}

static inline job begin_with(const char *rows) {
  const job j = begin();
  OK(write_kinds(j, rows, NULL));
  return j;
}

static inline int by_text(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Compares the rows, sorted as text; only `column` of them, if given. Frees the table. */
static inline void expect_in(paimon_table *table, const char *column, const char *expected) {
  const paimon_type *row = paimon_table_type(table);
  paimon_vector *rows = read_all(table, NULL);
  const size_t count = rows == NULL ? 0 : rows->length;
  const char **lines = PM_NEW(&arena, const char *, count);
  pm_buffer text = {0};
  for (size_t i = 0; i < count; i++) {
    for (size_t c = 0; c < row->field_count; c++) {
      if (column == NULL || strcmp(column, row->fields[c].name) == 0) {
        pm_buffer_format(&text, "%s%s", text.size > 0 ? "," : "",
                         json_of(rows->children[c], i, row->fields[c].type));
      }
    }
    lines[i] = kept(&text);
  }
  qsort(lines, count, sizeof *lines, by_text);
  for (size_t i = 0; i < count; i++) {
    pm_buffer_format(&text, "%s%s", i > 0 ? " " : "", lines[i]);
  }
  assert_string_equal(kept(&text), quoted(expected));
  pm_release(rows);
  paimon_table_free(table);
}

static inline void expect(const char *expected) {
  expect_in(open_suffix(""), NULL, expected);
}

/* Updates the row with this id to `row`, or deletes it. */
static inline paimon_status edit(job j, int id, const char *row) {
  paimon_table *view;
  paimon_predicate *filter;
  OK(paimon_write_view(&view, j.write, &err));
  OK(paimon_predicate_new(&filter, view, 0, PAIMON_EQUAL, &(paimon_literal){.integer = id}, 1,
                          &err));
  paimon_vector *found = read_all(view, filter);
  assert_non_null(found);
  paimon_vector *values = row == NULL ? NULL : batch_of(view, row);
  const paimon_status status =
      row == NULL
          ? paimon_write_delete(j.write, view, locator_of(found, 0), &err)
          : paimon_write_update(j.write, view, locator_of(found, 0),
                                (const paimon_vector *const *)values->children, 0, false, &err);
  pm_release(values);
  pm_release(found);
  paimon_predicate_free(filter);
  paimon_table_free(view);
  return status;
}

#endif
