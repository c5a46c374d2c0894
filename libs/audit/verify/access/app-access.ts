import type { AppEnded, AppSubmitted, AppUpdated, EventOf, TaskSet } from '#contracts';
import type { InForce } from '../arithmetic/in-force';
import type { AuditedApp } from '../grants/entries';
import type { Ledger } from '../grants/ledger';
import { type Owned, isStopped, mayChangeApp, mayRunIn, maySubmit } from './rights';

/** An app can be erased long after its end. The owners of at least this many ended apps are kept for that. */
const endedAppsKept = 100_000;

const noSuchApp = 'there was no such live app';

const ownerOf = ({ user, queues }: AuditedApp): Owned => ({ user, queue: queues.at(-1)! });

/** Who submitted, changed and ended the apps, and released their containers. */
export class AppAccess {
  private lately = new Map<string, Owned>();
  private earlier: Map<string, Owned> | undefined;

  constructor(
    private readonly now: InForce,
    private readonly ledger: Ledger,
  ) {}

  submit({ by, queue }: AppSubmitted, booking: Owned | undefined): string | undefined {
    if (booking && !mayRunIn(this.now, by, booking))
      return `${by} could not use a reservation of ${booking.user}`;
    return this.entryBreach(by, queue);
  }

  update({ app: id, by, queue }: AppUpdated): string | undefined {
    const app = this.live(id);
    if (!app) return noSuchApp;
    const owner = ownerOf(app);
    return this.ownerBreach(by, owner) ?? (queue === owner.queue ? undefined : this.entryBreach(by, queue));
  }

  setTask({ app: id, by, task }: TaskSet): string | undefined {
    const app = this.live(id);
    if (!app) return noSuchApp;
    const addsCommands = task.command && task.count > (app.tasks.get(task.name)?.record.count ?? -1);
    // The first release, whose logs are under rules 1, let administrators add them too.
    if (addsCommands && by !== app.user && this.now.rulesVersion > 1)
      return `${by} added commands, which run as ${app.user}`;
    return this.ownerBreach(by, ownerOf(app));
  }

  end({ app: id, by }: AppEnded): string | undefined {
    const app = this.live(id);
    if (!app) return noSuchApp;
    if (this.lately.size === endedAppsKept)
      [this.earlier, this.lately] = [this.lately, new Map<string, Owned>()];
    const owner = ownerOf(app);
    this.lately.set(id, owner);
    return by === undefined ? undefined : this.ownerBreach(by, owner);
  }

  erase({ app: id, by, user }: EventOf<'app.erased'>): string | undefined {
    const app = this.lately.get(id) ?? this.earlier?.get(id);
    if (app && user !== undefined && user !== app.user) return `the app belonged to ${app.user}, not ${user}`;
    if (app) return this.ownerBreach(by, app);
    return this.earlier && !this.live(id) ? undefined : 'no such app had ended';
  }

  enter({ container: id, app, by }: EventOf<'container.entered'>): string | undefined {
    const container = this.ledger.container(id);
    if (!container || container.app !== this.ledger.apps.get(app))
      return 'the app had no such live container';
    const { user } = container.app;
    return by === user || this.now.people.isAdmin(by)
      ? undefined
      : `${by} could not enter a container of ${user}`;
  }

  /** Every other stop or end of a container is for the audit of ends. */
  release(event: EventOf<'container.stopping' | 'container.ended'>): string | undefined {
    if (event.reason !== 'released' || event.by === undefined) return undefined;
    const container = this.ledger.container(event.container);
    return container && !container.stoppedAs ? this.ownerBreach(event.by, ownerOf(container.app)) : undefined;
  }

  private live(id: string): AuditedApp | undefined {
    const app = this.ledger.apps.get(id);
    return app?.ended ? undefined : app;
  }

  private ownerBreach(by: string, app: Owned): string | undefined {
    return mayChangeApp(this.now, by, app)
      ? undefined
      : `${by} could not change an app of ${app.user} in ${app.queue}`;
  }

  private entryBreach(by: string, queue: string): string | undefined {
    if (isStopped(this.now, queue)) return `${queue} was stopped`;
    return maySubmit(this.now, by, queue) ? undefined : `${by} could not submit to ${queue}`;
  }
}
