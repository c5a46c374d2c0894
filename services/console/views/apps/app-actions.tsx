import type { ReactNode } from 'react';
import type { AppView } from '#contracts';
import { limits } from '#contracts/wire';
import { useAccess, useRights } from '../../data/rights';
import { Action, Actions } from '../../parts/action';
import { number } from '../../parts/format';
import type { Selection } from '../../parts/selection';
import { type Targets, kill, move, reprioritise, retime } from './change-actions';
import { rerun } from './rerun-actions';

/** For one app, or for those that are selected. Each action takes only those that the server allows it for. */
export function AppActions({ apps, onDone }: { apps: AppView[]; onDone?: () => void }): ReactNode {
  const { submit } = useRights();
  const access = useAccess({ apps: apps.slice(0, limits.checkedIds).map(({ id }) => id) });
  function targets(allowed: string[], ended: boolean): Targets {
    const ids = new Set(allowed);
    const taken = apps.filter(({ id, endedAt }) => ids.has(id) && (endedAt !== undefined) === ended);
    return { apps: taken, leftOut: apps.length - taken.length };
  }
  const [live, ended] = [targets(access.change, false), targets(access.rerun, true)];
  const checking = access.settled ? undefined : 'Checking what you may do…';
  const off =
    apps.length > limits.checkedIds ? `Select at most ${number(limits.checkedIds)} apps.` : checking;
  return (
    <Actions>
      {[kill(live), move(live, submit), reprioritise(live), retime(live)].map((action) => (
        <Action key={action.label} {...action} allowed={live.apps.length > 0} off={off} onDone={onDone} />
      ))}
      <Action {...rerun(ended, submit)} allowed={ended.apps.length > 0} off={off} onDone={onDone} />
    </Actions>
  );
}

/** It goes below the table, so that a first tick does not move the rows under the pointer. */
export function SelectedApps({ selection: { rows, clear } }: { selection: Selection<AppView> }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <div className="selected" role="group" aria-label="Selected apps">
      <strong>{number(rows.length)} selected</strong>
      <button className="plain" onClick={clear}>
        Clear
      </button>
      <AppActions apps={rows} onDone={clear} />
    </div>
  );
}
