import { changedQueues } from '#config/changes';
import {
  type Answers,
  type Body,
  type ConfigApplied,
  type Configuration,
  type ConfigurationChange,
  type Event,
  type VersionView,
  builtInConfiguration,
  upcastConfiguration,
} from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { bytesOf, defaultLimit, fitting, rankAfter, timeOf } from '#core/views/page';
import type { StateStore } from '#runtime/replica/ports';

// A state holds only its own configuration and the positions of all versions. The rest is read from the log.

export function shownChanges(
  all: ConfigurationChange[],
  config: Configuration,
): Pick<VersionView, 'changes' | 'changesLeftOut' | 'queues'> {
  const changes = fitting(all, limits.pageBytes / 2);
  const queues = fitting(changedQueues(changes, config), limits.pageBytes / 4);
  return { changes, changesLeftOut: all.length - changes.length || undefined, queues };
}

async function appliedAt(store: StateStore, seq: number): Promise<{ event: ConfigApplied; atMs: number }> {
  const commit = await store.commitAt(seq);
  const event = commit && (JSON.parse(commit.events) as Event[])[seq - commit.firstSeq];
  if (!commit || event?.type !== 'config.applied') throw new Error(`Position ${seq} holds no configuration`);
  return { event, atMs: commit.atMs };
}

export async function readVersion(
  store: StateStore,
  versions: readonly number[],
  { version = versions.length }: Body<'config.get'>,
): Promise<{ version: number; config: Configuration }> {
  if (version > versions.length) {
    throw new Refusal(
      'not-found',
      `version: there is no version ${version}; the latest is ${versions.length}.`,
    );
  }
  const config =
    version === 0 ? builtInConfiguration : (await appliedAt(store, versions[version - 1]!)).event.config;
  return { version, config: upcastConfiguration(config) };
}

export async function listVersions(
  store: StateStore,
  versions: readonly number[],
  body: Body<'config.history'>,
): Promise<Answers['config.history']> {
  const after = rankAfter(body);
  const views: VersionView[] = [];
  let bytes = 0;
  for (const position of versions.slice(after, after + (body.limit ?? defaultLimit))) {
    const { event, atMs } = await appliedAt(store, position);
    const { version, by: user, comment, sources, changes, config } = event;
    const view = {
      version,
      seq: position,
      at: timeOf(atMs),
      user,
      comment,
      sources,
      ...shownChanges(changes, config),
    };
    if ((bytes += bytesOf(view)) > limits.pageBytes) break;
    views.push(view);
  }
  const shown = after + views.length;
  return { versions: views, next: shown < versions.length ? String(shown) : undefined };
}
