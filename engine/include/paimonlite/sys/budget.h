/* The memory budget: the "memory" setting of a context, which all of its reads, sorts, join indexes
 * and writes share. It only counts the bytes that these consumers reserve, and allocates nothing.
 * Like all of sys/, it is for ext/ alone: it is not installed or exported, and may change. */
#pragma once

#include "paimonlite/paimon_table.h"

/* Thread-safe. */
typedef struct paimon_budget paimon_budget;

/* The result is borrowed from the context. */
paimon_budget *paimon_context_budget(const paimon_context *context);
size_t paimon_budget_limit(const paimon_budget *budget);

/* One consumer's share of a budget. Use it from one thread at a time. */
typedef struct paimon_reservation {
  paimon_budget *budget;
  size_t size;
} paimon_reservation;

/* An empty reservation, which keeps `budget` alive until it is released. */
paimon_reservation paimon_reservation_of(paimon_budget *budget);

/* Grows or shrinks the reservation to `wanted` bytes, or to as many as other reservations leave
 * free, and returns its new size. It never waits. Up to `least` bytes are granted even if the
 * budget is used up, so pass what you need to make progress. A caller that is granted less memory
 * than it is using should flush or spill. */
size_t paimon_reservation_resize(paimon_reservation *reservation, size_t least, size_t wanted);

/* The largest size that the reservation could have now, given what the others hold. */
size_t paimon_reservation_room(const paimon_reservation *reservation);

/* Gives everything back and zeroes the struct. Accepts a zeroed one. */
void paimon_reservation_release(paimon_reservation *reservation);
