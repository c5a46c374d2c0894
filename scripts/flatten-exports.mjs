import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import coreLayers from './core-layers.cjs';

// Not written as an assignment to `module.exports`, which would hide the names from Node's `import`.
const flattening = 'Object.assign(module, { exports: Object.freeze({ __esModule: true, ...exports }) });\n';

/**
 * In CommonJS, tsc makes a getter of every re-export, so each call into a library first makes two others that V8
 * cannot inline. That took a fifth of the core's time on the `fill` benchmark. The core has no import cycles and
 * reassigns no export, so plain values will do.
 */
export function flattenExports(dist) {
  for (const library of coreLayers) {
    const index = join(dist, 'libs', library, 'index.js');
    if (!readFileSync(index, 'utf8').endsWith(flattening)) appendFileSync(index, flattening);
  }
}
