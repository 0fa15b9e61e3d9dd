package linebloom;

/**
 * Statistics computed from the bit array.
 *
 * @param fill the fraction of bits that are set
 * @param estimatedCount of distinct keys; only a lower bound when saturated
 * @param currentFpp the current false positive probability
 * @param overfull whether currentFpp significantly exceeds the configured fpp
 * @param saturated whether too few bits are clear to estimate the key count
 */
public record FilterStats(
    double fill, long estimatedCount, double currentFpp, boolean overfull, boolean saturated) {}
