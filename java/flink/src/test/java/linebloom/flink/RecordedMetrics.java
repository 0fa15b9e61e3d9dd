package linebloom.flink;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** A reporter that keeps linebloom's metrics of every subtask, also after their job ends. */
public final class RecordedMetrics implements MetricReporterFactory, MetricReporter {
  private static final Map<String, List<Metric>> METRICS = new ConcurrentHashMap<>();

  static long sumCounters(JobID job, String name) {
    return getMetrics(job, name)
        .stream()
        .mapToLong(metric -> ((Counter) metric).getCount())
        .sum();
  }

  static List<Double> readGauges(JobID job, String name) {
    return getMetrics(job, name)
        .stream()
        .map(gauge -> (Double) ((Gauge<?>) gauge).getValue())
        .toList();
  }

  private static List<Metric> getMetrics(Object job, String name) {
    return METRICS.computeIfAbsent(job + name, key -> new CopyOnWriteArrayList<>());
  }

  @Override
  public MetricReporter createMetricReporter(Properties properties) {
    return this;
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    if (group.getMetricIdentifier(name).endsWith(".linebloom." + name)) {
      getMetrics(group.getAllVariables().get("<job_id>"), name).add(metric);
    }
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
