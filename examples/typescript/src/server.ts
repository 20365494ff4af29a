// The HTTP server of `--serve`: the page's files, and its stream.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Broadcast } from './broadcast.js';

export interface Site extends Disposable {
  server: Server;
  url: string;
  broadcast: Broadcast;
}

const pageFile = (name: string, type: string): { body: Buffer; type: string } => ({
  body: readFileSync(new URL(`page/${name}`, import.meta.url)),
  type: `${type}; charset=utf-8`,
});

export async function serve(port: number): Promise<Site> {
  const broadcast = new Broadcast();
  const files = new Map([
    ['/', pageFile('index.html', 'text/html')],
    ['/main.js', pageFile('main.js', 'text/javascript')],
    ['/style.css', pageFile('style.css', 'text/css')],
  ]);

  const server = createServer((request, response) => {
    // Another site could point its own name at 127.0.0.1 and read the stream.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(request.headers.host ?? ''))
      return void response.writeHead(403).end();
    const [path] = (request.url ?? '').split('?');
    if (path === '/events') return broadcast.add(response);
    const file = files.get(path);
    if (file === undefined) return void response.writeHead(404).end();
    response
      .writeHead(200, {
        'content-type': file.type,
        'content-security-policy': "default-src 'self'",
      })
      .end(file.body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { server, url, broadcast, [Symbol.dispose]: () => server.close().closeAllConnections() };
}
