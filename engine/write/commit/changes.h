/* A change set: what one commit is to do to a table's files. */
#pragma once

#include "engine/meta/manifest/deletions.h"
#include "engine/scan/live.h"

/* A file that is to go or to get another deletion vector, and the vector that it was seen with. */
typedef struct pm_touched {
  pm_entry entry;
  int64_t seen_deleted;          /* The vector's cardinality: 0 with none, -1 if unrecorded. */
  const char *seen_index;        /* The index file that held it, or NULL. */
  const pm_deletions *deletions; /* The new vector; NULL for a file that goes. */
} pm_touched;

/* Who gave keys their buckets. */
typedef struct pm_assignment {
  uint64_t assigner;     /* A random number; 0 if it is not known. */
  uint64_t index_digest; /* Of the hash indexes that it started from. */
} pm_assignment;

/* The hashes of keys written to one dynamic bucket, whether its index has them or not. */
typedef struct pm_key_hashes {
  pm_slice partition;
  int32_t bucket;
  const uint32_t *items;
  size_t count; /* 0 if they were too many to keep, and must be read from the added files. */
  pm_assignment assignment;
} pm_key_hashes;

/* Zero-initialised is empty. It keeps copies of all that it is given. For one thread at a time. */
typedef struct pm_changes {
  pm_arena arena;
  pm_held held;
  pm_buffer added;     /* Of pm_entry. */
  pm_buffer changelog; /* Of pm_entry. */
  pm_buffer removed;   /* Of pm_touched. */
  pm_buffer masked;    /* Of pm_touched. */
  pm_buffer hashes;    /* Of pm_key_hashes. */
  pm_buffer created;   /* Of `const char *`: the paths of the files made for it. */
  unsigned
      fork_depth; /* Of their maker. A child leaves them to its parent, which may commit them. */
} pm_changes;

/* To move a file to another level, remove it and add its entry with the new level. It keeps its
 * deletion vector. */
paimon_status pm_changes_add(pm_changes *changes, const pm_entry *entry, paimon_error *err);
paimon_status pm_changes_add_changelog(pm_changes *changes, const pm_entry *entry,
                                       paimon_error *err);
/* `file` must have been through pm_live_find_deletions. Its vector goes with it. */
paimon_status pm_changes_remove(pm_changes *changes, const pm_live_file *file, paimon_error *err);
/* Gives a live file, or one that this set adds, a whole new deletion vector, which it retains. At
 * most once for a file. The commit writes the index files, with the bucket's other vectors. */
paimon_status pm_changes_mask(pm_changes *changes, const pm_live_file *file,
                              const pm_deletions *deletions, paimon_error *err);
/* Either of those two, by whether `touched` has a vector. */
paimon_status pm_changes_touch(pm_changes *changes, const pm_touched *touched, paimon_error *err);
paimon_status pm_changes_add_hashes(pm_changes *changes, pm_key_hashes hashes, paimon_error *err);
/* Notes a file for pm_changes_discard. Call it before making the file. */
paimon_status pm_changes_track(pm_changes *changes, const char *path, paimon_error *err);
/* The same for the data or changelog file of an entry, and its index. */
paimon_status pm_changes_track_entry(pm_changes *changes, const pm_store *store,
                                     const pm_entry *entry, paimon_error *err);
/* Copies all of `from`; its `created` too if `with_files`. */
paimon_status pm_changes_include(pm_changes *changes, const pm_changes *from, bool with_files,
                                 paimon_error *err);

static inline bool pm_changes_are_empty(const pm_changes *changes) {
  return changes->added.size + changes->changelog.size + changes->removed.size +
             changes->masked.size ==
         0;
}

/* Removes the files made for it, as far as it can. Never after a commit that may have published. */
void pm_changes_discard(pm_changes *changes, const pm_store *store);
/* Frees the memory and leaves the set empty. */
void pm_changes_release(pm_changes *changes);

/* A deep copy. */
paimon_status pm_entry_copy(pm_entry *out, pm_arena *arena, const pm_entry *entry,
                            paimon_error *err);
