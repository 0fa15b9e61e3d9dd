package linebloom.flink;

import java.io.IOException;
import java.util.stream.Stream;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** The base of both modes: emits first occurrences, reports metrics and closes the filters. */
abstract class DedupOperator<T, K> extends AbstractStreamOperator<T>
    implements OneInputStreamOperator<T, T> {
  private static final long serialVersionUID = 1;

  transient KeyedStateBackend<K> backend;
  transient Counter stateReadsSaved;

  private transient Counter recordsIn;
  private transient Counter duplicates;
  private transient boolean closed;

  /** Creates the filters, from keyed state if there is any. */
  abstract void openFilters() throws Exception;

  /** Records {@code key}, and returns whether its record must be emitted. */
  abstract boolean isFirstOccurrence(K key) throws IOException;

  /** Called by metric reporters' threads, between opening and closing. */
  abstract double computeFpp();

  /** Also called if {@link #openFilters} failed or was never called. */
  abstract void closeFilters();

  @Override
  public final void open() throws Exception {
    super.open();
    backend = getKeyedStateBackend();
    openFilters();

    MetricGroup group = getMetricGroup().addGroup("linebloom");
    recordsIn = group.counter("recordsIn");
    duplicates = group.counter("duplicates");
    stateReadsSaved = group.counter("stateReadsSaved");
    group.<Double, Gauge<Double>>gauge("currentFpp", this::getFppIfOpen);
  }

  @Override
  public final void processElement(StreamRecord<T> record) throws IOException {
    recordsIn.inc();
    if (isFirstOccurrence(backend.getCurrentKey())) {
      output.collect(record);
    } else {
      duplicates.inc();
    }
  }

  @Override
  public final void close() throws Exception {
    synchronized (this) {
      closed = true;
      closeFilters();
    }
    super.close();
  }

  private synchronized double getFppIfOpen() {
    return closed ? 0 : computeFpp();
  }

  /** Includes keys that have expired but are not yet cleaned up. The caller closes it. */
  final Stream<K> getStateKeys(String stateName) {
    return backend.getKeys(stateName, VoidNamespace.INSTANCE);
  }

  /**
   * Flink would silently ignore the other mode's state, and every old key would be emitted again.
   */
  final void rejectStateOfMode(String otherMode, String stateName) {
    try (Stream<K> keys = getStateKeys(stateName)) {
      if (keys.iterator().hasNext()) {
        throw createRestoreError("the state of " + otherMode + " de-duplication");
      }
    }
  }

  static RuntimeException createRestoreError(String stateDescription) {
    return createFatalError(
        "cannot restore " + stateDescription
        + "; use the previous settings, or change the uid to discard it");
  }

  /** Fails the job without a restart, which would fail on the same configuration. */
  static RuntimeException createFatalError(String message) {
    return new SuppressRestartsException(new IllegalArgumentException(message));
  }
}
