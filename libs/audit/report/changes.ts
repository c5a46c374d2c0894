import type { Configuration, Event } from '#contracts';
import type { Cluster } from '#core/cluster/cluster';
import { diffConfigurations } from '#core/queues/diff';
import { clipped, durationText } from '../history/stories/wording';
import { Listing } from './listing';

const maxVersions = 60;
const maxKeysPerVersion = 12;
const maxRows = 200;
const longestValue = 160;

interface Entry {
  seq: number;
  atMs: number;
  by: string | undefined;
}

export interface VersionRow extends Entry {
  version: number;
  comment: string | undefined;
  keys: Listing<{ key: string; from: string | undefined; to: string | undefined }>;
}

export interface ActRow extends Entry {
  what: string;
}

function valueText(value: unknown): string | undefined {
  if (value === null) return undefined;
  return clipped(typeof value === 'string' ? value : JSON.stringify(value), longestValue);
}

/** What bears on how far the log itself can be taken at its word. */
function logChangeOf(event: Event): string | undefined {
  if (event.type === 'log.restored')
    return `The log was restored from an earlier state${event.lostThrough === undefined ? '' : `; events through position ${event.lostThrough} were lost`}.`;
  if (event.type === 'clock.set')
    return `The log's time was set ${event.byMs < 0 ? 'back' : 'forward'} by ${durationText(Math.abs(event.byMs))}. The charts are unreliable around it.`;
  if (event.type === 'rules.changed')
    return `The scheduler began to decide by version ${event.version} of its rules.`;
  return event.type === 'app.erased'
    ? `The command, environment and data of app ${event.app} were erased.`
    : undefined;
}

/** A period's changes of configuration, of credentials and of the log itself. */
export class Changes {
  readonly versions = new Listing<VersionRow>(maxVersions);
  readonly credentials = new Listing<ActRow>(maxRows);
  readonly log = new Listing<ActRow>(maxRows);
  /** These count the changes that are not listed too. */
  readonly versionsByAuthor = new Map<string, number>();
  readonly credentialsByAuthor = new Map<string, number>();
  readonly versionAtStart: number;
  private config: Configuration;

  constructor(private readonly state: Cluster) {
    [this.versionAtStart, this.config] = [state.configVersion, state.config];
  }

  /** Call just after the state has evolved by the event. */
  note(event: Event): void {
    const { seq, atMs, config } = this.state;
    if (event.type === 'config.applied') {
      const { by, version, comment } = event;
      this.versions.add(() => ({ seq, atMs, by, version, comment, keys: this.keysChangedBy(config) }));
      this.versionsByAuthor.set(by, (this.versionsByAuthor.get(by) ?? 0) + 1);
      this.config = config;
    } else if (event.type === 'credential.issued' || event.type === 'credential.revoked') {
      const { by, kind, name } = event;
      const what = `${event.type === 'credential.issued' ? 'Issued to' : 'Revoked from'} ${kind} ${name}`;
      this.credentials.add(() => ({ seq, atMs, by, what }));
      this.credentialsByAuthor.set(by, (this.credentialsByAuthor.get(by) ?? 0) + 1);
    } else {
      const what = logChangeOf(event);
      if (what) this.log.add(() => ({ seq, atMs, by: 'by' in event ? event.by : undefined, what }));
    }
  }

  /** Worked out from the configurations: the event's own list of changes is only its writer's word. */
  private keysChangedBy(config: Configuration): VersionRow['keys'] {
    const keys: VersionRow['keys'] = new Listing(maxKeysPerVersion);
    for (const { key, from, to } of diffConfigurations(this.config, config))
      keys.add(() => ({ key, from: valueText(from), to: valueText(to) }));
    return keys;
  }
}
