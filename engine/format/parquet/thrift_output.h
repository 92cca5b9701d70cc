/* Writes Thrift's compact protocol. A struct's field ids must ascend, in steps below 16. */
#pragma once

#include "engine/format/encoding.h"
#include "engine/format/parquet/thrift.h"

/* A struct that is being written. An outermost struct, or a list's item, starts as `{out, 0}`. */
typedef struct pm_thrift_output {
  pm_buffer *out;
  int last_id;
} pm_thrift_output;

static inline void pm_thrift_put_head(pm_thrift_output *to, int id, pm_thrift_type type) {
  pm_buffer_byte(to->out, (uint8_t)((id - to->last_id) << 4 | (int)type));
  to->last_id = id;
}

static inline void pm_thrift_end(pm_thrift_output *to) {
  pm_buffer_byte(to->out, 0);
}

static inline void pm_thrift_put_flag(pm_thrift_output *to, int id, bool value) {
  pm_thrift_put_head(to, id, value ? PM_THRIFT_TRUE : PM_THRIFT_FALSE);
}

static inline void pm_thrift_item_integer(pm_buffer *out, int64_t value) {
  pm_buffer_varint(out, pm_zigzag_encode(value));
}

static inline void pm_thrift_put_i32(pm_thrift_output *to, int id, int32_t value) {
  pm_thrift_put_head(to, id, PM_THRIFT_I32);
  pm_thrift_item_integer(to->out, value);
}

static inline void pm_thrift_put_i64(pm_thrift_output *to, int id, int64_t value) {
  pm_thrift_put_head(to, id, PM_THRIFT_I64);
  pm_thrift_item_integer(to->out, value);
}

static inline void pm_thrift_put_bytes(pm_thrift_output *to, int id, pm_slice value) {
  pm_thrift_put_head(to, id, PM_THRIFT_BINARY);
  pm_put_sized(to->out, value);
}

/* Starts a field that is a struct. The caller ends it with pm_thrift_end. */
static inline pm_thrift_output pm_thrift_put_struct(pm_thrift_output *to, int id) {
  pm_thrift_put_head(to, id, PM_THRIFT_STRUCT);
  return (pm_thrift_output){to->out, 0};
}

/* Writes a struct with no fields, which is what many members of unions are. */
static inline void pm_thrift_put_empty(pm_thrift_output *to, int id) {
  pm_thrift_put_head(to, id, PM_THRIFT_STRUCT);
  pm_thrift_end(to);
}

/* Starts a field that is a list. The caller appends the items. */
static inline void pm_thrift_put_list(pm_thrift_output *to, int id, pm_thrift_type item,
                                      size_t count) {
  pm_thrift_put_head(to, id, PM_THRIFT_LIST);
  pm_buffer_byte(to->out, (uint8_t)(PM_MIN(count, (size_t)15) << 4 | item));
  if (count >= 15) {
    pm_buffer_varint(to->out, count);
  }
}

/* Writes a list whose items are already encoded in `items`, and passes on that buffer's failure. */
static inline void pm_thrift_put_items(pm_thrift_output *to, int id, pm_thrift_type item,
                                       size_t count, const pm_buffer *items) {
  pm_thrift_put_list(to, id, item, count);
  pm_buffer_append(to->out, items->data, items->size);
  to->out->failed |= items->failed;
}
