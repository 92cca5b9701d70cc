/* Adapts a file system that the caller supplies (paimon_fs) to pm_fs. */
#pragma once

#include "engine/io/schemes.h"

/* Checks `given`, and makes a scheme called `name` that it serves. */
paimon_status pm_caller_fs_mount(pm_mount *out, const char *name, const paimon_fs *given,
                                 paimon_error *err);
