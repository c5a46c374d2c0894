import type { Client, Request } from '#client';
import type { Estimate, Outlook } from '#contracts';
import { type OutputOptions, show } from '../terminal/output';

const bases: Record<Estimate['basis'], string> = {
  room: 'since nothing has to end first',
  stated: 'if the work before it takes its stated run time',
  history: 'if the work before it takes as long as like jobs did',
};

function inWords(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (minutes < 1) return 'within a minute';
  return `in about ${minutes < 120 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`}`;
}

export function outlookLines({ ahead, estimate, noEstimate }: Outlook): string[] {
  const lines = ahead === undefined ? [] : [`  ahead: ${ahead} ask(s)`];
  if (noEstimate) lines.push(`  no estimate: ${noEstimate.message}`);
  if (!estimate) return lines;
  const { startsAt, basis } = estimate;
  return [
    ...lines,
    `  estimate: ${inWords(Date.parse(startsAt) - Date.now())}, at ${startsAt}, ${bases[basis]}`,
  ];
}

/** Asks a few times more while the forecast is being made. Each call waits a little for it. */
export async function onceForecast<Reply extends Outlook>(
  ask: () => Promise<Reply>,
  tries = 5,
): Promise<Reply> {
  const reply = await ask();
  return reply.noEstimate?.code === 'pending' && tries > 1 ? onceForecast(ask, tries - 1) : reply;
}

export async function dryRun(
  client: Client,
  spec: Request<'app.submit'>,
  options: OutputOptions,
): Promise<void> {
  const reply = await onceForecast(() => client.call('app.preview', spec), 3);
  show(reply, options, () => [
    `It would go to ${reply.queue}, with priority ${reply.priority}. Nothing was submitted.`,
    ...outlookLines(reply),
  ]);
}
