/* Files on Linux. They are read with pread, not mmap: with a mapping, a file that shrinks or a
 * failing disk would raise a signal in the host program. */
#include "engine/base/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include "engine/base/os/system.h"

_Static_assert(PM_PATH_MAX == PATH_MAX, "realpath writes up to PATH_MAX bytes");

const char *const pm_os_zone_directories[] = {"/usr/share/zoneinfo", "/usr/lib/zoneinfo",
                                              "/etc/zoneinfo", NULL};

static bool is_missing(int number) {
  return number == ENOENT || number == ENOTDIR;
}

/* Fails with the text of errno alone. The caller adds the file's name. */
static paimon_status bare_failure(paimon_error *err) {
  return pm_fail(err, PAIMON_IO, "%s", pm_describe_errno(errno).text);
}

static paimon_status failure(const char *action, const char *path, paimon_error *err) {
  const paimon_status status = is_missing(errno) ? PAIMON_NOT_FOUND : PAIMON_IO;
  return pm_fail(err, status, "cannot %s '%s': %s", action, path, pm_describe_errno(errno).text);
}

/* ---- Paths ---- */

static pm_os_info info_of(const struct stat *about) {
  const int64_t facts[] = {(int64_t)about->st_dev, (int64_t)about->st_ino, about->st_size,
                           about->st_ctim.tv_sec, about->st_ctim.tv_nsec};
  return (pm_os_info){
      .exists = true,
      .is_directory = S_ISDIR(about->st_mode),
      .size = (uint64_t)about->st_size,
      .modified_millis = about->st_mtim.tv_sec * 1000 + about->st_mtim.tv_nsec / 1000000,
      .version = XXH3_64bits(facts, sizeof facts)};
}

paimon_status pm_os_examine(pm_os_info *out, const char *path, paimon_error *err) {
  struct stat about;
  if (stat(path, &about) != 0) {
    *out = (pm_os_info){0};
    return is_missing(errno) ? PAIMON_OK : failure("examine", path, err);
  }
  *out = info_of(&about);
  return PAIMON_OK;
}

static bool is_directory(DIR *directory, const struct dirent *entry) {
  struct stat about;
  if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK) {
    return entry->d_type == DT_DIR;
  }
  return fstatat(dirfd(directory), entry->d_name, &about, 0) == 0 && S_ISDIR(about.st_mode);
}

paimon_status pm_os_list(const char *path, pm_os_visitor visit, void *context, paimon_error *err) {
  DIR *directory = opendir(path);
  if (directory == NULL) {
    return is_missing(errno) ? PAIMON_OK : failure("list", path, err);
  }
  paimon_status status = PAIMON_OK;
  while (status == PAIMON_OK) {
    errno = 0;
    const struct dirent *entry = readdir(directory);
    if (entry == NULL) {
      status = errno == 0 ? PAIMON_OK : failure("list", path, err);
      break;
    }
    status = visit(entry->d_name, is_directory(directory, entry), context, err);
  }
  closedir(directory);
  return status;
}

static bool is_unreachable(int number) {
  return is_missing(number) || number == EACCES;
}

bool pm_may_be_link(const char *path) {
  struct stat about;
  return lstat(path, &about) == 0 ? S_ISLNK(about.st_mode) : !is_unreachable(errno);
}

paimon_status pm_os_resolve(char out[PM_PATH_MAX], bool *unreachable, const char *path,
                            paimon_error *err) {
  const bool found = realpath(path, out) != NULL;
  *unreachable = !found && is_unreachable(errno);
  return found ? PAIMON_OK : failure("find", path, err);
}

char *paimon_os_real_path(const char *path) {
  return realpath(path, NULL);
}

bool paimon_os_is_absolute(const char *path) {
  return path[0] == '/';
}

bool paimon_os_exists(const char *path) {
  return access(path, F_OK) == 0;
}

void paimon_os_remove_directory(const char *path) {
  rmdir(path);
}

bool paimon_os_same_file(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

paimon_status paimon_os_working_directory(char **out, paimon_error *err) {
  *out = getcwd(NULL, 0);
  return *out != NULL ? PAIMON_OK : bare_failure(err);
}

/* ---- Reading ---- */

paimon_status pm_os_open(pm_os_handle *out, pm_os_info *info, const char *path, bool follow_links,
                         paimon_error *err) {
  /* Without O_NONBLOCK, opening a named pipe would wait for ever. */
  enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK };
  const struct open_how how = {.flags = FLAGS, .resolve = RESOLVE_NO_SYMLINKS};
  const int file = follow_links ? open(path, FLAGS)
                                : (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
  *out = PM_NO_HANDLE;
  /* Linux has had openat2 since 5.6, and some containers forbid it. */
  if (file < 0 && !follow_links && (errno == ELOOP || errno == ENOSYS || errno == EPERM)) {
    return PAIMON_UNSUPPORTED;
  }
  struct stat about;
  paimon_status status;
  if (file < 0 || fstat(file, &about) != 0) {
    status = failure("open", path, err);
  } else if (!S_ISREG(about.st_mode)) {
    status = pm_fail(err, PAIMON_IO, "cannot open '%s': not a regular file", path);
  } else {
    *info = info_of(&about);
    *out = file;
    return PAIMON_OK;
  }
  pm_os_close(file);
  return status;
}

paimon_status pm_os_read_at(pm_os_handle file, void *to, uint64_t offset, size_t size,
                            paimon_error *err) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = pread(file, (char *)to + done, size - done, (off_t)(offset + done));
    if (got > 0) {
      done += (size_t)got;
    } else if (got == 0) {
      return pm_fail(err, PAIMON_IO, "the file shrank while it was being read");
    } else if (errno != EINTR) {
      return bare_failure(err);
    }
  }
  return PAIMON_OK;
}

bool pm_os_handles_are_scarce(pm_os_handle latest) {
  /* The system gives out the lowest free number. A low one saves the call that gets the limit. */
  enum { FEW = 12 };
  struct rlimit limit;
  return latest >= FEW && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         (rlim_t)latest >= limit.rlim_cur / 2;
}

bool pm_os_ran_out_of_handles(const paimon_error *err) {
  return err->status == PAIMON_IO &&
         (strstr(err->message, pm_describe_errno(EMFILE).text) != NULL ||
          strstr(err->message, pm_describe_errno(ENFILE).text) != NULL);
}

void pm_os_close(pm_os_handle handle) {
  if (handle != PM_NO_HANDLE) {
    close(handle);
  }
}

/* ---- Writing ---- */

/* `path` is shorter than PATH_MAX, since the system has accepted it. */
static void parent_of(char out[PATH_MAX], const char *path) {
  const char *slash = strrchr(path, '/');
  const int size = slash == NULL || slash == path ? 1 : (int)(slash - path);
  (void)snprintf(out, PATH_MAX, "%.*s", size, slash == NULL ? "." : path);
}

paimon_status pm_os_sync_name(const char *path, paimon_error *err) {
  char parent[PATH_MAX];
  parent_of(parent, path);
  const int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  /* Some file systems cannot sync a directory, and say so with EINVAL. */
  const bool synced = directory >= 0 && (fsync(directory) == 0 || errno == EINVAL);
  const paimon_status status = synced ? PAIMON_OK : failure("sync", parent, err);
  pm_os_close(directory);
  return status;
}

static paimon_status make_parents(const char *path, paimon_error *err) {
  char folder[PATH_MAX];
  parent_of(folder, path);
  const size_t size = strlen(folder);
  for (size_t end = 1; end <= size; end++) {
    if (end < size && folder[end] != '/') {
      continue;
    }
    struct stat about;
    folder[end] = 0;
    if (stat(folder, &about) != 0) {
      if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        return failure("make the directory", folder, err);
      }
      PM_TRY(pm_os_sync_name(folder, err));
    }
    folder[end] = '/';
  }
  return PAIMON_OK;
}

static paimon_status failure_to_make(const char *action, const char *path, paimon_error *err) {
  return errno == EEXIST ? pm_fail(err, PAIMON_EXISTS, "'%s' exists already", path)
                         : failure(action, path, err);
}

paimon_status pm_os_create(pm_os_handle *out, const char *path, paimon_error *err) {
  enum { ATTEMPTS = 4 }; /* Expiry may delete the new, empty parent before we use it. */
  for (int attempt = 1;; attempt++) {
    *out = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (*out >= 0) {
      return PAIMON_OK;
    }
    if (errno != ENOENT || attempt == ATTEMPTS) {
      return failure_to_make("create", path, err);
    }
    PM_TRY(make_parents(path, err));
  }
}

paimon_status pm_os_append(pm_os_handle file, pm_slice bytes, paimon_error *err) {
  for (size_t done = 0; done < bytes.size;) {
    const ssize_t written = write(file, bytes.data + done, bytes.size - done);
    if (written >= 0) {
      done += (size_t)written;
    } else if (errno != EINTR) {
      return bare_failure(err);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_os_finish(pm_os_handle file, const char *path, bool durable, paimon_error *err) {
  if (durable && fsync(file) != 0) {
    const paimon_status status = failure("sync", path, err);
    close(file);
    return status;
  }
  return close(file) == 0 || errno == EINTR ? PAIMON_OK : failure("write", path, err);
}

paimon_status pm_os_publish(const char *draft, const char *path, paimon_error *err) {
  int result = link(draft, path);
  if (result != 0 && (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS)) {
    result = renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE);
  }
  paimon_status status = result == 0 ? PAIMON_OK : failure_to_make("publish", path, err);
  /* If NFS loses the reply to a link, the client sends the request again, and that one fails
   * although the link was made. The draft's link count shows whether it was. */
  struct stat about;
  if (status != PAIMON_OK && stat(draft, &about) == 0 && about.st_nlink > 1) {
    status = PAIMON_OK;
  }
  unlink(draft);
  return status;
}

paimon_status pm_os_replace(const char *draft, const char *path, paimon_error *err) {
  return rename(draft, path) == 0 ? PAIMON_OK : failure("replace", path, err);
}

paimon_status pm_os_remove(const char *path, paimon_error *err) {
  return remove(path) == 0 || errno == ENOENT ? PAIMON_OK : failure("remove", path, err);
}

void pm_os_discard(const char *path) {
  unlink(path);
}

/* ---- Temporary files ---- */

paimon_status pm_os_create_temporary(pm_os_handle *out, paimon_error *err) {
  const char *folder = pm_environment("TMPDIR");
  if (folder == NULL || folder[0] == 0) {
    folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp"; /* /tmp may be in memory. */
  }
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/paimon-XXXXXX", folder); /* If cut short, mkostemp fails. */
  *out = mkostemp(path, O_CLOEXEC);
  if (*out < 0) {
    return bare_failure(err);
  }
  unlink(path);
  return PAIMON_OK;
}

paimon_status pm_os_write_at(pm_os_handle file, pm_slice bytes, uint64_t offset,
                             paimon_error *err) {
  for (size_t done = 0; done < bytes.size;) {
    errno = EIO; /* Reported if pwrite writes nothing and sets no errno. */
    const ssize_t put = pwrite(file, bytes.data + done, bytes.size - done, (off_t)(offset + done));
    if (put > 0) {
      done += (size_t)put;
    } else if (errno != EINTR) {
      return bare_failure(err);
    }
  }
  return PAIMON_OK;
}

void pm_os_free_range(pm_os_handle file, uint64_t offset, uint64_t size) {
  (void)fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

/* ---- A private directory ---- */

enum { ENTRY_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

paimon_status pm_os_directory_open(pm_os_handle *out, bool *is_private, const char *path,
                                   paimon_error *err) {
  *out = PM_NO_HANDLE;
  if (mkdir(path, 0700) != 0 && errno != EEXIST) {
    return failure("make", path, err);
  }
  struct stat about;
  const int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0 || fstat(directory, &about) != 0) {
    const paimon_status status = failure("open", path, err);
    pm_os_close(directory);
    return status;
  }
  *is_private = about.st_uid == geteuid() && (about.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  *out = directory;
  return PAIMON_OK;
}

pm_os_handle pm_os_directory_file(pm_os_handle directory, const char *name) {
  return openat(directory, name, O_RDWR | O_CREAT | ENTRY_FLAGS, 0600);
}

bool pm_os_directory_read(pm_os_handle directory, const char *name, void *to, size_t size,
                          uint64_t *trailer) {
  const int file = openat(directory, name, O_RDONLY | ENTRY_FLAGS);
  const struct iovec parts[] = {{to, size}, {trailer, sizeof *trailer}};
  const bool whole = file >= 0 && readv(file, parts, 2) == (ssize_t)(size + sizeof *trailer);
  if (whole) {
    futimens(file, NULL);
  }
  pm_os_close(file);
  return whole;
}

bool pm_os_directory_write(pm_os_handle directory, const char *draft, const char *name,
                           pm_slice bytes, uint64_t trailer) {
  unlinkat(directory, draft, 0);
  const int file = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | ENTRY_FLAGS, 0600);
  if (file < 0) {
    return false;
  }
  const struct iovec parts[] = {{(void *)bytes.data, bytes.size}, {&trailer, sizeof trailer}};
  const bool whole = writev(file, parts, 2) == (ssize_t)(bytes.size + sizeof trailer);
  if (close(file) != 0 || !whole || renameat(directory, draft, directory, name) != 0) {
    unlinkat(directory, draft, 0);
    return false;
  }
  return true;
}

bool pm_os_directory_remove(pm_os_handle directory, const char *name) {
  return unlinkat(directory, name, 0) == 0;
}

bool pm_os_directory_list(pm_os_handle directory,
                          void (*visit)(const char *name, uint64_t size, int64_t modified_nanos,
                                        void *context),
                          void *context) {
  const int reopened = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *entries = reopened < 0 ? NULL : fdopendir(reopened);
  if (entries == NULL) {
    pm_os_close(reopened);
    return false;
  }
  for (const struct dirent *entry; (entry = readdir(entries)) != NULL;) {
    struct stat about;
    if (fstatat(directory, entry->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0) {
      /* Unsigned, since a time beyond the year 2262 overflows. */
      const uint64_t nanos = (uint64_t)about.st_mtim.tv_sec * 1000000000 + about.st_mtim.tv_nsec;
      visit(entry->d_name, (uint64_t)about.st_size, (int64_t)nanos, context);
    }
  }
  closedir(entries);
  return true;
}

bool pm_os_try_lock(pm_os_handle file, bool *busy) {
  const bool locked = flock(file, LOCK_EX | LOCK_NB) == 0;
  *busy = !locked && errno == EWOULDBLOCK;
  return locked;
}

void pm_os_unlock(pm_os_handle file) {
  flock(file, LOCK_UN);
}
