package linebloom.flink;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** MiniClusters on loopback. */
final class TestCluster {
  private static final String LOOPBACK = "127.0.0.1";

  private static MiniCluster sharedCluster;

  private TestCluster() {}

  static MiniCluster start(int slots, Map<String, String> settings) throws Exception {
    Configuration config = Configuration.fromMap(settings);
    config.setString("jobmanager.bind-host", LOOPBACK);
    config.setString("taskmanager.bind-host", LOOPBACK);
    config.setString("rest.bind-address", LOOPBACK);
    config.setString("rest.bind-port", "0");
    config.setString("metrics.reporter.recorded.factory.class", RecordedMetrics.class.getName());
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(slots)
                .build());
    cluster.start();
    return cluster;
  }

  /** The cluster of all tests. Small network buffers propagate back pressure to the source. */
  static synchronized MiniCluster getShared() throws Exception {
    if (sharedCluster == null) {
      sharedCluster =
          start(
              6,
              Map.of(
                  "taskmanager.memory.segment-size", "4kb",
                  // Small BATCH jobs get several subtasks. Flink reads this from the cluster only.
                  "execution.batch.adaptive.auto-parallelism.avg-data-volume-per-task", "1kb"));
    }
    return sharedCluster;
  }

  /** Options alternate between names and values. */
  static StreamExecutionEnvironment createEnvironment(String backend, String... options) {
    Map<String, String> settings = new HashMap<>();
    settings.put("state.backend.type", backend);
    settings.put("parallelism.default", "1");
    for (int i = 0; i < options.length; i += 2) {
      settings.put(options[i], options[i + 1]);
    }
    return new StreamExecutionEnvironment(Configuration.fromMap(settings));
  }
}
