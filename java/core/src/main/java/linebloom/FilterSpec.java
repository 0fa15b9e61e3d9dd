package linebloom;

import java.io.Serializable;
import java.time.Duration;
import java.util.Objects;

/**
 * The configuration of a new filter. Use one of the static factory methods.
 *
 * @param seed only filters with the same seed merge
 * @param maxBytes a growing filter's memory limit, or 0 for none
 * @param span the minimum retention time of a key, or zero for no time-based expiry
 */
public record FilterSpec(
    FilterType type, long capacity, double fpp, long seed, long maxBytes, Duration span)
    implements Serializable {
  private static final Duration MAX_SPAN = Duration.ofNanos(Long.MAX_VALUE);

  /** Rejects values that the native types cannot represent. The library validates the rest. */
  public FilterSpec {
    Objects.requireNonNull(type, "type");
    Objects.requireNonNull(span, "span");
    if (capacity < 1) {
      throw new IllegalArgumentException("capacity must be at least 1, got " + capacity);
    }
    if (maxBytes < 0) {
      throw new IllegalArgumentException("maxBytes must not be negative, got " + maxBytes);
    }
    if (maxBytes != 0 && type != FilterType.GROWING) {
      throw new IllegalArgumentException("maxBytes requires type GROWING, got " + type);
    }
    if (span.isNegative() || span.compareTo(MAX_SPAN) > 0) {
      throw new IllegalArgumentException("span must lie between 0 and 292 years, got " + span);
    }
    if (!span.isZero() && type != FilterType.WINDOW && type != FilterType.EXPIRING) {
      throw new IllegalArgumentException("span requires type WINDOW or EXPIRING, got " + type);
    }
  }

  /** A filter for up to {@code capacity} distinct keys. */
  public static FilterSpec fixed(long capacity, double fpp) {
    return new FilterSpec(FilterType.FIXED, capacity, fpp, 0, 0, Duration.ZERO);
  }

  /** A filter for any number of keys, whose first part has capacity {@code firstCapacity}. */
  public static FilterSpec growing(long firstCapacity, double fpp) {
    return new FilterSpec(FilterType.GROWING, firstCapacity, fpp, 0, 0, Duration.ZERO);
  }

  /** A filter that retains at least the last {@code capacity} keys. */
  public static FilterSpec window(long capacity, double fpp) {
    return new FilterSpec(FilterType.WINDOW, capacity, fpp, 0, 0, Duration.ZERO);
  }

  /**
   * A filter that retains a key for at least {@code span}, sized for {@code capacity} keys in
   * that time. {@link BloomFilter#advanceTo} advances its clock.
   */
  public static FilterSpec window(long capacity, double fpp, Duration span) {
    return new FilterSpec(FilterType.WINDOW, capacity, fpp, 0, 0, requireNonZero(span));
  }

  /**
   * A filter that retains a key for at least {@code span} at any insertion rate. {@link
   * BloomFilter#advanceTo} advances its clock.
   *
   * @param firstCapacity an estimate of the distinct key count in the first span
   */
  public static FilterSpec expiring(long firstCapacity, double fpp, Duration span) {
    return new FilterSpec(FilterType.EXPIRING, firstCapacity, fpp, 0, 0, requireNonZero(span));
  }

  private static Duration requireNonZero(Duration span) {
    if (span.isZero()) {
      throw new IllegalArgumentException("span must be positive, got " + span);
    }
    return span;
  }

  public FilterSpec withSeed(long newSeed) {
    return new FilterSpec(type, capacity, fpp, newSeed, maxBytes, span);
  }

  /** At this limit, a put that needs another part throws {@link FilterFullException}. */
  public FilterSpec withMaxBytes(long newMaxBytes) {
    return new FilterSpec(type, capacity, fpp, seed, newMaxBytes, span);
  }
}
