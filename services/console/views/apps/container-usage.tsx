import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Amounts, ContainerView, LiveUsage, Usage } from '#contracts';
import { call, mayPass } from '../../data/api';
import { useMoment } from '../../data/moment';
import { refreshMs } from '../../data/reads';
import { Meter, Table } from '../../parts/details';
import { amountOf, amounts, counted, isMemory, number, quantity } from '../../parts/format';
import { Section } from '../../parts/page';
import { clock, secondsRun } from './run-time';

/** `share` is the part of what it asked for that it used. */
interface Line {
  what: string;
  asked?: string;
  used?: string;
  share?: number;
}

const memoryText = (mebibytes: number): string => quantity('memory', Math.ceil(mebibytes));
const shareOf = (used: number | undefined, asked: number | undefined): number | undefined =>
  used !== undefined && asked ? used / asked : undefined;

function memoryLine(what: string, asked: number, peak?: number, now?: number): Line {
  const used =
    peak === undefined
      ? undefined
      : `${memoryText(peak)} at its peak${now === undefined ? '' : `, ${memoryText(now)} now`}`;
  return { what, asked: asked ? memoryText(asked) : undefined, used, share: shareOf(peak, asked) };
}

function cpuLine(asked: number, seconds: number, usage: (Usage & Partial<LiveUsage>) | undefined): Line {
  const line = { what: 'CPU', asked: asked ? counted(asked, 'vcore') : undefined };
  if (!usage) return line;
  const { cpuSeconds, runSeconds = seconds, vcores } = usage;
  const mean = shareOf(cpuSeconds, runSeconds);
  const parts = [
    `${number(cpuSeconds)}s of CPU time`,
    mean === undefined ? [] : `${counted(mean, 'core')} on average`,
    vcores === undefined ? [] : `${number(vcores)} now`,
  ];
  return { ...line, used: parts.flat().join(', '), share: shareOf(mean, asked) };
}

function gpuLines(resources: Amounts, { gpuUtilization, peakGpuMemory }: Partial<Usage> = {}): Line[] {
  const ofGpus = Object.entries(resources).filter(([key]) => /^gpu\b/.test(key));
  const shares = Object.fromEntries(ofGpus.filter(([key]) => !isMemory(key)));
  const memory = ofGpus.reduce((sum, [key, amount]) => sum + (isMemory(key) ? amount : 0), 0);
  return [
    {
      what: 'GPUs',
      asked: Object.keys(shares).length > 0 ? amounts(shares) : undefined,
      used: gpuUtilization === undefined ? undefined : `${gpuUtilization}% busy`,
      share: shareOf(gpuUtilization, 100),
    },
    memoryLine('GPU memory', memory, peakGpuMemory),
  ];
}

/** What a container used, against what it asked for. Only its owner and admins may ask a running one's node. */
export function ContainerUsage({
  container,
  maxRuntime,
}: {
  container: ContainerView;
  maxRuntime: number | undefined;
}): ReactNode {
  const { id, state, resources } = container;
  const { at, nowMs } = useMoment();
  const isLive = at === undefined && state !== 'ended';
  const live = useQuery({
    queryKey: ['stats', id],
    queryFn: ({ signal }) => call('container.stats', { id }, signal),
    enabled: isLive,
    refetchInterval: ({ state: { error } }) => (error && !mayPass(error) ? false : refreshMs),
  });
  const usage: (Usage & Partial<LiveUsage>) | undefined =
    isLive && !live.error ? live.data?.usage : container.usage;
  const seconds = secondsRun(container, nowMs)!;
  const lines: Line[] = [
    memoryLine('Memory', amountOf(resources, 'memory'), usage?.peakMemory, usage?.memory),
    cpuLine(amountOf(resources, 'vcores'), seconds, usage),
    ...gpuLines(resources, usage),
    {
      what: 'Run time',
      asked: clock(maxRuntime) || 'No limit',
      used: clock(seconds),
      share: shareOf(seconds, maxRuntime),
    },
  ];
  const rows = lines
    .filter(({ asked, used }) => asked ?? used)
    .map(({ what, asked, used, share }) => [
      what,
      asked ?? '–',
      <div className="against">
        {used ?? <span className="muted">Not measured</span>}
        {share !== undefined && <Meter used={share} total={1} />}
      </div>,
    ]);
  return (
    <Section title={`Usage of ${id}`}>
      <Table head={['Resource', 'Asked for', 'Used']} rows={rows} />
      {isLive && live.error && <p className="muted">{live.error.message}</p>}
    </Section>
  );
}
