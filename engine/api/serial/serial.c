#include "engine/api/serial/serial.h"

#include "engine/io/codec/crc32.h"

static const char magic[] = "PMLT";
enum { MAGIC_SIZE = 4, HEADER_SIZE = 8, CHECKSUM_SIZE = 4 };

static const char *kind_name(unsigned kind) {
  static const char *const names[] = {"handle of an unknown kind",
                                      "table",
                                      "read builder",
                                      "split",
                                      "write builder",
                                      "commit message"};
  return names[kind < PM_COUNT(names) ? kind : 0];
}

void paimon_bytes_free(paimon_bytes *bytes) {
  if (bytes != NULL) {
    free(bytes->data);
    *bytes = (paimon_bytes){0};
  }
}

void pm_serial_begin(pm_buffer *out, pm_serial_kind kind, uint16_t version) {
  const uint16_t numbers[] = {(uint16_t)kind, version};
  pm_buffer_text(out, magic);
  pm_buffer_append(out, numbers, sizeof numbers);
}

paimon_status pm_serial_finish(paimon_bytes *out, pm_buffer *buffer, paimon_status status,
                               paimon_error *err) {
  *out = (paimon_bytes){0};
  if (status == PAIMON_OK) {
    const uint32_t checksum = pm_crc32(pm_buffer_slice(buffer));
    pm_buffer_append(buffer, &checksum, sizeof checksum);
    status = pm_buffer_check(buffer, err);
  }
  if (status == PAIMON_OK) {
    *out = (paimon_bytes){buffer->data, buffer->size};
    *buffer = (pm_buffer){0};
  }
  pm_buffer_release(buffer);
  return status;
}

void pm_serial_put_int(pm_buffer *out, int64_t value) {
  pm_buffer_varint(out, pm_zigzag_encode(value));
}

void pm_serial_put_bytes(pm_buffer *out, pm_slice bytes) {
  pm_serial_put_int(out, (int64_t)bytes.size);
  pm_buffer_append(out, bytes.data, bytes.size);
}

void pm_serial_put_text(pm_buffer *out, const char *text) {
  pm_serial_put_int(out, text != NULL);
  if (text != NULL) {
    pm_serial_put_bytes(out, pm_slice_of(text));
  }
}

void pm_serial_put_options(pm_buffer *out, const pm_options *options) {
  pm_serial_put_int(out, (int64_t)options->count);
  for (size_t i = 0; i < options->count; i++) {
    pm_serial_put_text(out, options->items[i].key);
    pm_serial_put_text(out, options->items[i].value);
  }
}

paimon_status pm_serial_open(pm_serial *out, pm_arena *arena, pm_serial_kind kind, uint16_t newest,
                             const void *bytes, size_t size, paimon_error *err) {
  const uint8_t *data = bytes;
  if (size < HEADER_SIZE + CHECKSUM_SIZE || memcmp(data, magic, MAGIC_SIZE) != 0) {
    return pm_corrupt(err, "these bytes are no serialized %s", kind_name(kind));
  }
  size -= CHECKSUM_SIZE;
  if (pm_crc32((pm_slice){data, size}) != pm_load_le32(data + size)) {
    return pm_corrupt(err, "the serialized %s is damaged: its checksum differs", kind_name(kind));
  }
  const uint16_t found = pm_load_le16(data + MAGIC_SIZE);
  const uint16_t version = pm_load_le16(data + MAGIC_SIZE + 2);
  if (found != kind) {
    return pm_invalid(err, "these bytes are a serialized %s, not a %s", kind_name(found),
                      kind_name(kind));
  }
  if (version == 0 || version > newest) {
    return pm_unsupported(err,
                          "a serialized %s of version %u is not supported; this release reads up "
                          "to version %u",
                          kind_name(kind), version, newest);
  }
  *out = (pm_serial){.in = pm_input_of((pm_slice){data + HEADER_SIZE, size - HEADER_SIZE}),
                     .arena = arena,
                     .kind = kind,
                     .version = version};
  return PAIMON_OK;
}

paimon_status pm_serial_check(const pm_serial *s, paimon_error *err) {
  if (s->out_of_memory) {
    return pm_no_memory(err);
  }
  return s->in.failed ? pm_corrupt(err, "the serialized %s is malformed", kind_name(s->kind))
                      : PAIMON_OK;
}

paimon_status pm_serial_end(pm_serial *s, paimon_error *err) {
  pm_serial_require(s, s->in.left == 0);
  return pm_serial_check(s, err);
}

int64_t pm_serial_int(pm_serial *s) {
  return pm_input_zigzag(&s->in);
}

int64_t pm_serial_within(pm_serial *s, int64_t least, int64_t most) {
  const int64_t value = pm_serial_int(s);
  pm_serial_require(s, value >= least && value <= most);
  return s->in.failed ? least : value;
}

int32_t pm_serial_int32(pm_serial *s) {
  return (int32_t)pm_serial_within(s, INT32_MIN, INT32_MAX);
}

bool pm_serial_flag(pm_serial *s) {
  return pm_serial_within(s, 0, 1) != 0;
}

static void *allocated(pm_serial *s, void *memory) {
  s->out_of_memory |= memory == NULL;
  pm_serial_require(s, memory != NULL);
  return memory;
}

void *pm_serial_array(pm_serial *s, size_t *count, size_t item_size) {
  const size_t wanted = (size_t)pm_serial_within(s, 0, (int64_t)s->in.left);
  void *items = allocated(s, pm_arena_array(s->arena, wanted, item_size));
  *count = items == NULL ? 0 : wanted;
  return items;
}

pm_slice pm_serial_bytes(pm_serial *s) {
  const pm_slice bytes = pm_input_bytes(&s->in, (uint64_t)pm_serial_int(s));
  const uint8_t *copy = allocated(s, pm_arena_copy(s->arena, bytes.data, bytes.size));
  return (pm_slice){copy, copy == NULL ? 0 : bytes.size};
}

const char *pm_serial_text(pm_serial *s) {
  if (!pm_serial_flag(s)) {
    return NULL;
  }
  const pm_slice text = pm_serial_bytes(s);
  pm_serial_require(s, text.data != NULL && strlen((const char *)text.data) == text.size);
  return (const char *)text.data;
}

const char *pm_serial_name(pm_serial *s) {
  const char *text = pm_serial_text(s);
  pm_serial_require(s, text != NULL);
  return text != NULL ? text : "";
}

pm_options pm_serial_options(pm_serial *s) {
  size_t count;
  paimon_option *items = pm_serial_array(s, &count, sizeof *items);
  for (size_t i = 0; i < count; i++) {
    items[i].key = pm_serial_name(s);
    items[i].value = pm_serial_text(s);
  }
  return (pm_options){items, count};
}
