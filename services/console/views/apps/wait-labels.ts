import type { WhyCode } from '#contracts';

const labels: Record<WhyCode, string> = {
  dependency: 'A dependency has not ended',
  'app-limit': 'Too many apps at once',
  'master-limit': 'Too many masters at once',
  'master-not-running': 'Its master comes first',
  'max-running': 'At its maxRunning',
  maintenance: 'Maintenance is in the way',
  'one-per-node': 'Already on every node',
  'retry-delay': 'Pausing before a retry',
  'no-matching-node': 'No node matches',
  'no-node-large-enough': 'No node is large enough',
  'queue-max': "At its queue's maximum",
  'user-limit': "At its user's limit",
  'user-max': "At its user's cap",
  budget: 'A budget is spent',
  gang: 'No room for all at once',
  'reservation-not-started': 'Its reservation starts later',
  preempting: 'Room is being won back',
  locality: 'Prefers other nodes',
  'task-order': 'An earlier task goes first',
  'no-room': 'No room on the nodes',
};

/** A few words for a table's cell. A code from a newer scheduler stands as it is. */
export const waitLabel = (code: string): string => labels[code as WhyCode] ?? code;
