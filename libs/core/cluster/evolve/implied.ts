import type { RulesChanged } from '#contracts';
import { isSameJson } from '#core/collections/same-json';
import { addTo } from '#core/resources/vector';
import { addPending } from '../accounts';
import type { Cluster } from '../cluster';
import type { Task } from '../entities';
import { oneAccountRules, rulesAt } from '../rules';
import { hasEnded } from '../tasks';
import { impossible } from './impossible';
import { countAsked } from './owners';

function countAsk(task: Task, sign: 1 | -1): void {
  const { app, account, shape, pending } = task;
  addPending(account!, shape.vector, pending * sign);
  countAsked(task, sign);
  if (task !== app.master || app.gate || hasEnded(app)) return;
  addTo(account!.admittedMasters, shape.vector, sign);
  addTo(account!.leaf.admittedMasters, shape.vector, sign);
}

/** Call after a node has changed. If the cluster's card sizes have, works out again what each ask implies. */
export function updateCardSizes(state: Cluster): void {
  if (rulesAt(state, state.seq) < oneAccountRules) return;
  const sizes = state.cardCount.sizes();
  if (isSameJson(Object.fromEntries(sizes), Object.fromEntries(state.cardSizes))) return;
  state.setCardSizes(sizes);
  for (const { tasks } of state.apps.values()) {
    for (const task of tasks) {
      if (!task.account || task.shape.devices.length === 0) continue;
      countAsk(task, -1);
      task.shape = state.shapeOf(task.record.resources, task.record.devices);
      countAsk(task, 1);
    }
  }
  for (const watcher of state.watchers) watcher.configured?.('shapes');
}

export function rulesChanged(state: Cluster, { version }: RulesChanged): void {
  if (version <= rulesAt(state, state.seq)) impossible(state, `the rules are at version ${version} or later`);
  state.ruleChanges.push({ seq: state.seq, version });
  updateCardSizes(state);
}
