#include "engine/base/budget.h"

#include "engine/base/object.h"

struct paimon_budget {
  pm_object object;
  atomic_size_t limit;
  atomic_size_t reserved; /* The sum of the sizes of all reservations. */
};

paimon_status pm_budget_new(paimon_budget **out, size_t limit, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, NULL));
  (*out)->limit = limit;
  return PAIMON_OK;
}

void pm_budget_set_limit(paimon_budget *budget, size_t limit) {
  budget->limit = limit;
}

size_t paimon_budget_limit(const paimon_budget *budget) {
  return budget->limit;
}

paimon_reservation paimon_reservation_of(paimon_budget *budget) {
  return (paimon_reservation){.budget = pm_retain(budget)};
}

/* How large `reservation` may be when all reservations, this one included, total `reserved`. */
static size_t room_for(const paimon_reservation *reservation, size_t reserved) {
  const size_t limit = reservation->budget->limit;
  return limit - PM_MIN(reserved - reservation->size, limit);
}

size_t paimon_reservation_room(const paimon_reservation *reservation) {
  return room_for(reservation, reservation->budget->reserved);
}

size_t paimon_reservation_resize(paimon_reservation *reservation, size_t least, size_t wanted) {
  atomic_size_t *total = &reservation->budget->reserved;
  size_t reserved = *total;
  size_t granted;
  do {
    const size_t room = room_for(reservation, reserved);
    granted = PM_MIN(wanted, PM_MAX(room, least));
  } while (!atomic_compare_exchange_weak(total, &reserved, reserved - reservation->size + granted));
  reservation->size = granted;
  return granted;
}

void paimon_reservation_release(paimon_reservation *reservation) {
  if (reservation->budget != NULL) {
    reservation->budget->reserved -= reservation->size;
    pm_release(reservation->budget);
  }
  *reservation = (paimon_reservation){0};
}
