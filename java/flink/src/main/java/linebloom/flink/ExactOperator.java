package linebloom.flink;

import java.io.IOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import linebloom.BloomFilter;
import linebloom.FilterSpec;
import linebloom.FilterType;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.execution.CancelTaskException;

/**
 * Keyed state is authoritative; a filter that contains all of its unexpired keys only avoids reads.
 * The filter is not checkpointed but rebuilt from the state, so the two cannot diverge on a restore
 * or a rescale.
 */
final class ExactOperator<T, K> extends DedupOperator<T, K> {
  static final String STATE_NAME = "seen";
  static final double FPP = 0.01;

  /** About 2 MiB. Each growth step adds a part that every new key must query. */
  private static final long FIRST_CAPACITY = 1 << 20;

  private static final Duration MAX_SPAN = Duration.ofNanos(Long.MAX_VALUE);
  private static final long serialVersionUID = 1;

  private final StateTtlConfig ttl;

  private transient ValueState<Boolean> seen;
  private transient KeyCodec<K> codec;
  private transient BloomFilter filter;
  private transient boolean hasSpan;
  private transient long clockMillis;

  ExactOperator(StateTtlConfig ttl) {
    this.ttl = ttl;
  }

  /** A window filter is unsuitable, because a burst would make it evict unexpired keys. */
  static FilterSpec createFilterSpec(StateTtlConfig ttl) {
    return ttl.isEnabled() && ttl.getTimeToLive().compareTo(MAX_SPAN) <= 0
        ? FilterSpec.expiring(FIRST_CAPACITY, FPP, ttl.getTimeToLive())
        : FilterSpec.growing(FIRST_CAPACITY, FPP);
  }

  @Override
  void openFilters() throws Exception {
    rejectStateOfMode("approximate", ApproximateOperator.STATE_NAME);
    ValueStateDescriptor<Boolean> descriptor =
        new ValueStateDescriptor<>(STATE_NAME, Types.BOOLEAN);
    if (ttl.isEnabled()) {
      descriptor.enableTimeToLive(ttl);
    }
    seen = getPartitionedState(descriptor);

    FilterSpec spec = createFilterSpec(ttl);
    hasSpan = spec.type() == FilterType.EXPIRING;
    codec = KeyCodec.forBackend(backend);
    filter = codec.create(spec);
    advanceClock();
    try (Stream<K> keys = getStateKeys(STATE_NAME)) {
      for (Iterator<K> key = keys.iterator(); key.hasNext(); ) {
        // Flink kills the whole TaskManager if a cancelled task keeps running.
        if (getContainingTask().isCanceled()) {
          throw new CancelTaskException();
        }
        codec.put(filter, key.next());
      }
    }
  }

  private void advanceClock() {
    if (!hasSpan) {
      return;
    }
    // Flink uses the same clock for TTL timestamps.
    long now = System.currentTimeMillis();
    if (now != clockMillis) {
      clockMillis = now;
      filter.advanceTo(now, TimeUnit.MILLISECONDS);
    }
  }

  @Override
  boolean isFirstOccurrence(K key) throws IOException {
    advanceClock();
    if (codec.put(filter, key)) {
      stateReadsSaved.inc();
    } else if (seen.value() != null) {
      return false;
    }
    seen.update(Boolean.TRUE);
    return true;
  }

  @Override
  double computeFpp() {
    return filter.expectedFpp();
  }

  @Override
  void closeFilters() {
    if (filter != null) {
      filter.close();
    }
  }
}
