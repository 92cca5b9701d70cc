package driver;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.table.source.DataSplit;

/** What a dedicated compaction job does, for each bucket mode. */
final class Compaction {
  private Compaction() {}

  static void compact(Request request) throws Exception {
    FileStoreTable table = request.table().copy(Map.of("write-only", "false"));
    String user = Writer.newUser();
    List<CommitMessage> messages =
        switch (table.bucketMode()) {
          case BUCKET_UNAWARE -> compactPartitions(table, user);
          case POSTPONE_MODE -> placePostponed(table, user, (int) request.number("postpone_buckets"));
          default -> compactBuckets(table, user, request.flag("full"));
        };
    Writer.commit(table, user, messages);
  }

  private static List<CommitMessage> compactBuckets(FileStoreTable table, String user, boolean full)
      throws Exception {
    try (IOManager scratch = Writer.newScratch();
        TableWriteImpl<?> write = table.newWrite(user).withIOManager(scratch)) {
      for (BucketEntry bucket : table.newSnapshotReader().bucketEntries()) {
        write.compact(bucket.partition(), bucket.bucket(), full);
      }
      return write.prepareCommit(true, Writer.BATCH);
    }
  }

  private static List<CommitMessage> compactPartitions(FileStoreTable table, String user) throws Exception {
    Map<BinaryRow, List<DataFileMeta>> partitions = new LinkedHashMap<>();
    for (ManifestEntry entry : table.store().newScan().plan().files()) {
      partitions.computeIfAbsent(entry.partition(), key -> new ArrayList<>()).add(entry.file());
    }
    List<CommitMessage> messages = new ArrayList<>();
    BaseAppendFileStoreWrite write = (BaseAppendFileStoreWrite) table.store().newWrite(user);
    try {
      for (var partition : partitions.entrySet()) {
        if (partition.getValue().size() > 1 || table.coreOptions().deletionVectorsEnabled()) {
          messages.add(new AppendCompactTask(partition.getKey(), partition.getValue()).doCompact(table, write));
        }
      }
    } finally {
      write.close();
    }
    return messages;
  }

  /** Moves the rows that wait in the postpone bucket into real buckets, oldest file first. */
  private static List<CommitMessage> placePostponed(FileStoreTable table, String user, int buckets)
      throws Exception {
    List<CommitMessage> messages = new ArrayList<>();
    List<ManifestEntry> waiting =
        new ArrayList<>(table.store().newScan().withBucket(BucketMode.POSTPONE_BUCKET).plan().files());
    if (waiting.isEmpty()) {
      return messages;
    }
    waiting.sort(Comparator.comparing(entry -> entry.file().creationTime()));
    FileStoreTable fixed = table.copy(Map.of("bucket", String.valueOf(buckets)));
    try (IOManager scratch = Writer.newScratch();
        TableWriteImpl<?> write = fixed.newWrite(user).withIOManager(scratch)) {
      for (ManifestEntry entry : waiting) {
        DataSplit split = Reads.splitOf(table, entry);
        var rows = new RecordReaderIterator<>(table.newRead().createReader(split));
        while (rows.hasNext()) {
          write.write(rows.next());
        }
        rows.close();
        CompactIncrement removal = new CompactIncrement(split.dataFiles(), List.of(), List.of());
        messages.add(
            new CommitMessageImpl(
                entry.partition(), entry.bucket(), entry.totalBuckets(), DataIncrement.emptyIncrement(), removal));
      }
      for (CommitMessage message : write.prepareCommit(true, Writer.BATCH)) {
        messages.add(asCompaction((CommitMessageImpl) message));
      }
    }
    return messages;
  }

  /** Folds newly written files into the compaction, so that they arrive in its snapshot. */
  private static CommitMessage asCompaction(CommitMessageImpl message) {
    DataIncrement written = message.newFilesIncrement();
    CompactIncrement compacted = message.compactIncrement();
    List<DataFileMeta> before = new ArrayList<>(compacted.compactBefore());
    List<DataFileMeta> after = new ArrayList<>(compacted.compactAfter());
    for (DataFileMeta file : written.newFiles()) {
      if (!before.remove(file)) {
        after.add(file);
      }
    }
    List<DataFileMeta> changelog = new ArrayList<>(written.changelogFiles());
    changelog.addAll(compacted.changelogFiles());
    return new CommitMessageImpl(
        message.partition(),
        message.bucket(),
        message.totalBuckets(),
        DataIncrement.emptyIncrement(),
        new CompactIncrement(before, after, changelog, compacted.newIndexFiles(), compacted.deletedIndexFiles()));
  }
}
