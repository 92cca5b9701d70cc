/* The loops in arithmetic.h, compiled for AVX2. */
#include "engine/base/os/system.h"
#include "engine/data/kernels/arithmetic.h"

#ifdef __x86_64__

#define TARGET __attribute__((target("avx2")))
#include "engine/data/kernels/arithmetic_loops.h"

const pm_arithmetic *pm_avx2_arithmetic(void) {
  static const pm_arithmetic kernels = ARITHMETIC_TABLE;
  return pm_cpu_has(PM_CPU_AVX2) ? &kernels : NULL;
}

#else

const pm_arithmetic *pm_avx2_arithmetic(void) {
  return NULL;
}

#endif
