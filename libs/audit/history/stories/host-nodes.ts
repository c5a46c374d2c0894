import type { LoggedEvent } from '#contracts';
import { grantPosition } from '#core/cluster/lookup';
import type { ChapterBuilder } from './chapter';
import type { Grounds } from './grounds';
import type { Sources } from './sources';
import { durationText, saying } from './wording';

/** Each node that a search names costs a query. With more, it is faster to read the events of all nodes. */
const maxNodesNamed = 16;

/** The positions between which a node had any of the story's containers. */
interface Stay {
  fromSeq: number;
  toSeq: number;
  containers: number;
}

function wordsFor(event: LoggedEvent): string | undefined {
  if (event.type === 'node.silent')
    return `Node ${event.node} fell silent: its agent had not been heard for ${durationText(event.expiry * 1000)}. The work on it was left to run.`;
  if (event.type !== 'node.changed') return undefined;
  const { node, changes, description } = event;
  if (changes.includes('rebooted') || !description.healthy) return undefined;
  const words = [
    changes.includes('heard') ? `Node ${node} was heard again.` : [],
    changes.includes('paused')
      ? `Node ${node} stopped taking new work${saying(description.problem)}. The work on it went on.`
      : [],
    changes.includes('resumed') ? `Node ${node} took new work again.` : [],
  ];
  return words.flat().join(' ') || undefined;
}

/** Tells of nodes that fell silent or paused while a story's containers ran on them. */
export class HostNodes {
  private readonly staysByNode = new Map<string, Stay[]>();
  private readonly stayOfGrant = new Map<number, Stay>();

  observe(event: LoggedEvent): void {
    if (event.type === 'container.granted') {
      const stays = this.staysByNode.get(event.node) ?? [];
      this.staysByNode.set(event.node, stays);
      if (!stays.at(-1)?.containers) stays.push({ fromSeq: event.seq, toSeq: Infinity, containers: 0 });
      stays.at(-1)!.containers++;
      this.stayOfGrant.set(event.seq, stays.at(-1)!);
    } else if (event.type === 'container.ended') {
      const stay = this.stayOfGrant.get(grantPosition(event.container));
      if (stay && --stay.containers === 0) stay.toSeq = event.seq;
    }
  }

  /** Call if the story reads no further than this position. */
  close(seq: number): void {
    for (const stay of this.stayOfGrant.values()) stay.toSeq = Math.min(stay.toSeq, seq);
  }

  async tell(sources: Sources, chapter: ChapterBuilder, grounds: Grounds): Promise<void> {
    const [nodes, stays] = [[...this.staysByNode.keys()], [...this.staysByNode.values()].flat()];
    if (stays.length === 0) return;
    const subjects = {
      type: ['node.silent', 'node.changed', 'node.lost'],
      node: nodes.length > maxNodesNamed ? undefined : nodes,
    };
    const lastSeq = Math.max(...stays.map(({ toSeq }) => toSeq));
    await sources.read(subjects, [stays[0]!.fromSeq, lastSeq], (event) => {
      const there = 'node' in event ? this.staysByNode.get(event.node) : undefined;
      if (!there?.some(({ fromSeq, toSeq }) => fromSeq < event.seq && event.seq < toSeq)) return;
      grounds.note(event);
      const words = wordsFor(event);
      if (words) chapter.add(event, words);
    });
  }
}
