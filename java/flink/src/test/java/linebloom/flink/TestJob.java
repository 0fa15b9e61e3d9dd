package linebloom.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** A job on the shared cluster, with throttling, failure injection and output collection. */
final class TestJob {
  private static final Map<JobID, TestJob> JOBS = new ConcurrentHashMap<>();

  final JobID id = new JobID();

  private final Queue<Long> output = new ConcurrentLinkedQueue<>();
  private final AtomicLong recordCount = new AtomicLong();
  private final AtomicBoolean failOnNextRecord = new AtomicBoolean();
  private final AtomicLong restoreCount = new AtomicLong();
  private volatile long throttleThreshold = Long.MAX_VALUE;
  private CompletableFuture<JobResult> result;

  TestJob() {
    JOBS.put(id, this);
  }

  static List<Long> run(DataStream<Long> stream) throws Exception {
    return new TestJob().start(stream, graph -> {}).finish();
  }

  /** Limits {@link #createThrottle} to 100 records per second after {@code records} more. */
  TestJob throttleAfter(long records) {
    throttleThreshold = recordCount.get() + records;
    return this;
  }

  /** Throttling instead of blocking lets the task process checkpoint barriers. */
  MapFunction<Long, Long> createThrottle() {
    JobID jobId = id;
    return record -> {
      TestJob job = JOBS.get(jobId);
      if (job.failOnNextRecord.getAndSet(false)) {
        throw new IllegalStateException("injected failure");
      }
      if (job.recordCount.incrementAndGet() > job.throttleThreshold) {
        Thread.sleep(10);
      }
      return record;
    };
  }

  TestJob start(DataStream<Long> stream, Consumer<JobGraph> configureGraph) throws Exception {
    SingleOutputStreamOperator<Long> sink =
        stream.transform("collect", Types.LONG, new CollectOperator(id)).uid("collect");
    // An explicit parallelism would disable adaptive parallelism for the whole chain.
    if (stream.getTransformation().isParallelismConfigured()) {
      sink.setParallelism(stream.getParallelism());
    }
    JobGraph graph = stream.getExecutionEnvironment().getStreamGraph().getJobGraph();
    graph.setJobID(id);
    configureGraph.accept(graph);
    TestCluster.getShared().submitJob(graph).get();
    result = TestCluster.getShared().requestJobResult(id);
    return this;
  }

  void awaitThrottling() throws Exception {
    waitUntil(() -> recordCount.get() >= throttleThreshold);
  }

  void injectFailure() throws Exception {
    long previousRestoreCount = restoreCount.get();
    failOnNextRecord.set(true);
    waitUntil(() -> restoreCount.get() > previousRestoreCount);
  }

  void waitUntil(BooleanSupplier condition) throws Exception {
    while (!condition.getAsBoolean()) {
      if (result.isDone()) {
        finish();
        throw new AssertionError("the job ended early");
      }
      Thread.sleep(10);
    }
  }

  void cancel() throws Exception {
    TestCluster.getShared().cancelJob(id).get();
    result.get();
  }

  /** Runs to completion. The output includes the records of restored state. */
  List<Long> finish() throws Exception {
    throttleThreshold = Long.MAX_VALUE;
    result.get().toJobExecutionResult(TestJob.class.getClassLoader());
    return new ArrayList<>(output);
  }

  /** An exactly-once sink: buffers records in state, and publishes them at the end of input. */
  private static final class CollectOperator extends AbstractStreamOperator<Long>
      implements OneInputStreamOperator<Long, Long> {
    private static final long serialVersionUID = 1;

    private final JobID id;
    private transient ListState<Long> records;

    CollectOperator(JobID id) {
      this.id = id;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
      records =
          context.getOperatorStateStore().getListState(new ListStateDescriptor<>("r", Types.LONG));
      if (context.isRestored()) {
        JOBS.get(id).restoreCount.incrementAndGet();
      }
    }

    @Override
    public void processElement(StreamRecord<Long> record) throws Exception {
      records.add(record.getValue());
    }

    @Override
    public void finish() throws Exception {
      records.get().forEach(JOBS.get(id).output::add);
    }
  }
}
