package linebloom;

/**
 * A filter's configuration and size.
 *
 * @param k the bits set per key, in the newest part
 * @param sizeBytes the memory of all parts
 * @param formatVersion the version of the file format, and so of the hash functions
 */
public record FilterInfo(
    FilterType type, long capacity, double fpp, long seed, int k, long sizeBytes, int partCount,
    int formatVersion) {}
