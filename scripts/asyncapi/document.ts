import { type Exchange, exchangesOf, parameters } from './exchanges';
import { infoOf } from './info';
import { TypeSchemas } from './type-schemas';

const description = [
  'The subjects of Allot, as seen by its services. Messages are plain JSON over core NATS.',
  'Requests are generated from the schemas that check them. Checks that are code, such as the range of a ' +
    'duration, are left out, so a request that fits may still be refused as `invalid`.',
  'Replies and events are generated from their types: they give fields and kinds, but no ranges or formats. ' +
    'Later versions add fields, event types and reason codes; pass over those that you do not know.',
  'The subjects tagged `internal` are for the services alone.',
].join('\n\n');

const to = (...path: string[]): { $ref: string } => ({ $ref: `#/${path.join('/')}` });

function byName(exchanges: Exchange[], valueOf: (exchange: Exchange) => object): Record<string, object> {
  return Object.fromEntries(exchanges.map((exchange) => [exchange.name, valueOf(exchange)]));
}

function channelOf({ name, address, description, payload }: Exchange): object {
  const used = Object.keys(parameters).filter((parameter) => address.includes(`{${parameter}}`));
  return {
    address,
    description,
    ...(used.length > 0 && {
      parameters: Object.fromEntries(used.map((one) => [one, to('components', 'parameters', one)])),
    }),
    messages: { [name]: { payload } },
  };
}

function inboxOf(exchanges: Exchange[], types: TypeSchemas): object {
  const replies = exchanges.flatMap(({ name, reply }): [string, object][] =>
    reply ? [[`${name}.reply`, { payload: reply.payload }]] : [],
  );
  return {
    address: null,
    description: 'The reply subject of a request. It must start with `_INBOX.`, or the request is dropped.',
    messages: { ...Object.fromEntries(replies), refusal: { payload: types.named('Failure') } },
  };
}

function operationOf({ name, action, tag, reply }: Exchange): object {
  const replies = [`${name}.reply`, ...(reply?.mayRefuse ? ['refusal'] : [])];
  return {
    action,
    tags: [{ name: tag }],
    channel: to('channels', name),
    messages: [to('channels', name, 'messages', name)],
    reply: reply && {
      channel: to('channels', 'inbox'),
      messages: replies.map((message) => to('channels', 'inbox', 'messages', message)),
    },
  };
}

/** The text of schema/asyncapi.json, from the source in the checkout at `root`. */
export function printAsyncApi(root: string): string {
  const types = new TypeSchemas(root);
  const exchanges = exchangesOf(types);
  const document = {
    asyncapi: '3.0.0',
    info: infoOf(root, description),
    defaultContentType: 'application/json',
    servers: {
      local: {
        host: '127.0.0.1:17422',
        protocol: 'nats',
        description: 'The private server of `allot up`.',
        security: [{ type: 'userPassword' }],
      },
    },
    channels: { ...byName(exchanges, channelOf), inbox: inboxOf(exchanges, types) },
    operations: byName(exchanges, operationOf),
    components: { parameters, schemas: types.components },
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
