// npm's `prepare`, the one script that builds a package installed from a git URL. npm also runs it after
// `npm ci` and `npm install`, and before `npm link` and `npx allot`, so it builds only what was never built.
import { existsSync } from 'node:fs';

const { env } = process;

// npm sets the second variable while it prepares a git URL. With -g it then installs its temporary clone
// globally too, into the folder that it is already filling.
if (env.npm_config_global === 'true' && env._PACOTE_NO_PREPARE_) {
  console.error('npm cannot build a git URL under -g. Run "npm pack URL", then "npm install -g" that file.');
  process.exit(1);
}

// The set-up runs `npm ci` itself, and builds next.
if (env.npm_command !== 'ci' && !existsSync(new URL('../dist/services/cli/main.js', import.meta.url))) {
  // Under `npm link`, that `npm ci` would inherit it, and refuse.
  delete env.npm_config_global;
  await import('./setup.mjs');
}
