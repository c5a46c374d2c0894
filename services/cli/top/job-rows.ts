import { age } from '../terminal/amounts';
import type { Job } from './sample';

export const jobHead = ['YOUR APPS', 'RUN', 'WAIT', 'VCORES', 'MEMORY', 'GPU', 'AGE', 'QUEUE', 'NAME'];

const sum = (numbers: number[]): number => numbers.reduce((all, one) => all + one, 0);

export const rounded = (value: number): string => String(Number(value.toFixed(value < 1 ? 2 : 1)));

/** `1.5/4 GiB`, in the unit that suits the larger. */
export function memoryPair(used: number | undefined, whole: number): string {
  const larger = Math.max(used ?? 0, whole);
  const [unit, size] =
    larger >= 2 ** 20 ? ['TiB', 2 ** 20] : larger >= 2 ** 10 ? ['GiB', 2 ** 10] : ['MiB', 1];
  return `${used === undefined ? '?' : rounded(used / size)}/${whole > 0 ? rounded(whole / size) : '-'} ${unit}`;
}

/** What all of an app's containers use, if those that were not measured use as much of what they asked for. */
function useOf({ app, measured }: Job, key: 'vcores' | 'memory'): number | undefined {
  if (measured.length === 0) return undefined;
  const used = sum(measured.map(({ usage }) => usage[key]));
  if (measured.length >= app.running) return used;
  const asked = sum(measured.map((one) => one.asked[key] ?? 0));
  return used * (asked > 0 ? (app.used[key] ?? 0) / asked : app.running / measured.length);
}

function gpuCell({ app, measured }: Job, mark: string): string {
  if (!app.used.gpu) return '-';
  const read = measured.filter(({ asked, usage }) => asked.gpu && usage.gpuUtilization !== undefined);
  const gpus = sum(read.map(({ asked }) => asked.gpu!));
  const busy = sum(read.map(({ asked, usage }) => asked.gpu! * usage.gpuUtilization!));
  return `${gpus > 0 ? `${mark}${Math.round(busy / gpus)}%` : '?'} of ${rounded(app.used.gpu)}`;
}

function useCells(job: Job): string[] {
  const { app, measured } = job;
  if (app.running === 0) return ['-', '-', '-'];
  const mark = measured.length > 0 && measured.length < app.running ? '~' : '';
  const vcores = useOf(job, 'vcores');
  return [
    `${mark}${vcores === undefined ? '?' : rounded(vcores)}/${app.used.vcores ? rounded(app.used.vcores) : '-'}`,
    mark + memoryPair(useOf(job, 'memory'), app.used.memory ?? 0),
    gpuCell(job, mark),
  ];
}

/** The user's free text is last, where a narrow window cuts first. */
export function jobRow(job: Job, nowMs: number): (string | number)[] {
  const { id, name, running, pending, blocked = 0, delayed = 0, submittedAt, queue } = job.app;
  return [
    id,
    running,
    pending + blocked + delayed,
    ...useCells(job),
    age(submittedAt, nowMs),
    queue,
    name === id ? '-' : name,
  ];
}
