/* Types and vectors from text, and back. Include after cmocka. */
#ifndef PAIMON_TEST_UNIT_VALUES_H
#define PAIMON_TEST_UNIT_VALUES_H

#include "engine/data/type/type_text.h"
#include "engine/data/vector/vector.h"
#include "paimonlite/sys/rows.h"
#include "test/unit/check.h"

static inline int release_arena(void **state) {
  (void)state;
  pm_arena_release(&arena);
  return 0;
}

/* Moves the buffer's content into the arena. */
static inline const char *kept(pm_buffer *text) {
  const char *copy = pm_arena_copy(&arena, text->data, text->size);
  pm_buffer_release(text);
  return copy;
}

static inline const paimon_type *type_of(const char *spelling) {
  const paimon_type *type;
  pm_slice rest = pm_slice_of(spelling);
  OK(pm_type_parse(&type, &arena, &rest, &(int32_t){0}, false, &err));
  assert_int_equal(rest.size, 0);
  return type;
}

/* A vector with a row for each item of a JSON array. */
static inline paimon_vector *vector_of(const paimon_type *type, const char *rows) {
  paimon_builder *builder;
  OK(paimon_builder_new(&builder, pm_type_array(&arena, type), &err));
  OK(paimon_builder_append_text(builder, rows, strlen(rows), &err));
  paimon_vector *vector = pm_retain(paimon_builder_vector(builder)->children[0]);
  paimon_builder_free(builder);
  return vector;
}

static inline const char *json_of(const paimon_vector *vector, size_t row,
                                  const paimon_type *type) {
  paimon_text text = {0};
  OK(paimon_vector_json(&text, vector, row, type, &err));
  const char *copy = pm_arena_copy(&arena, text.data, text.size);
  paimon_text_free(&text);
  return copy;
}

/* All rows as a JSON array. Releases the vector. */
static inline const char *rows_of(paimon_vector *vector, const paimon_type *type) {
  pm_buffer text = {0};
  pm_buffer_byte(&text, '[');
  for (size_t row = 0; row < vector->length; row++) {
    pm_buffer_format(&text, "%s%s", row > 0 ? "," : "", json_of(vector, row, type));
  }
  pm_buffer_byte(&text, ']');
  pm_release(vector);
  return kept(&text);
}

/* JSON with ' in the place of ", which is easier to read in C. */
static inline const char *quoted(const char *text) {
  char *copy = pm_arena_text(&arena, text);
  for (char *at = copy; (at = strchr(at, '\'')) != NULL;) {
    *at = '"';
  }
  return copy;
}

#endif
