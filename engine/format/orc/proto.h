/* Reads and writes the part of Protocol Buffers that ORC's metadata uses. */
#pragma once

#include "engine/base/buffer.h"

enum { PM_PROTO_VARINT = 0, PM_PROTO_FIXED64 = 1, PM_PROTO_BYTES = 2, PM_PROTO_FIXED32 = 5 };

/* One field of a message. Its wire type uses either `value` or `bytes`, and the other is zero. */
typedef struct pm_proto_field {
  uint64_t number;
  unsigned wire;
  uint64_t value;
  pm_slice bytes;
} pm_proto_field;

/* Reads a message's next field. Returns false at the end, or with `in->failed` set. */
bool pm_proto_next(pm_proto_field *out, pm_input *in);
/* Finds the field of a number and wire type. False if it is absent or the message is malformed. */
bool pm_proto_find(pm_proto_field *out, pm_slice message, uint64_t number, unsigned wire);
/* Returns the bytes of a field, or an empty slice if it is absent. */
pm_slice pm_proto_bytes(pm_slice message, uint64_t number);
/* Counts the occurrences of a field, up to the end of the message or its first malformed byte. */
size_t pm_proto_count(pm_slice message, uint64_t number);
/* Stores the first `capacity` values of a repeated integer field, packed or not. Returns how many
 * values there are in all, or SIZE_MAX if the message is malformed. */
size_t pm_proto_integers(uint64_t *out, size_t capacity, pm_slice message, uint64_t number);

void pm_proto_put_integer(pm_buffer *out, unsigned number, uint64_t value);
void pm_proto_put_double(pm_buffer *out, unsigned number, double value);
void pm_proto_put_bytes(pm_buffer *out, unsigned number, pm_slice bytes);
/* The bytes appended between these two calls become one field. Such pairs of calls may nest. */
size_t pm_proto_begin(pm_buffer *out, unsigned number);
void pm_proto_end(pm_buffer *out, size_t begun);
