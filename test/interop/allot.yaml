queues:
  default: { capacity: 25% }
  ml:
    capacity: 75%
    queues:
      train: { reservable: true }
