#include "engine/io/codec/zstd/literals.h"

#include "engine/base/os/system.h"
#include "engine/io/codec/zstd/fse.h"

enum {
  MOST_WEIGHTS = 255, /* The weight of the last symbol is not stored. */
  WEIGHT_ACCURACY = 6,
  STREAMS = 4,
  CODES_PER_REFILL = ZS_REFILL_BITS / ZS_LONGEST_CODE,
};

typedef enum literals_kind { RAW, REPEATED, HUFFMAN, HUFFMAN_AS_BEFORE } literals_kind;

/* ---- The Huffman table. A symbol of weight w > 0 has a share of 2^(w - 1) of the codes. ---- */

/* Two FSE states take turns, until the stream has too few bits to advance one of them. */
static bool read_compressed_weights(uint8_t *weights, size_t *count, pm_slice bytes) {
  static const zs_alphabet alphabet = {ZS_LONGEST_CODE + 1, WEIGHT_ACCURACY, 0, {0}};
  pm_input in = pm_input_of(bytes);
  zs_distribution distribution;
  zs_bits bits;
  if (!pm_zstd_read_distribution(&distribution, &in, &alphabet) ||
      !zs_bits_open(&bits, (pm_slice){in.next, in.left})) {
    return false;
  }
  zs_state states[1 << WEIGHT_ACCURACY];
  pm_zstd_build_states(states, &distribution, &alphabet);
  zs_state current = states[zs_bits_take(&bits, distribution.accuracy)];
  zs_state other = states[zs_bits_take(&bits, distribution.accuracy)];
  for (*count = 0; *count + 2 <= MOST_WEIGHTS && zs_bits_refill(&bits);) {
    weights[(*count)++] = (uint8_t)current.base;
    const size_t next = current.next + zs_bits_take(&bits, current.next_bits);
    if (zs_bits_left(&bits) < 0) {
      weights[(*count)++] = (uint8_t)other.base;
      return true;
    }
    current = other;
    other = states[next];
  }
  return false;
}

static bool read_weights(uint8_t *weights, size_t *count, pm_input *in) {
  enum { FIRST_PLAIN = 128 };
  const size_t head = pm_input_byte(in);
  if (head < FIRST_PLAIN) {
    const pm_slice bytes = pm_input_bytes(in, head);
    return !in->failed && read_compressed_weights(weights, count, bytes);
  }
  *count = head - FIRST_PLAIN + 1;
  const pm_slice nibbles = pm_input_bytes(in, (*count + 1) / 2);
  for (size_t i = 0; !in->failed && i < *count; i++) {
    weights[i] = i % 2 == 0 ? nibbles.data[i / 2] >> 4 : nibbles.data[i / 2] & 15;
  }
  return !in->failed;
}

static bool read_huffman(zs_huffman *huffman, pm_input *in) {
  uint8_t weights[MOST_WEIGHTS + 1];
  size_t count;
  if (!read_weights(weights, &count, in)) {
    return false;
  }
  uint32_t total = 0;
  for (size_t i = 0; i < count; i++) {
    total += 1U << weights[i] >> 1;
  }
  if (total == 0 || total >= 1U << ZS_LONGEST_CODE) {
    return false;
  }
  /* The last symbol's share brings the total up to a power of two. */
  const unsigned longest = zs_highest_bit(total) + 1;
  const uint32_t rest = (1U << longest) - total;
  if ((rest & (rest - 1)) != 0) {
    return false;
  }
  weights[count++] = (uint8_t)(zs_highest_bit(rest) + 1);
  /* The codes are ordered by weight, and then by symbol. */
  const uint32_t unit = 1U << (ZS_LONGEST_CODE - longest);
  uint32_t starts[ZS_LONGEST_CODE + 2] = {0};
  for (size_t i = 0; i < count; i++) {
    starts[weights[i] + 1] += (1U << weights[i] >> 1) * unit;
  }
  for (size_t weight = 1; weight < PM_COUNT(starts); weight++) {
    starts[weight] += starts[weight - 1];
  }
  for (size_t i = 0; i < count; i++) {
    const struct zs_code code = {(uint8_t)i, (uint8_t)(longest + 1 - weights[i])};
    const uint32_t share = (1U << weights[i] >> 1) * unit;
    struct zs_code *first = huffman->codes + starts[weights[i]];
    for (uint32_t j = 0; j < share; j++) {
      first[j] = code;
    }
    starts[weights[i]] += share;
  }
  huffman->is_built = true;
  return true;
}

/* ---- The streams ---- */

static inline uint8_t next_symbol(zs_bits *bits, const zs_huffman *huffman) {
  const struct zs_code code = huffman->codes[zs_bits_peek(bits, ZS_LONGEST_CODE)];
  bits->unread -= code.length;
  return code.symbol;
}

/* Decodes `count` symbols, which must use up the stream. */
static bool finish_stream(uint8_t *to, size_t count, zs_bits bits, const zs_huffman *huffman) {
  for (size_t i = 0; i < count; i++) {
    if (!zs_bits_refill(&bits)) {
      return false;
    }
    to[i] = next_symbol(&bits, huffman);
  }
  return zs_bits_left(&bits) == 0;
}

/* Each stream holds a quarter of the literals. Decoding them in turns lets the processor work on
 * all four at once. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static bool read_four_streams(uint8_t *restrict to, size_t count, const zs_huffman *huffman,
                              pm_input *in) {
  const size_t quarter = (count + STREAMS - 1) / STREAMS;
  const pm_slice sizes = pm_input_bytes(in, (STREAMS - 1) * sizeof(uint16_t));
  if (in->failed || (STREAMS - 1) * quarter > count) {
    return false;
  }
  zs_bits streams[STREAMS];
#pragma GCC unroll 4
  for (size_t s = 0; s < STREAMS; s++) {
    const size_t size =
        s < STREAMS - 1 ? sizes.data[2 * s] | (size_t)sizes.data[2 * s + 1] << 8 : in->left;
    const pm_slice bytes = pm_input_bytes(in, size);
    if (in->failed || !zs_bits_open(&streams[s], bytes)) {
      return false;
    }
  }
  const size_t shortest = count - (STREAMS - 1) * quarter;
  size_t done = 0;
  for (; done + CODES_PER_REFILL <= shortest; done += CODES_PER_REFILL) {
#pragma GCC unroll 4
    for (size_t s = 0; s < STREAMS; s++) {
      if (!zs_bits_refill(&streams[s])) {
        return false;
      }
#pragma GCC unroll 5
      for (size_t i = 0; i < CODES_PER_REFILL; i++) {
        to[s * quarter + done + i] = next_symbol(&streams[s], huffman);
      }
    }
  }
  bool sound = true;
#pragma GCC unroll 4
  for (size_t s = 0; s < STREAMS; s++) {
    const size_t length = s < STREAMS - 1 ? quarter : shortest;
    sound &= finish_stream(to + s * quarter + done, length - done, streams[s], huffman);
  }
  return sound;
}

/* ---- The section's header ---- */

/* Reads the rest of a little-endian number of `size` bytes, whose first byte is `head`. */
static uint64_t read_header(pm_input *in, uint8_t head, size_t size) {
  uint64_t header = head;
  for (size_t i = 1; i < size; i++) {
    header |= (uint64_t)pm_input_byte(in) << 8 * i;
  }
  return header;
}

static bool read_uncoded(uint8_t *to, size_t capacity, size_t *count, uint8_t head, pm_input *in) {
  const unsigned size_format = head >> 2 & 3;
  *count = size_format % 2 == 0 ? head >> 3U : read_header(in, head, size_format == 1 ? 2 : 3) >> 4;
  const bool is_raw = (head & 3) == RAW;
  const pm_slice bytes = pm_input_bytes(in, is_raw ? *count : 1);
  if (in->failed || *count > capacity) {
    return false;
  }
  if (is_raw) {
    pm_copy(to, bytes.data, *count);
  } else {
    memset(to, bytes.data[0], *count);
  }
  return true;
}

bool pm_zstd_read_literals(uint8_t *to, size_t capacity, size_t *count, zs_huffman *huffman,
                           pm_input *block) {
  static const unsigned size_bits[] = {10, 10, 14, 18};
  const uint8_t head = pm_input_byte(block);
  const literals_kind kind = (literals_kind)(head & 3);
  if (kind == RAW || kind == REPEATED) {
    return read_uncoded(to, capacity, count, head, block);
  }
  const unsigned size_format = head >> 2 & 3;
  const unsigned width = size_bits[size_format];
  const uint64_t sizes = read_header(block, head, (4 + 2 * width) / 8) >> 4;
  *count = sizes & ((1U << width) - 1);
  pm_input in = pm_input_of(pm_input_bytes(block, sizes >> width));
  if (block->failed || *count > capacity ||
      !(kind == HUFFMAN ? read_huffman(huffman, &in) : huffman->is_built)) {
    return false;
  }
  if (size_format != 0) {
    return read_four_streams(to, *count, huffman, &in);
  }
  zs_bits bits;
  return zs_bits_open(&bits, (pm_slice){in.next, in.left}) &&
         finish_stream(to, *count, bits, huffman);
}
