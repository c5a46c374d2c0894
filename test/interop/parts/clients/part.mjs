// YARN's Python client and nats-py.
import { join } from 'node:path';

export default async function clients({ python, admin, addAgent }) {
  await addAgent('n1');
  await admin.run(python, [join(import.meta.dirname, 'clients.py'), '--verbose']);
}
