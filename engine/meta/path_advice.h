/* What someone probably meant by a path that is no table. */
#ifndef PAIMON_META_PATH_ADVICE_H
#define PAIMON_META_PATH_ADVICE_H

#include "engine/io/fs.h"

/* Fails, with advice, on a path that is absent or a directory within a Paimon table, and so cannot
 * be opened as bare files. It looks at each directory above, so it is not for a remote `fs`. */
paimon_status pm_path_check_bare(const pm_fs *fs, const char *path, paimon_error *err);

#endif
