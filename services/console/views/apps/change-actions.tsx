import type { ReactNode } from 'react';
import type { AppView, Request } from '#contracts';
import { call } from '../../data/api';
import type { Step } from '../../data/steps';
import type { ActionProps, Plan } from '../../parts/action';
import { type Field, wholeNumberIn } from '../../parts/action-fields';
import { Table } from '../../parts/details';
import { counted, number, shortQueue } from '../../parts/format';

export interface Targets {
  apps: AppView[];
  /** How many more are selected. */
  leftOut: number;
}

export type AppAction = Omit<ActionProps, 'allowed'>;

export const nameOf = ({ apps }: Targets): string =>
  apps.length === 1 ? apps[0]!.id : counted(apps.length, 'app');

export const runtimeField: Field = {
  name: 'maxRuntime',
  label: 'Time limit',
  hint: "Such as 90m or 2d, from each container's start",
};

/** A bare number is easily taken for minutes. */
export const runtimeText = (typed: string): string => (Number(typed) ? `${typed} seconds` : typed);

/** Names every app that an action takes, with its owner, since an admin's may be anybody's. */
export function Affected(props: { targets: Targets; why?: string; children: ReactNode }): ReactNode {
  const { targets, why = 'ended, or not yours to change', children } = props;
  return (
    <>
      <p>{children}</p>
      <div className="bounded" role="group" aria-label="Apps affected" tabIndex={0}>
        <Table
          head={['App', 'User', 'Queue', 'Priority', 'Running']}
          rows={targets.apps.map(({ id, name, user, queue, priority, running }) => [
            name === id ? id : `${name} (${id})`,
            user,
            shortQueue(queue),
            priority,
            number(running),
          ])}
        />
      </div>
      {targets.leftOut > 0 && (
        <p className="muted">
          Left out: {counted(targets.leftOut, 'selected app')} ({why}).
        </p>
      )}
    </>
  );
}

export function kill(targets: Targets): AppAction {
  return {
    label: 'Kill',
    title: `Kill ${nameOf(targets)}`,
    danger: true,
    fields: [{ name: 'message', label: 'Message', hint: 'Optional. It stays with the app, and in the log' }],
    plan: ({ message }) => ({
      says: (
        <Affected targets={targets}>
          This ends {nameOf(targets)} for good, and stops{' '}
          {counted(
            targets.apps.reduce((sum, { running }) => sum + running, 0),
            'running container',
          )}
          . Apps that depend on a killed one fail.
        </Affected>
      ),
      // Those that wait come first, so that none of them starts in the room of one that was just killed.
      steps: targets.apps
        .toSorted((a, b) => a.running - b.running)
        .map(({ id }) => ({
          target: id,
          async run(signal): ReturnType<Step['run']> {
            const { app, warnings } = await call('app.kill', { id, message }, signal);
            return { text: app.state === 'killed' ? `${id} is killed.` : `${id} was not killed.`, warnings };
          },
        })),
    }),
  };
}

function updates({ apps }: Targets, change: Omit<Request<'app.update'>, 'id'>): Step[] {
  const { maxRuntime } = change;
  const limit =
    maxRuntime === undefined ? '' : ` Each container may run for ${runtimeText(String(maxRuntime))}.`;
  return apps.map(({ id }) => ({
    target: id,
    async run(signal): ReturnType<Step['run']> {
      const { app, warnings } = await call('app.update', { id, ...change }, signal);
      return { text: `${id} is in ${app.queue}, with priority ${app.priority}.${limit}`, warnings };
    },
  }));
}

export function move(targets: Targets, queues: string[]): AppAction {
  return {
    label: 'Move',
    title: `Move ${nameOf(targets)}`,
    fields: [
      { name: 'queue', label: 'Queue', required: true, suggestions: queues },
      { ...runtimeField, hint: 'Only if the new queue wants a shorter one' },
    ],
    plan: ({ queue, maxRuntime }) => ({
      says: (
        <Affected targets={targets}>
          This moves {nameOf(targets)} to {queue ?? 'the queue that you name'}. Running containers go on, and
          count toward that queue.
          {maxRuntime && ` Each is stopped ${runtimeText(maxRuntime)} after its start.`}
        </Affected>
      ),
      steps: queue ? updates(targets, { queue, maxRuntime }) : [],
    }),
  };
}

export function reprioritise(targets: Targets): AppAction {
  return {
    label: 'Set priority',
    title: `Set the priority of ${nameOf(targets)}`,
    fields: [
      { name: 'priority', label: 'Priority', hint: 'Higher goes first within a queue', required: true },
    ],
    plan(values): Plan {
      const priority = wholeNumberIn(values, 'priority');
      return {
        says: (
          <Affected targets={targets}>
            This gives {nameOf(targets)} {priority === undefined ? 'a new priority' : `priority ${priority}`}.
          </Affected>
        ),
        steps: priority === undefined ? [] : updates(targets, { priority }),
      };
    },
  };
}

export function retime(targets: Targets): AppAction {
  return {
    label: 'Set time limit',
    title: `Set the time limit of ${nameOf(targets)}`,
    fields: [{ ...runtimeField, required: true }],
    plan: ({ maxRuntime }) => ({
      says: (
        <Affected targets={targets}>
          Each container of {nameOf(targets)}, running or yet to start, is stopped{' '}
          {maxRuntime ? runtimeText(maxRuntime) : 'that long'} after its start. This replaces the limit that
          it has.
        </Affected>
      ),
      steps: maxRuntime ? updates(targets, { maxRuntime }) : [],
    }),
  };
}
