export const writers = ['node-registry', 'queue-config', 'scheduler', 'preemption'] as const;
export type Writer = (typeof writers)[number];

export const serviceNames = [...writers, 'audit'] as const;
export type ServiceName = (typeof serviceNames)[number];

export const subjectPrefixes = {
  call: 'allot.v1.call.',
  heartbeat: 'allot.v1.heartbeat.',
  report: 'allot.v1.report.',
  wake: 'allot.v1.wake.',
  output: 'allot.v1.output.',
  events: 'allot.v1.events.',
  event: 'allot.v1.event.',
  cluster: 'allot.v1.cluster.',
} as const;

export const subjects = {
  call: (call: string, user: string): string => `${subjectPrefixes.call}${call}.${user}`,
  heartbeat: (node: string): string => subjectPrefixes.heartbeat + node,
  report: (node: string): string => subjectPrefixes.report + node,
  wake: (node: string): string => subjectPrefixes.wake + node,
  output: (node: string): string => subjectPrefixes.output + node,
  events: (writer: Writer): string => subjectPrefixes.events + writer,
  /** One event, for its owner. */
  event: (type: string, user: string): string => `${subjectPrefixes.event}${type}.${user}`,
  /** One event, for every user. */
  cluster: (type: string): string => subjectPrefixes.cluster + type,
  /** Between services only. */
  heartbeatVerdict: 'allot.v1.internal.heartbeat-verdict',
  /** From queue-config to `allot up`, which answers once its NATS server has the credentials. */
  credentialsChanged: 'allot.v1.internal.credentials-changed',
  /** The leader of a service answers here, with the `problems` that keep it from being ready. */
  leader: (service: string): string => `allot.v1.internal.seat.${service}`,
  /** Every process that hosts services or a gateway answers with its `MetricsReport`. */
  metrics: 'allot.v1.internal.figures',
  /** Where a node answers a request on `subject`. Its credential may publish there, and in no one's inbox. */
  answer: (subject: string, nonce: string): string => `_INBOX.answer.${nonce}.${subject}`,
};

/** Ids and names of users, nodes, apps and tasks. They are safe as the tail of a subject. */
export const namePattern = /^[\w:@-]+(\.[\w:@-]+)*$/;
export const nameRule = 'use letters, digits and _ - . : @, with no empty part between dots';

export const queueNamePattern = /^[\w-]+$/;
export const queueNameRule = 'use letters, digits, _ and -';
