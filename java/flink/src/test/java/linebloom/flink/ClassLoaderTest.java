package linebloom.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.net.URL;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import linebloom.BloomFilter;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.Test;

class ClassLoaderTest {
  private static final long KEY_COUNT = 10_000;
  private static final Set<Class<?>> LOADED_CLASSES = ConcurrentHashMap.newKeySet();

  @Test
  void concurrentJobsUseSeparateClassLoaders() throws Exception {
    TestJob first = startJob();
    TestJob second = startJob();
    for (TestJob job : List.of(first, second)) {
      job.waitUntil(() -> RecordedMetrics.sumCounters(job.id, "recordsIn") > 0);
    }
    assertEquals(KEY_COUNT, first.finish().size());
    assertEquals(KEY_COUNT, second.finish().size());
    assertEquals(2, LOADED_CLASSES.size());
    assertFalse(LOADED_CLASSES.contains(BloomFilter.class));
  }

  /** As if linebloom were in the job's jar: Flink loads it child-first, once for each job. */
  private static TestJob startJob() throws Exception {
    TestJob job = new TestJob().throttleAfter(0);
    DataStream<Long> ids = TestCluster.createEnvironment("hashmap")
                               .fromSequence(1, 2 * KEY_COUNT)
                               .map(job.createThrottle());
    DataStream<Long> out =
        Dedup.distinct(ids, id -> id % KEY_COUNT).map(ClassLoaderTest::recordLoadedClass);
    List<URL> jars = List.of(getCodeLocation(BloomFilter.class), getCodeLocation(Dedup.class));
    return job.start(out, graph -> graph.setClasspaths(jars));
  }

  private static Long recordLoadedClass(Long id) throws ClassNotFoundException {
    LOADED_CLASSES.add(
        Thread.currentThread().getContextClassLoader().loadClass("linebloom.BloomFilter"));
    return id;
  }

  private static URL getCodeLocation(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }
}
