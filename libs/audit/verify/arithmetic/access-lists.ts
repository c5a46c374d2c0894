import type { Configuration } from '#contracts';

/** Reads the lists of people in one configuration. */
export class AccessLists {
  private readonly memberships = new Map<string, string[]>();

  constructor(private readonly config: Configuration) {
    for (const [group, members] of Object.entries(config.groups)) {
      for (const user of members) {
        const known = this.memberships.get(user);
        if (known) known.push(group);
        else this.memberships.set(user, [group]);
      }
    }
  }

  /** The primary group comes first. It counts for mappings even if it does not list the user. */
  groupsOf(user: string): string[] {
    const listed = this.memberships.get(user) ?? [];
    if (!Object.hasOwn(this.config.primaryGroups, user)) return listed;
    const primary = this.config.primaryGroups[user]!;
    return [primary, ...listed.filter((group) => group !== primary)];
  }

  has(list: string[] | undefined, user: string): boolean {
    if (!list?.length) return false;
    if (list.includes('*') || (!user.startsWith('@') && list.includes(user))) return true;
    return this.memberships.get(user)?.some((group) => list.includes(`@${group}`)) ?? false;
  }

  isAdmin(user: string): boolean {
    return user === 'admin' || this.has(this.config.admins, user);
  }
}
