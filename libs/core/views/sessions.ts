import type { ContainerView } from '#contracts';
import { Refusal, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import { findContainer } from '#core/cluster/lookup';
import { isAdmin } from '#core/cluster/people';
import { containerView } from './containers';

/**
 * The container whose sessions a user asks for. A session acts as the job's account, so administering its queue is not
 * enough. The input of the container's own command is its owner's alone, since typing into it is not logged.
 */
export function containerForSession(
  state: Cluster,
  user: string,
  id: string,
  isExec: boolean,
): ContainerView {
  const found = findContainer(state, id);
  if (!found) throw new Refusal('not-found', `There is no running container ${quote(id)}.`);
  const container = containerView(state, found);
  if (container.user !== user && !(isExec && isAdmin(state, user))) {
    const who = isExec ? "and the cluster's admins may run a command in it" : 'may attach to its command';
    throw new Refusal(
      'forbidden',
      `Container ${quote(id)} belongs to ${quote(container.user)}; only they ${who}.`,
    );
  }
  const { command, features } = found.task.record;
  if (!command) throw new Refusal('conflict', `Container ${quote(id)} is a lease, which runs no command.`);
  if (!isExec && !features?.some((feature) => feature === 'stdin' || feature === 'terminal'))
    throw new Refusal(
      'conflict',
      `The task of ${quote(id)} has neither stdin nor a terminal; name a session.`,
    );
  const offered = state.nodes.get(container.node)?.description.features;
  if (container.state !== 'ended' && !offered?.includes(isExec ? 'exec' : 'stdin')) {
    throw new Refusal(
      'conflict',
      `Node ${quote(container.node)} has no interactive sessions: that takes a newer "allot agent", on Linux.`,
    );
  }
  return container;
}

export function containerToEnter(state: Cluster, user: string, id: string): ContainerView {
  const container = containerForSession(state, user, id, true);
  if (container.state === 'running') return container;
  throw new Refusal('conflict', `Container ${quote(id)} no longer runs; exec needs one that does.`);
}
