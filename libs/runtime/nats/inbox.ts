/** NATS does not check where a reply goes, so a request could make a service publish on any subject. */
export function isInbox(subject: string | undefined): boolean {
  return subject?.startsWith('_INBOX.') ?? false;
}
