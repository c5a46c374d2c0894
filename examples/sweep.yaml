# allot submit examples/sweep.yaml --follow
name: sweep
tasks:
  - count: 4
    maxRunning: 2
    resources: { memory: 64m, vcores: 0.5 }
    env: { RATE: 0.1 }
    command: [sh, -c, 'echo "trial $ALLOT_INDEX of $ALLOT_COUNT at rate $RATE"']
