import { createRequire } from 'node:module';
import { Refusal } from '../core/errors.ts';

const PACKAGES = ['client', 'envconfig', 'worker', 'workflow', 'activity'].map((name) => `@temporalio/${name}`);

function isInstalled(name: string): boolean {
  try {
    return Boolean(createRequire(import.meta.url).resolve(name));
  } catch {
    return false;
  }
}

/** Temporal's SDK is larger than all the rest of Pawl, so it is installed only by those who use it. */
export function requireSdk(): void {
  const missing = PACKAGES.find((name) => !isInstalled(name));
  if (missing === undefined) return;
  throw new Refusal(
    `A cluster needs Temporal's SDK, and ${missing} is not installed.`,
    `Install it beside Pawl, with --global if Pawl is global: npm install ${PACKAGES.join(' ')}`,
  );
}
