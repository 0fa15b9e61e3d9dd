package linebloom;

/** A growing filter reached {@code maxBytes}. It retains all previously inserted keys. */
public final class FilterFullException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  FilterFullException(String message) {
    super(message);
  }
}
