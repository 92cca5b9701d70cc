/* Writing rows and committing them. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_WRITE_H
#define PAIMONLITE_PAIMON_WRITE_H

#include "paimon_read.h"
#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Writing ----
 *
 *   table -> write builder -> writes -> commit messages -> commit -> one snapshot */

/* Fails, naming the reason, on what we cannot write: the past, a system table, bare files, or a
 * table with an option that we do not honour. */
PAIMON_API paimon_status paimon_table_check_writable(const paimon_table *table, paimon_error *err);

/* The settings that the writes and the commit of one job share. */
typedef struct paimon_write_builder paimon_write_builder;

/* For a job that commits once, under a random user. */
PAIMON_API paimon_status paimon_write_builder_new_batch(paimon_write_builder **out,
                                                        const paimon_table *table,
                                                        paimon_error *err);
/* For a job that commits again and again, with rising identifiers. A NULL user is a random one. */
PAIMON_API paimon_status paimon_write_builder_new_stream(paimon_write_builder **out,
                                                         const paimon_table *table,
                                                         const char *commit_user,
                                                         paimon_error *err);
PAIMON_API void paimon_write_builder_free(paimon_write_builder *builder);
PAIMON_API const char *paimon_write_builder_commit_user(const paimon_write_builder *builder);
/* As paimon_write_overwrite, for the writes and commits made from now on. */
PAIMON_API paimon_status paimon_write_builder_set_overwrite(paimon_write_builder *builder,
                                                            const paimon_option *partition,
                                                            size_t count, paimon_error *err);

/* For another process: the table at the builder's schema and snapshot, the user and the overwrite.
 * Credentials are not among the bytes; they come from `context`. */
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

/* Buffers rows and turns them into files that no snapshot names yet. It holds at most
 * `write-buffer-size`, or the context's "memory" if that is less, beside the blocks of files that
 * are being encoded. Hashes of dynamic buckets that do not fit go to a file in TMPDIR.
 *
 * A call that refuses its rows (PAIMON_INVALID, PAIMON_UNSUPPORTED, PAIMON_EXISTS) changes nothing.
 * Once buffered rows could not be stored or merged, every later call fails the same way. */
typedef struct paimon_write paimon_write;
/* What one write has made ready for one commit. */
typedef struct paimon_commit_message paimon_commit_message;

/* This, and later calls that change more than an insert does, fail with PAIMON_INVALID where an
 * active streaming job owns the table and could be harmed; see docs/sharing.md. */
PAIMON_API paimon_status paimon_write_new(paimon_write **out, const paimon_write_builder *builder,
                                          paimon_error *err);
/* Removes the files that it has not handed over in a message. */
PAIMON_API void paimon_write_free(paimon_write *write);

/* In the place of a bucket: the one that the table's rules give each row. */
#define PAIMON_ANY_BUCKET INT32_MIN

/* Writes a struct array with the table's columns, matched by name. It releases neither argument.
 * `kinds` has a paimon_row_kind for each row, or is NULL for inserts. A given `bucket` must be the
 * one that every row belongs to; in a dynamic table, the one that an assigner gave it. */
PAIMON_API paimon_status paimon_write_arrow(paimon_write *write, const struct ArrowArray *array,
                                            const struct ArrowSchema *schema, const int8_t *kinds,
                                            int32_t bucket, paimon_error *err);
/* The same for a batch of the table's type, from a reader or from builders. */
PAIMON_API paimon_status paimon_write_batch(paimon_write *write, const paimon_vector *batch,
                                            const int8_t *kinds, int32_t bucket, paimon_error *err);

/* Fails, naming the reason, if an inserted row may be ignored, or hidden from readers after its
 * commit. Merging a row with others of its key does not count. `*keeps_first` is whether the merge
 * engine is first-row, which ignores a row if paimon_write_contains finds its key. */
PAIMON_API paimon_status paimon_write_check_keeps_rows(bool *keeps_first, paimon_write *write,
                                                       paimon_error *err);

/* Makes the commit replace what the table holds. `partition` gives values, as text or NULL, for
 * some partition columns, and rows outside it are refused. If it gives all of them, that partition
 * is replaced even by no rows. Otherwise, with `dynamic-partition-overwrite`, the default, a
 * partitioned table loses only the partitions that get rows; without it, all that match. Views show
 * the old rows until the write has one of its own.
 * It does not go together with paimon_write_update or paimon_write_delete. */
PAIMON_API paimon_status paimon_write_overwrite(paimon_write *write, const paimon_option *partition,
                                                size_t count, paimon_error *err);

/* Writes and syncs all that is buffered, and hands the files over. Marks and views end here. The
 * write of a stream builder then goes on with the next commit's rows.
 *
 * It has no counterpart of Java's `waitCompaction`: a write never compacts. The commit does what is
 * due before it returns, so the outcome is always that of having waited. */
PAIMON_API paimon_status paimon_write_prepare_commit(paimon_commit_message **out,
                                                     paimon_write *write, paimon_error *err);
/* Whether committing it would change nothing. */
PAIMON_API bool paimon_commit_message_is_empty(const paimon_commit_message *message);
/* Leaves its files alone; see paimon_commit_abort. */
PAIMON_API void paimon_commit_message_free(paimon_commit_message *message);

/* For the process that commits. From then on `message` counts as a copy, as the deserialized one
 * does: the table itself is asked whether its files were published. */
PAIMON_API paimon_status paimon_commit_message_serialize(paimon_bytes *out,
                                                         paimon_commit_message *message,
                                                         paimon_error *err);
/* The message must be for the table of `builder`, and for its overwrite if it is for any. */
PAIMON_API paimon_status paimon_commit_message_deserialize(paimon_commit_message **out,
                                                           const paimon_write_builder *builder,
                                                           const void *bytes, size_t size,
                                                           paimon_error *err);

/* ---- Writing as a transaction ---- */

/* The builder's table with the changes so far, to be read like any table. Later writes do not show
 * in it; reading it may fail after a rollback or paimon_write_free has removed its files. While
 * nothing changes, it is the same handle each time. The caller frees each. */
PAIMON_API paimon_status paimon_write_view(paimon_table **out, paimon_write *write,
                                           paimon_error *err);

/* Below, `locator` is a PAIMON_ROW_LOCATOR read from `view`, which is the builder's table or a view
 * of this write with no rollback since. Going in the order of the scan is fastest. */

/* These two do nothing to a row that one of them has changed through the same view. They are
 * refused by name where the merge engine would not give the result asked for. */
PAIMON_API paimon_status paimon_write_delete(paimon_write *write, const paimon_table *view,
                                             int64_t locator, paimon_error *err);
/* A NULL among `columns` keeps the stored value. If the row moves to a primary key that exists, it
 * takes that row's place if `replace`, and otherwise the call fails with PAIMON_EXISTS. */
PAIMON_API paimon_status paimon_write_update(paimon_write *write, const paimon_table *view,
                                             int64_t locator, const paimon_vector *const *columns,
                                             size_t row, bool replace, paimon_error *err);

/* What a transaction has read of one table; see paimon_commit_depend_on_reads. */
typedef struct paimon_read_set paimon_read_set;

PAIMON_API paimon_status paimon_read_set_new(paimon_read_set **out, paimon_error *err);
PAIMON_API void paimon_read_set_free(paimon_read_set *set);
/* Records the snapshot and the filter of a read. It passes over reads of the past and of metadata,
 * and those that an earlier one covers. */
PAIMON_API paimon_status paimon_read_set_add(paimon_read_set *set,
                                             const paimon_read_builder *builder, paimon_error *err);
PAIMON_API size_t paimon_read_set_count(const paimon_read_set *set);

/* With deletion vectors or first-row, a writer that died in the middle of a commit leaves all of
 * its rows hidden. If the table as it was opened has such rows, this compacts them into view, and
 * sets `*outdated`: open the table again to see them. It leaves write-only tables alone. */
PAIMON_API paimon_status paimon_table_reveal_rows(bool *outdated, const paimon_table *table,
                                                  paimon_error *err);

/* ---- Sharing rows out among several writes ---- */

/* Tells which of `writer_count` writes should take each row, so that a bucket has one writer. */
typedef struct paimon_write_selector paimon_write_selector;

/* `*out` is NULL for unaware and postpone tables, where any write may take any row. In a dynamic
 * table the selector is the bucket assigner: it gives each new key a bucket and remembers it, so
 * all writes must share one, and pass on the buckets that it gives. Threads may share it. */
PAIMON_API paimon_status paimon_write_selector_new(paimon_write_selector **out,
                                                   const paimon_write_builder *builder,
                                                   int32_t writer_count, paimon_error *err);
/* For writes in several processes. Its answers follow from the row and `writer_count` alone, and
 * it reads no file. In a dynamic table it goes by the key's hash, and gives PAIMON_ANY_BUCKET as
 * the bucket: the write of paimon_write_new_share assigns one. */
PAIMON_API paimon_status paimon_write_selector_new_stateless(paimon_write_selector **out,
                                                             const paimon_write_builder *builder,
                                                             int32_t writer_count,
                                                             paimon_error *err);
PAIMON_API void paimon_write_selector_free(paimon_write_selector *selector);
/* Fills `writers` and `buckets`, either of which may be NULL, for each row of the array. */
PAIMON_API paimon_status paimon_write_selector_select(int32_t *writers, int32_t *buckets,
                                                      paimon_write_selector *selector,
                                                      const struct ArrowArray *array,
                                                      const struct ArrowSchema *schema,
                                                      paimon_error *err);

/* A write for all the rows that a stateless selector gives to `writer`; it refuses others, and
 * paimon_write_contains, _update and _delete. In a dynamic table it holds only its own keys'
 * hashes. A key that the table has stays in its bucket, whoever wrote it with however many writers,
 * and a new one goes to a bucket that no other share gives keys to. */
PAIMON_API paimon_status paimon_write_new_share(paimon_write **out,
                                                const paimon_write_builder *builder, int32_t writer,
                                                int32_t writer_count, paimon_error *err);

/* ---- Committing ---- */

typedef struct paimon_commit paimon_commit;

/* The identifier of a batch builder's commit, whatever is passed. */
#define PAIMON_BATCH_IDENTIFIER INT64_MAX

PAIMON_API paimon_status paimon_commit_new(paimon_commit **out, const paimon_write_builder *builder,
                                           paimon_error *err);
/* Removes the manifests of a commit that was staged and never published. */
PAIMON_API void paimon_commit_free(paimon_commit *commit);

/* Publishes messages, from any writes to the same table, as one snapshot; or none, if they change
 * nothing. A lost race is retried. Then, unless the table is write-only, compacts what is due in a
 * snapshot of its own, and expires old snapshots. A batch builder's commit works once.
 *
 * With deletion vectors or first-row, the rows become visible, all at once, in a second snapshot.
 * If only that one fails, the result is PAIMON_IO while paimon_commit_snapshot_id is not 0: the
 * rows are committed, must not be written again, and appear with the next commit.
 *
 * PAIMON_INVALID refuses messages that name a file twice, and two that may have records of one key,
 * or of one bucket of an append table with buckets. PAIMON_CONFLICT means that this call published
 * nothing; it is also the answer if the same user has committed this identifier meanwhile, or
 * anyone a copy of one of the messages. */
PAIMON_API paimon_status paimon_commit_commit(paimon_commit *commit, int64_t identifier,
                                              paimon_commit_message *const *messages, size_t count,
                                              paimon_error *err);
/* The same in two steps. The first checks for conflicts, and writes and syncs all but the snapshot,
 * so that the second seldom fails. */
PAIMON_API paimon_status paimon_commit_stage(paimon_commit *commit, int64_t identifier,
                                             paimon_commit_message *const *messages, size_t count,
                                             paimon_error *err);
PAIMON_API paimon_status paimon_commit_publish(paimon_commit *commit, paimon_error *err);
/* Publishing in its three steps, for a caller that commits to several tables and takes each step on
 * all of them before the next. The first is quick. The second has work left only if another commit
 * got in the way of the one that makes the rows visible. The third compacts and expires. */
PAIMON_API paimon_status paimon_commit_publish_snapshot(paimon_commit *commit, paimon_error *err);
PAIMON_API paimon_status paimon_commit_reveal_rows(paimon_commit *commit, paimon_error *err);
PAIMON_API void paimon_commit_run_upkeep(paimon_commit *commit);
/* Makes later commits fail with PAIMON_CONFLICT if another commit may have changed the result of
 * one of the first `count` reads in `set`. The set is of the same table, and outlives `commit`. */
PAIMON_API paimon_status paimon_commit_depend_on_reads(paimon_commit *commit,
                                                       const paimon_read_set *set, size_t count,
                                                       paimon_error *err);
/* The snapshot that the last commit published, or 0. */
PAIMON_API int64_t paimon_commit_snapshot_id(const paimon_commit *commit);
/* Lets the compaction after a commit be stopped, unless rows or their changelog wait for it. */
PAIMON_API void paimon_commit_set_interrupt(paimon_commit *commit,
                                            bool (*interrupted)(void *context), void *context);
/* Why the compaction after the last commit failed, or NULL. That never fails the commit. */
PAIMON_API const paimon_error *paimon_commit_compaction_error(const paimon_commit *commit);

/* For recovery: commits, unless the user has committed this identifier or a later one. */
PAIMON_API paimon_status paimon_commit_filter_and_commit(bool *committed, paimon_commit *commit,
                                                         int64_t identifier,
                                                         paimon_commit_message *const *messages,
                                                         size_t count, paimon_error *err);
/* Removes the files of messages, except those that were or may have been published. So it is safe
 * after any failure. For copies it reads all of the table's manifests, and spares what they name;
 * no commit of them may be under way in another process. After a failed commit, pass the handles
 * that it was given: no other copy knows that the snapshot may yet arrive. What it cannot remove
 * stays as an orphan, as do the files of copies where a REST catalog keeps the snapshots. */
PAIMON_API void paimon_commit_abort(paimon_commit_message *const *messages, size_t count);

/* Whether `user` has committed `identifier` or a later one, as of now. Fails with PAIMON_NOT_FOUND
 * if no snapshot is the user's and another program has expired earlier ones, which might have been.
 */
PAIMON_API paimon_status paimon_table_was_committed(bool *out, const paimon_table *table,
                                                    const char *user, int64_t identifier,
                                                    paimon_error *err);
/* Whether `user` has committed exactly `identifier`, as of now. It need not look at the snapshots
 * up to `after`. Fails with PAIMON_NOT_FOUND if later ones have expired and left no answer: another
 * program expired them, the user went on to a higher identifier, or it is that of a batch. */
PAIMON_API paimon_status paimon_table_has_commit(bool *out, const paimon_table *table,
                                                 const char *user, int64_t identifier,
                                                 int64_t after, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
