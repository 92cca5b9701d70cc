/* Parses JSON metadata with cJSON, and reads the trees.
 *
 * cJSON may run on many threads at once as long as nobody calls cJSON_GetErrorPtr or
 * cJSON_InitHooks, which use global state. We call neither. */
#include "engine/base/json.h"

#include <errno.h>

#include "engine/base/limits.h"

enum {
  /* About what cJSON allocates for a node, its key and its string, apart from their text. */
  NODE_BYTES = sizeof(cJSON) + 48,
};

/* A token whose exact spelling cJSON would lose: any number, or a string with an escaped NUL. */
typedef struct literal {
  size_t ordinal; /* How many numbers, strings and keys come before it in the text. */
  pm_slice spelling;
} literal;

typedef struct document {
  pm_arena *arena;
  const char *text; /* A copy with a NUL after it, since cJSON can read one byte past its input. */
  size_t size;
  pm_buffer literals; /* In the order of the text. */
  size_t next_literal;
  size_t ordinal;
  paimon_error *err;
} document;

static paimon_status expected(const document *d, const char *what, const char *at) {
  const size_t offset = (size_t)(at - d->text);
  size_t line = 1;
  for (size_t i = 0; i < offset && i < d->size; i++) {
    line += d->text[i] == '\n';
  }
  return pm_corrupt(d->err, "not valid JSON: expected %s at byte %zu, in line %zu", what, offset,
                    line);
}

/* cJSON says only where it stopped. The character before that tells us what was expected there. */
static paimon_status syntax_error(const document *d, const char *at) {
  const char *last = at;
  while (last > d->text && (uint8_t)last[-1] <= ' ') {
    last--;
  }
  const bool follows_value = last > d->text && strchr(",:[{", last[-1]) == NULL;
  return expected(d, follows_value ? "',' or other punctuation" : "a value or a quoted key", at);
}

/* ---- First pass, over the text: find the literals, and refuse bad JSON that cJSON accepts ---- */

static bool skip_digits(const char **at) {
  const char *start = *at;
  while (**at >= '0' && **at <= '9') {
    ++*at;
  }
  return *at > start;
}

/* These two move `*at` past a token. If it is malformed they stop at the fault and give false. */
static bool skip_number(const char **at) {
  *at += **at == '-';
  const char *first = *at;
  if (!skip_digits(at) || (*first == '0' && *at > first + 1)) {
    return false;
  }
  if (**at == '.') {
    ++*at;
    if (!skip_digits(at)) {
      return false;
    }
  }
  if (**at != 'e' && **at != 'E') {
    return true;
  }
  *at += (*at)[1] == '+' || (*at)[1] == '-' ? 2 : 1;
  return skip_digits(at);
}

static bool skip_string(const char **at, bool *holds_nul) {
  const char *next = *at + 1;
  for (; *next != '"' && (uint8_t)*next >= ' '; next++) {
    if (*next != '\\') {
      continue;
    }
    if (next[1] == 0 || (next[1] == 'u' && strspn(next + 2, "0123456789abcdefABCDEF") < 4)) {
      break;
    }
    *holds_nul |= strncmp(++next, "u0000", 5) == 0;
  }
  *at = *next == '"' ? next + 1 : next;
  return *next == '"';
}

static paimon_status find_literals(document *d) {
  size_t ordinal = 0;
  int64_t depth = 0;
  for (const char *at = d->text; at < d->text + d->size;) {
    const char *start = at;
    const char c = *at;
    if (c == '"' || c == '-' || (c >= '0' && c <= '9')) {
      bool inexact = c != '"';
      if (!(inexact ? skip_number(&at) : skip_string(&at, &inexact))) {
        return expected(d, c == '"' ? "a closing quote or a valid escape" : "a valid number", at);
      }
      if (inexact) {
        const literal found = {ordinal, {(const uint8_t *)start, (size_t)(at - start)}};
        pm_buffer_append(&d->literals, &found, sizeof found);
      }
      ordinal++;
      continue;
    }
    if ((c == '[' || c == '{') && depth++ > PM_MAX_JSON_DEPTH) {
      return pm_corrupt(d->err, "JSON is nested more than %d deep", PM_MAX_JSON_DEPTH);
    }
    if (c == ']' || c == '}') {
      depth--;
    } else if ((uint8_t)c < ' ' && c != '\n' && c != '\r' && c != '\t') {
      return expected(d, "no control character", at);
    }
    at++;
  }
  return pm_buffer_check(&d->literals, d->err);
}

/* ---- Second pass, over the parsed tree in the same order: put the literals back ---- */

/* The spelling of the next number, string or key, if it is one of the literals. */
static const pm_slice *take_literal(document *d) {
  const size_t ordinal = d->ordinal++;
  if (d->next_literal == PM_ITEM_COUNT(d->literals, literal) ||
      PM_ITEMS(d->literals, literal)[d->next_literal].ordinal != ordinal) {
    return NULL;
  }
  return &PM_ITEMS(d->literals, literal)[d->next_literal++].spelling;
}

/* Turns `node` into a raw node that prints as `spelling`. A string's text up to its first NUL is
 * kept in a child, for pm_json_text. */
static paimon_status make_raw(cJSON *node, pm_slice spelling, paimon_error *err) {
  if (node->type == cJSON_String) {
    PM_ALLOCATED(node->child = cJSON_CreateString(node->valuestring));
    cJSON_free(node->valuestring);
  }
  node->type = cJSON_Raw;
  PM_ALLOCATED(node->valuestring = cJSON_malloc(spelling.size + 1));
  memcpy(node->valuestring, spelling.data, spelling.size);
  node->valuestring[spelling.size] = 0;
  return PAIMON_OK;
}

static paimon_status restore_literals(cJSON *node, document *d) {
  d->arena->size += NODE_BYTES;
  if (node->string != NULL && take_literal(d) != NULL) {
    return pm_unsupported(d->err, "a NUL in the JSON key '%.100s' is not supported", node->string);
  }
  if (node->type == cJSON_Number || node->type == cJSON_String) {
    const pm_slice *spelling = take_literal(d);
    return spelling == NULL ? PAIMON_OK : make_raw(node, *spelling, d->err);
  }
  for (cJSON *child = node->child; child != NULL; child = child->next) {
    PM_TRY(restore_literals(child, d));
  }
  return PAIMON_OK;
}

static void delete_tree(void *root) {
  cJSON_Delete(root);
}

/* Has the arena own `root`. If that fails, the tree is deleted and the result is NULL. */
static pm_json *owned_by(pm_arena *arena, cJSON *root) {
  return root != NULL && pm_arena_adopt(arena, root, delete_tree) ? root : NULL;
}

pm_json *pm_json_new_object(pm_arena *arena) {
  return owned_by(arena, cJSON_CreateObject());
}

pm_json *pm_json_new_array(pm_arena *arena) {
  return owned_by(arena, cJSON_CreateArray());
}

static paimon_status parse(const pm_json **out, document *d, paimon_error *err) {
  if (strncmp(d->text, "\xFF\xFE", 2) == 0 || strncmp(d->text, "\xFE\xFF", 2) == 0) {
    return pm_corrupt(err, "not valid JSON: it is UTF-16, and must be saved as UTF-8");
  }
  PM_TRY(find_literals(d));
  const char *end = d->text;
  errno = 0; /* Only errno tells a failed allocation from bad syntax. */
  cJSON *root = cJSON_ParseWithLengthOpts(d->text, d->size + 1, &end, true);
  if (root == NULL) {
    return errno == ENOMEM ? pm_no_memory(err) : syntax_error(d, end);
  }
  PM_ALLOCATED(owned_by(d->arena, root));
  d->arena->size += d->size;
  PM_TRY(restore_literals(root, d));
  *out = root;
  return PAIMON_OK;
}

paimon_status pm_json_parse(const pm_json **out, pm_arena *arena, pm_slice text,
                            paimon_error *err) {
  pm_buffer copy = {0};
  pm_buffer_append(&copy, text.data, text.size);
  document d = {.arena = arena, .text = pm_buffer_string(&copy), .size = text.size, .err = err};
  *out = NULL;
  const paimon_status status = d.text == NULL ? pm_no_memory(err) : parse(out, &d, err);
  pm_buffer_release(&d.literals);
  pm_buffer_release(&copy);
  return status;
}

/* ---- Reading a tree ---- */

bool pm_json_is_number(const pm_json *value) {
  return cJSON_IsRaw(value) && value->child == NULL;
}

bool pm_json_holds_nul(const pm_json *value) {
  return cJSON_IsRaw(value) && value->child != NULL;
}

bool pm_json_is_string(const pm_json *value) {
  return cJSON_IsString(value) || pm_json_holds_nul(value);
}

const char *pm_json_text(const pm_json *value) {
  if (value != NULL && value->valuestring != NULL) {
    return value->child != NULL ? value->child->valuestring : value->valuestring;
  }
  return cJSON_IsTrue(value) ? "true" : cJSON_IsFalse(value) ? "false" : "";
}

const pm_json *pm_json_member(const pm_json *object, const char *name) {
  const pm_json *member = cJSON_GetObjectItemCaseSensitive(object, name);
  return cJSON_IsNull(member) ? NULL : member;
}

const char *pm_json_string(const pm_json *object, const char *name) {
  const pm_json *member = pm_json_member(object, name);
  return pm_json_is_string(member) ? pm_json_text(member) : NULL;
}

paimon_status pm_json_integer(int64_t *out, const pm_json *object, const char *name, bool required,
                              paimon_error *err) {
  const pm_json *member = pm_json_member(object, name);
  if (member == NULL) {
    return required ? pm_corrupt(err, "\"%s\" is missing", name) : PAIMON_OK;
  }
  if (!pm_json_is_number(member) || !pm_parse_int64(out, pm_slice_of(member->valuestring))) {
    return pm_corrupt(err, "\"%s\" is not a 64-bit integer", name);
  }
  return PAIMON_OK;
}
