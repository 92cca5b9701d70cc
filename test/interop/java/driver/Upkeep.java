package driver;

import java.time.Duration;
import org.apache.paimon.Snapshot;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.stats.Statistics;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;

/** Tags, branches, rollback, expiry and the other commands that write no rows. */
final class Upkeep {
  private Upkeep() {}

  static void run(String command, Request request) throws Exception {
    FileStoreTable table = request.table();
    switch (command) {
      case "create_tag" -> createTag(table, request);
      case "delete_tag" -> table.deleteTag(request.text("name"));
      case "create_branch" -> {
        if (request.has("tag")) {
          table.createBranch(request.text("name"), request.text("tag"));
        } else {
          table.createBranch(request.text("name"));
        }
      }
      case "delete_branch" -> table.deleteBranch(request.text("name"));
      case "rollback" -> {
        if (request.get("to").isTextual()) {
          table.rollbackTo(request.text("to"));
        } else {
          table.rollbackTo(request.number("to"));
        }
      }
      case "expire" -> expire(table, (int) request.number("keep"));
      case "set_consumer" ->
          table.consumerManager().resetConsumer(request.text("name"), new Consumer(request.number("next_snapshot")));
      case "truncate", "compact_manifests", "analyze" -> commit(command, table, request);
      default -> throw new IllegalArgumentException("unknown command " + command);
    }
  }

  private static void createTag(FileStoreTable table, Request request) {
    long snapshot =
        request.has("snapshot") ? request.number("snapshot") : table.snapshotManager().latestSnapshotId();
    Duration retained = request.has("retain_seconds") ? Duration.ofSeconds(request.number("retain_seconds")) : null;
    table.createTag(request.text("name"), snapshot, retained);
  }

  private static void expire(FileStoreTable table, int keep) {
    ExpireConfig config =
        ExpireConfig.builder()
            .snapshotRetainMin(keep)
            .snapshotRetainMax(keep)
            .snapshotMaxDeletes(Integer.MAX_VALUE)
            .build();
    table.newExpireSnapshots().config(config).expire();
  }

  private static void commit(String command, FileStoreTable table, Request request) throws Exception {
    try (TableCommitImpl commit = table.newCommit(Writer.newUser())) {
      switch (command) {
        case "truncate" -> commit.truncateTable();
        case "compact_manifests" -> commit.compactManifests();
        default -> {
          Snapshot latest = table.snapshotManager().latestSnapshot();
          commit.updateStatistics(
              new Statistics(latest.id(), latest.schemaId(), request.number("rows"), request.number("bytes")));
        }
      }
    }
  }
}
