# The configuration of docs/guides/lab.md: allot config apply examples/lab.yaml
timeZone: Europe/Berlin

groups:
  vision: [ann, bob, cy]
  speech: [dee, eli]
  robotics: [fay, gus]
  urgent: [ann, dee] # who may ask for a high priority

# Every job goes to its user's own queue in their team, whichever it asks for.
mappingsOverride: true
mappings:
  - { group: vision, queue: root.vision.%user }
  - { group: speech, queue: root.speech.%user }
  - { group: robotics, queue: root.robotics.%user }

preemption:
  grace: 2m # to write a checkpoint, when preempted or out of time
  balanceGrace: 2m # evens out what is borrowed, too

# Every team inherits these.
root:
  defaultRuntime: 4h
  maxRuntime: 48h
  defaultResources: { memory: 2Gi, vcores: 1 }
  defaultPerGpu: { memory: 32Gi, vcores: 8 }
  userMax: { gpu: 4 }
  idleGpuTimeout: 1h

# With no capacity or weight, each team is guaranteed a third.
queues:
  vision:
    submit: ['@vision']
    budget: &budget { hours: { gpu: 2000 }, per: month }
    autoCreate: &people # a queue for each user, all of one weight
      depth: 1
      leaf:
        priorityAcl:
          - { who: ['*'], max: 0 }
          - { who: ['@urgent'], max: 10, default: 0 }
  speech:
    submit: ['@speech']
    budget: *budget
    autoCreate: *people
  robotics:
    submit: ['@robotics']
    budget: *budget
    autoCreate: *people
