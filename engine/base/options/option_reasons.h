/* Why options are ignored, for the reasons that several rows of option_list.h share. */
#pragma once

#define JAVA_RESOURCES \
  "It tunes Java's own memory, threads, caches or temporary files, and changes no rows."
#define FLINK_JOB "It tunes how a Flink job runs, and changes no rows."
#define SPARK_JOB "It tunes how a Spark job runs, and changes no rows."
#define LOOKUP_JOIN "Only Flink's lookup join reads it."
#define SHREDDING                                                                      \
  "It chooses a faster encoding of the same values. We write the plain encoding, and " \
  "readers take each file's encoding from the file."
#define MANIFEST_TUNING                                                                           \
  "It tunes how manifests are packed for speed. The files that they list are the same, and Java " \
  "repacks ours."
#define CLUSTERING                                                                           \
  "It tunes how Flink and Spark sort rows into files for speed. We write rows in the order " \
  "given, which is as valid."
#define PARTITION_EXPIRY "It tunes the expiry of partitions, which we leave to Java's writers."
#define AUTOMATIC_TAGS "It tunes automatic tags, which we leave to Java's writers."
#define MARKING_DONE "It tunes how a partition is marked as done, which we never do."
#define GLOBAL_INDEXES                                                                             \
  "It tunes global indexes or searches in them. We neither build nor use them, and read the data " \
  "files instead."
#define EVOLVING_WRITES "It tunes writes under data evolution, which are refused."
#define BLOB_WRITES "It tunes the writing of blob or vector files, which is refused."
#define FORMAT_TABLE_WRITES "It tunes writes to a format table, which are refused."
#define CROSS_PARTITION "It tunes cross-partition upserts, which are refused."
#define COMPACTION_FIRST                                                                         \
  "It says whether a commit waits for Java's background compaction. Our compaction always ends " \
  "before the committing call returns."
#define LOOKUP_PACE \
  "It lets Java put off the compaction that makes new rows visible. We never put that off."
#define POSTPONE_BATCHES                                                                        \
  "It lets batch jobs of Flink and Spark write straight into real buckets. We write postponed " \
  "files, as Java's own API does."
#define SCAN_ERRORS "It lets Java skip what it cannot read. We return every row or fail."
#define MATERIALIZED "It describes the Flink job that refreshes a materialized table."
#define SCHEMA_MERGING "It lets a Spark write change the schema. Our writes never do."
#define ENCODING "It tunes how Java's library encodes or reads the same values."
