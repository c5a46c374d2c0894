import type { Body, WrittenReport } from '#contracts';

const waitMs = 1000;
const keepMs = 60_000;

/**
 * A report verifies the whole log, which can take longer than any caller waits. So it is written in the background,
 * and those who repeat its request share it.
 */
export class ReportJobs {
  private readonly jobs = new Map<string, Promise<WrittenReport>>();

  constructor(private readonly write: (body: Body<'audit.report'>, user: string) => Promise<WrittenReport>) {}

  /** Undefined while it is being written. */
  async ask(body: Body<'audit.report'>, user: string): Promise<WrittenReport | undefined> {
    const key = JSON.stringify([user, body]);
    const job = this.jobs.get(key) ?? this.start(key, this.write(body, user));
    let timer: NodeJS.Timeout | undefined;
    try {
      return await Promise.race([job, new Promise<undefined>((give) => (timer = setTimeout(give, waitMs)))]);
    } catch (error) {
      // Its cause may pass, so a caller who has been told of it starts anew.
      this.forget(key, job);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private start(key: string, job: Promise<WrittenReport>): Promise<WrittenReport> {
    const forgetLater = (): void => void setTimeout(() => this.forget(key, job), keepMs).unref();
    job.then(forgetLater, forgetLater);
    this.jobs.set(key, job);
    return job;
  }

  private forget(key: string, job: Promise<WrittenReport>): void {
    if (this.jobs.get(key) === job) this.jobs.delete(key);
  }
}
