import { nameRule, quote } from '#contracts/wire';
import type { DraftSettings } from '../draft';
import type { Place } from '../source';
import type { Findings } from '../validate/findings';
import { isName, partsOf } from './forms';
import type { Form, Properties, Property } from './properties';

const adminsName = 'yarn.admin.acl';
const groupsName = 'hadoop.user.group.static.mapping.overrides';

/** Hadoop allows names that no caller here can have, such as `host$`. Leaving them out grants nobody anything. */
export function isUsable(
  text: string,
  property: string,
  place: Place | undefined,
  findings: Findings,
): boolean {
  if (isName(text)) return true;
  findings.warn(
    place,
    `${property}: ${quote(text)} is left out, as no user or group here has such a name; ${nameRule}.`,
  );
  return false;
}

/** Users and groups with commas between them, as a native list of people. */
export function peopleOf(
  users: string,
  groups: string,
  { name, place }: Property,
  findings: Findings,
): string[] {
  // As in YARN, * is everyone only where it stands for all the users or all the groups.
  if ([users, groups].some((list) => list.trim() === '*')) return ['*'];
  const usable = (text: string): boolean => isUsable(text, name, place, findings);
  const people = [
    ...partsOf(users).filter(usable),
    ...partsOf(groups)
      .filter(usable)
      .map((group) => `@${group}`),
  ];
  return [...new Set(people)];
}

/** An ACL is users, a space, then groups: a leading space means groups alone. */
export function readAcl(acl: Property, findings: Findings): string[] {
  const [users = '', ...rest] = acl.value.split(' ');
  const groups = rest.join(' ');
  if (/(,|^\s+)$/.test(users) && /[^\s*]/.test(groups)) {
    findings.warn(
      acl.place,
      `${acl.name}: as in YARN, all after the first space are groups: ${quote(groups.trim())}. If they are users, remove the spaces.`,
    );
  }
  return peopleOf(users, groups, acl, findings);
}

export function readAdmins(properties: Properties, findings: Findings): string[] {
  const acl = properties.untrimmed(adminsName);
  if (!acl) return [];
  const people = readAcl(acl, findings);
  if (people.includes('*')) {
    findings.warn(
      acl.place,
      `${adminsName}: * does not make everyone an admin here; name the users and groups.`,
    );
  }
  return people.filter((entry) => entry !== '*');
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
export function readGroups(
  properties: Properties,
  findings: Findings,
): Pick<DraftSettings, 'groups' | 'primaryGroups'> {
  const usable = (text: string): boolean =>
    isUsable(text, groupsName, properties.placeOf(groupsName), findings);
  const members = new Map<string, string[]>();
  const primaries = new Map<string, string>();
  for (const [user, written] of properties.read(groupsName, groupsByUser) ?? []) {
    if (!usable(user)) continue;
    const groups = written.filter(usable);
    if (groups.length > 1) primaries.set(user, groups[0]!);
    for (const group of groups) {
      const known = members.get(group);
      if (known) known.push(user);
      else members.set(group, [user]);
    }
  }
  return { groups: Object.fromEntries(members), primaryGroups: Object.fromEntries(primaries) };
}
