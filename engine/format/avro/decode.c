/* Decodes Avro rows into vectors, by following the steps of a plan (plan.h). */
#include "engine/base/limits.h"
#include "engine/format/avro/plan.h"
#include "engine/format/decoding.h"

#define HOT static inline __attribute__((always_inline))

HOT int64_t read_long(pm_input *in) {
  /* A number of up to eight bytes is decoded from one word, with no branch on its length. */
  const uint64_t word = pm_load_le64(in->next);
  const uint64_t ends = ~word & 0x8080808080808080;
  const size_t size = ends == 0 ? SIZE_MAX : (size_t)(__builtin_ctzll(ends) + 1) / 8;
  if (__builtin_expect(size > in->left, 0)) {
    return pm_input_zigzag(in);
  }
  in->next += size;
  in->left -= size;
  return pm_zigzag_decode(pm_varint_value(word & (ends ^ (ends - 1))));
}

/* Reads a length or a union index, usually one byte. A negative one becomes a huge number. */
HOT uint64_t read_count(pm_input *in) {
  if (__builtin_expect(in->left > 0 && (*in->next & 0x81) == 0, 1)) {
    in->left--;
    return *in->next++ >> 1;
  }
  return (uint64_t)pm_input_zigzag(in);
}

HOT size_t read_index(pm_input *in, size_t count) {
  const uint64_t index = read_count(in);
  if (index >= count) {
    pm_input_fail(in);
    return 0;
  }
  return index;
}

HOT pm_slice read_bytes(pm_input *in, const pm_avro_node *node) {
  return pm_input_bytes(in, node->kind == PM_AVRO_FIXED ? (uint64_t)node->size : read_count(in));
}

/* Reads the number of items in the next block of an array or a map, which is 0 at the end. */
static uint64_t read_run(pm_input *in) {
  const int64_t count = read_long(in);
  if (count < 0) {
    read_long(in); /* A negative count is followed by a size in bytes. */
  }
  return count < 0 ? 0 - (uint64_t)count : (uint64_t)count;
}

static bool items_take_bytes(const pm_avro_node *list) {
  return list->members[0].node->takes_bytes;
}

static void skip_nested(pm_input *in, const pm_avro_node *node);

HOT void skip_value(pm_input *in, const pm_avro_node *node) {
  if (node->kind == PM_AVRO_UNION) {
    const size_t branch = read_index(in, node->member_count);
    if (in->failed) {
      return;
    }
    node = node->members[branch].node;
  }
  switch (node->kind) {
    case PM_AVRO_NULL:
      break;
    case PM_AVRO_BOOLEAN:
    case PM_AVRO_INT:
    case PM_AVRO_LONG:
    case PM_AVRO_ENUM:
      read_long(in);
      break;
    case PM_AVRO_FLOAT:
    case PM_AVRO_DOUBLE:
      pm_input_bytes(in, node->kind == PM_AVRO_FLOAT ? sizeof(float) : sizeof(double));
      break;
    case PM_AVRO_BYTES:
    case PM_AVRO_STRING:
    case PM_AVRO_FIXED:
      read_bytes(in, node);
      break;
    default:
      skip_nested(in, node);
  }
}

static void skip_members(pm_input *in, const pm_avro_node *node) {
  for (size_t i = 0; i < node->member_count; i++) {
    skip_value(in, node->members[i].node);
  }
}

static void skip_nested(pm_input *in, const pm_avro_node *node) {
  if (node->kind == PM_AVRO_RECORD) {
    if (node->takes_bytes) {
      skip_members(in, node);
    }
    return;
  }
  for (uint64_t count; (count = read_run(in)) != 0;) {
    for (; count > 0 && items_take_bytes(node) && !in->failed; count--) {
      skip_members(in, node);
    }
  }
}

void pm_avro_skip(pm_input *in, const pm_avro_node *node) {
  skip_value(in, node);
}

static paimon_status out_of_range(paimon_error *err) {
  return pm_corrupt(err, "a number does not fit the type of its column");
}

static paimon_status append_integer(paimon_vector *vector, pm_int128 value, paimon_error *err) {
  const pm_int128 max = pm_layout_max(vector->layout);
  if (value > max || value < ~max) {
    return out_of_range(err);
  }
  return pm_vector_append(vector, (pm_value){.integer = value}, err);
}

static paimon_status append_uuid(paimon_vector *vector, pm_slice bytes, paimon_error *err) {
  static const char digits[] = "0123456789abcdef";
  for (size_t i = 0; i < bytes.size; i++) {
    if (i == 4 || i == 6 || i == 8 || i == 10) {
      pm_buffer_byte(&vector->bytes, '-');
    }
    pm_buffer_append(&vector->bytes, &digits[bytes.data[i] >> 4], 1);
    pm_buffer_append(&vector->bytes, &digits[bytes.data[i] & 15], 1);
  }
  return pm_vector_end_row(vector, err);
}

HOT paimon_status append_bytes(paimon_vector *vector, pm_slice value, paimon_error *err) {
  enum { SHORT = 32 };
  pm_buffer *bytes = &vector->bytes;
  const size_t end = bytes->size + value.size;
  if (value.size > SHORT || end > bytes->capacity || end > INT32_MAX) {
    return pm_vector_append_bytes(vector, value, err);
  }
  memcpy(bytes->data + bytes->size, value.data, SHORT); /* Both buffers are padded. */
  bytes->size = end;
  PM_VALUES(vector, int32_t)[++vector->length] = (int32_t)end;
  return PAIMON_OK;
}

HOT void append_real(paimon_vector *vector, double value) {
  if (vector->layout == PAIMON_LAYOUT_FLOAT) {
    PM_VALUES(vector, float)[vector->length++] = (float)value;
  } else {
    PM_VALUES(vector, double)[vector->length++] = value;
  }
}

static paimon_status decode_children(paimon_vector *vector, pm_avro_decoder *decoder,
                                     const pm_avro_step *parent);
static paimon_status decode_branch(paimon_vector *vector, pm_avro_decoder *decoder,
                                   const pm_avro_step *step);

static paimon_status decode_list(paimon_vector *vector, pm_avro_decoder *decoder,
                                 const pm_avro_step *step) {
  pm_input *in = &decoder->in;
  for (uint64_t count; (count = read_run(in)) != 0;) {
    if (!items_take_bytes(step->node)) {
      const size_t weight = step->node->members[0].node->weight;
      if (count > decoder->empty_budget / weight) {
        return pm_corrupt(decoder->err, "an array claims too many items that take no bytes");
      }
      decoder->empty_budget -= count * weight;
    } else if (count > in->left) {
      pm_input_fail(in);
      break;
    }
    if (count > PM_MAX_VALUES - vector->children[0]->length) {
      return pm_unsupported(decoder->err, "a batch has more than %zu nested values", PM_MAX_VALUES);
    }
    for (; count > 0 && !in->failed; count--) {
      PM_TRY(decode_children(vector, decoder, step));
    }
  }
  return pm_vector_end_row(vector, decoder->err);
}

/* Decodes the kinds of value that are too rare or too complex to inline in decode_value. */
static paimon_status decode_other(paimon_vector *vector, pm_avro_decoder *decoder,
                                  const pm_avro_step *step) {
  pm_input *in = &decoder->in;
  paimon_error *err = decoder->err;
  pm_int128 number;
  size_t index;
  switch (step->op) {
    case PM_AVRO_DO_CONVERT:
      number = (pm_int128)read_long(in) * step->multiplier;
      return append_integer(
          vector, step->divisor == 1 ? number : pm_floor_divide(number, step->divisor), err);
    case PM_AVRO_DO_DECIMAL:
      return pm_load_be_signed(&number, read_bytes(in, step->node))
                 ? append_integer(vector, number, err)
                 : out_of_range(err);
    case PM_AVRO_DO_ENUM:
      index = read_index(in, step->node->member_count);
      return in->failed ? pm_vector_append_nulls(vector, 1, err)
                        : pm_vector_append_bytes(vector, step->node->members[index].name, err);
    case PM_AVRO_DO_UUID:
      return append_uuid(vector, read_bytes(in, step->node), err);
    case PM_AVRO_DO_LIST:
      return decode_list(vector, decoder, step);
    case PM_AVRO_DO_ROW:
      return pm_avro_decode_row(vector, decoder, step);
    case PM_AVRO_DO_UNION:
      index = read_index(in, step->step_count);
      return in->failed ? pm_vector_append_nulls(vector, 1, err)
                        : decode_branch(vector, decoder, &step->steps[index]);
    default:
      return pm_vector_append_nulls(vector, 1, err);
  }
}

HOT paimon_status decode_value(paimon_vector *vector, pm_avro_decoder *decoder,
                               const pm_avro_step *step) {
  pm_input *in = &decoder->in;
  if (step->value_branch >= 0 && read_index(in, 2) != (size_t)step->value_branch) {
    return pm_vector_append_nulls(vector, 1, decoder->err);
  }
  if (vector->length == vector->capacity) {
    PM_TRY(pm_vector_reserve(vector, 1, decoder->err));
  }
  union {
    int64_t integer;
    uint32_t bits32;
    uint64_t bits64;
    float real32;
    double real64;
  } value;
  switch (step->op) {
    case PM_AVRO_DO_BOOLEAN:
      value.integer = pm_input_byte(in);
      PM_VALUES(vector, int8_t)[vector->length++] = (int8_t)(value.integer != 0);
      return value.integer <= 1 ? PAIMON_OK : out_of_range(decoder->err);
    case PM_AVRO_DO_INT32:
      value.integer = read_long(in);
      PM_VALUES(vector, int32_t)[vector->length++] = (int32_t)value.integer;
      return value.integer == (int32_t)value.integer ? PAIMON_OK : out_of_range(decoder->err);
    case PM_AVRO_DO_INT64:
      value.integer = read_long(in);
      PM_VALUES(vector, int64_t)[vector->length++] = value.integer;
      return PAIMON_OK;
    case PM_AVRO_DO_FLOAT:
      value.bits32 = pm_input_le32(in);
      append_real(vector, value.real32);
      return PAIMON_OK;
    case PM_AVRO_DO_DOUBLE:
      value.bits64 = pm_input_le64(in);
      append_real(vector, value.real64);
      return PAIMON_OK;
    case PM_AVRO_DO_BYTES:
      return append_bytes(vector, read_bytes(in, step->node), decoder->err);
    default:
      return decode_other(vector, decoder, step);
  }
}

static paimon_status decode_branch(paimon_vector *vector, pm_avro_decoder *decoder,
                                   const pm_avro_step *step) {
  return decode_value(vector, decoder, step);
}

static paimon_status decode_children(paimon_vector *vector, pm_avro_decoder *decoder,
                                     const pm_avro_step *parent) {
  pm_input *in = &decoder->in;
  const uint8_t *value_start = in->next;
  const pm_avro_step *end = parent->steps + parent->step_count;
  for (const pm_avro_step *step = parent->steps; step < end; step++) {
    if (step->op == PM_AVRO_DO_SKIP) {
      skip_value(in, step->node);
      continue;
    }
    if (step->repeats && !in->failed) {
      in->left += (size_t)(in->next - value_start);
      in->next = value_start;
    }
    value_start = in->next;
    PM_TRY(decode_value(vector->children[step->child], decoder, step));
  }
  return PAIMON_OK;
}

paimon_status pm_avro_decode_row(paimon_vector *batch, pm_avro_decoder *decoder,
                                 const pm_avro_step *plan) {
  PM_TRY(decode_children(batch, decoder, plan));
  return pm_vector_end_row(batch, decoder->err);
}
