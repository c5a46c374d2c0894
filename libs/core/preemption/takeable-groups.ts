import { precedes } from '#core/collections/rank';
import type { StarvedAsk } from './ask';
import type { Candidate, Candidates, Peers } from './candidates';
import type { PreemptionPolicy } from './policies/policy';
import type { VictimGroup } from './victim-index';

/** Which victim groups a policy may take for an ask. One answer stands for all its peers where it can. */
export class TakeableGroups {
  /** The groups that the policy has been asked about. Null if it may not take them. */
  private readonly asked = new Map<VictimGroup, Candidate | null>();
  private readonly answers = new Map<Peers, boolean>();
  /** The same as `asked` by each group's `place`, once it has been asked about all. */
  private all: (Candidate | null)[] | undefined;
  /** Those of which a later search could take more, or at a lower rank. */
  private readonly doubtful: Peers[] = [];

  constructor(
    private readonly candidates: Candidates,
    private readonly ask: StarvedAsk,
    private readonly policy: PreemptionPolicy,
  ) {}

  /** Null if the group may not be taken. */
  candidateOf(group: VictimGroup): Candidate | null {
    if (this.all) return this.all[group.place]!;
    let candidate = this.asked.get(group);
    if (candidate === undefined) {
      candidate = this.mayTake(group, this.candidates.peersOf(group)) ? this.candidates.of(group) : null;
      this.asked.set(group, candidate);
    }
    return candidate;
  }

  /** Asks the policy about every group now, instead of when a node first needs it. */
  evaluateAll(): void {
    const { candidates } = this;
    const all = (this.all = candidates.index.groups.map((): Candidate | null => null));
    for (const peers of candidates.peers) {
      const answer = this.answerFor(peers);
      let isDoubtful = answer === false;
      for (const group of isDoubtful ? [] : peers.groups) {
        const candidate = answer || this.policy.mayTake(group.oldest) ? candidates.of(group) : null;
        all[group.place] = candidate;
        isDoubtful ||= candidate?.isRankedByUse ?? true;
      }
      if (isDoubtful) this.doubtful.push(peers);
    }
  }

  /** Whether an earlier search, after its `evaluateAll`, could take all that this one can, and at no higher rank. */
  isWithin(earlier: TakeableGroups): boolean {
    const isCovered = (group: VictimGroup): boolean => {
      const then = earlier.candidateOf(group);
      return then !== null && !(then.isRankedByUse && precedes(this.candidates.of(group).rank, then.rank));
    };
    return earlier.doubtful.every(
      (peers) =>
        this.answerFor(peers) === false ||
        peers.groups.every((group) => isCovered(group) || !this.mayTake(group, peers)),
    );
  }

  private mayTake(group: VictimGroup, peers: Peers): boolean {
    return this.answerFor(peers) ?? this.policy.mayTake(group.oldest);
  }

  /** Undefined if the policy must be asked about each. */
  private answerFor(peers: Peers): boolean | undefined {
    const { policy, answers } = this;
    if (policy.judgesApps || peers.queue === this.ask.leaf.queue) return undefined;
    let answer = answers.get(peers);
    if (answer === undefined) answers.set(peers, (answer = policy.mayTake(peers.groups[0]!.oldest)));
    return answer;
  }
}
