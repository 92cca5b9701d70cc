package driver;

import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** A metric reporter that gives the driver the current values, without the delay of the REST API. */
public final class Metrics implements MetricReporterFactory, MetricReporter {
  private static final Map<String, Gauge<?>> RESTARTS = new ConcurrentHashMap<>();
  private static final Map<String, Counter> RECORDS_READ = new ConcurrentHashMap<>();

  static long restarts(JobID job) {
    Gauge<?> gauge = RESTARTS.get(job.toString());
    return gauge == null ? 0 : ((Number) gauge.getValue()).longValue();
  }

  /** How many records the job's one source has read since it last started. */
  static long recordsRead(JobID job) {
    Counter counter = RECORDS_READ.get(job.toString());
    return counter == null ? 0 : counter.getCount();
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    Map<String, String> scope = group.getAllVariables();
    if (name.equals("numRestarts")) {
      RESTARTS.put(scope.get("<job_id>"), (Gauge<?>) metric);
    } else if (name.equals("numRecordsIn")
        && scope.getOrDefault("<operator_name>", "").startsWith("Source:")) {
      RECORDS_READ.put(scope.get("<job_id>"), (Counter) metric);
    }
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override
  public MetricReporter createMetricReporter(Properties properties) {
    return this;
  }

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
