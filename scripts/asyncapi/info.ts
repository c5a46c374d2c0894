import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The `info` of a document, which AsyncAPI and OpenAPI spell alike. */
export function infoOf(root: string, description: string): object {
  const manifest = readFileSync(join(root, 'package.json'), 'utf8');
  const { version, license } = JSON.parse(manifest) as { version: string; license: string };
  return { title: 'Allot', version, description, license: { name: license } };
}
