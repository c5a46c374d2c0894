import { type RerunChanges, isInteractive, rerunOf } from '#config/requests/rerun';
import type { Request } from '#contracts';
import { type Reply, call } from '../../data/api';
import type { Step } from '../../data/steps';
import type { Plan } from '../../parts/action';
import { type Field, wholeNumberIn } from '../../parts/action-fields';
import { Open } from '../../parts/link';
import { Affected, type AppAction, type Targets, nameOf, runtimeField, runtimeText } from './change-actions';

function rerunStep(asked: Request<'app.spec'>, changes: RerunChanges): Step {
  // Kept, since only the same body under the same id counts as a repeat.
  let earlier: Reply<'app.spec'> | undefined;
  return {
    target: asked.id,
    async run(signal): ReturnType<Step['run']> {
      earlier ??= await call('app.spec', asked, signal);
      if (isInteractive(earlier.spec))
        throw new Error(`${asked.id} is interactive, and needs a terminal: run "allot rerun ${asked.id}".`);
      const { app, warnings = [] } = await call('app.submit', rerunOf(earlier.spec, changes), signal);
      return {
        text: (
          <>
            {asked.id} is submitted again as <Open view="apps" id={app.id} />, in {app.queue}.
          </>
        ),
        warnings: [...(earlier.warnings ?? []), ...warnings],
      };
    },
  };
}

function fieldsFor({ apps }: Targets, queues: string[]): Field[] {
  const box = (name: string, label: string, applies: boolean): Field[] =>
    applies ? [{ name, label, checkbox: true }] : [];
  return [
    { name: 'queue', label: 'Queue', hint: 'Empty: as before', suggestions: queues },
    { name: 'priority', label: 'Priority', hint: 'Empty: as before' },
    { ...runtimeField, hint: 'Such as 90m. Empty: as before' },
    ...box(
      'failed',
      'Only the indexes that did not succeed',
      apps.some(({ state }) => state !== 'succeeded'),
    ),
    ...box(
      'noAfter',
      'Without waiting for other apps (--no-after)',
      apps.some(({ after }) => after),
    ),
    ...box(
      'noReservation',
      'Outside any reservation',
      apps.some(({ reservation }) => reservation),
    ),
  ];
}

/** Only an app's owner gets its commands from the server, so they never run as anybody else. */
export function rerun(targets: Targets, queues: string[]): AppAction {
  return {
    label: 'Rerun',
    title: `Rerun ${nameOf(targets)}`,
    fields: fieldsFor(targets, queues),
    plan(values, key): Plan {
      const { queue, maxRuntime, failed, noAfter, noReservation } = values;
      const priority = wholeNumberIn(values, 'priority');
      const changes = {
        queue,
        priority,
        maxRuntime,
        reservation: noReservation ? (false as const) : undefined,
      };
      const asked = { failed: failed !== undefined, after: noAfter ? [] : undefined };
      const isOne = targets.apps.length === 1;
      return {
        says: (
          <Affected targets={targets} why="not ended, or not your own">
            This submits {failed ? 'what did not succeed of' : 'all of'} {nameOf(targets)} again in your name,
            as {isOne ? `the new app app-${key}` : `new apps whose ids start with app-${key}`}
            {queue && `, in ${queue}`}
            {priority !== undefined && `, with priority ${priority}`}
            {maxRuntime && `, with a time limit of ${runtimeText(maxRuntime)}`}.
          </Affected>
        ),
        steps: targets.apps.map(({ id }, place) =>
          rerunStep({ id, ...asked }, { ...changes, id: isOne ? `app-${key}` : `app-${key}-${place + 1}` }),
        ),
      };
    },
  };
}
