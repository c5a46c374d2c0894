"""Sums the squares below 1,000 by their remainder modulo 3, and says which members of the gang did the work."""

import json
import os
from operator import add

from pyspark import SparkContext

with SparkContext(appName="squares") as spark:
    numbers = spark.parallelize(range(1000), spark.defaultParallelism)
    members = numbers.mapPartitions(lambda _: [int(os.environ["ALLOT_INDEX"])]).collect()
    sums = numbers.map(lambda n: (n % 3, n * n)).reduceByKey(add).collectAsMap()
    print(json.dumps({"sums": [sums[key] for key in sorted(sums)], "members": sorted(set(members))}))
