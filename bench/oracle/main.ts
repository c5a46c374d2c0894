import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { compareFiles } from './files';
import { benchFolder, withYarn } from './java';
import { type Recording, comparisons, record, writeRecordings } from './recording';
import type { Comparison } from './scenario';
import { Tally } from './tally';

const recordedScenarios = 150;

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text))
    throw new InvalidArgumentError('Give a whole number from 1 to 999999999.');
  return Number(text);
}

function compare(comparison: Comparison, { count, seed }: { count: number; seed: number }): Promise<void> {
  return withYarn(async (yarn) => {
    const tally = new Tally();
    let next = seed;
    while (tally.total < count) await comparisons[comparison](yarn, next++, tally);
    console.log(`${comparison}, seeds ${seed} to ${next - 1}\n${tally.report()}`);
    if (tally.faults.length > 0) process.exitCode = 1;
  });
}

const program = new Command('npm run oracle --').description(
  'Compare Allot with the real CapacityScheduler.',
);
program
  .command('files <folder>')
  .description('verdicts, queues and capacities for each capacity-scheduler file in a folder')
  .action(async (folder: string) => {
    // npm runs scripts in the package's folder, and says where it was called.
    const path = resolve(process.env.INIT_CWD ?? '.', folder);
    if (!(await withYarn((yarn) => compareFiles(yarn, path)))) process.exitCode = 1;
  });
for (const [comparison, description, unit, count] of [
  ['lockstep', 'one decision at a time', 'decisions', 100_000],
  ['rest', 'containers per queue and user, once nothing more can be placed', 'scenarios', 1000],
] as const) {
  program
    .command(comparison)
    .description(description)
    .option('--count <number>', `how many ${unit}`, wholeNumber, count)
    .option('--seed <number>', 'of the first scenario', wholeNumber, 1)
    .action((options: { count: number; seed: number }) => compare(comparison, options));
}
program
  .command('record')
  .description("write YARN's answers for the tests, which need no Java")
  .action(() =>
    withYarn(async (yarn) => {
      const recordings: Recording[] = [];
      for (const comparison of ['lockstep', 'rest'] as const)
        for (let seed = 1; seed <= recordedScenarios; seed++)
          recordings.push(await record(yarn, comparison, seed));
      writeRecordings(join(benchFolder, 'oracle/answers.json.br'), recordings);
    }),
  );

program.parseAsync().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
