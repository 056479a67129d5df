import { existsSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import type { Settings } from '../core/settings.ts';
import { simpleCommands } from '../core/shell-words.ts';
import { entryAt, findProgram, isInside, readIfPresent, realPath, userPath } from '../system/files.ts';
import type { Repo } from '../system/git.ts';
import { agentSettings, credentials, packageCaches } from '../system/home-paths.ts';
import type { Environment } from '../system/process.ts';
import type { Policy } from '../system/sandbox.ts';

/** Who runs a command. `hidden` is the judge while hidden checks lie in its checkout. */
export type Runner = 'agent' | 'setup' | 'judge' | 'hidden';

export interface AccessRequest {
  runner: Runner;
  repo: Repo;
  settings: Settings;
  env: Environment;
  /** All of Pawl's checkouts, the folders among them that this command works in, and its temporary folder. */
  pawlHome: string;
  own: string[];
  temporary: string;
  /** A command that the user wrote. The files that it names by absolute path are made readable. */
  command: string;
}

/** The user's objects, and those that their repository borrows in turn. */
function objectFolders(objects: string, depth = 0): string[] {
  const borrowed = depth > 5 ? [] : (readIfPresent(join(objects, 'info/alternates')) ?? '').split('\n').filter(Boolean);
  return [objects, ...borrowed.flatMap((path) => objectFolders(resolve(objects, path), depth + 1))];
}

/** The folder that an installed program needs in order to run. */
function installOf(folder: string): string {
  return /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0] ?? (basename(folder) === 'bin' ? dirname(folder) : folder);
}

/** Programs and named files that would otherwise vanish with `/tmp` or with the user's repository. */
export function neededPaths(command: string, env: Environment, hiddenRepo: string | null): string[] {
  const commands = simpleCommands(command).map(({ words }) => words);
  const programs = commands.flatMap(([program = '']) =>
    program.includes('/') ? [] : (findProgram(program, env.PATH) ?? []),
  );
  const named = commands
    .flat()
    .map((word) => word.replace(/^[\w-]+=/, ''))
    .filter((word) => word.startsWith('/') && existsSync(word));
  // Scripts often start the Node that runs Pawl, without the command naming it.
  const files = [...programs, ...named, process.execPath].flatMap((path) => [path, realPath(path)]);
  const folders = [
    ...(env.PATH ?? '').split(delimiter).filter((path) => path.startsWith('/')),
    ...files.map((path) => dirname(path)),
  ];
  const inRepo = (path: string): boolean => hiddenRepo !== null && isInside(hiddenRepo, realPath(path));
  const temporary = (path: string): boolean => ['/tmp', '/run'].some((root) => realPath(path).startsWith(`${root}/`));
  return [
    ...[homedir(), ...folders, ...folders.map(installOf), ...files].filter(
      (path) => temporary(path) && !inRepo(path) && path !== tmpdir(),
    ),
    ...files
      .filter((path) => inRepo(path) && entryAt(path)?.isDirectory() === false)
      .map((path) => (path.includes('/node_modules/') ? installOf(path) : path)),
  ];
}

export function policyFor(request: AccessRequest): Policy {
  const { runner, repo, settings, env } = request;
  const paths = (list: string[]): string[] => list.map((path) => userPath(repo.root, path));
  const programs = simpleCommands(request.command).flatMap(({ words }) => words.map((word) => basename(word)));
  const shared = [...packageCaches(env), ...paths(settings.sandboxWrite)];
  const mainTree = basename(repo.gitDir) === '.git' ? [dirname(repo.gitDir)] : [];
  return {
    hidden: [repo.root, repo.gitDir, ...mainTree, request.pawlHome, ...credentials(env)],
    readable: [
      ...objectFolders(join(repo.gitDir, 'objects')),
      ...neededPaths(request.command, env, repo.root),
      ...paths(settings.sandboxRead),
    ],
    writable: [...request.own, ...shared, ...(runner === 'agent' ? agentSettings(programs, env) : [])],
    // The candidate's code could copy the hidden checks to a cache, for the next agent to read.
    disposable: runner === 'hidden' ? packageCaches(env) : [],
    secret: paths(settings.holdout === null ? [] : [settings.holdout]),
    temporary: request.temporary,
    network: settings.network === 'on' || (settings.network === 'agent' && (runner === 'agent' || runner === 'setup')),
  };
}
