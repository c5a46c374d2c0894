import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv2020 from 'ajv/dist/2020';
import { callNames } from '#contracts';
import { printOpenApi } from '../../scripts/asyncapi/openapi';

const root = join(__dirname, '../..');
const text = readFileSync(join(root, 'schema/openapi.json'), 'utf8');
const document = JSON.parse(text);
const operations = Object.values<any>(document.paths).flatMap((path) => Object.values<any>(path));

test('schema/openapi.json is what "npm run asyncapi" writes', () => {
  expect(text).toBe(printOpenApi(root));
});

test('a public validator takes it, and refuses broken ones', () => {
  // The validator is an ES module, which Jest cannot load.
  const script = `
    import { readFileSync } from 'node:fs';
    import { Validator } from '@seriousme/openapi-schema-validator';
    const results = [];
    for (const one of JSON.parse(readFileSync(0, 'utf8'))) results.push(await new Validator().validate(one));
    console.log(JSON.stringify(results));`;
  const dangling = JSON.parse(text.replace('#/components/schemas/AppView', '#/components/schemas/Gone'));
  const input = JSON.stringify([document, { ...document, paths: { '/x': { send: {} } } }, dangling]);
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: root, input });
  expect(JSON.parse(output.toString())).toMatchObject([{ valid: true }, { valid: false }, { valid: false }]);
});

test('its schemas, which are shared with a document of draft 7, are valid in draft 2020-12', () => {
  const ajv = new Ajv2020();
  const schemas = operations
    .flatMap(({ requestBody, responses }) => [requestBody, responses[200]])
    .flatMap((part) => part?.content['application/json']?.schema ?? [])
    .concat(Object.values(document.components.schemas));
  expect(schemas.length).toBeGreaterThan(2 * callNames.length);
  expect(schemas.filter((schema) => !ajv.validateSchema(schema))).toEqual([]);
});

test('it has every call with its statuses, and each operation has an id of its own', () => {
  for (const call of callNames)
    expect(Object.keys(document.paths[`/api/${call}`].post.responses).join(' ')).toBe(
      '200 400 401 403 404 409 413 415 500 503',
    );
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
});

test('the image has the folder that the gateway serves it from', () => {
  expect(readFileSync(join(root, 'Dockerfile'), 'utf8')).toMatch(/^COPY --from=build \S+\/schema schema$/m);
});
