import type { Draft } from '../draft';
import type { Findings } from '../findings';
import { readCapacity } from './capacity/read-capacity';
import type { Properties } from './properties';
import { readSite } from './site';
import { warnOfUnread } from './unread';

/** What Hadoop's properties say, with YARN's defaults for what they leave out. */
export function readHadoop(properties: Properties, findings: Findings): Draft {
  const places: Draft['places'] = new Map();
  const site = readSite(properties, places, findings);
  const { settings, root, known } = readCapacity(properties, site, findings);
  warnOfUnread(properties, known, findings);
  return { settings: { ...site.settings, ...settings }, places, root };
}
