/* Reads variants, and prints them as JSON. */
#include "engine/data/variant/variant.h"

#include "engine/base/limits.h"
#include "engine/data/text/decimal.h"
#include "engine/data/text/java_text.h"
#include "engine/data/text/text.h"

static paimon_status malformed(paimon_error *err, const char *cause) {
  return pm_corrupt(err, "malformed variant: %s", cause);
}

static size_t load_unsigned(const uint8_t *from, size_t width) {
  size_t value = 0;
  for (size_t i = 0; i < width; i++) {
    value |= (size_t)from[i] << (8 * i);
  }
  return value;
}

static size_t input_unsigned(pm_input *in, size_t width) {
  const pm_slice bytes = pm_input_bytes(in, width);
  return load_unsigned(bytes.data, bytes.size);
}

paimon_status pm_variant_keys_open(pm_variant_keys *out, pm_slice metadata, paimon_error *err) {
  pm_input in = pm_input_of(metadata);
  const uint8_t header = pm_input_byte(&in);
  if (!in.failed && (header & 15) != 1) {
    return pm_unsupported(err, "variants of version %d are not supported", header & 15);
  }
  out->width = (header >> 6) + 1U;
  out->count = input_unsigned(&in, out->width);
  /* The keys need count + 1 offsets, but some writers store none if there are no keys. */
  out->offsets = pm_input_bytes(&in, out->count == 0 ? 0 : (out->count + 1) * out->width).data;
  out->text = (pm_slice){in.next, in.left};
  return in.failed ? malformed(err, "its metadata is cut short") : PAIMON_OK;
}

/* Reads the header of an object or array, and returns the total size of its items in bytes. */
static size_t read_container(pm_variant *out, pm_input *in, unsigned info) {
  const bool object = out->kind == PM_VARIANT_OBJECT;
  out->offset_width = (info & 3) + 1;
  out->id_width = object ? (info >> 2 & 3) + 1 : 0;
  out->count = input_unsigned(in, (info >> (object ? 4 : 2) & 1) != 0 ? 4 : 1);
  out->ids = pm_input_bytes(in, out->count * out->id_width).data;
  out->offsets = pm_input_bytes(in, out->count * out->offset_width).data;
  return input_unsigned(in, out->offset_width);
}

paimon_status pm_variant_open(pm_variant *out, pm_slice bytes, paimon_error *err) {
  static const uint8_t sizes[] = {0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 0, 0, 8, 8, 8, 16};
  pm_input in = pm_input_of(bytes);
  const uint8_t header = pm_input_byte(&in);
  const unsigned info = header >> 2;
  size_t size = info;
  *out = (pm_variant){.kind = PM_VARIANT_STRING};
  if ((header & 3) == PM_VARIANT_PRIMITIVE) {
    if (info >= PM_COUNT(sizes)) {
      return pm_unsupported(err, "a variant holds a value of the unknown type %u", info);
    }
    out->kind = info;
    size =
        info == PM_VARIANT_BINARY || info == PM_VARIANT_STRING ? pm_input_le32(&in) : sizes[info];
  } else if ((header & 3) != PM_VARIANT_SHORT_STRING) {
    out->kind = (header & 3) == PM_VARIANT_OBJECT_TAG ? PM_VARIANT_OBJECT : PM_VARIANT_ARRAY;
    size = read_container(out, &in, info);
  }
  out->payload = pm_input_bytes(&in, size);
  out->whole = (pm_slice){bytes.data, bytes.size - in.left};
  return in.failed ? malformed(err, "a value is cut short") : PAIMON_OK;
}

paimon_status pm_variant_item(pm_variant *out, const pm_variant *container, size_t index,
                              paimon_error *err) {
  const pm_slice items = container->payload;
  const size_t width = container->offset_width;
  const size_t offset = load_unsigned(container->offsets + index * width, width);
  if (offset >= items.size) {
    return malformed(err, "an item lies outside its container");
  }
  return pm_variant_open(out, (pm_slice){items.data + offset, items.size - offset}, err);
}

paimon_status pm_variant_key(pm_slice *out, const pm_variant *object, size_t index,
                             const pm_variant_keys *keys, paimon_error *err) {
  const size_t id = load_unsigned(object->ids + index * object->id_width, object->id_width);
  if (id >= keys->count) {
    return malformed(err, "a key is not in its metadata");
  }
  const size_t start = load_unsigned(keys->offsets + id * keys->width, keys->width);
  const size_t end = load_unsigned(keys->offsets + (id + 1) * keys->width, keys->width);
  if (start > end || end > keys->text.size) {
    return malformed(err, "a key lies outside its metadata");
  }
  *out = (pm_slice){keys->text.data + start, end - start};
  return PAIMON_OK;
}

paimon_status pm_variant_visit(pm_variant_walk *walk, const pm_variant *value, int depth,
                               paimon_error *err) {
  const size_t own =
      value->whole.size - (value->kind >= PM_VARIANT_OBJECT ? value->payload.size : 0);
  if (own > walk->bytes_left) {
    return malformed(err, "its items overlap");
  }
  walk->bytes_left -= own;
  if (depth > PM_MAX_DEPTH) {
    return pm_unsupported(err, "a variant is nested more than %d deep", PM_MAX_DEPTH);
  }
  return PAIMON_OK;
}

/* ---- JSON ---- */

static pm_int128 load_signed(const uint8_t *from, size_t size) {
  pm_int128 value = from[size - 1] >= 0x80 ? -1 : 0;
  memcpy(&value, from, size);
  return value;
}

/* Java drops trailing zeros. */
static paimon_status print_decimal(pm_buffer *out, pm_slice payload, paimon_error *err) {
  int32_t scale = payload.data[0];
  pm_int128 unscaled = load_signed(payload.data + 1, payload.size - 1);
  if (scale > PM_MAX_DIGITS) {
    return malformed(err, "a decimal's scale is above 38");
  }
  for (; scale > 0 && unscaled % 10 == 0; scale--) {
    unscaled /= 10;
  }
  pm_decimal_print(out, unscaled, scale);
  return PAIMON_OK;
}

/* Java prints NaN and the infinities as JSON strings. */
static void print_real(pm_buffer *out, pm_slice payload) {
  char text[PM_REAL_TEXT_SIZE];
  float narrow;
  double value;
  const bool single = payload.size == sizeof narrow;
  if (single) {
    memcpy(&narrow, payload.data, sizeof narrow);
    value = narrow;
  } else {
    memcpy(&value, payload.data, sizeof value);
  }
  pm_buffer_text(out, isfinite(value) ? "" : "\"");
  pm_buffer_append(out, text, pm_java_real_text(text, value, single));
  pm_buffer_text(out, isfinite(value) ? "" : "\"");
}

static void print_base64(pm_buffer *out, pm_slice bytes) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < bytes.size; at += 3) {
    const size_t size = PM_MIN(bytes.size - at, (size_t)3);
    uint8_t group[4] = {0};
    memcpy(group, bytes.data + at, size);
    for (size_t i = 0; i < 4; i++) {
      pm_buffer_byte(out, i <= size ? digits[pm_load_be32(group) >> (26 - 6 * i) & 63] : '=');
    }
  }
}

static void print_temporal(pm_buffer *out, pm_variant_kind kind, pm_int128 value) {
  const paimon_type timestamp = {.kind = PAIMON_TIMESTAMP,
                                 .precision = kind >= PM_VARIANT_INSTANT_NANOS ? 9 : 6};
  if (kind == PM_VARIANT_DATE) {
    pm_scalar_print(out, &pm_type_date, value);
  } else if (kind == PM_VARIANT_TIME_MICROS) {
    pm_scalar_print(out, &pm_type_time_nanos, value * 1000);
  } else {
    pm_scalar_print(out, &timestamp, value);
  }
  if (kind == PM_VARIANT_INSTANT_MICROS || kind == PM_VARIANT_INSTANT_NANOS) {
    pm_buffer_text(out, "+00:00");
  }
}

/* Prints a value that JSON has no form for, such as a date, as a string. */
static void print_as_string(pm_buffer *out, const pm_variant *value) {
  const pm_slice payload = value->payload;
  pm_buffer_byte(out, '"');
  if (value->kind == PM_VARIANT_BINARY) {
    print_base64(out, payload);
  } else if (value->kind == PM_VARIANT_UUID) {
    for (size_t i = 0; i < payload.size; i++) {
      pm_buffer_format(out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", payload.data[i]);
    }
  } else {
    print_temporal(out, value->kind, load_signed(payload.data, payload.size));
  }
  pm_buffer_byte(out, '"');
}

static paimon_status print_value(pm_buffer *out, const pm_variant *value, pm_variant_walk *walk,
                                 int depth, paimon_error *err);

static paimon_status print_container(pm_buffer *out, const pm_variant *container,
                                     pm_variant_walk *walk, int depth, paimon_error *err) {
  const bool object = container->kind == PM_VARIANT_OBJECT;
  pm_buffer_byte(out, object ? '{' : '[');
  for (size_t i = 0; i < container->count; i++) {
    pm_buffer_text(out, i > 0 ? "," : "");
    if (object) {
      pm_slice key;
      PM_TRY(pm_variant_key(&key, container, i, &walk->keys, err));
      pm_json_quote(out, key);
      pm_buffer_byte(out, ':');
      PM_TRY(pm_text_check_size(out, err));
    }
    pm_variant item;
    PM_TRY(pm_variant_item(&item, container, i, err));
    PM_TRY(print_value(out, &item, walk, depth + 1, err));
  }
  pm_buffer_byte(out, object ? '}' : ']');
  return PAIMON_OK;
}

static paimon_status print_value(pm_buffer *out, const pm_variant *value, pm_variant_walk *walk,
                                 int depth, paimon_error *err) {
  static const char *const words[] = {"null", "true", "false"};
  const pm_variant_kind kind = value->kind;
  PM_TRY(pm_variant_visit(walk, value, depth, err));
  if (kind >= PM_VARIANT_OBJECT) {
    return print_container(out, value, walk, depth, err);
  }
  if (kind >= PM_VARIANT_DECIMAL4 && kind <= PM_VARIANT_DECIMAL16) {
    return print_decimal(out, value->payload, err);
  }
  if (kind <= PM_VARIANT_FALSE) {
    pm_buffer_text(out, words[kind]);
  } else if (kind <= PM_VARIANT_INT64) {
    pm_decimal_print(out, load_signed(value->payload.data, value->payload.size), 0);
  } else if (kind == PM_VARIANT_DOUBLE || kind == PM_VARIANT_FLOAT) {
    print_real(out, value->payload);
  } else if (kind == PM_VARIANT_STRING) {
    pm_json_quote(out, value->payload);
  } else {
    print_as_string(out, value);
  }
  return PAIMON_OK;
}

paimon_status pm_variant_json(pm_buffer *out, pm_slice value, pm_slice metadata,
                              paimon_error *err) {
  pm_variant_walk walk = {.bytes_left = value.size};
  pm_variant root;
  PM_TRY(pm_variant_keys_open(&walk.keys, metadata, err));
  PM_TRY(pm_variant_open(&root, value, err));
  return print_value(out, &root, &walk, 0, err);
}
