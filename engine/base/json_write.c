/* Builds and prints the cJSON trees of json.h. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/base/json.h"

/* cJSON does not use `valueint` in an object or an array. We set it when an addition fails. */
static void mark_incomplete(pm_json *parent) {
  if (parent != NULL) {
    parent->valueint = 1;
  }
}

static bool is_complete(const pm_json *value) {
  if (value == NULL || ((cJSON_IsObject(value) || cJSON_IsArray(value)) && value->valueint != 0)) {
    return false;
  }
  for (const pm_json *child = value->child; child != NULL; child = child->next) {
    if (!is_complete(child)) {
      return false;
    }
  }
  return true;
}

static pm_json *add(pm_json *parent, const char *name, pm_json *value) {
  if (name == NULL ? cJSON_AddItemToArray(parent, value)
                   : cJSON_AddItemToObject(parent, name, value)) {
    return value;
  }
  cJSON_Delete(value);
  mark_incomplete(parent);
  return NULL;
}

pm_json *pm_json_add_object(pm_json *parent, const char *name) {
  return add(parent, name, cJSON_CreateObject());
}

pm_json *pm_json_add_array(pm_json *parent, const char *name) {
  return add(parent, name, cJSON_CreateArray());
}

void pm_json_add_null(pm_json *parent, const char *name) {
  add(parent, name, cJSON_CreateNull());
}

void pm_json_add_boolean(pm_json *parent, const char *name, bool value) {
  add(parent, name, cJSON_CreateBool(value));
}

void pm_json_add_number(pm_json *parent, const char *name, const char *spelling) {
  add(parent, name, cJSON_CreateRaw(spelling));
}

void pm_json_add_integer(pm_json *parent, const char *name, int64_t value) {
  char spelling[24];
  snprintf(spelling, sizeof spelling, "%" PRId64, value);
  pm_json_add_number(parent, name, spelling);
}

void pm_json_add_string(pm_json *parent, const char *name, const char *text) {
  if (text != NULL) {
    add(parent, name, cJSON_CreateString(text));
  }
}

void pm_json_add_buffer(pm_json *parent, const char *name, pm_buffer *text) {
  const char *content = pm_buffer_string(text);
  add(parent, name, content == NULL ? NULL : cJSON_CreateString(content));
  pm_buffer_release(text);
}

void pm_json_add_copy(pm_json *parent, const char *name, const pm_json *value) {
  if (value != NULL) {
    add(parent, name, cJSON_Duplicate(value, true));
  }
}

void pm_json_print(pm_buffer *out, const pm_json *value) {
  char *text = is_complete(value) ? cJSON_PrintUnformatted(value) : NULL;
  if (text == NULL) {
    out->failed = true;
    return;
  }
  /* cJSON escapes a control character with a lower-case hex digit, and Java with a capital. */
  for (char *at = strchr(text, '\\'); at != NULL; at = strchr(at + 2, '\\')) {
    if (strncmp(at, "\\u00", 4) == 0 && at[4] < '2' && at[5] >= 'a') {
      at[5] = (char)(at[5] - 'a' + 'A');
    }
  }
  pm_buffer_text(out, text);
  cJSON_free(text);
}

/* The layout is that of Jackson, Java's JSON library: each member of an object has a line of its
 * own, and the items of an array follow one another on the same line. */
static void print_indented(pm_buffer *out, const pm_json *value, int indent) {
  const bool is_object = cJSON_IsObject(value);
  if (!is_object && !cJSON_IsArray(value)) {
    pm_json_print(out, value);
    return;
  }
  pm_buffer_byte(out, is_object ? '{' : '[');
  for (const pm_json *child = value->child; child != NULL; child = child->next) {
    if (is_object) {
      pm_buffer_format(out, "\n%*s", indent + 2, "");
      pm_json_quote(out, pm_slice_of(child->string));
    }
    pm_buffer_text(out, is_object ? " : " : " ");
    print_indented(out, child, is_object ? indent + 2 : indent);
    pm_buffer_text(out, child->next != NULL ? "," : "");
  }
  if (is_object && value->child != NULL) {
    pm_buffer_format(out, "\n%*s}", indent, "");
  } else {
    pm_buffer_text(out, is_object ? " }" : " ]");
  }
}

void pm_json_print_indented(pm_buffer *out, const pm_json *value) {
  if (is_complete(value)) {
    print_indented(out, value, 0);
  } else {
    out->failed = true;
  }
}

void pm_json_quote(pm_buffer *out, pm_slice text) {
  static const char special[] = "\"\\\b\f\n\r\t";
  static const char names[] = "\"\\bfnrt";
  pm_buffer_byte(out, '"');
  for (size_t i = 0; i < text.size; i++) {
    const uint8_t byte = text.data[i];
    if (byte >= 0x20 && byte != '"' && byte != '\\') {
      pm_buffer_byte(out, byte);
      continue;
    }
    const char *found = memchr(special, byte, sizeof special - 1);
    if (found != NULL) {
      pm_buffer_byte(out, '\\');
      pm_buffer_byte(out, (uint8_t)names[found - special]);
    } else {
      pm_buffer_format(out, "\\u%04X", byte);
    }
  }
  pm_buffer_byte(out, '"');
}
