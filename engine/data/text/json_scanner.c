#include "engine/data/text/json_scanner.h"

#include "engine/base/limits.h"
#include "engine/data/text/number.h"

typedef struct parser {
  pm_slice text;
  size_t at;
  pm_arena *arena;
  paimon_error *err;
} parser;

static paimon_status expected(const parser *p, const char *what) {
  size_t line = 1;
  for (size_t i = 0; i < p->at && i < p->text.size; i++) {
    line += p->text.data[i] == '\n';
  }
  return pm_corrupt(p->err, "not valid JSON: expected %s at byte %zu, in line %zu", what, p->at,
                    line);
}

static int peek(const parser *p) {
  return p->at < p->text.size ? p->text.data[p->at] : -1;
}

static bool take(parser *p, int character) {
  const bool found = peek(p) == character;
  p->at += found;
  return found;
}

static bool take_word(parser *p, const char *word) {
  const size_t size = strlen(word);
  const bool found = size <= p->text.size - p->at && memcmp(p->text.data + p->at, word, size) == 0;
  p->at += found ? size : 0;
  return found;
}

static void skip_space(parser *p) {
  while (take(p, ' ') || take(p, '\n') || take(p, '\r') || take(p, '\t')) {
  }
}

static bool take_digits(parser *p) {
  const size_t start = p->at;
  while (pm_is_digit(peek(p))) {
    p->at++;
  }
  return p->at > start;
}

static bool take_number(parser *p) {
  take(p, '-');
  if ((!take(p, '0') && !take_digits(p)) || (take(p, '.') && !take_digits(p))) {
    return false;
  }
  if (take(p, 'e') || take(p, 'E')) {
    (void)(take(p, '+') || take(p, '-'));
    return take_digits(p);
  }
  return true;
}

/* Takes four hex digits, or gives -1. */
static int32_t take_hex(parser *p) {
  int32_t value = 0;
  for (int i = 0; i < 4; i++, p->at++) {
    const int digit = pm_hex_digit(peek(p));
    if (digit < 0) {
      return -1;
    }
    value = value * 16 + digit;
  }
  return value;
}

/* Takes the escape after a backslash, and gives its code point or -1. */
static int32_t take_escape(parser *p) {
  static const char names[] = "\"\\/bfnrt";
  static const char meanings[] = "\"\\/\b\f\n\r\t";
  for (size_t i = 0; names[i] != 0; i++) {
    if (take(p, names[i])) {
      return meanings[i];
    }
  }
  const int32_t unit = take(p, 'u') ? take_hex(p) : -1;
  if (unit < 0xD800 || unit > 0xDFFF) {
    return unit;
  }
  const int32_t low = unit < 0xDC00 && take_word(p, "\\u") ? take_hex(p) : -1;
  return low < 0xDC00 || low > 0xDFFF ? -1 : 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

static size_t store_utf8(uint8_t *to, int32_t point) {
  const size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; i--, point >>= 6) {
    to[i] = (uint8_t)(0x80 | (point & 0x3F));
  }
  to[0] = (uint8_t)(size == 1 ? point : (0xF00 >> size) | point);
  return size;
}

static paimon_status parse_string(pm_slice *out, parser *p) {
  paimon_error *err = p->err;
  if (!take(p, '"')) {
    return expected(p, "a string");
  }
  size_t end = p->at;
  while (end < p->text.size && p->text.data[end] != '"') {
    end += p->text.data[end] == '\\' ? 2 : 1;
  }
  if (end >= p->text.size) {
    return expected(p, "a closing quote");
  }
  /* An escape is longer than the character that it stands for, so the text cannot grow. */
  uint8_t *to = PM_NEW(p->arena, uint8_t, end - p->at + 1);
  PM_ALLOCATED(to);
  size_t size = 0;
  while (p->at < end) {
    if (take(p, '\\')) {
      const int32_t point = take_escape(p);
      if (point < 0) {
        return expected(p, "a valid escape");
      }
      size += store_utf8(to + size, point);
    } else if (peek(p) < 0x20) {
      return expected(p, "an escape for the control character");
    } else {
      to[size++] = p->text.data[p->at++];
    }
  }
  p->at++;
  *out = (pm_slice){to, size};
  return PAIMON_OK;
}

static paimon_status parse_value(pm_json_value *out, parser *p, int depth);

static paimon_status parse_children(pm_json_value *out, parser *p, int closer, int depth) {
  paimon_error *err = p->err;
  if (depth > PM_MAX_JSON_DEPTH) {
    return pm_corrupt(err, "JSON is nested more than %d deep", PM_MAX_JSON_DEPTH);
  }
  skip_space(p);
  if (take(p, closer)) {
    return PAIMON_OK;
  }
  const pm_json_value **link = &out->first;
  do {
    pm_json_value *child = PM_NEW(p->arena, pm_json_value, 1);
    PM_ALLOCATED(child);
    if (out->kind == PM_JSON_OBJECT) {
      skip_space(p);
      PM_TRY(parse_string(&child->name, p));
      skip_space(p);
      if (!take(p, ':')) {
        return expected(p, "':'");
      }
    }
    PM_TRY(parse_value(child, p, depth + 1));
    *link = child;
    link = &child->next;
    out->count++;
    skip_space(p);
  } while (take(p, ','));
  return take(p, closer) ? PAIMON_OK : expected(p, "',' or a closing bracket");
}

static paimon_status parse_value(pm_json_value *out, parser *p, int depth) {
  paimon_error *err = p->err;
  skip_space(p);
  const size_t start = p->at;
  if (peek(p) == '"') {
    out->kind = PM_JSON_STRING;
    return parse_string(&out->text, p);
  }
  if (take(p, '{')) {
    out->kind = PM_JSON_OBJECT;
    return parse_children(out, p, '}', depth);
  }
  if (take(p, '[')) {
    out->kind = PM_JSON_ARRAY;
    return parse_children(out, p, ']', depth);
  }
  if (take_word(p, "null")) {
    out->kind = PM_JSON_NULL;
  } else if (take_word(p, "true") || take_word(p, "false")) {
    out->kind = PM_JSON_BOOLEAN;
  } else if (take_number(p)) {
    out->kind = PM_JSON_NUMBER;
  } else {
    return expected(p, "a value");
  }
  out->text.size = p->at - start;
  PM_ALLOCATED(out->text.data = pm_arena_copy(p->arena, p->text.data + start, out->text.size));
  return PAIMON_OK;
}

paimon_status pm_json_scan(const pm_json_value **out, pm_arena *arena, pm_slice text,
                           paimon_error *err) {
  parser p = {.text = text, .arena = arena, .err = err};
  *out = NULL;
  pm_json_value *root = PM_NEW(arena, pm_json_value, 1);
  PM_ALLOCATED(root);
  take_word(&p, "\xEF\xBB\xBF");
  if (take_word(&p, "\xFF\xFE") || take_word(&p, "\xFE\xFF")) {
    return pm_corrupt(err, "not valid JSON: it is UTF-16, and must be saved as UTF-8");
  }
  PM_TRY(parse_value(root, &p, 0));
  skip_space(&p);
  if (p.at != text.size) {
    return expected(&p, "the end");
  }
  *out = root;
  return PAIMON_OK;
}
