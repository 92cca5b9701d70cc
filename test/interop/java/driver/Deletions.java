package driver;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.deletionvectors.Bitmap64DeletionVector;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;

/** DELETE on an append table by deletion vectors, which Paimon leaves to Spark. */
final class Deletions {
  private record Bucket(BinaryRow partition, int number) {}

  private Deletions() {}

  static void deleteRows(Request request) throws Exception {
    FileStoreTable table = request.table();
    Predicate doomed = request.where(table.rowType());
    Map<Bucket, BaseAppendDeleteFileMaintainer> maintainers = new LinkedHashMap<>();
    for (ManifestEntry entry : table.store().newScan().plan().files()) {
      DeletionVector vector = matches(table, entry, doomed);
      if (!vector.isEmpty()) {
        maintainers
            .computeIfAbsent(new Bucket(entry.partition(), entry.bucket()), bucket -> maintainer(table, bucket))
            .notifyNewDeletionVector(entry.file().fileName(), vector);
      }
    }
    List<CommitMessage> messages = new ArrayList<>();
    maintainers.forEach((bucket, maintainer) -> messages.add(message(table, bucket, maintainer.persist())));
    Writer.commit(table, Writer.newUser(), messages);
  }

  private static DeletionVector matches(FileStoreTable table, ManifestEntry entry, Predicate doomed)
      throws Exception {
    DeletionVector vector =
        table.coreOptions().deletionVectorBitmap64() ? new Bitmap64DeletionVector() : new BitmapDeletionVector();
    var rows = new RecordReaderIterator<>(table.newRead().createReader(Reads.splitOf(table, entry)));
    for (long position = 0; rows.hasNext(); position++) {
      if (doomed.test(rows.next())) {
        vector.delete(position);
      }
    }
    rows.close();
    return vector;
  }

  private static BaseAppendDeleteFileMaintainer maintainer(FileStoreTable table, Bucket bucket) {
    IndexFileHandler indexes = table.store().newIndexFileHandler();
    Snapshot latest = table.snapshotManager().latestSnapshot();
    return table.bucketMode() == BucketMode.BUCKET_UNAWARE
        ? BaseAppendDeleteFileMaintainer.forUnawareAppend(indexes, latest, bucket.partition())
        : BaseAppendDeleteFileMaintainer.forBucketedAppend(indexes, latest, bucket.partition(), bucket.number());
  }

  private static CommitMessage message(FileStoreTable table, Bucket bucket, List<IndexManifestEntry> entries) {
    List<IndexFileMeta> added = new ArrayList<>();
    List<IndexFileMeta> removed = new ArrayList<>();
    for (IndexManifestEntry entry : entries) {
      (entry.kind() == FileKind.ADD ? added : removed).add(entry.indexFile());
    }
    return new CommitMessageImpl(
        bucket.partition(),
        bucket.number(),
        table.coreOptions().bucket(),
        new DataIncrement(List.of(), List.of(), List.of(), added, removed),
        CompactIncrement.emptyIncrement());
  }
}
