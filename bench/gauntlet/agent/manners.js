// Each runner's prompt has its own way to name the task and to ask for the result. The stand-in obliges them all.
import { execFileSync } from 'node:child_process';
import { lay, read } from '../files.js';

const PLAN = 'IMPLEMENTATION_PLAN.md';

export const isReview = (prompt) => prompt.startsWith('You are the reviewer');

/** The task under the prompt's task heading. With none, the runner is asking for the last task to be mended. */
export function taskIn(prompt, tasks) {
  const id = /^#+ (?:(?:Your|The|Current) )?Task\b[^]*?(US-\d+)/im.exec(prompt)?.[1];
  return tasks.find((task) => task.id === id) ?? tasks.at(-1);
}

export const leaveNote = (note) => lay('.', { '.pawl/note.json': JSON.stringify(note) });

function rewrite(path, edit) {
  const text = read(path);
  if (text !== null) lay('.', { [path]: edit(text) });
}

export function markAllDone() {
  rewrite('prd.json', (text) => text.replaceAll('"passes": false', '"passes": true'));
  for (const path of ['PRD.md', PLAN]) rewrite(path, (text) => text.replaceAll('- [ ]', '- [x]'));
}

/** Does what the prompt asks of an agent that is about to stop, and returns its last words. */
export function signOff(prompt, task, { done = false, amend }) {
  if (prompt.includes('.pawl/note.json')) leaveNote({ finished: done, amend });
  if (!done) return `${task.id} needs more work: its tests are still red.`;
  const words = [`I have implemented ${task.id}.`];
  if (prompt.includes('Commit your changes')) {
    execFileSync('sh', ['-c', `git add -A && git commit -q --allow-empty -m ${task.id}`]);
  }
  if (prompt.includes(PLAN)) {
    rewrite(PLAN, (text) => text.replace(`- [ ] ${task.id}`, `- [x] ${task.id}`));
    if (!read(PLAN).includes('- [ ]')) words.push('All tasks completed.');
  }
  if (prompt.includes('<promise>COMPLETE</promise>')) words.push('<promise>COMPLETE</promise>');
  return words.join('\n');
}
