/* The portable forms of the loops in arithmetic.h. */
#define TARGET
#include "engine/data/kernels/arithmetic_loops.h"

const pm_arithmetic pm_portable_arithmetic = ARITHMETIC_TABLE;

const pm_arithmetic *pm_best_arithmetic(void) {
  const pm_arithmetic *tuned = pm_avx2_arithmetic();
  return tuned != NULL ? tuned : &pm_portable_arithmetic;
}
