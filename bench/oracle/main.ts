import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Agreement } from './agreement';
import { compareFiles } from './files';
import { benchFolder, withYarn } from './java';
import type { SchedulerKind } from './protocol';
import { type ComparisonKind, type YarnRecording, comparisons, record, writeRecordings } from './recording';
import { compareVariations } from './variations/compare';
import { originalsIn } from './variations/originals';

const recordedScenarios: Record<SchedulerKind, [ComparisonKind, number][]> = {
  capacity: [
    ['lockstep', 150],
    ['rest', 150],
  ],
  fair: [
    ['lockstep', 60],
    ['rest', 60],
    ['shares', 15],
  ],
};

interface Options {
  scheduler: SchedulerKind;
  count: number;
  seed: number;
}

const schedulerOption = new Option('--scheduler <name>', "which of YARN's")
  .choices(['capacity', 'fair'])
  .default('capacity');

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text))
    throw new InvalidArgumentError('Give a whole number from 1 to 999999999.');
  return Number(text);
}

function compare(comparison: ComparisonKind, { scheduler, count, seed }: Options): Promise<void> {
  return withYarn(async (yarn) => {
    const agreement = new Agreement();
    let next = seed;
    while (agreement.total < count) await comparisons[comparison](yarn, scheduler, next++, agreement);
    console.log(`${scheduler} ${comparison}, seeds ${seed} to ${next - 1}\n${agreement.report()}`);
    if (agreement.faults.length > 0) process.exitCode = 1;
  });
}

const program = new Command('npm run oracle --').description(
  'Compare Allot with the real CapacityScheduler and FairScheduler.',
);
program
  .command('files <folder>')
  .description('verdicts, queues and capacities for each capacity-scheduler or allocation file in a folder')
  .action(async (folder: string) => {
    // npm runs scripts in the package's folder, and says where it was called.
    const path = resolve(process.env.INIT_CWD ?? '.', folder);
    if (!(await withYarn((yarn) => compareFiles(yarn, path)))) process.exitCode = 1;
  });
program
  .command('variations [folder]')
  .description("verdicts and settings for variations of a folder's files, or of generated ones")
  .option('--count <number>', 'how many variations', wholeNumber, 2000)
  .option('--seed <number>', 'of the first variation', wholeNumber, 1)
  .action(async (folder: string | undefined, { seed, count }: Omit<Options, 'scheduler'>) => {
    const originals = originalsIn(folder && resolve(process.env.INIT_CWD ?? '.', folder));
    if (!(await withYarn((yarn) => compareVariations(yarn, originals, seed, count)))) process.exitCode = 1;
  });
for (const [comparison, description, unit, count] of [
  ['lockstep', 'one decision at a time', 'decisions', 100_000],
  ['waited', 'one decision at a time, as if every ask had waited holds.strictAfter', 'decisions', 100_000],
  ['rest', 'containers per queue and user, once nothing more can be placed', 'scenarios', 1000],
  ['shares', "FairScheduler's shares of queues and headroom of apps", 'figures', 100_000],
] as const) {
  program
    .command(comparison)
    .description(description)
    .addOption(schedulerOption)
    .option('--count <number>', `how many ${unit}`, wholeNumber, count)
    .option('--seed <number>', 'of the first scenario', wholeNumber, 1)
    .action((options: Options) => compare(comparison, options));
}
program
  .command('record')
  .description("write YARN's answers for the tests, which need no Java")
  .addOption(schedulerOption)
  .action(({ scheduler }: Pick<Options, 'scheduler'>) =>
    withYarn(async (yarn) => {
      const recordings: YarnRecording[] = [];
      for (const [comparison, count] of recordedScenarios[scheduler])
        for (let seed = 1; seed <= count; seed++)
          recordings.push(await record(yarn, scheduler, comparison, seed));
      writeRecordings(join(benchFolder, `oracle/${scheduler}-answers.json.br`), recordings);
    }),
  );

program.parseAsync().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
