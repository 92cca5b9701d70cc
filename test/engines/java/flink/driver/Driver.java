package driver;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import server.Arguments;
import server.Server;

/** A Flink mini-cluster as a server. The methods of flink.py document the commands. */
public final class Driver {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int SLOTS = 8;

  private static MiniCluster cluster;
  private static final Map<String, Job> JOBS = new HashMap<>();

  private Driver() {}

  public static void main(String[] arguments) throws Exception {
    cluster = startCluster();
    Server.serve(command -> run(new Arguments(command)));
  }

  private static MiniCluster startCluster() throws Exception {
    Configuration settings = new Configuration();
    for (String address :
        List.of(
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host",
            "rest.address",
            "rest.bind-address")) {
      settings.setString(address, LOOPBACK);
    }
    settings.setString("rest.bind-port", "0");
    settings.setString("metrics.reporter.driver.factory.class", Metrics.class.getName());
    // On a busy machine the defaults would take a slow task for a dead one.
    settings.setString("heartbeat.timeout", "10 min");
    settings.setString("pekko.ask.timeout", "10 min");
    MiniCluster started =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(SLOTS)
                .build());
    started.start();
    return started;
  }

  private static Object run(Arguments request) throws Exception {
    String command = request.text("command");
    if (command.equals("sql")) {
      List<Object> rows = new ArrayList<>();
      try (CloseableIterator<Row> result = execute(request).collect()) {
        result.forEachRemaining(row -> rows.add(Job.cells(row)));
      }
      return rows;
    }
    if (command.equals("start")) {
      Job job = new Job(cluster, execute(request), request.flag("collect"));
      JOBS.put(job.id(), job);
      return job.id();
    }
    return JOBS.get(request.text("job")).run(command, request);
  }

  /** Runs the statements in a new session, and returns the result of the last. */
  private static TableResult execute(Arguments request) throws Exception {
    Configuration settings = Configuration.fromMap(request.map("settings"));
    settings.setString("execution.target", "remote");
    settings.setString("rest.address", LOOPBACK);
    settings.setString("rest.port", String.valueOf(cluster.getRestAddress().get().getPort()));
    TableEnvironment session = TableEnvironment.create(settings);
    TableResult result = null;
    for (String statement : request.list("statements")) {
      result = session.executeSql(statement);
    }
    return result;
  }
}
