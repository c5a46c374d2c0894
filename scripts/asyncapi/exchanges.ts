import { z } from 'zod';
import {
  calls,
  eventScopes,
  eventTypes,
  heartbeat,
  heartbeatVerdict,
  outputRequest,
  report,
} from '#contracts';
import { serviceNames, subjectPrefixes, subjects, writers } from '#contracts/wire';
import { noticedTypes } from '#runtime/replica/notices';
import type { Schema, TypeSchemas } from './type-schemas';

/** What passes on one subject. */
export interface Exchange {
  name: string;
  address: string;
  /** As seen by Allot's services. */
  action: 'send' | 'receive';
  tag: string;
  description: string;
  /** Absent: the message is empty. */
  payload?: Schema;
  /** Absent: nothing is sent back. */
  reply?: { payload?: Schema; mayRefuse: boolean };
}

/** The parts of an address in braces. */
export const parameters = {
  user: { description: 'Who is calling: all the rest of the subject, dots included.' },
  node: { description: "The node's id: all the rest of the subject, dots included." },
  noun: { description: "The first part of the event's type, such as `app`." },
  verb: { description: "The second part of the event's type, such as `ended`." },
  owner: { description: 'Whose app or reservation it is: all the rest of the subject, dots included.' },
  writer: { description: 'The service that wrote the commit.', enum: writers },
  service: { description: 'The service whose leader is asked about.', enum: serviceNames },
};

const anyObject = { type: 'object' };

function bodyOf(schema: z.ZodType): Schema {
  const body = z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
  delete body.$schema;
  return body;
}

function successWith(types: TypeSchemas, answer: Schema): Exchange['reply'] {
  return { payload: { allOf: [types.named('Acknowledgement'), answer] }, mayRefuse: true };
}

export function callExchanges(types: TypeSchemas): Exchange[] {
  return Object.entries(calls).map(([call, { body, service, summary }]) => ({
    name: call,
    address: subjects.call(call, '{user}'),
    action: 'receive',
    tag: call.split('.')[0]!,
    description: `${summary} The ${service} service answers it.`,
    payload: bodyOf(body),
    reply: successWith(types, types.replyOf(call)),
  }));
}

function nodeExchanges(types: TypeSchemas): Exchange[] {
  return [
    {
      name: 'heartbeat',
      address: subjects.heartbeat('{node}'),
      action: 'receive',
      tag: 'node-service',
      description: 'Registers a node and keeps it alive. It may also be published, and then gets no reply.',
      payload: bodyOf(heartbeat),
      reply: { payload: types.named('Acknowledgement'), mayRefuse: true },
    },
    {
      name: 'report',
      address: subjects.report('{node}'),
      action: 'receive',
      tag: 'node-service',
      description: 'A node says what runs and what has finished, and learns what to start and stop.',
      payload: bodyOf(report),
      reply: successWith(types, types.named('ReportAnswer')),
    },
    {
      name: 'wake',
      address: subjects.wake('{node}'),
      action: 'send',
      tag: 'node-service',
      description: 'Asks a node to report now.',
      payload: anyObject,
    },
    {
      name: 'output',
      address: subjects.output('{node}'),
      action: 'send',
      tag: 'node-service',
      description: `Fetches a container's output from its agent, which answers on ${subjects.answer(subjects.output('NODE'), 'NONCE')}.`,
      payload: bodyOf(outputRequest),
      reply: { payload: types.named('OutputAnswer'), mayRefuse: true },
    },
  ];
}

/** `AllotEvent` is among the components already, from the reply to `event.read`. */
function publishedEvent(toEveryone: boolean): Schema {
  const types = eventTypes.filter(
    (type) =>
      noticedTypes.has(type) &&
      (eventScopes[type] === 'budget' || (eventScopes[type] === 'everyone') === toEveryone),
  );
  return { allOf: [{ $ref: '#/components/schemas/AllotEvent' }, { properties: { type: { enum: types } } }] };
}

function eventExchanges(): Exchange[] {
  const delivery = 'once it is in the log, as `event.read` gives it. A message may be lost.';
  return [
    {
      name: 'owner-event',
      action: 'send',
      tag: 'event',
      payload: publishedEvent(false),
      address: subjects.event('{noun}.{verb}', '{owner}'),
      description: `For its owner and auditors: each \`app.*\`, \`reservation.*\`, \`container.warned\`, \`container.idle\` and \`container.cleared\` event, ${delivery}`,
    },
    {
      name: 'cluster-event',
      action: 'send',
      tag: 'event',
      payload: publishedEvent(true),
      address: subjects.cluster('{noun}.{verb}'),
      description: `For all users and auditors: each \`node.*\`, \`queue.*\` and \`config.*\` event, ${delivery}`,
    },
  ];
}

const internalExchanges = (): Exchange[] => [
  {
    name: 'heartbeat-verdict',
    address: subjects.heartbeatVerdict,
    action: 'send',
    tag: 'internal',
    description:
      'The registry tells the scheduler that a heartbeat was refused, or that a good one followed.',
    payload: bodyOf(heartbeatVerdict),
  },
  {
    name: 'credentials-changed',
    address: subjects.credentialsChanged,
    action: 'send',
    tag: 'internal',
    description: 'From queue-config to `allot up`, which answers once its NATS server has the credentials.',
    payload: anyObject,
    reply: { payload: anyObject, mayRefuse: false },
  },
  {
    name: 'figures',
    address: subjects.metrics,
    action: 'send',
    tag: 'internal',
    description:
      'The gateway gathers its metrics. Each process that hosts services or a gateway answers with its own.',
    payload: anyObject,
    reply: { payload: anyObject, mayRefuse: true },
  },
  {
    name: 'seat',
    address: subjects.leader('{service}'),
    action: 'send',
    tag: 'internal',
    description:
      'An empty message asks whether a service has a leader, which answers with why it is not ready.',
    reply: { payload: anyObject, mayRefuse: true },
  },
];

export function exchangesOf(types: TypeSchemas): Exchange[] {
  const events: Exchange = {
    name: 'events',
    address: `${subjectPrefixes.events}{writer}`,
    action: 'send',
    tag: 'log',
    description: 'Every commit, once it is in the log. One too large for a message comes without `events`.',
    payload: types.named('CommitMessage'),
  };
  return [
    ...callExchanges(types),
    ...nodeExchanges(types),
    events,
    ...eventExchanges(),
    ...internalExchanges(),
  ];
}
