/* Creates a memory budget and sets its limit. paimonlite/sys/budget.h says how to draw on one. */
#pragma once

#include "engine/base/status.h"
#include "paimonlite/sys/budget.h"

/* The result is a shared object (engine/base/object.h). */
paimon_status pm_budget_new(paimon_budget **out, size_t limit, paimon_error *err);
/* Existing reservations keep their size until they are next resized. */
void pm_budget_set_limit(paimon_budget *budget, size_t limit);
