// What a team's cluster has and the dev server lacks: TLS and an API key before Temporal, and a password before git.
import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listen } from '../support/listen.js';

const addressOf = async (server) => `127.0.0.1:${await listen(server)}`;

/** Writes `ca.crt`, and `server` and `client` pairs that it has signed. */
export function makeCertificates(folder) {
  const make = (name, more = '') => {
    const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=${name} -keyout ${name}.key -out ${name}.crt ${more}`;
    execFileSync('openssl', args.trim().split(' '), { cwd: folder, stdio: 'pipe' });
  };
  const signed = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:false -addext subjectAltName=DNS:temporal.test';
  make('ca');
  make('server', signed);
  make('client', signed);
}

/** A proxy to `address` that asks for a client certificate and an API key. Returns its own address. */
export function guardTemporal(address, folder, apiKey) {
  const [ca, cert, key] = ['ca.crt', 'server.crt', 'server.key'].map((name) => readFileSync(join(folder, name)));
  const upstream = connect(`http://${address}`).on('error', () => {});
  onTestFinished(() => upstream.destroy());
  const proxy = createSecureServer({ ca, cert, key, requestCert: true });
  proxy.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'unknown API key' };
      return stream.respond(refusal, { endStream: true });
    }
    const { authorization: _, ...rest } = headers;
    const call = upstream.request({ ...rest, ':scheme': 'http' }).on('error', () => stream.close());
    stream.on('close', () => call.close(8)).pipe(call);
    call.on('trailers', (trailers) => stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    call.on('response', (answer) => {
      if (stream.destroyed) return;
      // An error comes as headers alone.
      const isError = 'grpc-status' in answer;
      stream.respond(answer, { endStream: isError, waitForTrailers: !isError });
      if (!isError) call.pipe(stream);
    });
  });
  return addressOf(proxy);
}

/** Serves the repositories in a project's folder through `git http-backend`. Returns its address. */
export function guardGit(p, login) {
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(login)}`) {
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    const [path, query] = request.url.split('?');
    const env = {
      ...p.env,
      GIT_PROJECT_ROOT: p.folder,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'worker',
      REQUEST_METHOD: request.method,
      PATH_INFO: path,
      QUERY_STRING: query,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      GIT_PROTOCOL: request.headers['git-protocol'],
    };
    const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    request.pipe(backend.stdin.on('error', () => {}));
    const answer = await buffer(backend.stdout);
    const split = answer.indexOf('\r\n\r\n');
    const type = /^Content-Type: (.*)/m.exec(answer.subarray(0, split).toString())?.[1] ?? 'text/plain';
    response.writeHead(200, { 'content-type': type }).end(answer.subarray(split + 4));
  });
  return addressOf(server);
}
