import {
  type ConfigApplied,
  type Configuration,
  builtInConfiguration,
  upcastConfiguration,
} from '#contracts';
import { AccessLists } from './access-lists';
import { KnownQueues } from './known-queues';

/** The configuration, the queues and the version of the rules at one position of a log. */
export class InForce {
  config: Configuration = builtInConfiguration;
  configVersion = 0;
  rulesVersion = 1;
  people = new AccessLists(builtInConfiguration);
  readonly queues = new KnownQueues(builtInConfiguration);

  configure({ config, version }: ConfigApplied): void {
    this.config = upcastConfiguration(config);
    this.configVersion = version;
    this.people = new AccessLists(this.config);
    this.queues.configure(this.config);
  }
}
