#include "engine/format/orc/proto.h"

#include "engine/format/encoding.h"

bool pm_proto_next(pm_proto_field *out, pm_input *in) {
  if (in->left == 0) {
    return false;
  }
  const uint64_t tag = pm_input_varint(in);
  *out = (pm_proto_field){.number = tag >> 3, .wire = tag & 7};
  switch (out->wire) {
    case PM_PROTO_VARINT:
      out->value = pm_input_varint(in);
      break;
    case PM_PROTO_FIXED64:
      out->value = pm_input_le64(in);
      break;
    case PM_PROTO_BYTES:
      out->bytes = pm_input_bytes(in, pm_input_varint(in));
      break;
    case PM_PROTO_FIXED32:
      out->value = pm_input_le32(in);
      break;
    default:
      pm_input_fail(in);
  }
  if (out->number == 0) {
    pm_input_fail(in);
  }
  return !in->failed;
}

bool pm_proto_find(pm_proto_field *out, pm_slice message, uint64_t number, unsigned wire) {
  pm_input in = pm_input_of(message);
  while (pm_proto_next(out, &in)) {
    if (out->number == number && out->wire == wire) {
      return true;
    }
  }
  *out = (pm_proto_field){0};
  return false;
}

pm_slice pm_proto_bytes(pm_slice message, uint64_t number) {
  pm_proto_field field;
  pm_proto_find(&field, message, number, PM_PROTO_BYTES);
  return field.bytes;
}

size_t pm_proto_count(pm_slice message, uint64_t number) {
  pm_input in = pm_input_of(message);
  size_t count = 0;
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    count += field.number == number;
  }
  return count;
}

size_t pm_proto_integers(uint64_t *out, size_t capacity, pm_slice message, uint64_t number) {
  pm_input in = pm_input_of(message);
  size_t count = 0;
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    pm_input packed = pm_input_of(field.bytes);
    bool single = field.wire != PM_PROTO_BYTES;
    while (field.number == number && (single || packed.left > 0)) {
      const uint64_t value = single ? field.value : pm_input_varint(&packed);
      if (count < capacity) {
        out[count] = value;
      }
      count++;
      single = false;
    }
    if (packed.failed) {
      return SIZE_MAX;
    }
  }
  return in.failed ? SIZE_MAX : count;
}

void pm_proto_put_integer(pm_buffer *out, unsigned number, uint64_t value) {
  pm_buffer_varint(out, number << 3 | PM_PROTO_VARINT);
  pm_buffer_varint(out, value);
}

void pm_proto_put_double(pm_buffer *out, unsigned number, double value) {
  pm_buffer_varint(out, number << 3 | PM_PROTO_FIXED64);
  pm_buffer_append(out, &value, sizeof value);
}

void pm_proto_put_bytes(pm_buffer *out, unsigned number, pm_slice bytes) {
  pm_buffer_varint(out, number << 3 | PM_PROTO_BYTES);
  pm_put_sized(out, bytes);
}

size_t pm_proto_begin(pm_buffer *out, unsigned number) {
  pm_buffer_varint(out, number << 3 | PM_PROTO_BYTES);
  return out->size;
}

void pm_proto_end(pm_buffer *out, size_t begun) {
  const size_t size = out->size - begun;
  pm_buffer_varint(out, size);
  if (!out->failed) {
    uint8_t prefix[10];
    const size_t prefix_size = out->size - begun - size;
    memcpy(prefix, out->data + begun + size, prefix_size);
    memmove(out->data + begun + prefix_size, out->data + begun, size);
    memcpy(out->data + begun, prefix, prefix_size);
  }
}
