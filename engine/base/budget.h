/* Creates a memory budget, which counts bytes against a limit. See paimonlite/sys/budget.h. */
#pragma once

#include "engine/base/status.h"
#include "paimonlite/sys/budget.h"

/* The budget is reference-counted: free it with pm_release (engine/base/object.h). */
paimon_status pm_budget_new(paimon_budget **out, size_t limit, paimon_error *err);
/* Memory that is already reserved stays so, even above the new limit, until it is resized. */
void pm_budget_set_limit(paimon_budget *budget, size_t limit);
