import type { Command } from 'commander';
import { assignment, reading, replying, wholeNumber } from '../input/arguments';
import type { OutputOptions } from '../terminal/output';
import type { BookingOptions, ReservationsOptions } from './reservations';

const stageOptions = ['for', 'count', 'gang', 'memory', 'vcores', 'gpu', 'gpuMemory', 'resource'];

function withBookingOptions(command: Command): Command {
  return command
    .option('--at <time>', 'the earliest start: now, "in 10m", "tomorrow 9am" or 2030-01-31T09:00')
    .option('--until <time>', 'the latest end (default: so that it starts right then)')
    .option('--every <duration>', 'repeat it, such as 1d; the period must divide a week')
    .option('--time-zone <name>', 'for local times and repeats, such as Europe/Berlin (default: your own)')
    .option('--for <duration>', 'how long each container may run, such as 2h')
    .option('-n, --count <number>', 'how many containers', wholeNumber(1))
    .option('--gang', 'all at the same time, even if the window allows turns')
    .option('--memory <size>', 'for each container, such as 512m or 4g')
    .option('--vcores <number>', "for each container (default: the queue's, or else 1)")
    .option('--gpu <number>', 'whole GPUs, or a fraction of one')
    .option('--gpu-memory <size>', 'on each GPU')
    .option('--resource <name=amount>', 'any other resource; may be repeated', assignment);
}

function checkOneSource(file: string | undefined, options: BookingOptions, command: Command): void {
  if (file !== undefined && stageOptions.some((name) => name in options))
    command.error('error: give the stages either in a file or as options');
}

export function addReservationCommands(program: Command): void {
  withBookingOptions(
    replying(
      program,
      'reserve [file]',
      'book capacity in advance, by options or from a YAML or JSON file',
      'allot reserve --id demo --queue train --at "in 10m" --for 2h --count 4 --gpu 1 --gang',
      'allot reserve --queue etl --at "in 1h" --until "in 6h" --for 1h --memory 64g --every 1d',
    )
      .option('-q, --queue <queue>', 'a reservable leaf')
      .option('--id <id>', 'what "allot run --reservation" calls it'),
  ).action(async (file: string | undefined, options: BookingOptions, command: Command) => {
    checkOneSource(file, options, command);
    if (file === undefined && (options.queue === undefined || options.for === undefined))
      command.error('error: give --queue and --for, or a file');
    await (await import('./reservations.js')).reserve(file, options);
  });
  reading(program, 'reservations', 'list reservations on a timeline', 'allot reservations --queue train')
    .option('-q, --queue <queue>', 'only those in or under this queue')
    .option('--ended', 'also those that expired or were deleted')
    .action(async (options: ReservationsOptions) =>
      (await import('./reservations.js')).listReservations(options),
    );
  const reservation = program.command('reservation').description('change or delete a reservation');
  withBookingOptions(
    replying(
      reservation,
      'update <id> [file]',
      'plan it again, with these changes or from a file',
      'allot reservation update demo --count 8',
    ),
  ).action(async (id: string, file: string | undefined, options: BookingOptions, command: Command) => {
    checkOneSource(file, options, command);
    if (file === undefined && Object.keys(options).every((name) => name === 'json'))
      command.error('error: give what should change, or a file');
    await (await import('./reservations.js')).updateReservation(id, file, options);
  });
  replying(reservation, 'delete <id>', 'give its capacity back', 'allot reservation delete demo').action(
    async (id: string, options: OutputOptions) =>
      (await import('./reservations.js')).deleteReservation(id, options),
  );
}
