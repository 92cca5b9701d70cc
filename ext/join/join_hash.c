#include "ext/join/join_hash.h"

#include "ext/plan/plan.h"
#include "ext/values/numeric_text.h"
#include "ext/values/time_collation.h"
#include "paimonlite/sys/rows.h"

/* A real that is a whole number gives the same bits as that integer. */
static uint64_t real_bits(double real) {
  if (real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real) {
    return (uint64_t)(int64_t)real;
  }
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits;
}

static uint64_t number_bits(const cell *value) {
  return value->type == SQLITE_INTEGER ? (uint64_t)value->integer : real_bits(value->real);
}

void join_keys_of_decimals(uint64_t *values, size_t count, int32_t scale) {
  for (size_t i = 0; i < count; i++) {
    values[i] = real_bits(paimon_decimal_to_double((int64_t)values[i], scale));
  }
}

/* Converts text that spells a number. Except for short integers, SQLite does the conversion: its
 * result is not always the nearest double, and the hash must match what the join compares. */
static paimon_status text_number(cell *out, join_hasher *hasher, const cell *text,
                                 const numeric_text *number, paimon_error *err) {
  enum { SAFE_DIGITS = 18 };
  if (number->is_integer && number->whole_size <= SAFE_DIGITS) {
    *out = (cell){.type = SQLITE_INTEGER};
    for (size_t i = 0; i < number->whole_size; i++) {
      out->integer =
          out->integer * 10 + (number->negative ? '0' - number->whole[i] : number->whole[i] - '0');
    }
    return PAIMON_OK;
  }
  if (hasher->to_number == NULL) {
    TRY(host_status(hasher->db,
                    sqlite3_prepare_v2(hasher->db, "SELECT ?1 + 0", -1, &hasher->to_number, NULL),
                    err));
  }
  sqlite3_bind_text64(hasher->to_number, 1, text->bytes, text->size, SQLITE_STATIC, SQLITE_UTF8);
  const paimon_status status = host_status(hasher->db, sqlite3_step(hasher->to_number), err);
  if (status == PAIMON_OK) {
    *out = cell_of_value(sqlite3_column_value(hasher->to_number, 0));
  }
  sqlite3_reset(hasher->to_number);
  return status;
}

static uint64_t bytes_bits(const uint8_t *bytes, size_t size, bool folds) {
  if (folds) {
    const uint8_t *nul = memchr(bytes, 0, size); /* NOCASE stops at a NUL. */
    size = nul != NULL ? (size_t)(nul - bytes) : size;
    while (size > 0 && bytes[size - 1] == ' ') {
      size--;
    }
  }
  uint64_t hash = size;
  for (size_t at = 0; at < size; at += 8) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, size - at < 8 ? size - at : 8);
    hash = join_hash_mix(hash, folds ? word | 0x2020202020202020U : word);
  }
  return hash;
}

paimon_status join_key(uint64_t *out, join_hasher *hasher, const cell *value, unsigned uses,
                       paimon_error *err) {
  enum { NULL_BITS = 0x5A5A5A5B };
  cell plain = *value;
  numeric_text number;
  time_key_room room;
  if (value->type == SQLITE_TEXT && numeric_text_parse(&number, value->bytes, value->size)) {
    bool is_whole = false;
    const paimon_int128 whole =
        uses & TERM_DECIMALS ? numeric_text_floor(&is_whole, &number, 0) : 0;
    if (is_whole && whole == (int64_t)whole) {
      plain = (cell){.type = SQLITE_INTEGER, .integer = (int64_t)whole};
    } else {
      TRY(text_number(&plain, hasher, value, &number, err));
    }
  } else if (value->type == SQLITE_TEXT) {
    plain = time_hash_key(&room, value);
  }
  const bool has_bytes = plain.type == SQLITE_TEXT || plain.type == SQLITE_BLOB;
  *out = has_bytes                   ? bytes_bits(plain.bytes, plain.size, uses & TERM_FOLDS)
         : plain.type == SQLITE_NULL ? NULL_BITS
                                     : number_bits(&plain);
  return PAIMON_OK;
}
