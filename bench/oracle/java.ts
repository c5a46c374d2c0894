import { spawn, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Yarn } from './protocol';

/** From dist/bench/oracle. */
export const benchFolder = join(__dirname, '../../../bench');
const project = join(benchFolder, 'yarn');

function build(): void {
  const { error, status } = spawnSync('mvn', ['-q', '-B', 'compile'], {
    cwd: project,
    stdio: ['ignore', 2, 2],
  });
  if (error) throw new Error('The oracle needs Java 17 and Maven; install them and put mvn on the PATH.');
  if (status !== 0) throw new Error('Maven could not build bench/yarn; its messages are above.');
}

export function hasJavaAndMaven(): boolean {
  return ['java', 'mvn'].every((program) => spawnSync(program, ['--version']).status === 0);
}

/** For a quick start. */
const light = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-Xmx1g'];

/** Builds and starts the driver, and stops it once the work is done. */
export async function withYarn<Result>(
  work: (yarn: Yarn) => Promise<Result>,
  tuning = light,
): Promise<Result> {
  build();
  const classes = [join(project, 'target/classes'), readFileSync(join(project, 'target/classpath'), 'utf8')];
  const options = [...tuning, `-Djdk.net.hosts.file=${join(project, 'hosts')}`];
  const java = spawn('java', [...options, '-cp', classes.join(delimiter), 'allot.Driver'], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines = createInterface(java.stdout)[Symbol.asyncIterator]();
  try {
    return await work(async (call, body) => {
      java.stdin.write(`${JSON.stringify({ call, ...body })}\n`);
      const line = await lines.next();
      if (line.done) throw new Error(`The driver ended during ${call}; its messages are above.`);
      const reply = JSON.parse(line.value) as { error?: string };
      if (reply.error) throw new Error(`YARN failed in ${call}: ${reply.error}`);
      return reply as never;
    });
  } finally {
    java.stdin.end();
  }
}
