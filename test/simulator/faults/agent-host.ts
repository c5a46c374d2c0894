import type { Success } from '#contracts';
import type { Failure } from '#contracts/wire';
import { Agent, type AgentPorts } from '../../../services/agent/agent';
import { type Action, keyOf } from '../../../services/agent/decisions/job-table';
import type { FaultPoint } from './coverage';
import { SimulatedJob } from './simulated-job';
import type { World } from './world';

const killGraceMs = 300;

/** A machine's side of the real agent: it stands in for `JobRunner`, the monitors and the disk. */
export class AgentHost {
  /** The journals on disk, by key. */
  readonly jobs = new Map<string, SimulatedJob>();
  private agent: Agent | undefined;
  private isOn = false;

  constructor(
    private readonly world: World,
    private readonly node: string,
    private readonly link: Pick<AgentPorts, 'send' | 'describe'>,
  ) {}

  switchOn(): void {
    this.isOn = true;
    this.startAgent();
  }

  switchOff(): void {
    this.isOn = false;
    this.agent?.stop();
    this.agent = undefined;
    for (const job of this.jobs.values()) job.vanish();
  }

  wake(): void {
    this.agent?.wake();
  }

  /** As by kill -9, SIGTERM or SIGINT. Another agent follows after a while. */
  endAgent(how: 'stop' | 'detach' | 'endJobs'): void {
    const { world, agent } = this;
    if (!agent) return;
    world.unfinished++;
    void Promise.resolve(agent[how]()).then(() => {
      world.unfinished--;
      if (this.agent !== agent) return;
      this.agent = undefined;
      world.endsAfter(world.random.between(1, world.random.pick([300, 300, 6000])), () => this.startAgent());
    });
  }

  private startAgent(): void {
    if (!this.isOn || this.agent) return;
    const { world, link } = this;
    let hasCrashed = false;
    const crashes = (point: FaultPoint): boolean => {
      if (!hasCrashed && this.jobs.size > 0 && world.triggers(point, this.node)) {
        hasCrashed = true;
        this.endAgent('stop');
      }
      return hasCrashed;
    };
    const agent: Agent = new Agent(
      {
        clock: world.clock,
        describe: link.describe,
        send: <Answer>(...message: Parameters<AgentPorts['send']>): Promise<Success<Answer> | Failure> => {
          const reply = link.send<Answer>(...message);
          if (message[0] === 'report') crashes('agent crash awaiting an answer');
          return reply;
        },
        perform: (action): void => {
          if (crashes('agent crash before an action')) return;
          this.perform(action);
          crashes('agent crash after an action');
        },
      },
      killGraceMs,
    );
    this.agent = agent;
    for (const [key, job] of this.jobs) {
      if (job.isAlive) world.count('job adopted');
      this.tell(key, job);
    }
    // A refusal of the node, which the workload never earns, would end the real agent too.
    agent.join().then(
      () => agent.serve(),
      (error: Error) => world.fail(error.message),
    );
  }

  private perform(action: Action): void {
    const { world, jobs } = this;
    if (action.kind === 'forget') return void jobs.delete(action.key);
    if (action.kind === 'record') {
      const job = jobs.get(action.key);
      return void world.clock.after(0, () => job?.isAlive && job.record(action.entry));
    }
    if (action.kind === 'signal') {
      const job = jobs.get(action.key);
      return void world.clock.after(0, () => job?.signal(action.signalled));
    }
    const key = keyOf(action.order);
    const job = new SimulatedJob(world, action.order, () => this.tell(key, job));
    world.processes.started(job, action.order);
    jobs.set(key, job);
    world.clock.after(1, () => this.tell(key, job));
  }

  private tell(key: string, { journal, isAlive }: SimulatedJob): void {
    const { agent } = this;
    if (!agent || !this.jobs.has(key)) return;
    agent.jobs.observe(key, journal);
    if (isAlive) return agent.act(key);
    agent.jobs.finish(key, {}, this.world.clock.now());
    agent.wake();
  }
}
