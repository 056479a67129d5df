import { join, relative } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import picomatch from 'picomatch';
import * as z from 'zod';
import { defineTool, type Tool } from '../loop/tool.ts';
import { entryAt, isInside } from '../system/files.ts';
import { confined, projectFiles } from './folder.ts';
import { readSource } from './source-file.ts';

const MOST_RESULTS = 200;

function matcher(glob: string): (path: string) => boolean {
  return picomatch(glob.replace(/^\.\//, ''), { dot: true, basename: !glob.includes('/') });
}

function shown(results: string[], none: string): string {
  const more = results.length > MOST_RESULTS ? ['[There are more. Narrow the search.]'] : [];
  return [...results.slice(0, MOST_RESULTS), ...more].join('\n') || none;
}

function textOf(path: string): string {
  try {
    return readSource(path, path)?.text ?? '';
  } catch {
    // Binary and huge files are not searched.
    return '';
  }
}

/** A folder that is ignored as a whole is searched all the same when it is asked for by name. */
function filesUnder(root: string, folder: string): string[] {
  const files = projectFiles(root)
    .map((file) => join(root, file))
    .filter((file) => isInside(folder, file));
  return files.length > 0 ? files : projectFiles(folder).map((file) => join(folder, file));
}

export function searchTools(root: string, alsoReadable: string[], isHidden: (path: string) => boolean): Tool[] {
  const glob = defineTool({
    name: 'glob',
    description: 'Lists the files that match a pattern, such as `src/**/*.js`.',
    input: z.object({ pattern: z.string().min(1) }),
    readOnly: true,
    run({ pattern }) {
      const matches = matcher(pattern.startsWith(`${root}/`) ? relative(root, pattern) : pattern);
      return shown(
        projectFiles(root).filter((path) => matches(path)),
        'No file matches.',
      );
    },
  });

  const grep = defineTool({
    name: 'grep',
    description: 'Finds the lines that match a JavaScript regular expression, in the project or under `path`.',
    input: z.object({
      pattern: z.string().min(1),
      path: z.string().optional(),
      glob: z.string().optional(),
      ignoreCase: z.boolean().optional(),
    }),
    readOnly: true,
    async run({ pattern, path = '.', glob: only, ignoreCase }, { signal }) {
      const place = confined(root, path || '.', 'read', alsoReadable);
      const entry = entryAt(place);
      if (!entry) throw new Error(`There is no ${path}.`);
      const wanted = matcher(only || '**');
      const listed = entry.isFile() ? [place] : filesUnder(root, place).filter((file) => wanted(relative(root, file)));
      const files = listed.filter((file) => !isHidden(relative(root, file)));
      // A pattern can take for ever, and only a script can be given a time limit.
      const scope = { pattern: new RegExp(pattern, ignoreCase ? 'i' : ''), lines: [''] };
      const context = createContext(scope);
      const script = new Script('((p) => lines.flatMap((line, n) => (p.test(line) ? n : [])))(pattern)');
      const results: string[] = [];
      for (const file of files) {
        if (results.length > MOST_RESULTS || signal.aborted) break;
        scope.lines = textOf(file).split(/\r?\n/);
        const hits = script.runInContext(context, { timeout: 2000 }) as number[];
        for (const line of hits.slice(0, MOST_RESULTS + 1)) {
          results.push(
            `${isInside(root, file) ? relative(root, file) : file}:${line + 1}: ${scope.lines[line]?.slice(0, 300)}`,
          );
        }
        await breathe();
      }
      return shown(results, 'Nothing matches.');
    },
  });

  return [grep, glob];
}
