import type { Schema } from './type-schemas';

// The gateway's own routes, which no call declares.

export function json(description: string, schema: Schema): object {
  return { description, content: { 'application/json': { schema } } };
}

function bodyWith(ok: boolean, fields: Record<string, Schema> = {}): Schema {
  const properties = { ok: { type: 'boolean', const: ok }, ...fields };
  return { type: 'object', properties, required: Object.keys(properties) };
}

const texts = { type: 'array', items: { type: 'string' } };
const count = { type: 'integer', minimum: 0 };

export const me = (refusals: object): object => ({
  operationId: 'me',
  tags: ['gateway'],
  summary: "Who the token's user is",
  responses: {
    200: json(
      "The user, the kind of their credential, and the gateway's NATS URL without a login.",
      bodyWith(true, {
        user: { type: 'string' },
        kind: { type: 'string', enum: ['user', 'auditor'] },
        natsUrl: { type: 'string' },
      }),
    ),
    ...refusals,
  },
});

const parameter = (place: string, name: string, schema: Schema, description: string): object => ({
  name,
  in: place,
  description,
  schema,
});

export const eventStream = (refusals: object): object => ({
  operationId: 'eventStream',
  tags: ['event'],
  summary: 'event.read as server-sent events',
  parameters: [
    parameter('query', 'types', texts, 'Such as `app.ended` or `app.*`. Without it, all.'),
    parameter('query', 'after', count, 'A position in the log. Without it, the stream starts now.'),
    parameter('query', 'epoch', { ...count, minimum: 1 }, 'The epoch that came with `after`.'),
    parameter(
      'header',
      'Last-Event-ID',
      { type: 'string', pattern: '^\\d+-\\d+$' },
      'The last `id` that was received. It overrides `after` and `epoch`.',
    ),
  ],
  responses: {
    200: {
      description:
        "Each message's `event` is an event's type, its `data` that event as `event.read` gives it, and its `id` " +
        '`SEQ-EPOCH`. A message `position`, with `{seq, epoch}`, says how far the stream is. A message ' +
        '`refusal`, with a `Failure`, ends it.',
      content: { 'text/event-stream': { schema: { type: 'string' } } },
    },
    ...refusals,
  },
});

const check = (operationId: string, summary: string, responses: object = {}): object => ({
  get: {
    operationId,
    tags: ['gateway'],
    summary,
    security: [],
    responses: { 200: json('It is.', bodyWith(true)), ...responses },
  },
});

export const healthPaths = {
  '/healthz': check('health', 'Whether the process is alive'),
  '/readyz': check('readiness', 'Whether the cluster is ready for calls', {
    503: json('It is not.', bodyWith(false, { problems: texts })),
  }),
};
