package linebloom.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import linebloom.BloomFilter;
import linebloom.FilterSpec;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;

/**
 * Keeps one window filter per key group, the unit in which Flink rescales.
 *
 * <p>A checkpoint stores each filter in keyed state under one key of its group, {@code stateKey},
 * so that Flink assigns it to the subtask that owns the group. Raw keyed state would need no such
 * key, but Flink declines its checkpoints when RocksDB keeps timers on the heap.
 */
final class ApproximateOperator<T, K> extends DedupOperator<T, K> {
  static final String STATE_NAME = "linebloom-windows";

  /** A saved filter is one array, which serializers copy into buffers that grow by doubling. */
  private static final long MAX_GROUP_BYTES = 512L << 20;

  private static final long serialVersionUID = 1;

  /** The window of the whole stream, across all key groups. */
  private final FilterSpec window;

  private transient KeyCodec<K> codec;
  private transient ValueState<Tuple2<String, byte[]>> filterState;
  private transient int groupCount;

  /**
   * By key group index, created on first use: the adaptive batch scheduler can assign any key group
   * to any subtask. Modified only while synchronized, because metric reporters read it.
   */
  private transient List<KeyGroup<K>> groups;

  private static final class KeyGroup<K> {
    final BloomFilter filter;
    final K stateKey;
    boolean isDirty;
    long clockMillis;

    KeyGroup(BloomFilter filter, K stateKey) {
      this.filter = filter;
      this.stateKey = stateKey;
    }
  }

  ApproximateOperator(FilterSpec window) {
    this.window = window;
  }

  /**
   * Returns an upper bound on how many of {@code keyCount} uniformly hashed keys map to one group.
   * The probability of exceeding it is under 1e-9 (Bernstein's inequality).
   */
  static long computeGroupCapacity(long keyCount, int groupCount) {
    double mean = (double) keyCount / groupCount;
    return Math.min(keyCount, (long) Math.ceil(mean + 6.5 * Math.sqrt(mean) + 14));
  }

  @Override
  void openFilters() throws Exception {
    rejectStateOfMode("exact", ExactOperator.STATE_NAME);
    codec = KeyCodec.of(backend.getKeySerializer());
    groupCount = getRuntimeContext().getTaskInfo().getMaxNumberOfParallelSubtasks();
    groups = new ArrayList<>(Collections.nCopies(groupCount, null));
    // Rejects an invalid window at startup instead of at the first record.
    createFilter().close();

    ValueStateDescriptor<Tuple2<String, byte[]>> descriptor =
        new ValueStateDescriptor<>(
            STATE_NAME, Types.TUPLE(Types.STRING, Types.PRIMITIVE_ARRAY(Types.BYTE)));
    filterState = getPartitionedState(descriptor);
    backend.applyToAllKeys(
        VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor,
        (stateKey, state) -> restoreGroup(stateKey, state.value()));
  }

  private BloomFilter createFilter() {
    long capacity = computeGroupCapacity(window.capacity(), groupCount);
    BloomFilter filter;
    try {
      filter =
          codec.create(new FilterSpec(window.type(), capacity, window.fpp(), 0, 0, window.span()));
    } catch (IllegalArgumentException e) {
      throw createFatalError(
          "cannot create a window of " + formatSettings() + ": " + e.getMessage());
    }
    long sizeBytes = filter.info().sizeBytes();
    if (sizeBytes > MAX_GROUP_BYTES) {
      filter.close();
      throw createFatalError(
          "a window of " + formatSettings() + " needs " + (sizeBytes >> 20) + " MiB in each of "
          + groupCount + " key groups, and the limit is " + (MAX_GROUP_BYTES >> 20)
          + " MiB; raise the maximum parallelism");
    }
    return filter;
  }

  private void restoreGroup(K stateKey, Tuple2<String, byte[]> settingsAndFilter)
      throws IOException {
    if (!settingsAndFilter.f0.equals(formatSettings())) {
      throw createRestoreError(
          "a window of " + settingsAndFilter.f0 + " as one of " + formatSettings());
    }
    addGroup(stateKey, codec.read(settingsAndFilter.f1));
  }

  /** Savepoints store this string, so its format must not change. */
  private String formatSettings() {
    String span = window.span().isZero() ? "" : " in " + window.span();
    return window.capacity() + " keys" + span + " at loss rate " + window.fpp();
  }

  private int computeGroupIndex(K key) {
    return KeyGroupRangeAssignment.assignToKeyGroup(key, groupCount);
  }

  private synchronized KeyGroup<K> addGroup(K stateKey, BloomFilter filter) {
    KeyGroup<K> group = new KeyGroup<>(filter, backend.getKeySerializer().copy(stateKey));
    groups.set(computeGroupIndex(stateKey), group);
    return group;
  }

  private Stream<BloomFilter> getFilters() {
    return groups.stream().filter(Objects::nonNull).map(group -> group.filter);
  }

  @Override
  boolean isFirstOccurrence(K key) throws IOException {
    KeyGroup<K> group = groups.get(computeGroupIndex(key));
    if (group == null) {
      group = addGroup(key, createFilter());
    }
    group.isDirty = true;
    if (!window.span().isZero()) {
      long now = System.currentTimeMillis();
      if (now != group.clockMillis) {
        group.clockMillis = now;
        group.filter.advanceTo(now, TimeUnit.MILLISECONDS);
      }
    }
    stateReadsSaved.inc();
    return codec.put(group.filter, key);
  }

  /** Runs before the backend takes its own snapshot. */
  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    super.snapshotState(context);
    for (KeyGroup<K> group : groups) {
      if (group != null && group.isDirty) {
        setCurrentKey(group.stateKey);
        filterState.update(Tuple2.of(formatSettings(), group.filter.toByteArray()));
        group.isDirty = false;
      }
    }
  }

  @Override
  double computeFpp() {
    return getFilters().mapToDouble(BloomFilter::expectedFpp).average().orElse(0);
  }

  @Override
  void closeFilters() {
    if (groups != null) {
      getFilters().forEach(BloomFilter::close);
    }
  }
}
