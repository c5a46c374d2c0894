import { type ErrorCode, statusByCode } from '#contracts/wire';
import { type Exchange, callExchanges } from './exchanges';
import { infoOf } from './info';
import { eventStream, healthPaths, json, me } from './openapi-routes';
import { TypeSchemas } from './type-schemas';

const description = [
  "The calls of Allot over HTTP, as the token's user.",
  'Requests are generated from the schemas that check them. Checks that are code, such as the range of a ' +
    'duration, are left out, so a request that fits may still be refused as `invalid`.',
  'Later versions add fields, event types and reason codes to replies; pass over those that you do not know.',
].join('\n\n');

const meanings: Record<ErrorCode, string> = {
  invalid: 'The request is wrong.',
  forbidden: "The token's user may not do this.",
  'not-found': 'What the request names does not exist.',
  conflict: 'The request does not fit the present state.',
  internal: "A fault of Allot's.",
  unavailable: 'The outcome is unknown, or the cluster is overloaded. Send the same request again.',
};

const refusals: [status: number, name: string, description: string][] = [
  ...(Object.keys(meanings) as ErrorCode[]).map((code): [number, string, string] => [
    statusByCode[code],
    code,
    `\`${code}\`: ${meanings[code]}`,
  ]),
  [401, 'no-token', '`forbidden`: The request has no live token.'],
  [413, 'too-large', '`invalid`: The body is over its limit.'],
  [415, 'compressed', '`invalid`: The body is compressed.'],
];

/** All of them, unless `statuses` names some. */
function refusedWith(statuses?: number[]): object {
  return Object.fromEntries(
    refusals
      .filter(([status]) => statuses?.includes(status) ?? true)
      .map(([status, name]) => [status, { $ref: `#/components/responses/${name}` }]),
  );
}

function pathOf({ name, tag, description, payload, reply }: Exchange): [string, object] {
  const post = {
    operationId: name.replace(/\W(\w)/g, (_, letter: string) => letter.toUpperCase()),
    tags: [tag],
    summary: name,
    description,
    requestBody: { required: true, content: { 'application/json': { schema: payload } } },
    responses: { 200: json('The reply.', reply!.payload!), ...refusedWith() },
  };
  return [`/api/${name}`, { post }];
}

/** The text of schema/openapi.json, from the source in the checkout at `root`. */
export function printOpenApi(root: string): string {
  const types = new TypeSchemas(root);
  const failure = types.named('Failure');
  const document = {
    openapi: '3.1.0',
    info: infoOf(root, description),
    servers: [
      { url: '..', description: 'The gateway that serves this as api/openapi.json, under any path prefix.' },
      { url: 'http://127.0.0.1:17480', description: 'The gateway of `allot up`.' },
    ],
    security: [{ token: [] }],
    paths: {
      ...Object.fromEntries(callExchanges(types).map(pathOf)),
      '/api/me': { get: me(refusedWith([401, 500, 503])) },
      '/api/events': { get: eventStream(refusedWith([400, 401, 403, 409, 500, 503])) },
      ...healthPaths,
    },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer', description: 'From `allot user add`.' } },
      responses: Object.fromEntries(refusals.map(([, name, text]) => [name, json(text, failure)])),
      schemas: types.components,
    },
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
