package example;

import java.net.BindException;
import java.util.Map;
import java.util.Optional;
import linebloom.flink.Dedup;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** Reads comma-separated IDs from a loopback socket, and prints each once. */
public final class FlinkDedup {
  static final String LOOPBACK = "127.0.0.1";

  private FlinkDedup() {}

  public static void main(String[] args) throws Exception {
    String port = args.length == 0 ? "9999" : String.join(" ", args);
    if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
      exitWithError("the argument must be a port from 0 (ephemeral) to 65535, got " + port);
    }

    Configuration config =
        Configuration.fromMap(
            Map.of(
                "jobmanager.bind-host", LOOPBACK,
                "taskmanager.bind-host", LOOPBACK,
                "rest.bind-address", LOOPBACK));
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(1, config);

    IdSource source = new IdSource(Integer.parseInt(port));
    DataStream<String> ids = env.fromSource(source, WatermarkStrategy.noWatermarks(), "ids");
    Dedup.distinct(ids, id -> id).uid("dedup").print();

    try {
      env.execute("flink_dedup");
    } catch (JobExecutionException e) {
      Optional<BindException> cause = ExceptionUtils.findThrowable(e, BindException.class);
      exitWithError(
          "cannot listen on port " + port + ": " + cause.orElseThrow(() -> e).getMessage());
    }
  }

  private static void exitWithError(String message) {
    System.err.println("flink_dedup: " + message);
    System.exit(2);
  }
}
