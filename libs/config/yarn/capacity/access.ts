import type { PriorityGrant } from '#contracts';
import { quote } from '#contracts/wire';
import type { QueueDraft } from '../../draft';
import { priority } from '../forms';
import { peopleOf, readAcl } from '../users';
import type { QueueProperties } from './queue-properties';

const [submitKey, administerKey, priorityKey] = [
  'acl_submit_applications',
  'acl_administer_queue',
  'acl_application_max_priority',
];

function readPriorityAcl(queue: QueueProperties): PriorityGrant[] | undefined {
  const acl = queue.untrimmed(priorityKey);
  if (!acl || /^[\s,*]*$/.test(acl.value)) return undefined;
  const grants: PriorityGrant[] = [];
  const rest = acl.value.replace(/\[([^[\]]*)\]/g, (whole, inside: string) => {
    const pairs = inside
      .trim()
      .split(/\s+/)
      .map((pair) => pair.split('='));
    const {
      user = '',
      group = '',
      max_priority = '',
      default_priority = '0',
      ...others
    } = Object.fromEntries(pairs) as Record<string, string | undefined>;
    const [max, standard] = [priority.parse(max_priority), priority.parse(default_priority)];
    if (max === undefined || standard === undefined || Object.keys(others).length > 0) return whole;
    const who = peopleOf(user, group, acl, queue.context.findings);
    const highest = Math.min(max, queue.context.site.settings.maxPriority ?? 0);
    grants.push({ who, max: highest, default: Math.max(0, Math.min(standard, highest)) });
    return '';
  });
  if (!/[^\s,]/.test(rest)) return grants;
  queue.problem(
    priorityKey,
    `${priorityKey} has ${quote(rest.trim())}; it must be groups such as [user=ann,bob group=ops max_priority=5 default_priority=2].`,
  );
  return undefined;
}

/** Reads the ACLs of every queue, and gives each kind of warning once. */
export class Access {
  private readonly warned = new Set<string>();

  /** `open` says that a queue above lets everyone submit. */
  read(queue: QueueProperties, leaf: boolean, open: boolean): QueueDraft['settings'] {
    if (!queue.context.site.aclsEnabled) {
      const limiting = [submitKey, administerKey, priorityKey].filter(
        (key) => (queue.ignore(key)?.value.trim() ?? '*') !== '*',
      );
      if (limiting[0])
        this.once(
          'off',
          queue,
          limiting[0],
          'has no effect, nor has any other ACL, until yarn.acl.enable is true; pass the yarn-site.xml that sets it.',
        );
      return {};
    }
    const [submit, administer] = [submitKey, administerKey].map((key) => {
      const acl = queue.untrimmed(key);
      return acl && readAcl(acl, queue.context.findings);
    });
    if (open && submit && !submit.includes('*'))
      this.once(
        'void',
        queue,
        submitKey,
        `keeps nobody out, as a queue above lets everyone submit; set root's ${submitKey} to a single space, since its default is *.`,
      );
    if (queue.path === 'root' && submit && !submit.includes('*') && !administer)
      queue.warn(
        submitKey,
        `${submitKey} is enforced here, though in YARN everyone could still submit, as root's ${administerKey} defaults to *; set that as well.`,
      );
    else if (queue.path === 'root' && !administer)
      queue.warn(
        administerKey,
        `${administerKey} is not set, so only admins and owners may kill or move apps, where YARN lets everyone; set it to say who may.`,
      );
    const priorityAcl = leaf ? readPriorityAcl(queue) : undefined;
    return {
      ...(queue.path === 'root' ? { submit: submit ?? ['*'] } : submit?.length && { submit }),
      ...(administer?.length && { administer }),
      ...(priorityAcl?.length && { priorityAcl }),
    };
  }

  private once(kind: string, queue: QueueProperties, key: string, message: string): void {
    if (!this.warned.has(kind)) queue.warn(key, `${key} ${message}`);
    this.warned.add(kind);
  }
}
