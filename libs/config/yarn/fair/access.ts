import type { QueueTemplate } from '#contracts';
import { readAcl } from '../users';
import type { Section } from './section';

const [submitName, administerName] = ['aclSubmitApps', 'aclAdministerApps'];

export function readAclElement(queue: Section, path: string, name: string): string[] | undefined {
  const element = queue.last(name);
  if (!element) return undefined;
  if (element.text === '')
    queue.warn(element, `<${name}> is empty; YARN would refuse that, so write a single space for nobody.`);
  const acl = {
    name: `queue ${path}: <${name}>`,
    value: element.text,
    final: false,
    place: queue.placeOf(element)!,
  };
  return readAcl(acl, queue.context.findings);
}

/** FairScheduler checks these whatever yarn.acl.enable says. `open` says that a queue above lets everyone submit. */
export function readAccess(
  queue: Section,
  path: string,
  open: boolean,
): Pick<QueueTemplate, 'submit' | 'administer'> {
  const [submit, administer] = [submitName, administerName].map((name) => readAclElement(queue, path, name));
  const restricts = submit && !submit.includes('*');
  if (restricts && open)
    queue.warn(
      queue.last(submitName),
      `<${submitName}> keeps nobody out, as a queue above lets everyone submit; set root's to a single space, since its default is *.`,
    );
  if (path !== 'root') return { submit: submit?.length ? submit : undefined, administer };
  if (restricts && !administer)
    queue.warn(
      queue.last(submitName),
      `<${submitName}> is enforced here, though in YARN everyone could still submit, as root's <${administerName}> defaults to *; set that as well.`,
    );
  else if (!administer && queue.context.site.aclsEnabled)
    queue.warn(
      undefined,
      `<${administerName}> is not set, so only admins and owners may kill or move apps, where YARN lets everyone; set it to say who may.`,
    );
  return { submit: submit ?? ['*'], administer };
}
