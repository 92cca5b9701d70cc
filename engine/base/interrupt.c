#include "engine/base/interrupt.h"

static _Thread_local const pm_interrupt *current;

const pm_interrupt *pm_io_watch(const pm_interrupt *interrupt) {
  const pm_interrupt *previous = current;
  current = interrupt;
  return previous;
}

paimon_status pm_io_check(paimon_error *err) {
  return current == NULL ? PAIMON_OK : pm_interrupt_check(current, err);
}
