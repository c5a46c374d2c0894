/** The libraries of the pure core. Each may import only those before it. */
module.exports = [
  'wire',
  'contracts',
  'resources',
  'queues',
  'cluster',
  'placement',
  'preemption',
  'reservations',
  'commands',
  'views',
];
