#include "ext/values/time_collation.h"

#include "paimonlite/paimon_order.h"

enum { DATE_SIZE = 10, CLOCK_SIZE = 8, TIMESTAMP_SIZE = 19, MOST_FRACTION_DIGITS = 9 };

static bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

/* The next three functions recognise the form in which our columns show dates and times, which is
 * nearly all the text that gets compared. They need not check every digit, because text of that
 * form is its own sort key whether or not it is a valid time. */

static bool is_usual_date(const char *text, size_t size) {
  return size == DATE_SIZE && text[4] == '-' && text[7] == '-' && is_digit(text[9]);
}

static inline bool is_usual_clock(const char *text, size_t size) {
  if (size < CLOCK_SIZE || !is_digit(text[0]) || text[2] != ':' || text[5] != ':') {
    return false;
  }
  if (size == CLOCK_SIZE) {
    return true;
  }
  bool usual = text[CLOCK_SIZE] == '.' && size <= CLOCK_SIZE + 1 + MOST_FRACTION_DIGITS &&
               text[size - 1] != '0';
  for (size_t i = CLOCK_SIZE + 1; usual && i < size; i++) {
    usual = is_digit(text[i]);
  }
  return usual;
}

static inline bool is_usual_timestamp(const char *text, size_t size) {
  return size >= TIMESTAMP_SIZE && is_usual_date(text, DATE_SIZE) && text[DATE_SIZE] == ' ' &&
         is_usual_clock(text + DATE_SIZE + 1, size - DATE_SIZE - 1);
}

cell time_key(time_key_room *room, const cell *text) {
  if (is_usual_timestamp(text->bytes, text->size) || is_usual_clock(text->bytes, text->size)) {
    return *text;
  }
  const size_t size = paimon_time_sort_key(room->bytes, text->bytes, text->size);
  return size == 0 ? *text : (cell){.type = SQLITE_TEXT, .size = size, .bytes = room->bytes};
}

cell time_hash_key(time_key_room *room, const cell *text) {
  const char *bytes = text->bytes;
  /* A time starts with a space, a sign or a digit, and most strings do not. */
  if (text->size == 0 || (uint8_t)bytes[0] > '9' || is_usual_date(bytes, text->size)) {
    return *text;
  }
  cell key = time_key(room, text);
  if (key.size == TIMESTAMP_SIZE &&
      memcmp((const char *)key.bytes + DATE_SIZE, " 00:00:00", CLOCK_SIZE + 1) == 0) {
    key.size = DATE_SIZE;
  }
  return key;
}

static __attribute__((noinline)) int compare_keys(const char *a, size_t a_size, const char *b,
                                                  size_t b_size) {
  time_key_room rooms[2];
  const cell left = time_key(&rooms[0], &(cell){.size = a_size, .bytes = a});
  const cell right = time_key(&rooms[1], &(cell){.size = b_size, .bytes = b});
  return cell_compare_bytes(&left, &right);
}

/* Whether the first DATE_SIZE bytes are the day that the text sorts under; a zone may shift it. */
static inline bool starts_with_its_day(const char *text, size_t size) {
  enum { FIRST_OFFSET = sizeof "2026-01-02 3:04" - 1 };
  if (size < DATE_SIZE || !is_usual_date(text, DATE_SIZE)) {
    return false;
  }
  for (size_t i = FIRST_OFFSET; i < size; i++) {
    if (text[i] == '+' || text[i] == '-') {
      return false;
    }
  }
  return true;
}

/* Compares the first DATE_SIZE bytes as memcmp does, but without the cost of a call. */
static inline int compare_days(const uint8_t *a, const uint8_t *b) {
  uint64_t months[2];
  memcpy(&months[0], a, sizeof *months);
  memcpy(&months[1], b, sizeof *months);
  if (months[0] != months[1]) {
    return __builtin_bswap64(months[0]) < __builtin_bswap64(months[1]) ? -1 : 1;
  }
  return (a[8] << 8 | a[9]) - (b[8] << 8 | b[9]);
}

/* SQLite calls this for each row that it tests or sorts, so the common cases come first: both
 * values are in our columns' form, or they lie on different days. */
static int collate(void *unused, int a_size, const void *a, int b_size, const void *b) {
  (void)unused;
  if (is_usual_date(a, (size_t)a_size) && is_usual_date(b, (size_t)b_size)) {
    return compare_days(a, b);
  }
  if (is_usual_timestamp(a, (size_t)a_size) && is_usual_timestamp(b, (size_t)b_size)) {
    return cell_compare_bytes(&(cell){.size = (size_t)a_size, .bytes = a},
                              &(cell){.size = (size_t)b_size, .bytes = b});
  }
  const int order = starts_with_its_day(a, (size_t)a_size) && starts_with_its_day(b, (size_t)b_size)
                        ? compare_days(a, b)
                        : 0;
  return order != 0 ? order : compare_keys(a, (size_t)a_size, b, (size_t)b_size);
}

/* Before SQLite 3.42, the Bloom filter of a join hashes text by its length. It then drops rows
 * whose text is equal under a collation but differs in length. Only sqlite3_test_control can switch
 * those filters off. That interface is unstable, but these old releases no longer change. */
static void avoid_bloom_filters(sqlite3 *db) {
  enum { FIRST_MENDED_HOST = 3042000, BLOOM_FILTER_OPTIMIZATION = 0x80000 };
  if (sqlite3_libversion_number() < FIRST_MENDED_HOST) {
    sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, db, BLOOM_FILTER_OPTIMIZATION);
  }
}

int time_collation_install(sqlite3 *db) {
  avoid_bloom_filters(db);
  return sqlite3_create_collation(db, TIME_COLLATION, SQLITE_UTF8, NULL, collate);
}
