/* Builds the tables that decode zstd's finite state entropy (FSE) codes: RFC 8878, section 4.1. */
#pragma once

#include "engine/io/codec/zstd/bits.h"

enum { ZS_MOST_ACCURACY = 9, ZS_MOST_SYMBOLS = 53 };

/* How many of a table's 2^`accuracy` states each symbol has. A count of -1 means one state, for a
 * symbol that is rarer than that. The counts add up to the number of states. */
typedef struct zs_distribution {
  unsigned accuracy;
  size_t symbol_count;
  int16_t counts[ZS_MOST_SYMBOLS];
} zs_distribution;

/* The value of a state is `base` plus the next `extra_bits` of the stream. The state that follows
 * it is `next` plus the next `next_bits`. */
typedef struct zs_state {
  uint32_t base;
  uint16_t next;
  uint8_t next_bits;
  uint8_t extra_bits;
} zs_state;

/* The values that the symbols of a code stand for. Symbol 0 stands for the values from `first` on,
 * and each later one for those that follow. */
typedef struct zs_alphabet {
  size_t symbol_count;
  unsigned most_accuracy;
  uint32_t first;
  uint8_t extra_bits[ZS_MOST_SYMBOLS];
} zs_alphabet;

/* Reads the description of a table. False if it is malformed or exceeds the alphabet's limits. */
bool pm_zstd_read_distribution(zs_distribution *out, pm_input *in, const zs_alphabet *alphabet);

/* Fills in the 2^`accuracy` states. */
void pm_zstd_build_states(zs_state *states, const zs_distribution *distribution,
                          const zs_alphabet *alphabet);
