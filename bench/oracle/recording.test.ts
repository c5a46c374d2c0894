import { join } from 'node:path';
import type { Outcome } from './protocol';
import { readRecordings, replay } from './recording';
import { Tally } from './tally';

const recordings = readRecordings(join(__dirname, 'answers.json.br'));

async function replayAll(comparison: string) {
  const tally = new Tally();
  for (const recording of recordings) if (recording.comparison === comparison) await replay(recording, tally);
  return tally;
}

describe("against YARN's recorded answers", () => {
  test('Allot makes the same decisions, its departures apart', async () => {
    const tally = await replayAll('lockstep');
    expect(tally.faults).toEqual([]);
    expect(tally.compared.get('grant')).toBeGreaterThan(tally.total / 2);
    expect(tally.disagreements.length).toBeLessThan(tally.total * 0.003);
  });

  test('Allot comes to rest with the same containers, its departures apart', async () => {
    const tally = await replayAll('rest');
    expect(tally.faults).toEqual([]);
    expect(tally.disagreements.length).toBeLessThan(tally.total * 0.03);
  });

  test('a grant that is withheld for no reason is put down to no departure', async () => {
    const recording = structuredClone(recordings.find(({ comparison }) => comparison === 'rest')!);
    const first = recording.answers.findIndex((answer) => (answer as Outcome).granted);
    recording.answers.splice(first, Infinity, ...Array<Outcome>(4).fill({}));
    const tally = new Tally();
    await expect(replay(recording, tally)).rejects.toThrow('now makes other calls');
    expect(tally.faults).toHaveLength(1);
  });
});
