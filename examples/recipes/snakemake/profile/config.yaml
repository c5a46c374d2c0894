executor: cluster-generic
# Snakemake's runtime is in minutes, and a bare number would be seconds to Allot.
cluster-generic-submit-cmd: >-
  profile/submit.sh --name {rule} --vcores {threads} --memory {resources.mem_mb}
  --gpu {resources.gpu} --max-runtime {resources.runtime}m --output logs/{rule}-%a.log
cluster-generic-status-cmd: profile/status.py
cluster-generic-cancel-cmd: profile/cancel.sh
default-resources: [mem_mb=1024, gpu=0, runtime=60]
jobs: 50
latency-wait: 30
