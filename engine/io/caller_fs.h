/* Adapts a file system that the caller supplies (paimon_fs) to pm_fs. */
#pragma once

#include "engine/io/schemes.h"

/* Checks the callbacks in `given`, and makes them serve the URL scheme `name`. */
paimon_status pm_caller_fs_mount(pm_mount *out, const char *name, const paimon_fs *given,
                                 paimon_error *err);
