import { Refusal } from '#contracts/wire';
import type { DemoCluster } from './demo-cluster';
import { DemoNarrator } from './narrator';
import { type DemoJob, demoPath, jobs, smallJobs, submissionOf, wholeNode } from './workload';

const lookEveryMs = 500;
const readingMs = 3000;
/** The default grace of 15 s, and time to see the warning come. */
const noticeMs = 18_000;
const timeoutMs = 30_000;
const bookedMs = 600_000;
const smallJobEveryMs = 8000;
const smallJobsAtOnce = 5;

/** What the teams do. Whatever comes of it is up to the scheduler. */
export class DemoScript {
  private constructor(
    private readonly cluster: DemoCluster,
    private readonly say: (line: string) => void,
    private readonly narrator: DemoNarrator,
  ) {}

  static async begin(cluster: DemoCluster, say: (line: string) => void): Promise<DemoScript> {
    const { seq } = await cluster.call('cluster.get', {});
    return new DemoScript(cluster, say, new DemoNarrator(cluster, say, seq));
  }

  /** Borrowing, preemption and a reservation. Gives the id of the app that borrowed. */
  async tellStory(): Promise<string> {
    await this.untilRunning(await this.submit(jobs.notebooks));
    await this.untilRunning(await this.submit(jobs.backbone));
    const borrower = await this.submit(jobs.sweep);
    await this.pause(readingMs);
    await this.untilRunning(await this.submit(jobs.transcriber));
    await this.pause(readingMs);
    await this.untilRunning(await this.submit(jobs.policy, await this.reserveFor(jobs.policy)));
    return borrower;
  }

  /** Submits small jobs, with no narration, until the cluster's `sleep` rejects. */
  async goOn(): Promise<never> {
    const live: string[] = [];
    for (let turn = 0; ; turn++) {
      await this.cluster.sleep(smallJobEveryMs);
      live.push(await this.submit(smallJobs[turn % smallJobs.length]!));
      if (live.length <= smallJobsAtOnce) continue;
      const { app } = await this.cluster.call('app.get', { id: live.shift()! });
      // A visitor may have killed it.
      if (app.endedAt === undefined) await this.cluster.call('app.finish', { id: app.id }, app.user);
    }
  }

  private async submit(job: DemoJob, reservation?: string): Promise<string> {
    const submission = submissionOf(job);
    const { app } = await this.cluster.call('app.submit', { ...submission, reservation }, job.team);
    if (app.queue === submission.queue) return app.id;
    await this.cluster.call('app.kill', { id: app.id });
    throw new Refusal(
      'unavailable',
      `The configuration's mappings send the demo's apps to ${app.queue}, so it cannot run here.`,
    );
  }

  private async reserveFor({ team, task }: DemoJob): Promise<string> {
    const startMs = this.cluster.nowMs() + noticeMs;
    const { reservation } = await this.cluster.call(
      'reservation.create',
      {
        id: `demo-${startMs.toString(36)}`,
        queue: `${demoPath}.${team}`,
        arrival: new Date(startMs).toISOString(),
        deadline: new Date(startMs + 2 * bookedMs).toISOString(),
        stages: [{ resources: wholeNode, count: task.count, gang: true, duration: bookedMs / 1000 }],
      },
      team,
    );
    return reservation.id;
  }

  private async pause(forMs: number): Promise<void> {
    for (const endMs = this.cluster.nowMs() + forMs; this.cluster.nowMs() < endMs;) {
      await this.cluster.sleep(lookEveryMs);
      await this.narrator.catchUp();
    }
  }

  /** Under a configuration with a longer grace, or none, the story goes on without it. */
  private async untilRunning(id: string): Promise<void> {
    for (const endMs = this.cluster.nowMs() + timeoutMs; this.cluster.nowMs() < endMs;) {
      await this.pause(lookEveryMs);
      if ((await this.cluster.call('app.get', { id })).app.pending === 0) return this.narrator.catchUp();
    }
    const { reasons } = await this.cluster.call('app.why', { id, outlook: false });
    if (reasons[0]) this.say(`      It still waits. ${reasons[0].message}`);
  }
}
