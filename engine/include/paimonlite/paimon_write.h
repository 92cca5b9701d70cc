/* Writing a table: a write builder makes writes, each write turns rows into files and lists them in
 * a commit message, and a commit publishes the messages as one snapshot. The snapshot records a
 * "commit user", which names the job, and an "identifier", which numbers that job's commits. The
 * glossary in docs/architecture.md explains dynamic buckets, merge engines and deletion vectors. */
#ifndef PAIMONLITE_PAIMON_WRITE_H
#define PAIMONLITE_PAIMON_WRITE_H

#include "paimon_read.h"
#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Writing ---- */

/* Fails with the reason if the table cannot be written: it was opened at an earlier snapshot, is a
 * system table or plain data files, or has an option that we do not support for writes. */
PAIMON_API paimon_status paimon_table_check_writable(const paimon_table *table, paimon_error *err);

/* The settings that the writes and the commit of one job share. */
typedef struct paimon_write_builder paimon_write_builder;

/* Makes a builder for a job that commits once, under a random commit user. */
PAIMON_API paimon_status paimon_write_builder_new_batch(paimon_write_builder **out,
                                                        const paimon_table *table,
                                                        paimon_error *err);
/* Makes a builder for a job that commits repeatedly, each time with a higher identifier. If
 * `commit_user` is NULL, a random one is chosen. */
PAIMON_API paimon_status paimon_write_builder_new_stream(paimon_write_builder **out,
                                                         const paimon_table *table,
                                                         const char *commit_user,
                                                         paimon_error *err);
PAIMON_API void paimon_write_builder_free(paimon_write_builder *builder);
PAIMON_API const char *paimon_write_builder_commit_user(const paimon_write_builder *builder);
/* Applies paimon_write_overwrite to the writes and commits that are made from now on. */
PAIMON_API paimon_status paimon_write_builder_set_overwrite(paimon_write_builder *builder,
                                                            const paimon_option *partition,
                                                            size_t count, paimon_error *err);

/* Serializes the builder's table with its schema and snapshot, the commit user, and any overwrite.
 * Credentials are left out; the receiver's `context` supplies them. */
PAIMON_API paimon_status paimon_write_builder_serialize(paimon_bytes *out,
                                                        const paimon_write_builder *builder,
                                                        paimon_error *err);
PAIMON_API paimon_status paimon_write_builder_deserialize(paimon_write_builder **out,
                                                          paimon_context *context,
                                                          const void *bytes, size_t size,
                                                          paimon_error *err);

typedef enum paimon_row_kind {
  PAIMON_INSERT,
  PAIMON_UPDATE_BEFORE,
  PAIMON_UPDATE_AFTER,
  PAIMON_DELETE,
} paimon_row_kind;

/* Buffers rows and writes them to files that no snapshot refers to yet. The buffer holds at most
 * `write-buffer-size`, or the context's "memory" if that is less; the blocks that are being encoded
 * come on top. With dynamic buckets, key hashes that do not fit in memory go to a file in TMPDIR.
 *
 * A call that refuses its rows (PAIMON_INVALID, PAIMON_UNSUPPORTED, PAIMON_EXISTS) changes nothing.
 * If buffered rows cannot be stored or merged, that call and every later one fail the same way. */
typedef struct paimon_write paimon_write;
/* Lists the files that one write has added and removed, for one commit. */
typedef struct paimon_commit_message paimon_commit_message;

/* Starts a write. Fails with PAIMON_INVALID if our inserts could harm another program's streaming
 * job, such as Flink's, on the table (docs/sharing.md). Updates, deletes and overwrites check
 * again. */
PAIMON_API paimon_status paimon_write_new(paimon_write **out, const paimon_write_builder *builder,
                                          paimon_error *err);
/* Frees the write, and removes those of its files that are not yet in a commit message. */
PAIMON_API void paimon_write_free(paimon_write *write);

/* Pass this as the bucket to have each row's bucket chosen by the table's rules. */
#define PAIMON_ANY_BUCKET INT32_MIN

/* Writes a struct array whose fields match the table's columns by name. The caller still releases
 * `array` and `schema`. `kinds` has a paimon_row_kind for each row, or is NULL if all are inserts.
 * If you name a `bucket`, every row must belong to it. With dynamic buckets, that is the bucket
 * which a paimon_write_selector gave the row. */
PAIMON_API paimon_status paimon_write_arrow(paimon_write *write, const struct ArrowArray *array,
                                            const struct ArrowSchema *schema, const int8_t *kinds,
                                            int32_t bucket, paimon_error *err);
/* Works like paimon_write_arrow, for a vector of the table's type from a reader or from
 * builders. */
PAIMON_API paimon_status paimon_write_batch(paimon_write *write, const paimon_vector *batch,
                                            const int8_t *kinds, int32_t bucket, paimon_error *err);

/* Checks that every inserted row will be readable after the commit, perhaps merged with others of
 * its key. Fails with the reason if the table's options may drop or hide one. `*keeps_first` tells
 * whether the merge engine is first-row, which drops a row whose key is already in the table. */
PAIMON_API paimon_status paimon_write_check_keeps_rows(bool *keeps_first, paimon_write *write,
                                                       paimon_error *err);

/* Makes the commit replace the table's rows. `partition` pairs some partition columns with text or
 * NULL, and rows that do not match it are refused. If it names every partition column, that
 * partition is replaced even if it gets no rows. Otherwise all matching partitions are replaced, or
 * with `dynamic-partition-overwrite`, the default, only those that get rows.
 *
 * paimon_write_view shows the old rows until the first new one is written. An overwrite cannot be
 * combined with paimon_write_update or paimon_write_delete. */
PAIMON_API paimon_status paimon_write_overwrite(paimon_write *write, const paimon_option *partition,
                                                size_t count, paimon_error *err);

/* Writes all buffered rows durably, and gives a message that lists the write's files. The write
 * then forgets its savepoints and its views (paimon_write_view). If it is from a stream builder, it
 * can go on with the rows of the next commit. There is nothing like Java's `waitCompaction`,
 * because a write never compacts: the commit runs any compaction that is due before it returns. */
PAIMON_API paimon_status paimon_write_prepare_commit(paimon_commit_message **out,
                                                     paimon_write *write, paimon_error *err);
/* Tells whether committing the message would change nothing. */
PAIMON_API bool paimon_commit_message_is_empty(const paimon_commit_message *message);
/* Frees the message but leaves its files. To remove them, call paimon_commit_abort first. */
PAIMON_API void paimon_commit_message_free(paimon_commit_message *message);

/* Serializes a message for the process that commits. A message remembers whether it was committed,
 * but cannot know that of a copy. So from now on the library has to look in the table to learn
 * whether the files were published; see paimon_commit_abort. */
PAIMON_API paimon_status paimon_commit_message_serialize(paimon_bytes *out,
                                                         paimon_commit_message *message,
                                                         paimon_error *err);
/* Fails unless the message was written for the table of `builder`. A message of an overwrite also
 * needs a builder with that same overwrite. */
PAIMON_API paimon_status paimon_commit_message_deserialize(paimon_commit_message **out,
                                                           const paimon_write_builder *builder,
                                                           const void *bytes, size_t size,
                                                           paimon_error *err);

/* ---- Reading, updating and deleting within a write ---- */

/* Gives a view: the builder's table with this write's changes so far, which can be read like any
 * table. Later changes do not show in it. Reading it may fail once paimon_write_free, or rolling
 * back to a savepoint, has removed its files. Free each result, even if it is the same handle as
 * the last, as it is while nothing changes. */
PAIMON_API paimon_status paimon_write_view(paimon_table **out, paimon_write *write,
                                           paimon_error *err);

/* The next two functions change the row whose PAIMON_ROW_LOCATOR in `view` is `locator`. The view
 * is the builder's table, or a view of this write that no rollback has undone. Changing rows in
 * scan order is fastest. A row that was already updated or deleted through the same view is left
 * alone. Both fail, with the reason, if the table's merge engine would not give the requested
 * result. */

PAIMON_API paimon_status paimon_write_delete(paimon_write *write, const paimon_table *view,
                                             int64_t locator, paimon_error *err);
/* Takes the new values from row `row` of `columns`, which has one entry for each column of the
 * table. A NULL entry keeps the stored value. If the new primary key belongs to another row, that
 * row is replaced if `replace` is true; otherwise the call fails with PAIMON_EXISTS. */
PAIMON_API paimon_status paimon_write_update(paimon_write *write, const paimon_table *view,
                                             int64_t locator, const paimon_vector *const *columns,
                                             size_t row, bool replace, paimon_error *err);

/* A record of what a transaction has read from one table; see paimon_commit_depend_on_reads. */
typedef struct paimon_read_set paimon_read_set;

PAIMON_API paimon_status paimon_read_set_new(paimon_read_set **out, paimon_error *err);
PAIMON_API void paimon_read_set_free(paimon_read_set *set);
/* Records the snapshot and the filter of a read. It ignores reads of a past snapshot, of $changes
 * and of metadata such as $files, and reads that an earlier one in the set already covers. */
PAIMON_API paimon_status paimon_read_set_add(paimon_read_set *set,
                                             const paimon_read_builder *builder, paimon_error *err);
PAIMON_API size_t paimon_read_set_count(const paimon_read_set *set);

/* With deletion vectors or the merge engine first-row, readers skip new files until they are
 * compacted. So a commit publishes its files and then a compaction, and a writer that dies between
 * the two leaves hidden rows. If the handle's snapshot has any, this compacts them and sets
 * `*outdated`; reopen the table to see them. It does nothing if the option `write-only` is set. */
PAIMON_API paimon_status paimon_table_reveal_rows(bool *outdated, const paimon_table *table,
                                                  paimon_error *err);

/* ---- Dividing rows among several writes ---- */

/* Decides which of `writer_count` writes takes each row, so that every bucket has one writer. */
typedef struct paimon_write_selector paimon_write_selector;

/* Makes a selector for the writes of one process; threads may share it. `*out` is NULL for a table
 * without buckets or with postponed ones (bucket=-2), where any write may take any row. With
 * dynamic buckets, the selector assigns each new key a bucket and remembers it. All writes must
 * then use the same selector, and be given the buckets that it assigns. */
PAIMON_API paimon_status paimon_write_selector_new(paimon_write_selector **out,
                                                   const paimon_write_builder *builder,
                                                   int32_t writer_count, paimon_error *err);
/* Makes a selector for writes in several processes. Its answer depends only on the row and
 * `writer_count`, and it reads no file. With dynamic buckets it chooses the writer by the key's
 * hash and gives PAIMON_ANY_BUCKET; the write from paimon_write_new_share then assigns the
 * bucket. */
PAIMON_API paimon_status paimon_write_selector_new_stateless(paimon_write_selector **out,
                                                             const paimon_write_builder *builder,
                                                             int32_t writer_count,
                                                             paimon_error *err);
PAIMON_API void paimon_write_selector_free(paimon_write_selector *selector);
/* Stores each row's writer in `writers` and its bucket in `buckets`. Either may be NULL. */
PAIMON_API paimon_status paimon_write_selector_select(int32_t *writers, int32_t *buckets,
                                                      paimon_write_selector *selector,
                                                      const struct ArrowArray *array,
                                                      const struct ArrowSchema *schema,
                                                      paimon_error *err);

/* Starts the write that takes all the rows which a stateless selector sends to `writer`. It refuses
 * other rows, and cannot update or delete by locator. With dynamic buckets it keeps only the hashes
 * of its own keys. An existing key stays in its bucket, however many writers wrote it before. A new
 * key goes to a bucket to which no other writer adds keys. */
PAIMON_API paimon_status paimon_write_new_share(paimon_write **out,
                                                const paimon_write_builder *builder, int32_t writer,
                                                int32_t writer_count, paimon_error *err);

/* ---- Committing ---- */

typedef struct paimon_commit paimon_commit;

/* A batch builder always commits with this identifier, whichever one the caller passes. */
#define PAIMON_BATCH_IDENTIFIER INT64_MAX

PAIMON_API paimon_status paimon_commit_new(paimon_commit **out, const paimon_write_builder *builder,
                                           paimon_error *err);
/* Frees the commit. If it was staged but never published, its manifests are removed. */
PAIMON_API void paimon_commit_free(paimon_commit *commit);

/* Publishes messages from any writes to the same table as one snapshot, or publishes nothing if
 * they are empty. If another commit takes the snapshot's id first, it tries again. Then, unless the
 * option `write-only` is set, it runs any compaction that is due, as a separate snapshot, and
 * expires old snapshots. A commit from a batch builder can be used only once.
 *
 * Some tables need a second snapshot to make the rows visible (see paimon_table_reveal_rows). If
 * only that one fails, the result is PAIMON_IO but paimon_commit_snapshot_id is not 0. The rows are
 * then committed and must not be written again; they appear with the next commit.
 *
 * Fails with PAIMON_INVALID if the messages name a file twice, or if two may hold the same key or,
 * with buckets but no primary key, write to the same bucket. PAIMON_CONFLICT means that this call
 * has published nothing. You also get it if the same user has committed this identifier in the
 * meantime, or if anyone has committed a copy of one of the messages. */
PAIMON_API paimon_status paimon_commit_commit(paimon_commit *commit, int64_t identifier,
                                              paimon_commit_message *const *messages, size_t count,
                                              paimon_error *err);
/* These do the work of paimon_commit_commit in two steps. Staging checks for conflicts, and durably
 * writes everything but the snapshot file, so that publishing seldom fails. */
PAIMON_API paimon_status paimon_commit_stage(paimon_commit *commit, int64_t identifier,
                                             paimon_commit_message *const *messages, size_t count,
                                             paimon_error *err);
PAIMON_API paimon_status paimon_commit_publish(paimon_commit *commit, paimon_error *err);
/* These do the work of paimon_commit_publish in three steps. To commit to several tables, run each
 * step on all of them before the next step. The first is quick: it publishes the snapshot and any
 * second one that makes the rows visible. If another commit got in the way of that second snapshot,
 * the next step makes it anew. The last step compacts and expires. */
PAIMON_API paimon_status paimon_commit_publish_snapshot(paimon_commit *commit, paimon_error *err);
PAIMON_API paimon_status paimon_commit_reveal_rows(paimon_commit *commit, paimon_error *err);
PAIMON_API void paimon_commit_run_upkeep(paimon_commit *commit);
/* Makes the commit fail with PAIMON_CONFLICT if another commit may have changed the result of one
 * of the first `count` reads in `set`. The set must be of the same table, and outlive `commit`. */
PAIMON_API paimon_status paimon_commit_depend_on_reads(paimon_commit *commit,
                                                       const paimon_read_set *set, size_t count,
                                                       paimon_error *err);
/* Returns the id of the snapshot that this handle last published, or 0. */
PAIMON_API int64_t paimon_commit_snapshot_id(const paimon_commit *commit);
/* Sets a callback that can stop the compaction that follows a commit. It cannot stop one that is
 * needed to make the rows or their changelog visible. */
PAIMON_API void paimon_commit_set_interrupt(paimon_commit *commit,
                                            bool (*interrupted)(void *context), void *context);
/* Returns why the compaction after the last commit failed, or NULL. The commit itself stands. */
PAIMON_API const paimon_error *paimon_commit_compaction_error(const paimon_commit *commit);

/* Commits, unless the user has already committed this identifier or a later one. Use it to repeat a
 * commit after a crash. `*committed` tells whether this call made the commit. */
PAIMON_API paimon_status paimon_commit_filter_and_commit(bool *committed, paimon_commit *commit,
                                                         int64_t identifier,
                                                         paimon_commit_message *const *messages,
                                                         size_t count, paimon_error *err);
/* Removes the files of messages, except those that were or may have been published, so it is safe
 * after any failure. After a failed commit, pass the very messages that the commit was given: only
 * they record that its snapshot may yet appear. Files that cannot be removed stay as orphans.
 *
 * If a message has been serialized, another process may have committed it. This then reads all the
 * table's manifests and spares the files that they list, so nobody may still be committing it. If a
 * REST catalog keeps the table's snapshots, all files of such a message stay as orphans. */
PAIMON_API void paimon_commit_abort(paimon_commit_message *const *messages, size_t count);

/* Tells whether `user` has by now committed `identifier` or a later one. Fails with
 * PAIMON_NOT_FOUND if that cannot be known, because no snapshot of the user remains and another
 * program has expired earlier snapshots. */
PAIMON_API paimon_status paimon_table_was_committed(bool *out, const paimon_table *table,
                                                    const char *user, int64_t identifier,
                                                    paimon_error *err);
/* Tells whether `user` has by now committed exactly `identifier`. It searches only the snapshots
 * newer than `after`. If some of those have expired, it uses the user's highest identifier, which
 * this library saves when it expires snapshots. It fails with PAIMON_NOT_FOUND if that leaves the
 * answer open: another program expired them, the user has since committed a higher identifier, or
 * `identifier` is PAIMON_BATCH_IDENTIFIER. */
PAIMON_API paimon_status paimon_table_has_commit(bool *out, const paimon_table *table,
                                                 const char *user, int64_t identifier,
                                                 int64_t after, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
