package linebloom.bench;

import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One invocation inserts all keys into an empty filter, or queries them in a full one. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class FilterBenchmark {
  /** The measured operation. */
  public enum Operation {
    PUT,
    HIT,
    MISS
  }

  @Param public Candidate candidate;
  @Param public Operation operation;

  @Param("10000000")
  public int keyCount;

  @Param("0.01")
  public double fpp;

  @Param("false")
  public boolean strings;

  private Pass<?> pass;

  @Setup(Level.Trial)
  public void generateKeys() {
    pass = new Pass<>(Workload.of(strings, keyCount, fpp));
    System.gc(); // so that no collection has to move the keys during a pass
  }

  @Setup(Level.Invocation)
  public void resetFilter() {
    if (operation == Operation.PUT) {
      pass.recreateFilter();
    }
  }

  @Benchmark
  public int run() {
    return pass.getAsInt();
  }

  private final class Pass<A> implements IntSupplier {
    private final Workload<A> workload;
    private final A input;
    private final boolean[] out = new boolean[keyCount];
    private FilterAdapter<A> adapter;

    Pass(Workload<A> workload) {
      this.workload = workload;
      adapter = workload.adapterFactory().apply(candidate);
      A present = workload.generatePresentKeys();
      if (operation != Operation.PUT) {
        adapter.putAll(present);
      }
      input = operation == Operation.MISS ? workload.generateAbsentKeys() : present;
    }

    void recreateFilter() {
      adapter.close();
      adapter = workload.adapterFactory().apply(candidate);
    }

    @Override
    public int getAsInt() {
      if (operation == Operation.PUT) {
        adapter.putAll(input);
        return 0;
      }
      return adapter.mightContainEach(input, out);
    }
  }
}
