package driver;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.CheckpointType;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.paimon.flink.sink.CommitterOperator;
import server.Arguments;
import server.Server;

/** A streaming job: either an INSERT, or a query whose changes are collected as they arrive. */
final class Job {
  private final MiniCluster cluster;
  private final JobID id;
  private final List<Object> changes = new CopyOnWriteArrayList<>();

  Job(MiniCluster cluster, TableResult result, boolean collect) {
    this.cluster = cluster;
    this.id = result.getJobClient().orElseThrow().getJobID();
    if (collect) {
      Thread collector = new Thread(() -> result.collect().forEachRemaining(this::addChange));
      // Collecting throws when the job is cancelled or fails, and the status tells of both.
      collector.setUncaughtExceptionHandler((thread, failure) -> {});
      collector.start();
    }
  }

  String id() {
    return id.toString();
  }

  Object run(String command, Arguments request) throws Exception {
    return switch (command) {
      case "status" -> status();
      case "changes" -> changes;
      case "checkpoint" -> cluster.triggerCheckpoint(id, CheckpointType.CONFIGURED).get();
      case "is_committing" -> isCommitting();
      case "savepoint" ->
          cluster.triggerSavepoint(id, request.text("folder"), false, SavepointFormatType.CANONICAL).get();
      case "stop" ->
          cluster.stopWithSavepoint(id, request.text("folder"), false, SavepointFormatType.CANONICAL).get();
      case "cancel" -> {
        if (!cluster.getJobStatus(id).get().isTerminalState()) {
          cluster.cancelJob(id).get();
        }
        cluster.requestJobResult(id).get();
        yield null;
      }
      default -> throw new IllegalArgumentException("unknown command " + command);
    };
  }

  static List<Object> cells(Row row) {
    List<Object> cells = new ArrayList<>();
    for (int i = 0; i < row.getArity(); i++) {
      cells.add(Server.cell(row.getField(i)));
    }
    return cells;
  }

  private void addChange(Row row) {
    List<Object> change = cells(row);
    change.add(0, row.getKind().shortString());
    changes.add(change);
  }

  private Map<String, Object> status() throws Exception {
    // Counted first, so that the graph has the failure behind each restart.
    long restarts = Metrics.restarts(id);
    AccessExecutionGraph graph = cluster.getExecutionGraph(id).get();
    boolean running = !graph.getAllVertices().isEmpty();
    for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
      running &= task.getExecutionState() == ExecutionState.RUNNING;
    }
    ErrorInfo failure = graph.getFailureInfo();
    return Map.of(
        "running", running,
        "ended", graph.getState().isTerminalState(),
        "failure", failure == null ? "" : failure.getExceptionAsString(),
        "restarts", restarts,
        "records_read", Metrics.recordsRead(id));
  }

  /**
   * Whether any job's committer is at work. One checkpoint can make two snapshots and then expire
   * others, and Paimon gives no signal when all of that is done.
   */
  private static boolean isCommitting() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(frame -> frame.getClassName().equals(CommitterOperator.class.getName()));
  }
}
