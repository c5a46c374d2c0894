import { type Event, builtInConfiguration } from '#contracts';
import { diffConfigurations } from '#core/queues/diff';

/** Gives hand-written events the `version`, `changes` and `configVersion` that the services would have written. */
export function withTrueVersions(events: object[]): object[] {
  let [before, version] = [builtInConfiguration, 0];
  return (events as Event[]).map((event) => {
    if (/^(app\.(submitted|updated)|reservation\.(created|updated))$/.test(event.type))
      return { ...event, configVersion: version };
    if (event.type !== 'config.applied') return event;
    const changes = diffConfigurations(before, event.config);
    before = event.config;
    return { ...event, version: ++version, changes };
  });
}
