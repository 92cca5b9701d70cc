/* Prints scalars as Python's str() does, because pypaimon names partition folders that way. */
#pragma once

#include "engine/data/vector/value.h"

/* Appends str() of the object that pyarrow gives for a value, which may be NULL. */
void pm_python_str(pm_buffer *out, const paimon_type *type, const pm_value *value);
/* Whether the text is empty, or str.isspace() holds for it. */
bool pm_python_is_blank(pm_slice text);
