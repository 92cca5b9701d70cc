/* Decodes the literals of a zstd block, which are the bytes that are not copies of earlier ones:
 * RFC 8878, sections 3.1.1.3.1 and 4.2. */
#pragma once

#include "engine/io/codec/zstd/bits.h"

enum { ZS_LONGEST_CODE = 11, ZS_LARGEST_BLOCK = 128 << 10 };

/* A Huffman table, which later blocks may use again. Set `is_built` to false at first. */
typedef struct zs_huffman {
  bool is_built;
  /* Indexed by the next ZS_LONGEST_CODE bits of a stream. */
  struct zs_code {
    uint8_t symbol;
    uint8_t length;
  } codes[1 << ZS_LONGEST_CODE];
} zs_huffman;

/* Reads the literals at the start of a block into `to`, and sets `*count`. False if they are
 * malformed or more than `capacity`. The 7 bytes before `block` must be readable. */
bool pm_zstd_read_literals(uint8_t *to, size_t capacity, size_t *count, zs_huffman *huffman,
                           pm_input *block);
