#include "engine/base/unique.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

static XXH128_hash_t random_bits(void) {
  static _Atomic int64_t calls;
  XXH128_hash_t bits;
  if (getrandom(&bits, sizeof bits, GRND_NONBLOCK) == (ssize_t)sizeof bits) {
    return bits;
  }
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const int64_t facts[] = {now.tv_sec, now.tv_nsec, getpid(), calls++, (int64_t)(intptr_t)&now};
  return XXH3_128bits(facts, sizeof facts);
}

uint64_t pm_random(void) {
  return random_bits().low64;
}

pm_uuid pm_uuid_new(void) {
  const XXH128_hash_t bits = random_bits();
  pm_uuid uuid;
  (void)snprintf(uuid.text, sizeof uuid.text, "%08x-%04x-4%03x-%04x-%012llx",
                 (unsigned)(bits.high64 >> 32), (unsigned)(bits.high64 >> 16 & 0xFFFF),
                 (unsigned)(bits.high64 & 0xFFF), (unsigned)(bits.low64 >> 50 | 0x8000),
                 (unsigned long long)(bits.low64 & 0xFFFFFFFFFFFF));
  return uuid;
}

int64_t pm_now_millis(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
