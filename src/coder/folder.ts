import fs from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { entryAt, isInside, readIfPresent, realPath } from '../system/files.ts';
import { canEnter } from '../system/permissions.ts';

const MOST_FILES = 50_000;
const NEVER_LISTED = new Set(['.git', 'node_modules', '__pycache__', '.venv']);

/** Where a path really leads, even through a link whose target does not exist yet. */
function destination(path: string, hops = 0): string {
  const real = realPath(path);
  let existing = real;
  while (!entryAt(existing)) existing = dirname(existing);
  if (!entryAt(existing)?.isSymbolicLink()) return real;
  if (hops > 20) throw new Error('That path is a loop of links.');
  return destination(join(resolve(dirname(existing), fs.readlinkSync(existing)), relative(existing, real)), hops + 1);
}

/** The real path of a file that a tool may use. Throws if it is outside the folder, and outside `alsoReadable`. */
export function confined(root: string, path: string, use: 'read' | 'write', alsoReadable: string[] = []): string {
  const real = destination(resolve(root, path));
  if (![root, ...(use === 'read' ? alsoReadable : [])].some((folder) => isInside(folder, real))) {
    throw new Error(`${path} is outside the project. Use a path relative to it, such as src/main.js.`);
  }
  // Git runs what its folder tells it to, and would do so outside any sandbox.
  if (use === 'write' && /(^|\/)\.git(\/|$)/i.test(relative(root, real))) {
    throw new Error(`${path} is git's own. Use git commands instead.`);
  }
  return real;
}

/** The project's files, less links and what `.gitignore` files leave out. */
export function projectFiles(root: string): string[] {
  const found: string[] = [];
  const visit = (prefix: string, inherited: [string, Ignore][]): void => {
    if (!canEnter(join(root, prefix))) return;
    const own = entryAt(join(root, prefix, '.gitignore'))?.isFile()
      ? readIfPresent(join(root, prefix, '.gitignore'))
      : null;
    const rules: [string, Ignore][] =
      own === null ? inherited : [...inherited, [prefix, ignore({ allowRelativePaths: true }).add(own)]];
    for (const entry of fs.readdirSync(join(root, prefix), { withFileTypes: true })) {
      const path = `${prefix}${entry.name}${entry.isDirectory() ? '/' : ''}`;
      if (
        found.length >= MOST_FILES ||
        NEVER_LISTED.has(entry.name) ||
        rules.some(([base, rule]) => rule.ignores(path.slice(base.length)))
      ) {
        continue;
      }
      if (entry.isDirectory()) visit(path, rules);
      else if (entry.isFile()) found.push(path);
    }
  };
  visit('', []);
  return found.toSorted();
}
