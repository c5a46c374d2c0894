#!/bin/bash
# One member of a gang that is a standalone Spark cluster. Member 0 runs the master and `spark-submit ARGUMENTS...`.
# Every other member is a worker, and ends when the master has.
set -eu
: "${SPARK_SECRET:?Pass a random secret with --export SPARK_SECRET}" "${MASTER_PORT:?Run it with --gang}"

IFS=, read -ra peers <<<"$ALLOT_PEERS"
master=spark://${peers[0]}:$MASTER_PORT
read -r cores memory < <(python -c 'import json, os
granted = json.loads(os.environ["ALLOT_RESOURCES"])
print(max(1, int(granted["vcores"])), granted["memory"])')
# The rest of the memory is for the daemon, the JVMs themselves and Python.
heap=$((memory / 2))m

export SPARK_LOCAL_IP=${peers[ALLOT_INDEX]} SPARK_CONF_DIR=$TMPDIR/conf SPARK_LOCAL_DIRS=$TMPDIR
export SPARK_DAEMON_MEMORY=256m PYSPARK_PYTHON=python
mkdir -m 700 "$SPARK_CONF_DIR"
cat >"$SPARK_CONF_DIR/spark-defaults.conf" <<END
spark.master $master
spark.authenticate true
spark.authenticate.secret $SPARK_SECRET
spark.master.rest.enabled false
spark.ui.enabled false
spark.ui.killEnabled false
spark.driver.host $SPARK_LOCAL_IP
spark.driver.memory $heap
spark.executor.memory $heap
spark.cores.max $((cores * (ALLOT_COUNT - 1)))
spark.scheduler.minRegisteredResourcesRatio 1
spark.scheduler.maxRegisteredResourcesWaitingTime 5min
END

listening() { (: <>"/dev/tcp/${peers[0]}/$MASTER_PORT") 2>/dev/null; }

await_master() {
  until listening; do
    ((SECONDS < 300)) || { echo "No master came up at $master." >&2; exit 1; }
    sleep 1
  done
}

# Allot ends the daemon that a member leaves behind.
if ((ALLOT_INDEX == 0)); then
  # If the port is taken, fail: the workers would not find the next one.
  SPARK_MASTER_OPTS=-Dspark.port.maxRetries=0 spark-class org.apache.spark.deploy.master.Master \
    --host "$SPARK_LOCAL_IP" --port "$MASTER_PORT" --webui-port 0 &
  await_master
  spark-submit "$@"
else
  await_master
  spark-class org.apache.spark.deploy.worker.Worker --host "$SPARK_LOCAL_IP" --webui-port 0 \
    --cores "$cores" --memory "$heap" --work-dir "$TMPDIR/work" "$master" &
  while listening; do
    kill -0 $! 2>/dev/null || { echo "The worker has died." >&2; exit 1; }
    sleep 2
  done
fi
