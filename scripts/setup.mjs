// Makes a fresh clone ready to run. Old versions of Node must be able to parse this file, to be told that they
// are too old; the rest loads after the check.
import { readFileSync } from 'fs';

const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const oldest = manifest.engines.node.replace('>=', '');
const [needed, running] = [oldest, process.versions.node].map((version) => {
  const [major, minor] = version.split('.').map(Number);
  return major * 1000 + minor;
});

function fail(message) {
  console.error(message);
  process.exit(1);
}

if (running < needed) {
  fail(
    `Allot needs Node ${oldest} or later, and this is ${process.version}. Get it from https://nodejs.org.`,
  );
}

import('./install-and-build.mjs')
  .then(({ installAndBuild }) => installAndBuild(manifest))
  .catch((error) => fail(error.message));
