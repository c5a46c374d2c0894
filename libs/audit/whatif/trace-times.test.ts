import { readTrace } from './trace';

const nodes = { name: 'nodes', text: '{"node": "n", "resources": {"memory": "64g"}}' };
const header =
  'name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,creation_time,deletion_time,scheduled_time';

test.each([
  ['1h30m', 5_400_000],
  ['1:30:00', 5_400_000],
  ['2030-01-31T09:00:00+0100', Date.parse('2030-01-31T08:00Z')],
])('both kinds of trace read the time %j', (at, atMs) => {
  for (const text of [JSON.stringify({ app: 'a', at }), `${header}\np,500,1024,0,0,,LS,${at},${at},`])
    expect(readTrace([nodes, { name: 'apps', text }]).inputs.at(-1)!.atMs).toBe(atMs);
});
