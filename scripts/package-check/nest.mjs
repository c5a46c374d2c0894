// Uses the Nest module in a fresh `nest new` project, with that project's own Nest and an issued credential.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { envIn, install, run, withCluster } from './project.mjs';

export async function checkNest(scratch, tarball, version, flags = []) {
  const name = `nest-${version}`;
  const project = join(scratch, name);
  const manifest = (folder) => JSON.parse(readFileSync(join(project, folder, 'package.json'), 'utf8'));
  console.log(`Creating a project with @nestjs/cli@${version}`);
  const common = ['--strict', '--skip-git', '--skip-install', '--package-manager', 'npm'];
  run(scratch, 'npx', '--yes', `@nestjs/cli@${version}`, 'new', name, ...common, ...flags);
  install(project, `@nestjs/microservices@${manifest('.').dependencies['@nestjs/core']}`, tarball);
  copyFileSync(join(import.meta.dirname, 'nest-main.mts'), join(project, 'src/main.ts'));
  // The compiler's errors are on its standard output.
  const build = spawnSync('npm', ['run', '--silent', 'build'], { cwd: project, stdio: 'inherit' });
  assert.equal(build.status, 0, 'The project does not compile.');

  const allot = join(project, 'node_modules/.bin/allot');
  await withCluster(project, allot, () => {
    const { natsUrl } = JSON.parse(run(project, allot, 'user', 'add', 'ann', '--json'));
    const env = { ...envIn(project), ALLOT_NATS_URL: natsUrl };
    const heardBy = (kind) => {
      const options = { cwd: project, env, encoding: 'utf8', timeout: 120_000, killSignal: 'SIGKILL' };
      const { stdout, stderr, signal } = spawnSync(process.execPath, ['dist/main.js', kind], options);
      assert.equal(signal, 'SIGTERM', `The ${kind} app did not end as planned:\n${stdout}${stderr}`);
      assert.match(stderr, /the handler of app\.ended for event \d+ failed \(attempt 1\).*Not yet/);
      return stdout.trim().split('\n');
    };
    const life = (id) => [`app.submitted ${id}`, `app.ended ${id}`, `finished ${id} of ann`];
    assert.deepEqual(heardBy('hybrid'), life('first'));
    // The first run left the second app's events unhandled.
    assert.deepEqual(heardBy('microservice'), life('second'));
  });
  console.log(
    `  The module and the transport work with Nest ${manifest('node_modules/@nestjs/core').version}.`,
  );
}
