import { join } from 'node:path';
import type { StartOrder } from '#contracts';
import { Refusal } from '#contracts/wire';
import { keyOf } from '../decisions/job-table';
import type { Findings } from '../decisions/outcome';
import { isKey } from '../folder/work-folder';
import type { RunnerContext } from '../job-runner';
import type { Cgroups } from '../limits/cgroups';
import { Accounts } from './accounts';
import { cannotStart } from './failure';
import { headerOf, startRequestOf } from './launch-request';
import type { MonitorPool } from './monitor-pool';
import { isPortTaken } from './port';
import { Views } from './views';

/** Turns an order to start into a request to a monitor: it finds the account, and prepares the job's limits. */
export class Launcher {
  private readonly accounts: Accounts;
  private readonly views: Views;

  constructor(
    private readonly context: RunnerContext,
    private readonly pool: MonitorPool,
    private readonly cgroups: Cgroups | undefined,
  ) {
    this.accounts = new Accounts(context.settings.accounts);
    this.views = new Views(join(context.folder.path, 'accounts'));
  }

  /** Gives why the job cannot start, or nothing once it is on its way to a monitor. */
  async launch(order: StartOrder): Promise<Findings['notStarted']> {
    const { settings, folder, machine, clock } = this.context;
    try {
      if (!isKey(keyOf(order))) throw new Refusal('invalid', "its id is not a container's");
      if (order.port !== undefined && (await isPortTaken(order.port)))
        return { error: `Its gang's port ${order.port} is in use here.`, byNode: true, onlyThisJob: true };
      const account = await this.accounts.of(order.user, order.uid);
      const header = {
        ...headerOf(order, account.name, clock.now()),
        uid: account.ids && account.ids.uid >>> 0,
      };
      const { visible: visibleGpus, hidden } = machine.gpuAccess(header.gpus);
      const view = this.pool.hasNamespaces ? this.views.of(account, hidden) : undefined;
      const cgroup = this.cgroups?.create(header);
      this.pool.start(
        header.key,
        startRequestOf({ order, header, account, folder, view, cgroup, visibleGpus, settings }),
      );
      return undefined;
    } catch (error) {
      const { message } = error as Error;
      if (error instanceof Refusal)
        return { error: cannotStart(order.command[0]!, settings.node, message), byNode: false };
      this.context.logger.error({ err: error, id: order.id }, 'A launch could not be prepared');
      return { error: `It cannot prepare a job: ${message.slice(0, 300)}`, byNode: true };
    }
  }

  /** Call when the agent's folder has been made anew. */
  reset(): void {
    this.views.reset();
  }
}
