package linebloom;

/** A filter's growth and eviction policy. */
public enum FilterType {
  // The native library passes these by ordinal.

  /** Constant size. Beyond its capacity, the false positive rate rises. */
  FIXED,
  /** Allocates additional parts, and so maintains its false positive rate at any key count. */
  GROWING,
  /** Constant size. Evicts the oldest keys. */
  WINDOW,
  /** Retains every key for a span of time, and grows instead of evicting keys early. */
  EXPIRING
}
