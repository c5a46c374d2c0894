executor: cluster-generic
# Snakemake's runtime is in minutes, and a bare number would be seconds to Allot.
cluster-generic-submit-cmd: >-
  profile/submit.sh --name {rule} --vcores {threads} --memory {resources.mem_mb}
  --gpu {resources.gpu} --max-runtime {resources.runtime}m --output logs/{rule}-%a.log
cluster-generic-status-cmd: profile/status.py
cluster-generic-cancel-cmd: profile/cancel.sh
default-resources: [mem_mb=1024, gpu=0, runtime=60]
# All but the source cache, which is in your home, where a job cannot go.
shared-fs-usage:
  [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
jobs: 50
latency-wait: 30
