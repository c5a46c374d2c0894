import { type HoldEnding, type LoggedEvent, ignoreEvent } from '#contracts';
import { grantPosition } from '#core/cluster/lookup';
import type { ChapterBuilder, SentenceText } from './chapter';
import { ContainerBatches } from './container-batches';
import { Grounds } from './grounds';
import { HostNodes } from './host-nodes';
import { askOf, describeOrigin } from './origin';
import { describeReason, describeVictims } from './preemptions';
import type { Logged, Sources } from './sources';
import { Waits } from './waits';
import { WithheldNodes } from './withheld-nodes';
import { durationText, listed, msOf, saying } from './wording';

/** The one container that a story is about, and the acceptance that made its room, if one did. */
export interface Focus {
  grant: Logged<'container.granted'>;
  claim: number | undefined;
}

const holdEndings: Record<HoldEnding, string> = {
  yielded: 'gave way to another claim on the room',
  stalled: 'lapsed, since the node freed no room',
  barred: 'ended, since the task could no longer use it',
};

const limitNames = {
  max: 'the maximum of',
  guarantee: 'the guarantee of',
  'user-limit': "its user's limit in",
  'user-max': "its user's userMax in",
};

/** Events that are no part of an app's story, or that its opening, `Waits` or `ContainerBatches` tell. */
// prettier-ignore
type NoSentenceOfItsOwn =
  | 'budget.opened' | 'budget.renewed' | 'budget.carried' | 'budget.reached'
  | 'config.applied' | 'credential.issued' | 'credential.revoked' | 'queue.created' | 'queue.removed'
  | 'node.registered' | 'node.changed' | 'node.assigned' | 'node.draining' | 'node.drained' | 'node.revived'
  | 'maintenance.planned' | 'maintenance.started' | 'maintenance.ended'
  | 'node.silent' | 'node.lost' | 'node.removed' | 'app.submitted' | 'app.admitted' | 'app.erased' | 'task.waiting'
  | 'container.granted' | 'container.stopping' | 'container.ended' | 'container.warned' | 'container.spared'
  | 'container.stuck'
  | 'container.idle' | 'container.cleared' | 'gpus.measured'
  | 'preemption.rejected'
  | 'reservation.created' | 'reservation.updated' | 'reservation.started' | 'reservation.recurred'
  | 'rules.changed' | 'clock.stepped' | 'clock.set'
  | 'reservation.ended' | 'room.reserved' | 'room.released' | 'log.restored' | 'history.retired';

/** Turns the events of one app, in order, into sentences. */
export class AppNarrator {
  readonly waits: Waits;
  readonly grounds: Grounds;
  readonly hosts = new HostNodes();
  private readonly batches: ContainerBatches;
  private readonly taskOfGrant = new Map<number, string>();
  private current: { queue: string; priority: number };
  private observed = false;

  constructor(
    private readonly sources: Sources,
    private readonly chapter: ChapterBuilder,
    private readonly submitted: Logged<'app.submitted'>,
    private readonly focus?: Focus,
  ) {
    this.waits = new Waits(chapter, sources.nowMs, new WithheldNodes(sources.history));
    this.batches = new ContainerBatches(sources, chapter);
    this.current = submitted;
    this.grounds = new Grounds(sources);
    this.grounds.note(submitted);
    describeOrigin(sources, chapter, submitted);
    for (const task of [submitted.master ?? [], submitted.tasks].flat()) this.waits.set(task, submitted);
    this.waits.reach(submitted.gate, submitted);
  }

  readonly observe = (event: LoggedEvent): void => {
    this.count(event);
    if (this.focus && !concerns(event, this.focus)) return;
    this.hosts.observe(event);
    // The acceptance stands for a proposal, unless preemption only observes.
    if (event.type !== 'preemption.proposed' || event.observed) this.grounds.note(event, this.current.queue);
    if (event.type === 'container.granted') return this.batches.granted(event);
    if (event.type === 'container.stopping') return this.batches.stopping(event);
    if (event.type === 'container.stuck') return this.batches.stuck(event);
    if (event.type === 'container.ended') return this.batches.ended(event);
    if (event.type === 'container.warned') return this.batches.warned(event);
    if (event.type === 'container.spared') return this.batches.spared(event);
    if (event.type === 'container.idle') return this.batches.idle(event);
    if (event.type === 'container.cleared') return this.batches.cleared(event);
    if (event.type === 'task.waiting') this.waits.blocked(event);
    const words = this.wordsFor(event);
    if (words !== undefined) this.chapter.add(event, words);
    if (words !== undefined || event.type === 'task.waiting') this.batches.turn();
  };

  private count(event: LoggedEvent): void {
    const { waits, taskOfGrant } = this;
    if (event.type === 'container.granted') {
      taskOfGrant.set(event.seq, event.task);
      waits.ask(event.task, -1, event);
      if (event.seq === this.focus?.grant.seq) waits.close(event);
    } else if (event.type === 'container.ended') {
      const isAskedAgain = event.outcome === 'again' || (event.outcome === 'retry' && !event.delay);
      if (isAskedAgain) waits.ask(taskOfGrant.get(grantPosition(event.container)) ?? '', 1, event);
    } else if (event.type === 'retry.due') waits.ask(event.task, 1, event);
    else if (event.type === 'task.added' || event.type === 'task.changed') waits.set(event.task, event);
    else if (event.type === 'task.ready') waits.unblocked(event);
    else if (event.type === 'app.admitted') waits.reach(event.gate, event);
    else if (event.type === 'app.ended') waits.close(event);
  }

  private wordsFor(event: LoggedEvent): SentenceText | undefined {
    switch (event.type) {
      case 'task.added':
        return `User ${event.by} added task "${event.task.name}", asking for ${askOf(event.task)}.`;
      case 'task.changed':
        return `User ${event.by} changed task "${event.task.name}" to ${askOf(event.task)} in all.`;
      case 'container.entered':
        return `User ${event.by} ran a command inside container ${event.container} on ${event.node}.`;
      case 'task.ready':
        return `Task "${event.task}" began to ask, since the tasks that it comes after had succeeded.`;
      case 'app.updated':
        return this.updated(event);
      case 'hold.placed':
        return async () => {
          const claimed = await this.sources.at(event.cause, 'preemption.accepted');
          return `${claimed ? 'That room' : 'Room'} on ${event.node} was held for task "${event.task}"${claimed ? '' : ', to gather as it came free'}.`;
        };
      case 'hold.ended':
        return `The hold of task "${event.task}" on ${event.node} ${holdEndings[event.reason]}.`;
      case 'limit.held':
        return `Task "${event.task}" began to keep ${event.resource} under ${limitNames[event.limit]} ${event.queue}, from the asks behind it.`;
      case 'limit.released':
        return `The hold of task "${event.task}" under a limit ${event.reason === 'stalled' ? 'lapsed, since nothing under that limit ended' : holdEndings[event.reason]}.`;
      case 'preemption.proposed':
        if (!event.observed || this.observed) return undefined;
        this.observed = true;
        return `Room would have been claimed for it, but preemption was only observing. ${describeReason(event)}`;
      case 'preemption.accepted':
        return () => describeVictims(this.sources, event.seq);
      case 'preemption.withdrawn':
        return `The claim at position ${event.cause} was given up.`;
      case 'retry.due':
        // An app's story tells the pause with the failure, which a container's leaves out.
        return this.focus && ((): Promise<string> => this.paused(event));
      case 'app.paused':
        return `So many of its containers had failed that it got no new ones for ${durationText(event.seconds * 1000)}.`;
      case 'app.resumed':
        return undefined;
      case 'app.ended':
        return this.ended(event);
      default:
        return ignoreEvent<NoSentenceOfItsOwn>(event.type);
    }
  }

  private async paused(event: Logged<'retry.due'>): Promise<string> {
    const failure = (await this.sources.at(event.cause, 'container.ended'))!;
    const pause = durationText(msOf(event) - msOf(failure));
    return `Index ${event.index} of task "${event.task}" paused for ${pause} before its retry, after container ${failure.container} failed.`;
  }

  private updated(event: Logged<'app.updated'>): string {
    const { queue, priority } = this.current;
    this.current = event;
    const changes = [
      event.queue === queue ? [] : `moved the app from ${queue} to ${event.queue}`,
      event.priority === priority ? [] : `changed the app's priority from ${priority} to ${event.priority}`,
      event.maxRuntime === undefined
        ? []
        : `set the maxRuntime of its containers to ${durationText(event.maxRuntime * 1000)}`,
    ];
    return `User ${event.by} ${listed(changes.flat())}.`;
  }

  private ended(event: Logged<'app.ended'>): string {
    const { by, state, message } = event;
    const asked = state === 'killed' ? 'killed the app' : `ended the app as ${state}`;
    const what =
      by === undefined ? `The app ${state === 'killed' ? 'was killed' : state}` : `User ${by} ${asked}`;
    return `${what}, ${durationText(msOf(event) - msOf(this.submitted))} after its submission${saying(message)}.`;
  }
}

function concerns(event: LoggedEvent, { grant, claim }: Focus): boolean {
  if ('container' in event) return grantPosition(event.container) === grant.seq;
  if (event.type === 'retry.due') return event.task === grant.task && event.index === grant.index;
  if (event.type === 'task.ready') return event.task === grant.task;
  if (event.type === 'task.waiting') return event.task === grant.task && event.seq < grant.seq;
  return event.type.startsWith('app.') || [grant.seq, grant.cause, grant.hold, claim].includes(event.seq);
}
