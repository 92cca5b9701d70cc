#include "engine/base/unique.h"

#include <stdio.h>

uint64_t pm_random(void) {
  uint64_t bits[2];
  pm_random_bits(bits);
  return bits[0];
}

pm_uuid pm_uuid_new(void) {
  uint64_t bits[2];
  pm_random_bits(bits);
  pm_uuid uuid;
  (void)snprintf(uuid.text, sizeof uuid.text, "%08x-%04x-4%03x-%04x-%012llx",
                 (unsigned)(bits[1] >> 32), (unsigned)(bits[1] >> 16 & 0xFFFF),
                 (unsigned)(bits[1] & 0xFFF), (unsigned)(bits[0] >> 50 | 0x8000),
                 (unsigned long long)(bits[0] & 0xFFFFFFFFFFFF));
  return uuid;
}
