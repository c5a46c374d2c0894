import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printAsyncApi } from './document';
import { printOpenApi } from './openapi';

const root = join(__dirname, '../../..');
writeFileSync(join(root, 'schema/asyncapi.json'), printAsyncApi(root));
writeFileSync(join(root, 'schema/openapi.json'), printOpenApi(root));
