/* A compressed block is its literals, followed by sequences. Each sequence appends some literals to
 * the output, and then a match, which is a copy of earlier output. */
#include "engine/io/codec/zstd/prefix.h"

#include <stdlib.h>

#include "engine/base/os/system.h"
#include "engine/io/codec/zstd/fse.h"
#include "engine/io/codec/zstd/literals.h"

/* The three numbers of a sequence, in the order in which their tables are stored. */
enum { LITERAL_LENGTH, OFFSET, MATCH_LENGTH, NUMBERS };

/* We accept offsets of up to 28 extra bits, which fit in one refill together with three states. */
static const zs_alphabet alphabets[NUMBERS] = {
    {36, 9, 0, {[16] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
    {29, 8, 1, {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14,
                15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28}},
    {53, 9, 3, {[32] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
};

/* The distributions that the format predefines. */
static const zs_distribution predefined[NUMBERS] = {
    {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
             2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}},
    {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
             1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}},
    {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
             1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}},
};

/* How far the sequences of a block have been run. */
typedef struct progress {
  size_t sequences_left;
  zs_bits bits;
  size_t states[NUMBERS];
  size_t recent_offsets[3]; /* The latest first. They carry over to the next block. */
  const uint8_t *literal;   /* The next literal. */
  uint8_t *next;            /* The end of the output so far. */
} progress;

struct pm_zstd_prefix {
  pm_input blocks; /* The blocks that have not been begun. */
  bool saw_last_block;
  uint8_t *start; /* The room for the output. */
  uint8_t *end;
  progress progress;
  bool has_tables;
  unsigned accuracies[NUMBERS];
  zs_state tables[NUMBERS][1 << ZS_MOST_ACCURACY];
  zs_huffman huffman;
  const uint8_t *literals_end;
  size_t literal_capacity;
  uint8_t literals[]; /* Followed by PM_PADDING bytes. */
};

/* ---- Sequences ---- */

static bool read_table(pm_zstd_prefix *d, size_t number, unsigned mode, pm_input *in) {
  enum { PREDEFINED, ONE_SYMBOL, DESCRIBED, AS_BEFORE };
  const zs_alphabet *alphabet = &alphabets[number];
  zs_distribution distribution = predefined[number];
  if (mode == AS_BEFORE) {
    return d->has_tables;
  }
  if (mode == ONE_SYMBOL) {
    const size_t symbol = pm_input_byte(in);
    if (symbol >= alphabet->symbol_count) {
      return false;
    }
    distribution = (zs_distribution){.symbol_count = symbol + 1};
    distribution.counts[symbol] = 1;
  } else if (mode == DESCRIBED && !pm_zstd_read_distribution(&distribution, in, alphabet)) {
    return false;
  }
  pm_zstd_build_states(d->tables[number], &distribution, alphabet);
  d->accuracies[number] = distribution.accuracy;
  return true;
}

/* Copies `size` bytes, and up to 16 more. The ranges must be at least 16 bytes apart. */
static inline void copy_in_steps(uint8_t *to, const uint8_t *from, size_t size) {
  size_t done = 0;
  do {
    memcpy(to + done, from + done, 16);
    done += 16;
  } while (__builtin_expect(done < size, 0));
}

/* Repeats the `offset` bytes before `to` over `size` bytes, and over up to 16 more. */
static inline void copy_match(uint8_t *to, size_t offset, size_t size) {
  static const uint8_t multiple_of_a_word[8] = {0, 8, 8, 9, 8, 10, 12, 14};
  const uint8_t *from = to - offset;
  if (__builtin_expect(offset < 8, 0)) {
    /* The first word is copied by bytes. The rest can come from a multiple of the offset. */
    for (size_t i = 0; i < 8; i++) {
      to[i] = from[i];
    }
    for (size_t done = 8; done < size; done += 8) {
      memcpy(to + done, to + done - multiple_of_a_word[offset], 8);
    }
    return;
  }
  size_t done = 0;
  do {
    memcpy(to + done, from + done, 8);
    memcpy(to + done + 8, from + done + 8, 8);
    done += 16;
  } while (__builtin_expect(done < size, 0));
}

/* Runs a sequence of 1 to 7 literals and a match at offset 8, the usual one in a sorted column of
 * 64-bit numbers. It takes and returns the last 8 bytes of output, since a processor stalls when it
 * loads bytes that two recent stores have written. It may write up to 32 bytes too many. */
static inline uint64_t repeat_word(uint8_t *to, uint64_t word, const uint8_t *literals,
                                   size_t literal_size, size_t match_size) {
  const uint64_t literal_bytes = pm_load_le64(literals);
  pm_store_le64(to, literal_bytes);
  word = word >> 8 * literal_size | literal_bytes << (64 - 8 * literal_size);
  size_t done = 0;
  do {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
      pm_store_le64(to + literal_size + done + 8 * i, word);
    }
    done += 32;
  } while (done < match_size);
  const size_t turn = 8 * match_size % 64;
  return word >> turn | word << (64 - turn) % 64;
}

/* Turns a stored offset into a real one. The numbers 1 to 3 stand for recent offsets, and shift by
 * one if the sequence has no literals.
 */
static inline size_t resolve_offset(size_t *recent, size_t stored, size_t literal_size) {
  const size_t choice = stored + (literal_size == 0);
  if (choice == 1) {
    return recent[0];
  }
  size_t offset = stored - 3;
  if (stored <= 3) {
    offset = choice == 2 ? recent[1] : choice == 3 ? recent[2] : recent[0] - 1;
  }
  recent[2] = choice == 2 ? recent[2] : recent[1];
  recent[1] = recent[0];
  recent[0] = offset;
  return offset;
}

static inline size_t next_state(zs_bits *bits, const zs_state *state) {
  return state->next + zs_bits_take(bits, state->next_bits);
}

/* Runs the block's sequences until none is left, or the output has reached `enough`. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static bool run_sequences(pm_zstd_prefix *d, const uint8_t *enough) {
  progress p = d->progress; /* A copy can stay in registers. */
  uint64_t word = 0;        /* The 8 bytes before `word_end`. */
  const uint8_t *word_end = NULL;
  int64_t bits_left = 0; /* The last sequence has no next states, so they do not count. */
  for (; p.sequences_left > 0 && p.next < enough; p.sequences_left--) {
    const zs_state *literals = &d->tables[LITERAL_LENGTH][p.states[LITERAL_LENGTH]];
    const zs_state *offsets = &d->tables[OFFSET][p.states[OFFSET]];
    const zs_state *matches = &d->tables[MATCH_LENGTH][p.states[MATCH_LENGTH]];
    if (!zs_bits_refill(&p.bits)) {
      return false;
    }
    const size_t stored_offset = offsets->base + zs_bits_take(&p.bits, offsets->extra_bits);
    size_t match_size = matches->base;
    size_t literal_size = literals->base;
    if (__builtin_expect((matches->extra_bits | literals->extra_bits) != 0, 0)) {
      if (!zs_bits_refill(&p.bits)) {
        return false;
      }
      match_size += zs_bits_take(&p.bits, matches->extra_bits);
      literal_size += zs_bits_take(&p.bits, literals->extra_bits);
      if (!zs_bits_refill(&p.bits)) {
        return false;
      }
    }
    bits_left = zs_bits_left(&p.bits);
    p.states[LITERAL_LENGTH] = next_state(&p.bits, literals);
    p.states[MATCH_LENGTH] = next_state(&p.bits, matches);
    p.states[OFFSET] = next_state(&p.bits, offsets);
    const size_t offset = resolve_offset(p.recent_offsets, stored_offset, literal_size);
    if (literal_size > (size_t)(d->literals_end - p.literal) ||
        literal_size + match_size > (size_t)(d->end - p.next) ||
        offset - 1 >= (size_t)(p.next - d->start) + literal_size) {
      return false;
    }
    if (offset == 8 && literal_size - 1 < 7 && p.next - d->start >= 8) {
      if (__builtin_expect(word_end != p.next, 0)) {
        word = pm_load_le64(p.next - 8);
      }
      word = repeat_word(p.next, word, p.literal, literal_size, match_size);
      word_end = p.next + literal_size + match_size;
    } else {
      copy_in_steps(p.next, p.literal, literal_size);
      copy_match(p.next + literal_size, offset, match_size);
    }
    p.literal += literal_size;
    p.next += literal_size + match_size;
  }
  d->progress = p;
  return p.sequences_left > 0 ? bits_left >= 0 : bits_left == 0;
}

/* ---- Blocks and frames ---- */

static size_t read_sequence_count(pm_input *in) {
  const size_t first = pm_input_byte(in);
  if (first < 128) {
    return first;
  }
  const size_t second = pm_input_byte(in);
  return first < 255 ? (first - 128) * 256 + second
                     : 0x7F00 + second + 256 * (size_t)pm_input_byte(in);
}

/* Returns where the next `size` bytes of output go, or NULL if there is no room for them. */
static uint8_t *extend_output(pm_zstd_prefix *d, size_t size) {
  uint8_t *to = d->progress.next;
  if (size > (size_t)(d->end - to)) {
    return NULL;
  }
  d->progress.next += size;
  return to;
}

static bool append(pm_zstd_prefix *d, const uint8_t *bytes, size_t size) {
  uint8_t *to = extend_output(d, size);
  if (to != NULL) {
    pm_copy(to, bytes, size);
  }
  return to != NULL;
}

/* Decodes the block's literals and tables, and prepares for its first sequence. */
static bool begin_compressed_block(pm_zstd_prefix *d, pm_slice block) {
  progress *p = &d->progress;
  pm_input in = pm_input_of(block);
  size_t literal_count;
  if (!pm_zstd_read_literals(d->literals, d->literal_capacity, &literal_count, &d->huffman, &in)) {
    return false;
  }
  p->literal = d->literals;
  d->literals_end = d->literals + literal_count;
  p->sequences_left = read_sequence_count(&in);
  if (p->sequences_left == 0) {
    return !in.failed && in.left == 0;
  }
  const unsigned modes = pm_input_byte(&in);
  for (size_t number = 0; number < NUMBERS; number++) {
    if (!read_table(d, number, modes >> (6 - 2 * number) & 3, &in)) {
      return false;
    }
  }
  d->has_tables = true;
  if (in.failed || (modes & 3) != 0 || !zs_bits_open(&p->bits, (pm_slice){in.next, in.left})) {
    return false;
  }
  for (size_t number = 0; number < NUMBERS; number++) {
    p->states[number] = zs_bits_take(&p->bits, d->accuracies[number]);
  }
  return true;
}

static bool begin_block(pm_zstd_prefix *d) {
  enum { RAW, REPEATED, COMPRESSED };
  size_t header = 0;
  for (size_t i = 0; i < 3; i++) {
    header |= (size_t)pm_input_byte(&d->blocks) << 8 * i;
  }
  const size_t kind = header >> 1 & 3;
  const size_t size = header >> 3;
  const pm_slice block = pm_input_bytes(&d->blocks, kind == REPEATED ? 1 : size);
  if (d->saw_last_block || d->blocks.failed || size > ZS_LARGEST_BLOCK) {
    return false;
  }
  d->saw_last_block = (header & 1) != 0;
  if (kind == REPEATED) {
    uint8_t *to = extend_output(d, size);
    if (to != NULL) {
      memset(to, block.data[0], size);
    }
    return to != NULL;
  }
  return kind == RAW ? append(d, block.data, size)
                     : kind == COMPRESSED && begin_compressed_block(d, block);
}

/* Appends the literals that follow a block's last sequence. */
static bool end_block(pm_zstd_prefix *d) {
  const uint8_t *first = d->progress.literal;
  d->progress.literal = d->literals_end;
  return append(d, first, (size_t)(d->literals_end - first));
}

bool pm_zstd_prefix_extend(pm_zstd_prefix *d, size_t wanted, size_t *ready) {
  const progress *p = &d->progress;
  bool sound = wanted <= (size_t)(d->end - d->start);
  while (sound && (size_t)(p->next - d->start) < wanted) {
    if (p->sequences_left > 0) {
      sound = run_sequences(d, d->start + wanted);
    } else {
      sound = p->literal < d->literals_end ? end_block(d) : begin_block(d);
    }
  }
  *ready = sound ? (size_t)(p->next - d->start) : 0;
  return sound;
}

/* False unless it is an ordinary frame that needs no dictionary. */
static bool skip_frame_header(pm_input *in) {
  enum { DICTIONARY = 3, RESERVED = 8, SINGLE_SEGMENT = 32 };
  const uint32_t magic = pm_input_le32(in);
  const unsigned flags = pm_input_byte(in);
  /* A single segment has no byte for the window's size, but at least one for the content's. */
  const size_t window_bytes = (flags & SINGLE_SEGMENT) != 0 ? 0 : 1;
  const size_t content_bytes = flags >> 6 != 0 ? (size_t)1 << (flags >> 6) : 1 - window_bytes;
  pm_input_bytes(in, window_bytes + content_bytes);
  return !in->failed && magic == 0xFD2FB528 && (flags & (DICTIONARY | RESERVED)) == 0;
}

pm_zstd_prefix *pm_zstd_prefix_new(uint8_t *to, size_t capacity, pm_slice frame) {
  pm_input in = pm_input_of(frame);
  if (!skip_frame_header(&in)) {
    return NULL;
  }
  /* Zeroing the tables and the literals would be wasted time. */
  const size_t literal_capacity = PM_MIN(capacity, (size_t)ZS_LARGEST_BLOCK);
  pm_zstd_prefix *d = malloc(sizeof *d + literal_capacity + PM_PADDING);
  if (d == NULL) {
    return NULL;
  }
  d->blocks = in;
  d->saw_last_block = d->has_tables = d->huffman.is_built = false;
  d->start = to;
  d->end = to + capacity;
  d->progress = (progress){.recent_offsets = {1, 4, 8}, .literal = d->literals, .next = to};
  d->literals_end = d->literals;
  d->literal_capacity = literal_capacity;
  return d;
}

void pm_zstd_prefix_free(pm_zstd_prefix *d) {
  free(d);
}
