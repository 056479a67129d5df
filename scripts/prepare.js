import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// A global install from a git URL runs this script without installing the compiler first.
if (!existsSync('node_modules/.bin/tsc')) {
  const flags = ['--global=false', '--include=dev', '--ignore-scripts', '--prefix', '.'];
  execFileSync('npm', ['ci', ...flags], { stdio: 'inherit' });
}
await import('./build.js');
