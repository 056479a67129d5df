import { chromium } from 'playwright-core';
import { findProgram } from '../../dist/system/files.js';
import { until } from './project.js';

export function launchBrowser() {
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
    .map((name) => findProgram(name))
    .find(Boolean);
  if (!executablePath) throw new Error('This needs Chromium on the PATH.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Starts `pawl ui`, and returns the address that it prints. */
export async function servedAt(p) {
  const { result } = p.start('ui');
  await until(() => result.stdout.includes('\n'));
  return result.stdout.trim();
}
