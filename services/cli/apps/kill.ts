import { type AppView, type Client, Refusal } from '#client';
import { withClient } from '../connection/with-client';
import { type OutputOptions, note, show } from '../terminal/output';

export interface KillOptions extends OutputOptions {
  message?: string;
  mine?: boolean;
}

const killsAtOnce = 16;

const lineOf = ({ id, state }: AppView): string =>
  state === 'killed' ? `${id} is killed.` : `${id} had already ${state}.`;

/** Those that wait come first, so that none of them starts in the room of one that was just killed. */
async function ownLiveApps(client: Client): Promise<{ seq: number; ids: string[] }> {
  const ids = new Set<string>();
  let seq = 0;
  for (const state of ['pending', 'running'] as const) {
    for await (const page of client.pages('app.list', { user: client.user, state, order: 'newest' })) {
      for (const { id } of page.apps) ids.add(id);
      seq = page.seq;
    }
  }
  return { seq, ids: [...ids] };
}

/** A refusal for one app does not spare the others. */
export function killApps(named: string[], { message, mine, json }: KillOptions): Promise<void> {
  return withClient(async (client) => {
    if (named.length === 1) {
      const reply = await client.call('app.kill', { id: named[0]!, message });
      return show(reply, { json }, () => [lineOf(reply.app)]);
    }
    const chosen = mine ? await ownLiveApps(client) : { seq: 0, ids: [...new Set(named)] };
    const apps: AppView[] = [];
    const refused: { id: string; code: string; message: string }[] = [];
    const kill = async (id: string): Promise<void> => {
      try {
        const reply = await client.call('app.kill', { id, message });
        chosen.seq = Math.max(chosen.seq, reply.seq);
        apps.push(reply.app);
      } catch (error) {
        if (!(error instanceof Refusal) || error.code === 'unavailable') throw error;
        refused.push({ id, code: error.code, message: error.message });
        if (!json) note(`allot: ${error.message}`);
        process.exitCode = 1;
      }
    };
    for (let start = 0; start < chosen.ids.length; start += killsAtOnce)
      await Promise.all(chosen.ids.slice(start, start + killsAtOnce).map(kill));
    show({ ok: true, seq: chosen.seq, warnings: undefined, apps, refused }, { json }, () =>
      chosen.ids.length > 0 ? apps.map(lineOf) : [`No app of ${client.user} waits or runs.`],
    );
  });
}
