#include "ext/plan/stored_order.h"

#include "ext/values/time_collation.h"
#include "paimonlite/sys/planner.h"
#include "paimonlite/sys/rows.h"

/* Compares the SQL value of a stored integer with `value`, and returns a sign as strcmp does. */
typedef int (*stored_comparison)(const paimon_type *type, paimon_int128 stored, const cell *value);

static int compare_number(const paimon_type *type, paimon_int128 stored, const cell *value) {
  const cell shown = cell_of_number(paimon_type_scale(type), stored);
  return cell_compare_numbers(&shown, value);
}

static int compare_text(const paimon_type *type, paimon_int128 stored, const cell *value) {
  char text[PAIMON_SCALAR_TEXT_SIZE];
  const cell shown = {.bytes = text, .size = paimon_scalar_text(text, type, stored)};
  return cell_compare_bytes(&shown, value);
}

static int compare_prefix(const paimon_type *type, paimon_int128 stored, const cell *value) {
  char text[PAIMON_SCALAR_TEXT_SIZE];
  const size_t size = paimon_scalar_text(text, type, stored);
  const cell shown = {.bytes = text, .size = MIN(size, value->size)};
  return cell_compare_bytes(&shown, value);
}

static int compare_moment(const paimon_type *type, paimon_int128 stored, const cell *key) {
  static const char midnight[] = " 00:00:00";
  char text[PAIMON_SCALAR_TEXT_SIZE + sizeof midnight];
  size_t size = paimon_scalar_text(text, type, stored);
  if (paimon_type_kind(type) == PAIMON_DATE) {
    memcpy(text + size, midnight, sizeof midnight);
    size += sizeof midnight - 1;
  }
  time_key_room room;
  const cell shown = time_key(&room, &(cell){.bytes = text, .size = size});
  return cell_compare_bytes(&shown, key);
}

/* Returns the first integer in `within` for which `compare` gives `least` or more, or else the
 * end. */
static paimon_int128 bisect(const paimon_type *type, span within, stored_comparison compare,
                            const cell *value, int least) {
  while (within.start < within.end) {
    const paimon_int128 middle = (within.start >> 1) + (within.end >> 1);
    const paimon_int128 probe = MAX(middle, within.start);
    if (compare(type, probe, value) >= least) {
      within.end = probe;
    } else {
      within.start = probe + 1;
    }
  }
  return within.start;
}

/* Usually at most one stored integer equals the value. So we search for the end of the span by
 * bisection only after finding a second one. */
static span find_ties(const paimon_type *type, span within, stored_comparison compare,
                      const cell *value) {
  const paimon_int128 start = bisect(type, within, compare, value, 0);
  paimon_int128 end = start;
  for (; end < within.end && compare(type, end, value) == 0; end++) {
    if (end > start) {
      return (span){start, bisect(type, (span){end, within.end}, compare, value, 1)};
    }
  }
  return (span){start, end};
}

static span layout_span(const paimon_type *type) {
  const paimon_int128 end =
      paimon_type_layout(type) == PAIMON_LAYOUT_INT128 ? BEYOND_DECIMALS : (paimon_int128)1 << 63;
  return (span){-end, end};
}

span stored_ties_of_number(const paimon_type *type, const cell *number) {
  if (number->type == SQLITE_INTEGER && paimon_type_scale(type) == 0 &&
      number->integer > INT64_MIN) {
    return (span){number->integer, (paimon_int128)number->integer + 1};
  }
  return find_ties(type, layout_span(type), compare_number, number);
}

span stored_ties_of_digits(const paimon_type *type, const numeric_text *digits) {
  bool exact;
  const paimon_int128 floor = numeric_text_floor(&exact, digits, paimon_type_scale(type));
  return (span){exact ? floor : floor + 1, floor + 1};
}

span stored_plain_times(const paimon_type *type) {
  span plain;
  paimon_type_text_range(&plain.start, &plain.end, type);
  return plain;
}

span stored_ties_of_text(const paimon_type *type, const cell *text, bool as_prefix) {
  return find_ties(type, stored_plain_times(type), as_prefix ? compare_prefix : compare_text, text);
}

span stored_ties_of_moment(const paimon_type *type, const cell *key) {
  /* A file stores at most 64 bits of seconds, or 32 bits of days. */
  const paimon_int128 limit = paimon_type_kind(type) == PAIMON_DATE ? (paimon_int128)1 << 31
                              : paimon_type_layout(type) == PAIMON_LAYOUT_INT128
                                  ? ((paimon_int128)1 << 63) * 1000000000
                                  : (paimon_int128)1 << 63;
  /* The years 0 to 9999 are the quickest to search, and nearly always enough. */
  const span plain = stored_plain_times(type);
  const span ties = find_ties(type, plain, compare_moment, key);
  return ties.end == plain.start || ties.start == plain.end
             ? find_ties(type, (span){-limit, limit}, compare_moment, key)
             : ties;
}
