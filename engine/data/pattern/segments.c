/* Matches a pattern's segments against all the rows of a vector. The rows' bytes lie one after
 * another, so one search can pass over many rows that lack a segment. Loads may reach into the
 * padding after the bytes (PM_PADDING). */
#include "engine/data/kernels/kernels.h"
#include "engine/data/pattern/compiled.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE __attribute__((always_inline)) inline

/* Gives the first position from `from` on where the segment, which is not empty, occurs and ends by
 * `end`. It gives PM_ABSENT if there is none. */
typedef size_t (*segment_finder)(const pm_pattern_segment *segment, const uint8_t *bytes,
                                 size_t from, size_t end);

static ALWAYS_INLINE bool occurs_at(const pm_pattern_segment *segment, const uint8_t *text) {
  size_t at = 0;
  do {
    if ((pm_load_le64(text + at) | pm_load_le64(segment->ignored + at)) !=
        pm_load_le64(segment->bytes + at)) {
      return false;
    }
    at += 8;
  } while (at < segment->size);
  return true;
}

static ALWAYS_INLINE size_t find_portably(const pm_pattern_segment *segment, const uint8_t *bytes,
                                          size_t from, size_t end) {
  for (; from + segment->size <= end; from++) {
    if (occurs_at(segment, bytes + from)) {
      return from;
    }
  }
  return PM_ABSENT;
}

/* Whether the row from `start` to `end` is long enough, and has the first and the last segment. */
static ALWAYS_INLINE bool ends_match(const pm_pattern *pattern, const uint8_t *bytes, size_t start,
                                     size_t end) {
  const pm_pattern_segment *first = &pattern->segments[0];
  const pm_pattern_segment *last = &pattern->segments[pattern->segment_count - 1];
  return end - start >= pattern->least_size && occurs_at(first, bytes + start) &&
         occurs_at(last, bytes + end - last->size);
}

/* Whether the segments from `segment` on, but for the last, occur in order between two positions.
 * Taking the first occurrence of each leaves the most room for the others. */
static ALWAYS_INLINE bool middle_matches(const pm_pattern *pattern,
                                         const pm_pattern_segment *segment, const uint8_t *bytes,
                                         size_t from, size_t end, segment_finder find) {
  const pm_pattern_segment *last = &pattern->segments[pattern->segment_count - 1];
  for (; segment < last; segment++) {
    from = find(segment, bytes, from, end - last->size);
    if (from == PM_ABSENT) {
      return false;
    }
    from += segment->size;
  }
  return true;
}

static ALWAYS_INLINE void match_each_row(uint8_t *restrict mask, const pm_pattern *pattern,
                                         const paimon_vector *texts, segment_finder find) {
  const uint8_t *bytes = texts->bytes.data;
  const int32_t *offsets = texts->values;
  const size_t most_size = pattern->segment_count == 1 ? pattern->least_size : SIZE_MAX;
  for (size_t row = 0; row < texts->length; row++) {
    const size_t start = (size_t)offsets[row];
    const size_t end = (size_t)offsets[row + 1];
    mask[row] = end - start <= most_size && ends_match(pattern, bytes, start, end) &&
                middle_matches(pattern, pattern->segments + 1, bytes,
                               start + pattern->segments[0].size, end, find);
  }
}

/* For a pattern that starts with a wildcard: searches all the bytes for the second segment, and
 * looks for the rest only in the rows that have it. */
static ALWAYS_INLINE void match_by_search(uint8_t *restrict mask, const pm_pattern *pattern,
                                          const paimon_vector *texts, segment_finder find) {
  const uint8_t *bytes = texts->bytes.data;
  const int32_t *offsets = texts->values;
  const size_t length = texts->length;
  const pm_pattern_segment *sought = &pattern->segments[1];
  const pm_pattern_segment *last = &pattern->segments[pattern->segment_count - 1];
  memset(mask, 0, length);
  for (size_t row = 0; row < length; row++) {
    const size_t found = find(sought, bytes, (size_t)offsets[row], (size_t)offsets[length]);
    if (found == PM_ABSENT) {
      return;
    }
    while ((size_t)offsets[row + 1] <= found) {
      row++;
    }
    const size_t end = (size_t)offsets[row + 1];
    mask[row] = found + sought->size + last->size <= end &&
                (last->size == 0 || occurs_at(last, bytes + end - last->size)) &&
                middle_matches(pattern, sought + 1, bytes, found + sought->size, end, find);
  }
}

static ALWAYS_INLINE void match(uint8_t *mask, const pm_pattern *pattern,
                                const paimon_vector *texts, segment_finder find) {
  if (pattern->segment_count > 2 && pattern->segments[0].size == 0) {
    match_by_search(mask, pattern, texts, find);
  } else {
    match_each_row(mask, pattern, texts, find);
  }
}

void pm_segments_match_portably(uint8_t *mask, const pm_pattern *pattern,
                                const paimon_vector *texts) {
  match(mask, pattern, texts, find_portably);
}

#ifdef __x86_64__

#define AVX2 __attribute__((target("avx2")))

/* For each of 32 positions, tells whether byte `i` of the segment fits if it starts there. */
AVX2 static ALWAYS_INLINE __m256i byte_fits(const pm_pattern_segment *segment, size_t i,
                                            const uint8_t *text) {
  const __m256i loaded = _mm256_loadu_si256((const void *)(text + i));
  return _mm256_cmpeq_epi8(_mm256_or_si256(loaded, _mm256_set1_epi8((char)segment->ignored[i])),
                           _mm256_set1_epi8((char)segment->bytes[i]));
}

/* Compares the whole segment only where its first, middle and last bytes fit. */
AVX2 static ALWAYS_INLINE size_t find_avx2(const pm_pattern_segment *segment, const uint8_t *bytes,
                                           size_t from, size_t end) {
  const size_t size = segment->size;
  for (; from + size <= end; from += 32) {
    const uint8_t *text = bytes + from;
    const __m256i ends =
        _mm256_and_si256(byte_fits(segment, 0, text), byte_fits(segment, size - 1, text));
    uint32_t candidates =
        (uint32_t)_mm256_movemask_epi8(_mm256_and_si256(ends, byte_fits(segment, size / 2, text)));
    const size_t positions = PM_MIN(end - size - from + 1, (size_t)32);
    candidates &= (uint32_t)((UINT64_C(1) << positions) - 1);
    for (; candidates != 0; candidates &= candidates - 1) {
      const size_t at = from + (size_t)__builtin_ctz(candidates);
      if (occurs_at(segment, bytes + at)) {
        return at;
      }
    }
  }
  return PM_ABSENT;
}

AVX2 static void match_avx2(uint8_t *mask, const pm_pattern *pattern, const paimon_vector *texts) {
  match(mask, pattern, texts, find_avx2);
}

#endif

void pm_segments_match(uint8_t *mask, const pm_pattern *pattern, const paimon_vector *texts) {
#ifdef __x86_64__
  if (pm_avx2_kernels() != NULL) {
    match_avx2(mask, pattern, texts);
    return;
  }
#endif
  pm_segments_match_portably(mask, pattern, texts);
}
