// npm's `prepare`, the one script that builds a package installed from a git URL. npm also runs it after
// `npm ci` and `npm install`, and before `npm link` and `npx allot`, so it builds only what was never built.
import { existsSync } from 'node:fs';

const { env } = process;

// npm sets the last variable while it prepares a git URL.
if (env.npm_config_global === 'true' && env.npm_config_install_links !== 'true' && env._PACOTE_NO_PREPARE_) {
  console.error('Add --install-links: without it, npm installs a link to a clone that it then deletes.');
  process.exit(1);
}

// The set-up runs `npm ci` itself, and builds next.
if (env.npm_command !== 'ci' && !existsSync(new URL('../dist/services/cli/main.js', import.meta.url))) {
  // That `npm ci` would inherit it, and refuse.
  delete env.npm_config_global;
  await import('./setup.mjs');
}
