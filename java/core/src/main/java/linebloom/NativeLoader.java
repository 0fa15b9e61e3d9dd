package linebloom;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Loads the native libraries from the jar.
 *
 * <p>The JVM binds a library file to one class loader, so each class loader extracts its own copy
 * of a small entry library, which is unloaded with it. The dynamic linker resolves the dependencies
 * by soname, and so loads the engine once per process.
 */
final class NativeLoader {
  private static final String PLATFORM =
      System.getProperty("os.name") + "-" + System.getProperty("os.arch");

  private static final String DIRECTORY_PROPERTY = "linebloom.tmpdir";

  private NativeLoader() {}

  static void load() {
    String property =
        System.getProperty(DIRECTORY_PROPERTY) == null ? "java.io.tmpdir" : DIRECTORY_PROPERTY;
    Path parent = Path.of(System.getProperty(property)).toAbsolutePath();
    try {
      extractAndLoad(parent);
    } catch (IOException e) {
      UnsatisfiedLinkError error =
          new UnsatisfiedLinkError(
              "cannot load linebloom's native library from " + property + " (" + parent + "): " + e
                  + "; set -D" + DIRECTORY_PROPERTY
                  + " to a writable directory that permits execution");
      error.initCause(e);
      throw error;
    }
  }

  private static void extractAndLoad(Path parent) throws IOException {
    List<String> names;
    try (InputStream in = openResource("libraries.txt")) {
      names = new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    }
    Path directory = Files.createTempDirectory(parent, "linebloom");
    try {
      for (String name : names) {
        try (InputStream in = openResource(name)) {
          Files.copy(in, directory.resolve(name));
        }
      }
      // The first is the entry library. The dynamic linker finds the others in its directory.
      loadLibrary(directory.resolve(names.get(0)));
    } finally {
      for (String name : names) {
        Files.deleteIfExists(directory.resolve(name));
      }
      Files.delete(directory);
    }
  }

  private static void loadLibrary(Path library) throws IOException {
    try {
      System.load(library.toString());
    } catch (UnsatisfiedLinkError e) {
      // The dynamic linker reports only "failed to map segment".
      if (library.toFile().setExecutable(true) && !Files.isExecutable(library)) {
        throw new IOException("the file system is mounted noexec", e);
      }
      throw e;
    }
  }

  private static InputStream openResource(String name) {
    String path = "/linebloom/native/" + PLATFORM + "/" + name;
    InputStream in = NativeLoader.class.getResourceAsStream(path);
    if (in == null) {
      throw new UnsatisfiedLinkError(
          "this linebloom jar has no " + path + "; build it on " + PLATFORM);
    }
    return in;
  }
}
