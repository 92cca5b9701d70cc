/* A change set lists what one commit does to a table's files. To "mask" a file is to give it a new
 * deletion vector, which marks some of its rows as deleted. */
#pragma once

#include "engine/meta/manifest/deletions.h"
#include "engine/scan/live.h"

/* A file to remove or mask. The `seen_` members describe the deletion vector that it had when we
 * read it, so that the commit can tell whether another writer has deleted more rows since. */
typedef struct pm_touched {
  pm_entry entry;
  int64_t seen_deleted;          /* The vector's row count: 0 with no vector, -1 if unknown. */
  const char *seen_index;        /* The index file that held the vector, or NULL. */
  const pm_deletions *deletions; /* The new vector, or NULL to remove the file. */
} pm_touched;

/* Identifies the assigner (engine/write/route/router.h) that chose dynamic buckets for new keys.
 * With it, the commit can often skip checking that no key has been put in two buckets. */
typedef struct pm_assignment {
  uint64_t assigner;     /* A random id, or 0 if the assigner is not known. */
  uint64_t index_digest; /* A digest of the hash indexes that it started from. */
} pm_assignment;

/* The hashes of all keys written to one dynamic bucket, even those already in its hash index. */
typedef struct pm_key_hashes {
  pm_slice partition;
  int32_t bucket;
  const uint32_t *items;
  size_t count; /* 0 if too many to keep. The commit then hashes the keys in the added files. */
  pm_assignment assignment;
} pm_key_hashes;

/* A zero-initialised set is empty. It copies what it is given. Use it from one thread at a time. */
typedef struct pm_changes {
  pm_arena arena;
  pm_held held;
  pm_buffer added;     /* Of pm_entry. */
  pm_buffer changelog; /* Of pm_entry. */
  pm_buffer removed;   /* Of pm_touched. */
  pm_buffer masked;    /* Of pm_touched. */
  pm_buffer hashes;    /* Of pm_key_hashes. */
  pm_buffer created;   /* Of `const char *`: the paths of the files written for this set. */
  /* The paimon_os_fork_depth of the process that wrote those files. After fork() the child must not
   * delete them, because the parent may commit them. */
  unsigned fork_depth;
} pm_changes;

/* Adds a data file. To move a file to another level, remove it and add its entry with the new
 * level; it then keeps its deletion vector. */
paimon_status pm_changes_add(pm_changes *changes, const pm_entry *entry, paimon_error *err);
paimon_status pm_changes_add_changelog(pm_changes *changes, const pm_entry *entry,
                                       paimon_error *err);
/* Removes a file and its deletion vector, which pm_live_find_deletions must have looked up. */
paimon_status pm_changes_remove(pm_changes *changes, const pm_live_file *file, paimon_error *err);
/* Replaces the deletion vector of a live file, or of one that this set adds, and retains
 * `deletions`. Call it at most once for a file. The commit writes the index files. */
paimon_status pm_changes_mask(pm_changes *changes, const pm_live_file *file,
                              const pm_deletions *deletions, paimon_error *err);
/* Masks the file if `touched` has a new vector, and otherwise removes it. */
paimon_status pm_changes_touch(pm_changes *changes, const pm_touched *touched, paimon_error *err);
paimon_status pm_changes_add_hashes(pm_changes *changes, pm_key_hashes hashes, paimon_error *err);
/* Records a file that was created for this set, so that pm_changes_discard deletes it. */
paimon_status pm_changes_track(pm_changes *changes, const char *path, paimon_error *err);
/* Calls pm_changes_track for an entry's file, and for its extra files, such as its index. */
paimon_status pm_changes_track_entry(pm_changes *changes, const pm_store *store,
                                     const pm_entry *entry, paimon_error *err);
/* Adds all the changes of `from`. With `with_files`, it also tracks the files that `from`
 * tracks. */
paimon_status pm_changes_include(pm_changes *changes, const pm_changes *from, bool with_files,
                                 paimon_error *err);

static inline bool pm_changes_touch_files(const pm_changes *changes) {
  return changes->removed.size > 0 || changes->masked.size > 0;
}

static inline bool pm_changes_are_empty(const pm_changes *changes) {
  return changes->added.size == 0 && changes->changelog.size == 0 &&
         !pm_changes_touch_files(changes);
}

/* Deletes the tracked files, ignoring failures. Never call it if the set may have been
 * published. */
void pm_changes_discard(pm_changes *changes, const pm_store *store);
/* Frees the memory and leaves the set empty. */
void pm_changes_release(pm_changes *changes);
