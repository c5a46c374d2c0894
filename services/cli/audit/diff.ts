import type { AppView, NodeView, QueueView } from '#client';
import { changeLines } from '#config/changes';
import { translate } from '#config/translate';
import type { Configuration } from '#contracts';
import { diffConfigurations } from '#core/queues/diff';
import { Reader } from '../connection/reader';
import { type SourceOptions, withSource } from '../connection/with-source';
import { comparedMoments, isNow } from '../input/moment';
import { show } from '../terminal/output';
import { appFacts, differenceLine, differences, nodeFacts, queueFacts } from './differences';

interface ClusterFacts {
  moment: { seq: number; at: string; version: number };
  config: Configuration;
  queues: QueueView[];
  nodes: NodeView[];
  apps: AppView[];
}

async function factsAt(reader: Reader): Promise<ClusterFacts> {
  const { version, yaml } = await reader.call('config.get');
  return {
    moment: { ...reader.moment!, version },
    config: translate([{ name: 'allot.yaml', text: yaml }]).config,
    queues: (await reader.list('queue.list', 'queues')).queues,
    nodes: (await reader.list('node.list', 'nodes')).nodes,
    apps: (await reader.list('app.list', 'apps')).apps,
  };
}

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? ['', heading, ...lines.map((line) => `  ${line}`)] : [];

export async function showDiff(from: string, to: string, options: SourceOptions): Promise<void> {
  const [first, second] = await comparedMoments(from, to);
  await withSource(options, async (client) => {
    const end = client.export?.end;
    // An export's end stands for now, and ends a day or a month that is not over by then.
    const isCut = end && typeof second === 'string' && Date.parse(second) > Date.parse(end.at);
    const warnings =
      isCut && !isNow(to)
        ? [`to: the export ends before ${second}. The answer stops at its end.`]
        : undefined;
    // One after the other, since the service keeps one past state.
    const before = await factsAt(new Reader(client, end && isNow(from) ? end.seq : first));
    const after = await factsAt(new Reader(client, isCut || (end && isNow(to)) ? end.seq : second));
    const changes = {
      config: diffConfigurations(before.config, after.config),
      queues: differences(before.queues.flatMap(queueFacts), after.queues.flatMap(queueFacts)),
      nodes: differences(before.nodes.map(nodeFacts), after.nodes.map(nodeFacts)),
      apps: differences(before.apps.map(appFacts), after.apps.map(appFacts)),
    };
    const [a, b] = [before.moment, after.moment];
    show({ ok: true, seq: b.seq, warnings, export: end, from: a, to: b, ...changes }, options, () => {
      const paths = new Set(after.queues.map(({ path }) => path));
      const lines = [
        ...section(`Configuration, version ${a.version} → ${b.version}`, changeLines(changes.config, paths)),
        ...section('Queues', changes.queues.map(differenceLine)),
        ...section('Nodes', changes.nodes.map(differenceLine)),
        ...section('Apps', changes.apps.map(differenceLine)),
      ];
      const heading = `From ${a.at} (position ${a.seq}) to ${b.at} (position ${b.seq})`;
      return [heading, ...(lines.length > 0 ? lines : ['Nothing differs.'])];
    });
  });
}
