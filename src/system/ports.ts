import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

/** A port stays free until someone binds it, so the system may offer it again. */
const recent: number[] = [];

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  if (recent.includes(port)) return freePort();
  if (recent.push(port) > 1000) recent.shift();
  return port;
}
