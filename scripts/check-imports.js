// Imports may only point down this list. The linter checks for cycles within a layer.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const LAYERS = 'cli view setup cluster run judge agents tasks coder loop models system core'.split(' ');
const root = process.argv[2] ?? 'src';

function fault(file, specifier) {
  const layer = file.split(sep)[0];
  if (!LAYERS.includes(layer)) return file === 'index.ts' ? null : `${layer} is not a known layer`;
  if (!specifier.startsWith('.')) {
    return layer === 'core' && specifier !== 'zod' ? `core must stay pure, but imports ${specifier}` : null;
  }
  const target = join(dirname(file), specifier).split(sep)[0];
  if (layer === 'loop' && /\/(git|trees)\.ts$/.test(specifier)) return 'loop may not use git';
  return LAYERS.indexOf(target) < LAYERS.indexOf(layer) ? `${layer} may not import from ${target}` : null;
}

const faults = readdirSync(root, { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) => {
    const imports = readFileSync(join(root, file), 'utf8').matchAll(/(?:\bfrom |^import |\bimport\()'([^'\n]+)'[;)]/gm);
    return [...imports].map(([, specifier]) => [file, fault(file, specifier)]).filter(([, why]) => why !== null);
  });

for (const [file, why] of faults) console.error(`${join(root, file)}: ${why}`);
process.exitCode = faults.length === 0 ? 0 : 1;
