import os
import sys

import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executor processes on loopback. Each declares two cores, and a task gets one."""
    local_directory = tmp_path_factory.mktemp("spark")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["SPARK_LOCAL_HOSTNAME"] = "localhost"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    # C1-only compilation shortens JVM startup, which dominates these small jobs.
    jvm_options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    session = (
        SparkSession.builder.master("local-cluster[2,2,1024]")
        .config("spark.ui.enabled", False)
        .config("spark.ui.showConsoleProgress", False)
        .config("spark.master.rest.enabled", False)
        .config("spark.local.dir", str(local_directory))
        .config("spark.sql.warehouse.dir", str(local_directory / "warehouse"))
        .config("spark.sql.shuffle.partitions", 2)
        .config("spark.driver.maxResultSize", "4m")
        .config("spark.driver.extraJavaOptions", jvm_options)
        .config("spark.executor.extraJavaOptions", jvm_options)
        .config("spark.executorEnv.OMP_NUM_THREADS", "8")
        .getOrCreate()
    )
    yield session
    session.stop()
