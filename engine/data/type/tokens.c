#include "engine/data/type/tokens.h"

#include "engine/base/options/options.h"
#include "engine/data/text/java_string.h"

void pm_advance(pm_parser *p, size_t size) {
  if (size > 0) {
    p->rest = (pm_slice){p->rest.data + size, p->rest.size - size};
  }
}

int pm_peek(pm_parser *p) {
  while (p->rest.size > 0 && (p->rest.data[0] == ' ' || p->rest.data[0] - 9U <= 4)) {
    pm_advance(p, 1);
  }
  return p->rest.size > 0 ? p->rest.data[0] : -1;
}

bool pm_take(pm_parser *p, int character) {
  const bool found = pm_peek(p) == character;
  pm_advance(p, found);
  return found;
}

static bool is_word_byte(uint8_t byte) {
  return (byte | 0x20U) - 'a' < 26 || byte - (unsigned)'0' < 10 || byte == '_' || byte == '$' ||
         byte >= 0x80;
}

pm_slice pm_take_word(pm_parser *p) {
  pm_peek(p);
  pm_slice word = {p->rest.data, 0};
  while (word.size < p->rest.size && is_word_byte(word.data[word.size])) {
    word.size++;
  }
  pm_advance(p, word.size);
  return word;
}

bool pm_take_words(pm_parser *p, const char *const *words) {
  pm_parser ahead = *p;
  for (; *words != NULL; words++) {
    if (!pm_same_word(pm_take_word(&ahead), *words)) {
      return false;
    }
  }
  *p = ahead;
  return true;
}

paimon_status pm_expected(pm_parser *p, const char *what) {
  if (pm_peek(p) < 0) {
    return pm_invalid(p->err, "the text ends where %s should follow", what);
  }
  const pm_slice shown = {p->rest.data, PM_MIN(p->rest.size, (size_t)40)};
  return pm_invalid(p->err, "expected %s at '%.*s'", what, (int)pm_utf8_valid_prefix(shown),
                    shown.data);
}

paimon_status pm_require(pm_parser *p, char character) {
  const char quoted[] = {'\'', character, '\'', 0};
  return pm_take(p, character) ? PAIMON_OK : pm_expected(p, quoted);
}

paimon_status pm_take_quoted(const char **out, pm_parser *p) {
  paimon_error *err = p->err;
  const uint8_t *from = p->rest.data;
  size_t end = 1;
  while (end < p->rest.size && from[end] != 0 &&
         (from[end] != from[0] || (end + 1 < p->rest.size && from[end + 1] == from[0]))) {
    end += from[end] == from[0] ? 2 : 1;
  }
  if (end >= p->rest.size || from[end] == 0) {
    return pm_invalid(err, "a quote is not closed");
  }
  char *to = PM_NEW(p->arena, char, end);
  PM_ALLOCATED(*out = to);
  for (size_t i = 1; i < end; i += from[i] == from[0] ? 2 : 1) {
    *to++ = (char)from[i];
  }
  pm_advance(p, end + 1);
  return PAIMON_OK;
}

paimon_status pm_take_name(const char **out, pm_parser *p) {
  paimon_error *err = p->err;
  pm_parser before = *p;
  if (pm_peek(p) == '`' || pm_peek(p) == '"') {
    PM_TRY(pm_take_quoted(out, p));
  } else {
    const pm_slice word = pm_take_word(p);
    PM_ALLOCATED(*out = pm_arena_copy(p->arena, word.data, word.size));
  }
  return pm_java_is_blank(pm_slice_of(*out)) ? pm_expected(&before, "a name") : PAIMON_OK;
}
