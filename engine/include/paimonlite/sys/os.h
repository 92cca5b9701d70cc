/* The part of the platform layer (engine/base/os/) that ext/ needs too.
 * Like all of sys/, it is for ext/ alone: it is not installed or exported, and may change. */
#pragma once

#include "paimonlite/paimon_base.h"

/* Microseconds since an arbitrary start, on a clock that never jumps. */
int64_t paimon_os_steady_micros(void);

/* A number that is higher in the child of a fork() than in its parent. An object that records it
 * can tell later whether this process made it or inherited it. It takes no system call. */
unsigned paimon_os_fork_depth(void);

/* Whether the engine started the calling thread. */
bool paimon_os_on_worker_thread(void);

/* Fills `to` with at most 256 random bytes from the system. */
paimon_status paimon_os_random_bytes(void *to, size_t size, paimon_error *err);

/* Whether this process runs the program `name`, and its standard error is a terminal. */
bool paimon_os_is_interactive(const char *name);

/* Gives the working directory, which the caller frees. An error states only the system's reason. */
paimon_status paimon_os_working_directory(char **out, paimon_error *err);

/* The absolute path, free of symbolic links, that `path` leads to. The caller frees it. NULL if
 * there is no such file, or on any other failure. */
char *paimon_os_real_path(const char *path);

/* Whether `path` is an absolute path of this system, and so neither relative nor a URL. */
bool paimon_os_is_absolute(const char *path);

bool paimon_os_exists(const char *path);

/* Removes the directory if it is empty. A failure is not reported. */
void paimon_os_remove_directory(const char *path);

/* Whether both paths lead to the same existing file or directory. */
bool paimon_os_same_file(const char *a, const char *b);
