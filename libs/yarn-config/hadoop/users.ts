import { name } from '#lib/contracts';
import { nameRule, quote } from '#lib/wire';
import type { Findings } from '../findings';
import type { Place } from '../source';
import { partsOf } from './forms';
import type { Form, Properties } from './properties';

const adminsName = 'yarn.admin.acl';
const groupsName = 'hadoop.user.group.static.mapping.overrides';

/** Hadoop allows names that no caller here can have, such as `host$`. Leaving them out grants nobody anything. */
function isUsable(text: string, property: string, place: Place | undefined, findings: Findings): boolean {
  if (name.safeParse(text).success && text !== '__proto__') return true;
  findings.warn(
    place,
    `${property}: ${quote(text)} is left out, as no user or group here has such a name; ${nameRule}.`,
  );
  return false;
}

/** An ACL is users, a space, then groups: a leading space means groups alone. */
export function readAdmins(properties: Properties, findings: Findings): string[] {
  const acl = properties.untrimmed(adminsName);
  if (!acl) return [];
  const [users = '', ...groups] = acl.value.split(' ');
  const entries = [...partsOf(users), ...partsOf(groups.join(' ')).map((group) => `@${group}`)];
  return entries.filter((entry) => {
    if (entry !== '*' && entry !== '@*') return isUsable(entry, adminsName, acl.place, findings);
    findings.warn(
      acl.place,
      `${adminsName}: * does not make everyone an admin here; name the users and groups.`,
    );
    return false;
  });
}

const groupsByUser: Form<Map<string, string[]>> = {
  expected: 'a list such as ann=staff,ops;bob=staff',
  parse: (text) => {
    const entries = partsOf(text, ';').map((entry) => entry.split('='));
    if (entries.some((parts) => parts.length > 2 || !parts[0])) return undefined;
    return new Map(entries.map(([user = '', groups = '']) => [user.trim(), partsOf(groups)]));
  },
};

/** Hadoop lists the groups of each user, and the native model the members of each group. */
export function readGroups(properties: Properties, findings: Findings): Record<string, string[]> {
  const usable = (text: string): boolean =>
    isUsable(text, groupsName, properties.placeOf(groupsName), findings);
  const members = new Map<string, string[]>();
  for (const [user, groups] of properties.read(groupsName, groupsByUser) ?? []) {
    if (!usable(user)) continue;
    for (const group of groups.filter(usable)) {
      const known = members.get(group);
      if (known) known.push(user);
      else members.set(group, [user]);
    }
  }
  return Object.fromEntries(members);
}
