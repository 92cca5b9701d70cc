/* A block is a series of instructions, each a copy from earlier output followed by up to three
 * literals, or a longer run of literals. By first byte (L length, D and H distance, S literals):
 *
 *   0000LLLL              after no literals: a run of 3 + L
 *   0000DDSS H            after 1 to 3 literals: 2 bytes from 4H + D + 1 back;
 *                         after a run: 3 bytes from 4H + D + 2049 back
 *   0001HLLL DS(16 bits)  2 + L bytes from 16384 (1 + H) + D back; exactly 16384 ends the block
 *   001LLLLL DS(16 bits)  2 + L bytes from D + 1 back
 *   LLLDDDSS H            1 + L bytes from 8H + D + 1 back
 *
 * If L is 0, more bytes give the length. A block's first byte may be 17 + n, for n literals. */
#include "engine/io/codec/lzo.h"

enum { FAR_DISTANCE = 16384, FIRST_RUN_BIAS = 17, LONG_RUN = 4 };

typedef struct output {
  uint8_t *data;
  size_t size;
  size_t capacity;
} output;

typedef struct instruction {
  size_t length; /* How many bytes to copy from earlier output; may be 0. */
  size_t distance;
  size_t literals;
  bool last;
} instruction;

static size_t read_length(pm_input *in, unsigned code, unsigned mask) {
  if ((code & mask) != 0) {
    return code & mask;
  }
  size_t length = mask;
  uint8_t byte;
  while ((byte = pm_input_byte(in)) == 0 && !in->failed) {
    length += 255;
  }
  return length + byte;
}

static instruction read_instruction(pm_input *in, size_t previous_literals) {
  const unsigned code = pm_input_byte(in);
  instruction next = {.literals = code & 3};
  if (code >= 64) {
    next.length = (code >> 5) + 1;
    next.distance = (size_t)pm_input_byte(in) * 8 + ((code >> 2) & 7) + 1;
  } else if (code >= 16) {
    next.length = read_length(in, code, code >= 32 ? 31 : 7) + 2;
    const unsigned word = pm_input_le16(in);
    next.distance = (word >> 2) + (code >= 32 ? 1 : code & 8 ? 2 * FAR_DISTANCE : FAR_DISTANCE);
    next.literals = word & 3;
    next.last = code < 32 && next.distance == FAR_DISTANCE;
  } else if (previous_literals == 0) {
    next.literals = read_length(in, code, 15) + 3;
  } else {
    const bool after_run = previous_literals >= LONG_RUN;
    next.length = after_run ? 3 : 2;
    next.distance = (size_t)pm_input_byte(in) * 4 + (code >> 2) + (after_run ? 2049 : 1);
  }
  return next;
}

static pm_decoded execute(output *out, pm_input *in, const instruction *step) {
  const pm_slice literals = pm_input_bytes(in, step->literals);
  if (in->failed || step->distance > out->size) {
    return PM_DECODED_DAMAGED;
  }
  if (step->length + literals.size > out->capacity - out->size) {
    return PM_DECODED_NO_ROOM;
  }
  /* A copy that overlaps its source repeats it, so each round can copy twice as much as the
   * last. */
  const size_t source = out->size - step->distance;
  for (size_t left = step->length; left > 0;) {
    const size_t part = PM_MIN(left, out->size - source);
    memcpy(out->data + out->size, out->data + source, part);
    out->size += part;
    left -= part;
  }
  pm_copy(out->data + out->size, literals.data, literals.size);
  out->size += literals.size;
  return PM_DECODED_WHOLE;
}

static pm_decoded decode_block(output *out, pm_input *in) {
  instruction step = {0};
  if (in->next[0] > FIRST_RUN_BIAS) {
    step.literals = pm_input_byte(in) - FIRST_RUN_BIAS;
  }
  do {
    const pm_decoded result = execute(out, in, &step);
    if (result != PM_DECODED_WHOLE) {
      return result;
    }
    step = read_instruction(in, step.literals);
  } while (!step.last);
  return in->failed ? PM_DECODED_DAMAGED : PM_DECODED_WHOLE;
}

pm_decoded pm_lzo_decode(uint8_t *to, size_t capacity, size_t *size, pm_slice from) {
  output out = {to, 0, capacity};
  pm_input in = pm_input_of(from);
  pm_decoded result = PM_DECODED_WHOLE;
  while (result == PM_DECODED_WHOLE && in.left > 0) {
    result = decode_block(&out, &in);
  }
  *size = out.size;
  return result;
}

static void write_length(pm_buffer *out, unsigned code, unsigned mask, size_t length) {
  if (length <= mask) {
    pm_buffer_byte(out, (uint8_t)(code | length));
    return;
  }
  const size_t zeros = (length - mask - 1) / 255;
  pm_buffer_byte(out, (uint8_t)code);
  pm_buffer_zeros(out, zeros);
  pm_buffer_byte(out, (uint8_t)(length - mask - zeros * 255));
}

/* Writes the bytes from `start` to `end`, which open the block or follow a copy. */
static void write_literals(pm_buffer *out, pm_slice from, size_t start, size_t end) {
  const size_t count = end - start;
  if (count == 0 || out->failed) {
    return;
  }
  if (count >= LONG_RUN) {
    write_length(out, 0, 15, count - 3);
  } else if (start == 0) {
    pm_buffer_byte(out, (uint8_t)(FIRST_RUN_BIAS + count));
  } else {
    out->data[out->size - 2] |= (uint8_t)count;
  }
  pm_buffer_append(out, from.data + start, count);
}

void pm_lzo_encode(pm_buffer *out, pm_slice from) {
  enum { HASH_BITS = 12, MIN_MATCH = 4 };
  uint32_t seen[1 << HASH_BITS] = {0};
  size_t written = 0;
  for (size_t at = 1; at + MIN_MATCH <= from.size;) {
    const uint32_t word = pm_load_le32(from.data + at);
    uint32_t *slot = &seen[(word * 2654435761U) >> (32 - HASH_BITS)];
    const size_t match = *slot;
    *slot = (uint32_t)at;
    if (at - match > FAR_DISTANCE || pm_load_le32(from.data + match) != word) {
      at++;
      continue;
    }
    size_t length = MIN_MATCH;
    while (at + length < from.size && from.data[match + length] == from.data[at + length]) {
      length++;
    }
    write_literals(out, from, written, at);
    write_length(out, 32, 31, length - 2);
    const uint16_t distance = (uint16_t)((at - match - 1) << 2);
    pm_buffer_append(out, &distance, sizeof distance);
    at += length;
    written = at;
  }
  write_literals(out, from, written, from.size);
  pm_buffer_append(out, "\x11\0\0", 3);
}
