#include "engine/io/s3/sha256.h"

enum { BLOCK = 64 };

/* SHA-256's constants: the fractional bits of the cube roots of the first 64 primes, and for the
 * initial state those of the square roots of the first 8. */
static const uint32_t round_constants[64] = {
    0x428A2F98, 0x71374491, 0xB5C0FBCF, 0xE9B5DBA5, 0x3956C25B, 0x59F111F1, 0x923F82A4, 0xAB1C5ED5,
    0xD807AA98, 0x12835B01, 0x243185BE, 0x550C7DC3, 0x72BE5D74, 0x80DEB1FE, 0x9BDC06A7, 0xC19BF174,
    0xE49B69C1, 0xEFBE4786, 0x0FC19DC6, 0x240CA1CC, 0x2DE92C6F, 0x4A7484AA, 0x5CB0A9DC, 0x76F988DA,
    0x983E5152, 0xA831C66D, 0xB00327C8, 0xBF597FC7, 0xC6E00BF3, 0xD5A79147, 0x06CA6351, 0x14292967,
    0x27B70A85, 0x2E1B2138, 0x4D2C6DFC, 0x53380D13, 0x650A7354, 0x766A0ABB, 0x81C2C92E, 0x92722C85,
    0xA2BFE8A1, 0xA81A664B, 0xC24B8B70, 0xC76C51A3, 0xD192E819, 0xD6990624, 0xF40E3585, 0x106AA070,
    0x19A4C116, 0x1E376C08, 0x2748774C, 0x34B0BCB5, 0x391C0CB3, 0x4ED8AA4A, 0x5B9CCA4F, 0x682E6FF3,
    0x748F82EE, 0x78A5636F, 0x84C87814, 0x8CC70208, 0x90BEFFFA, 0xA4506CEB, 0xBEF9A3F7, 0xC67178F2};
static const uint32_t first_state[8] = {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A,
                                        0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19};

static inline uint32_t rotate(uint32_t word, int bits) {
  return word >> bits | word << (32 - bits);
}

static void absorb(uint32_t state[8], const uint8_t *block) {
  uint32_t w[64];
  for (size_t i = 0; i < 16; i++) {
    w[i] = pm_load_be32(block + 4 * i);
  }
  for (size_t i = 16; i < 64; i++) {
    w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
           (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
  }
  uint32_t v[8];
  memcpy(v, state, sizeof v);
  /* Instead of rotating the variables a to h in each round, this rotates their indexes. */
#define ROLE(n) v[((n) + 8 - i % 8) % 8]
#pragma GCC unroll 64
  for (size_t i = 0; i < 64; i++) {
    const uint32_t a = ROLE(0);
    const uint32_t e = ROLE(4);
    const uint32_t mixed = ROLE(7) + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
                           ((e & ROLE(5)) ^ (~e & ROLE(6))) + round_constants[i] + w[i];
    ROLE(3) += mixed;
    ROLE(7) = mixed + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
              ((a & ROLE(1)) | (ROLE(2) & (a | ROLE(1))));
  }
  for (size_t i = 0; i < 8; i++) {
    state[i] += v[i];
  }
}

/* Hashes the 64 bytes at `first`, unless that is NULL, followed by `bytes`. */
static pm_digest digest_of(const uint8_t *first, pm_slice bytes) {
  uint32_t state[8];
  memcpy(state, first_state, sizeof state);
  if (first != NULL) {
    absorb(state, first);
  }
  pm_input in = pm_input_of(bytes);
  while (in.left >= BLOCK) {
    absorb(state, pm_input_bytes(&in, BLOCK).data);
  }
  uint8_t tail[2 * BLOCK] = {0};
  const size_t end = in.left + 1 + sizeof(uint64_t) <= BLOCK ? BLOCK : 2 * BLOCK;
  pm_copy(tail, in.next, in.left);
  tail[in.left] = 0x80;
  pm_store_be64(tail + end - sizeof(uint64_t), 8 * (bytes.size + (first != NULL ? BLOCK : 0)));
  for (size_t at = 0; at < end; at += BLOCK) {
    absorb(state, tail + at);
  }
  pm_digest digest;
  for (size_t i = 0; i < 8; i++) {
    pm_store_be32(digest.bytes + 4 * i, state[i]);
  }
  return digest;
}

pm_digest pm_sha256(pm_slice bytes) {
  return digest_of(NULL, bytes);
}

static pm_digest keyed(pm_slice key, uint8_t pad, pm_slice bytes) {
  uint8_t block[BLOCK];
  for (size_t i = 0; i < BLOCK; i++) {
    block[i] = pad ^ (i < key.size ? key.data[i] : 0);
  }
  return digest_of(block, bytes);
}

pm_digest pm_hmac_sha256(pm_slice key, pm_slice message) {
  pm_digest shortened;
  if (key.size > BLOCK) {
    shortened = pm_sha256(key);
    key = (pm_slice){shortened.bytes, sizeof shortened.bytes};
  }
  const pm_digest inner = keyed(key, 0x36, message);
  return keyed(key, 0x5C, (pm_slice){inner.bytes, sizeof inner.bytes});
}

pm_digest_text pm_digest_hex(pm_digest digest) {
  static const char digits[] = "0123456789abcdef";
  pm_digest_text hex = {0};
  for (size_t i = 0; i < sizeof digest.bytes; i++) {
    hex.text[2 * i] = digits[digest.bytes[i] >> 4];
    hex.text[2 * i + 1] = digits[digest.bytes[i] & 15];
  }
  return hex;
}
