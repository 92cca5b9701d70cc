/* Tests the matcher for LIKE and GLOB, and the predicates that are made from patterns. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/pattern/compiled.h"
#include "engine/data/predicate/pattern_leaf.h"
#include "test/unit/check.h"

#include <cmocka.h>

enum { ROWS = 60, LONGEST_TEXT = 40 };

static uint32_t seed = 1;

static uint32_t below(size_t bound) {
  seed = seed * 1664525 + 1013904223;
  return (seed >> 8) % (uint32_t)bound;
}

static paimon_pattern source_of(paimon_pattern_syntax syntax, const char *text, uint32_t escape) {
  return (paimon_pattern){syntax, text, strlen(text), escape};
}

static bool matches(paimon_pattern source, const char *text) {
  const pm_pattern *pattern;
  OK(pm_pattern_compile(&pattern, &arena, &source, &err));
  return pm_pattern_matches(pattern, pm_slice_of(text));
}

static bool like(const char *text, const char *pattern, uint32_t escape) {
  return matches(source_of(PAIMON_PATTERN_LIKE, pattern, escape), text);
}

static bool glob(const char *text, const char *pattern) {
  return matches(source_of(PAIMON_PATTERN_GLOB, pattern, 0), text);
}

static void patterns_have_their_documented_meaning(void **state) {
  (void)state;
  assert_true(like("", "", 0) && like("", "%%", 0) && !like("", "_", 0) && !like("a", "", 0));
  assert_true(like("aBc", "Ab_", 0) && !like("É", "é", 0) && like("é", "_", 0));
  assert_true(!like("[", "{", 0) && !like("@", "`", 0));
  assert_true(like("abab", "%ab", 0) && !like("aba", "ab%ba", 0) && like("abba", "ab%ba", 0));
  assert_true(like("5%", "5!%", '!') && !like("55", "5!%", '!') && !like("5", "5!", '!'));
  assert_true(like("%", "%%", '%') && !like("a", "%%", '%') && like("_", "é_", 0xE9));
  assert_true(!matches(source_of(PAIMON_PATTERN_LIKE_WITH_CASE, "a%", 0), "Ab"));
  assert_true(glob("abc", "a?[b-d]") && !glob("Abc", "a*") && glob("]", "[]]") &&
              glob("-", "[a-]"));
  assert_true(glob("b", "[^a]") && !glob("a", "[^a]") && !glob("a", "[a") && !glob("b", "[^a"));
  assert_true(like("\xA9", "©", 0) && like("\xC3\xA9\xA9", "_", 0) &&
              like("\xEF\xBF\xBF", "\xFF", 0));
  pm_arena_release(&arena);
}

static void many_wildcards_do_not_take_exponential_time(void **state) {
  (void)state;
  char text[2001] = {0};
  char pattern[402] = {0};
  memset(text, 'a', sizeof text - 1);
  for (size_t i = 0; i < 400; i++) {
    pattern[i] = "%a"[i % 2];
  }
  assert_true(like(text, pattern, 0));
  pattern[400] = 'b';
  assert_false(like(text, pattern, 0));
  pm_arena_release(&arena);
}

/* Joins random pieces from among the first `choices`. An empty piece stands for a NUL. */
static pm_slice random_text(const char *const *pieces, size_t choices, size_t most) {
  pm_buffer text = {0};
  for (size_t count = below(most + 1); count > 0; count--) {
    const char *piece = pieces[below(choices)];
    pm_buffer_append(&text, piece, PM_MAX(strlen(piece), (size_t)1));
  }
  return pm_arena_take(&arena, &text);
}

static paimon_vector *random_strings(size_t length) {
  static const char *const pieces[] = {"a", "B", "A",    "b",    "aaaaaaaa",
                                       "é", "©", "\xA9", "\xC3", ""};
  const size_t choices = 2 + below(PM_COUNT(pieces) - 1);
  paimon_vector *whole;
  paimon_vector *part;
  OK(pm_vector_new(&whole, PAIMON_LAYOUT_BYTES, 0, length + 2, &err));
  for (size_t row = 0; row < length + 2; row++) {
    const size_t most = below(4) == 0 ? LONGEST_TEXT : 4;
    OK(pm_vector_append_bytes(whole, random_text(pieces, choices, most), &err));
  }
  OK(pm_vector_slice(&part, whole, 1, length, &err));
  pm_release(whole);
  return part;
}

static paimon_vector *random_column(void) {
  if (below(3) > 0) {
    return random_strings(ROWS);
  }
  paimon_vector *entries = random_strings(below(2) ? 9 : 2 * ROWS);
  paimon_vector *vector;
  OK(pm_vector_with_dictionary(&vector, entries, ROWS, &err));
  for (; vector->length < ROWS; vector->length++) {
    PM_VALUES(vector, uint32_t)[vector->length] = below(entries->length);
  }
  pm_release(entries);
  return vector;
}

static paimon_pattern random_pattern(void) {
  static const char *const pieces[] = {"%", "a", "b", "%", "A", "aaaaaaaa", "é", "©", "_"};
  const pm_slice text = random_text(pieces, 3 + below(PM_COUNT(pieces) - 2), 6);
  return (paimon_pattern){below(2) ? PAIMON_PATTERN_LIKE : PAIMON_PATTERN_LIKE_WITH_CASE, text.data,
                          text.size, 0};
}

static void a_vector_gets_the_answers_of_its_rows(void **state) {
  (void)state;
  for (size_t round = 0; round < 4000; round++) {
    paimon_vector *texts = random_column();
    const paimon_pattern source = random_pattern();
    const pm_pattern *pattern;
    OK(pm_pattern_compile(&pattern, &arena, &source, &err));
    uint8_t mask[ROWS];
    pm_pattern_match(mask, pattern, texts);
    for (size_t row = 0; row < ROWS; row++) {
      assert_int_equal(mask[row], pm_pattern_matches(pattern, pm_vector_bytes(texts, row)));
    }
    if (texts->dictionary == NULL) {
      uint8_t portable[ROWS];
      pm_segments_match(mask, pattern, texts);
      pm_segments_match_portably(portable, pattern, texts);
      assert_memory_equal(mask, portable, ROWS);
    }
    pm_release(texts);
    pm_arena_release(&arena);
  }
}

static bool may_match(const pm_predicate *predicate, pm_slice min, pm_slice max) {
  return pm_leaf_may_match(&predicate->leaf,
                           &(pm_bounds){{.bytes = min}, {.bytes = max}, false, true});
}

static void statistics_never_rule_out_a_match(void **state) {
  (void)state;
  for (size_t round = 0; round < 2000; round++) {
    paimon_vector *texts = random_strings(ROWS);
    const paimon_pattern source = random_pattern();
    const pm_predicate *predicate;
    OK(pm_predicate_pattern(&predicate, &arena, 0, &source, below(4) == 0, &err));
    uint8_t mask[ROWS];
    pm_leaf_evaluate(mask, &predicate->leaf, texts);
    for (size_t row = 0; row + 2 < ROWS; row++) {
      const pm_value value = pm_vector_get(texts, row);
      pm_slice min = value.bytes;
      pm_slice max = value.bytes;
      assert_int_equal(mask[row], pm_leaf_contains(&predicate->leaf, &value));
      for (size_t i = 0; i < 3 && mask[row]; i++) {
        const pm_slice other = pm_vector_bytes(texts, row + i);
        min = pm_slice_compare(other, min) < 0 ? other : min;
        max = pm_slice_compare(other, max) > 0 ? other : max;
        assert_true(may_match(predicate, min, max));
      }
    }
    pm_release(texts);
    pm_arena_release(&arena);
  }
}

static void a_long_prefix_prunes_in_every_letter_case(void **state) {
  (void)state;
  const paimon_pattern source = source_of(PAIMON_PATTERN_LIKE, "https://example.com/m%", 0);
  const pm_predicate *p;
  OK(pm_predicate_pattern(&p, &arena, 0, &source, false, &err));
#define BETWEEN(min, max) \
  may_match(p, pm_slice_of("https://Example.com/" min), pm_slice_of("https://Example.com/" max))
  assert_true(BETWEEN("a", "z") && BETWEEN("A", "Z") && BETWEEN("mz", "n") && BETWEEN("", "M"));
  assert_false(BETWEEN("a", "lz") || BETWEEN("n", "z") || BETWEEN("N", "l") || BETWEEN("", ""));
  pm_arena_release(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(patterns_have_their_documented_meaning),
      cmocka_unit_test(many_wildcards_do_not_take_exponential_time),
      cmocka_unit_test(a_vector_gets_the_answers_of_its_rows),
      cmocka_unit_test(statistics_never_rule_out_a_match),
      cmocka_unit_test(a_long_prefix_prunes_in_every_letter_case),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
