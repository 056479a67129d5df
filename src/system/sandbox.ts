import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram, isInside, realPath } from './files.ts';
import { capture, type Launch } from './process.ts';

/** What a confined program may see. The rest of the machine is readable, and nothing else is writable. */
export interface Policy {
  hidden: string[];
  readable: string[];
  writable: string[];
  /** Writable, but the writes are thrown away. */
  disposable: string[];
  /** Hidden, even inside or at a path that is opened. */
  secret: string[];
  /** The folder that stands in for `/tmp`. */
  temporary: string;
  network: boolean;
}

export interface Sandbox {
  program: string;
  overlays: boolean;
}

const ISOLATION =
  '--unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL --ro-bind / / --dev /dev --proc /proc'.split(' ');
/** The sandbox has its own of these. */
const REPLACED = ['/dev', '/proc', '/run', '/tmp'];
const NOTHING = '/dev/null';
/** Each entry of a look-alike folder is a mount, which takes about half a millisecond. */
const MOST_ENTRIES = 500;

/** Finds bubblewrap and tries it, since a container or a security module may forbid what it needs. */
export async function findSandbox(): Promise<Sandbox | { missing: string }> {
  if (process.platform !== 'linux') return { missing: 'bubblewrap runs on Linux only' };
  const program = findProgram('bwrap');
  if (program === null) return { missing: 'bubblewrap is not installed' };
  const probe = (...flags: string[]): ReturnType<typeof capture> =>
    capture({ argv: [program, ...ISOLATION, ...flags, '/bin/sh', '-c', ':'], cwd: '/', env: {} });
  const [basic, overlay] = await Promise.all([probe(), probe('--overlay-src', '/etc', '--tmp-overlay', '/etc')]);
  if (basic.code !== 0) return { missing: `bubblewrap does not work here (${basic.stderr.trim()})` };
  return { program, overlays: overlay.code === 0 };
}

type Access = 'hidden' | 'readable' | 'writable' | 'disposable' | 'secret';
/** Of two rules for one path, the later wins. */
const PRECEDENCE: Access[] = ['hidden', 'readable', 'writable', 'disposable', 'secret'];

function mountFlags(sandbox: Sandbox, path: string, access: Access): string[] {
  switch (access) {
    case 'hidden':
    case 'secret':
      return statSync(path).isDirectory() ? ['--tmpfs', path] : ['--ro-bind', NOTHING, path];
    case 'disposable':
      return sandbox.overlays ? ['--overlay-src', path, '--tmp-overlay', path] : ['--bind', path, path];
    case 'readable':
      return ['--ro-bind', path, path];
    case 'writable':
      return ['--bind', path, path];
  }
}

type Rules = Map<string, Access>;

function rulesOf(policy: Policy): Rules {
  const rules: Rules = new Map();
  // Name servers are often configured through a link into /run, which is covered because it holds sockets.
  const resolver = realPath('/etc/resolv.conf');
  if (isInside('/run', resolver) && existsSync(resolver)) rules.set(resolver, 'readable');
  for (const access of PRECEDENCE) {
    // A link to nowhere, or a path behind a folder that is closed to the user, can be neither mounted nor read.
    for (const path of policy[access].map(realPath)) if (existsSync(path)) rules.set(path, access);
  }
  const secrets = policy.secret.map(realPath);
  return new Map([...rules].filter(([path]) => !secrets.some((secret) => secret !== path && isInside(secret, path))));
}

function isReadOnly(rules: Rules, path: string): boolean {
  if (rules.has(path)) return rules.get(path) === 'readable';
  return path === '/' || (!REPLACED.includes(path) && isReadOnly(rules, dirname(path)));
}

/** Flags that put a look-alike in place of a read-only folder, or null if it cannot or should not be listed. */
function lookAlike(rules: Rules, folder: string): string[] | null {
  try {
    const entries = readdirSync(folder).map((name) => join(folder, name));
    if (entries.length > MOST_ENTRIES) return null;
    const show = (path: string): string[] =>
      lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind-try', path, path];
    return ['--tmpfs', folder, ...entries.filter((path) => !rules.has(path)).flatMap(show)];
  } catch {
    return null;
  }
}

/**
 * A mount over a file falls off when the file is replaced, as git replaces `~/.git-credentials` at every login.
 * So a hidden file is covered inside a look-alike of its folder, where nothing outside can replace it.
 */
function mountsOf(sandbox: Sandbox, rules: Rules): string[][] {
  const mounts = new Map([...rules].map(([path, access]) => [path, mountFlags(sandbox, path, access)]));
  const covered = [...mounts].flatMap(([path, [, source]]) => (source === NOTHING ? dirname(path) : []));
  for (const folder of new Set(covered)) {
    const flags = folder !== '/' && isReadOnly(rules, folder) && lookAlike(rules, folder);
    if (flags) mounts.set(folder, flags);
  }
  return [...mounts].toSorted(([a], [b]) => a.length - b.length).map(([, flags]) => flags);
}

export function confine(sandbox: Sandbox, launch: Launch, policy: Policy): Launch {
  const mounts = mountsOf(sandbox, rulesOf(policy));
  const sealed = mounts.flatMap(([flag, path = '']) => (flag === '--tmpfs' ? ['--remount-ro', path] : []));
  const flags = [...ISOLATION, '--tmpfs', '/run', '--bind', policy.temporary, '/tmp', ...mounts.flat(), ...sealed];
  const argv = [sandbox.program, ...flags, ...(policy.network ? [] : ['--unshare-net']), '--chdir', launch.cwd, '--'];
  return { ...launch, argv: [...argv, ...launch.argv], env: { ...launch.env, TMPDIR: '/tmp' } };
}
