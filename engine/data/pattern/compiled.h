/* The two forms of a compiled pattern: steps, which match characters and suit any text, and
 * segments, which match bytes and are much quicker where they apply. */
#pragma once

#include "engine/data/pattern/pattern.h"

typedef enum pm_step_kind {
  PM_MATCH_CHARACTER,
  PM_MATCH_ANY_ONE,
  PM_MATCH_ANY_MANY,
  PM_MATCH_SET,
} pm_step_kind;

typedef struct pm_character_range {
  uint32_t first;
  uint32_t last;
} pm_character_range;

typedef struct pm_pattern_step {
  pm_step_kind kind;
  uint32_t character; /* In lower case, if the pattern ignores case. */
  const pm_character_range *members;
  size_t member_count;
  bool is_inverted; /* Whether the set holds all characters but its members. */
} pm_pattern_step;

/* The part of a pattern between two wildcards for any characters. The text's byte `b` matches at
 * position i if `(b | ignored[i]) == bytes[i]`. So `ignored` is 0x20 for a letter in either case,
 * and 0xFF for any byte. Both arrays are followed by at least 8 bytes of 0xFF. */
typedef struct pm_pattern_segment {
  const uint8_t *bytes;
  const uint8_t *ignored;
  size_t size;
} pm_pattern_segment;

/* The texts for which the segments give the same answer as the steps. None may hold a NUL. */
typedef enum pm_segment_reach {
  PM_REACH_ANY_BYTES,
  PM_REACH_UTF8,  /* The pattern has characters beyond ASCII. */
  PM_REACH_ASCII, /* It has a wildcard for one character. */
  PM_REACH_NONE,
} pm_segment_reach;

struct pm_pattern {
  bool ignores_case;
  const pm_pattern_step *steps;
  size_t step_count;
  pm_slice prefix;

  pm_segment_reach reach;
  /* The first segment must start the text, and the last must end it. Only those may be empty. */
  const pm_pattern_segment *segments;
  size_t segment_count;
  size_t least_size; /* The sum of their sizes. */
};

/* Matches the segments against each row of a vector that has no dictionary. */
void pm_segments_match(uint8_t *mask, const pm_pattern *pattern, const paimon_vector *texts);
/* The same without AVX2, which pm_segments_match uses if the processor has it. */
void pm_segments_match_portably(uint8_t *mask, const pm_pattern *pattern,
                                const paimon_vector *texts);
