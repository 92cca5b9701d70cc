#include "engine/io/s3/s3_xml.h"

#include <stdlib.h>

#include "engine/base/os/system.h"

/* Moves `in` to just past the name in the next tag that begins with `opener` and `name`. */
static bool find_tag(pm_input *in, const char *opener, const char *name) {
  const size_t size = strlen(name);
  const uint8_t *at;
  while (in->left > 0 && (at = pm_memmem(in->next, in->left, opener, strlen(opener))) != NULL) {
    pm_input_bytes(in, (size_t)(at - in->next) + strlen(opener));
    if (in->left > size && memcmp(in->next, name, size) == 0 &&
        (in->next[size] == '>' || in->next[size] == '/' || in->next[size] <= ' ')) {
      pm_input_bytes(in, size);
      return true;
    }
  }
  return false;
}

pm_slice pm_xml_next(pm_slice *rest, const char *name) {
  pm_input in = pm_input_of(*rest);
  const uint8_t *end = find_tag(&in, "<", name) ? memchr(in.next, '>', in.left) : NULL;
  if (end == NULL) {
    return (pm_slice){0};
  }
  pm_input_bytes(&in, (size_t)(end - in.next) + 1);
  pm_slice content = {in.next, 0};
  if (end[-1] != '/') {
    if (!find_tag(&in, "</", name)) {
      return (pm_slice){0};
    }
    content.size = (size_t)(in.next - content.data) - strlen("</") - strlen(name);
  }
  *rest = (pm_slice){in.next, in.left};
  return content;
}

/* Decodes a reference such as "&amp;" at `text` into one ASCII character. Returns the length of the
 * reference, or 0 if there is none. */
static size_t read_reference(char *out, const char *text) {
  static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
  for (size_t i = 0; i < PM_COUNT(names); i++) {
    if (strncmp(text, names[i], strlen(names[i])) == 0) {
      *out = "&<>\"'"[i];
      return strlen(names[i]);
    }
  }
  if (text[1] != '#') {
    return 0;
  }
  char *end;
  const bool hex = text[2] == 'x';
  const long code = strtol(text + (hex ? 3 : 2), &end, hex ? 16 : 10);
  if (*end != ';' || code <= 0 || code > 0x7F) {
    return 0;
  }
  *out = (char)code;
  return (size_t)(end + 1 - text);
}

const char *pm_xml_text(pm_arena *arena, pm_slice text, const char *name) {
  const pm_slice content = pm_xml_first(text, name);
  char *copy = pm_arena_copy(arena, content.data, content.size);
  if (copy == NULL) {
    return NULL;
  }
  char *to = copy;
  for (const char *from = copy; *from != 0;) {
    char next = *from;
    const size_t length = next == '&' ? read_reference(&next, from) : 0;
    from += PM_MAX(length, (size_t)1);
    *to++ = next;
  }
  *to = 0;
  return copy;
}
