#include "engine/io/codec/zstd/fse.h"

/* Gives up to 16 bits from bit `position` on. Bits beyond the end are zeros. */
static unsigned bits_at(const pm_input *in, size_t position, unsigned count) {
  uint32_t word = 0;
  for (size_t i = 0; i < 3 && position / 8 + i < in->left; i++) {
    word |= (uint32_t)in->next[position / 8 + i] << 8 * i;
  }
  return word >> position % 8 & ((1U << count) - 1);
}

/* Reads a number from 0 to `largest`. The smallest numbers take one bit less than the others. */
static unsigned read_number(const pm_input *in, size_t *position, unsigned largest) {
  const unsigned width = zs_highest_bit(largest) + 1;
  const unsigned short_numbers = (1U << width) - 1 - largest;
  const unsigned low = bits_at(in, *position, width - 1);
  if (low < short_numbers) {
    *position += width - 1;
    return low;
  }
  const unsigned whole = bits_at(in, *position, width);
  *position += width;
  return whole == low ? whole : whole - short_numbers;
}

bool pm_zstd_read_distribution(zs_distribution *out, pm_input *in, const zs_alphabet *alphabet) {
  enum { LEAST_ACCURACY = 5, MORE_ZEROS = 3 };
  *out = (zs_distribution){.accuracy = bits_at(in, 0, 4) + LEAST_ACCURACY};
  if (out->accuracy > alphabet->most_accuracy) {
    return false;
  }
  size_t position = 4;
  for (unsigned states_left = 1U << out->accuracy; states_left > 0;) {
    if (out->symbol_count >= alphabet->symbol_count) {
      return false;
    }
    const int count = (int)read_number(in, &position, states_left + 1) - 1;
    out->counts[out->symbol_count++] = (int16_t)count;
    states_left -= count < 0 ? 1 : (unsigned)count;
    /* A count of zero is followed by the number of further zeros, in steps of up to three. */
    for (unsigned zeros = MORE_ZEROS; count == 0 && zeros == MORE_ZEROS; position += 2) {
      zeros = bits_at(in, position, 2);
      out->symbol_count += zeros;
    }
  }
  pm_input_bytes(in, (position + 7) / 8);
  return !in->failed;
}

/* Gives each state its symbol. The rare symbols take the last states, and the others are scattered
 * over the rest in a fixed order. */
static void spread_symbols(uint8_t *symbols, const zs_distribution *distribution) {
  const size_t size = (size_t)1 << distribution->accuracy;
  const size_t step = size / 2 + size / 8 + 3;
  size_t common_states = size;
  for (size_t symbol = 0; symbol < distribution->symbol_count; symbol++) {
    if (distribution->counts[symbol] < 0) {
      symbols[--common_states] = (uint8_t)symbol;
    }
  }
  size_t state = 0;
  for (size_t symbol = 0; symbol < distribution->symbol_count; symbol++) {
    for (int i = 0; i < distribution->counts[symbol]; i++) {
      symbols[state] = (uint8_t)symbol;
      do {
        state = (state + step) & (size - 1);
      } while (state >= common_states);
    }
  }
}

void pm_zstd_build_states(zs_state *states, const zs_distribution *distribution,
                          const zs_alphabet *alphabet) {
  const uint32_t size = 1U << distribution->accuracy;
  uint8_t symbols[1 << ZS_MOST_ACCURACY] = {0};
  uint32_t bases[ZS_MOST_SYMBOLS] = {0};
  uint32_t ranks[ZS_MOST_SYMBOLS] = {0};
  spread_symbols(symbols, distribution);
  uint32_t base = alphabet->first;
  for (size_t symbol = 0; symbol < distribution->symbol_count; symbol++) {
    bases[symbol] = base;
    base += 1U << alphabet->extra_bits[symbol];
    ranks[symbol] = (uint32_t)PM_MAX(distribution->counts[symbol], 1);
  }
  /* A symbol with n states numbers them from n on. Doubling that number until it reaches the
   * table's size gives the range of states that can follow. */
  for (uint32_t state = 0; state < size; state++) {
    const uint8_t symbol = symbols[state];
    const uint32_t rank = ranks[symbol]++;
    const unsigned next_bits = distribution->accuracy - zs_highest_bit(rank);
    states[state] = (zs_state){.base = bases[symbol],
                               .next = (uint16_t)((rank << next_bits) - size),
                               .next_bits = (uint8_t)next_bits,
                               .extra_bits = alphabet->extra_bits[symbol]};
  }
}
