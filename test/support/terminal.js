// Pawl in a real pseudo-terminal, whose output is drawn by xterm.js.
import headless from '@xterm/headless';
import { PAWL, until } from './project.js';

export function inTerminal(p, args, { columns = 80, rows = 30, env = {} } = {}) {
  const screen = new headless.Terminal({ cols: columns, rows, allowProposedApi: true });
  const command = `stty cols ${columns} rows ${rows}; tty > "$SHARED/tty"; exec node '${PAWL}' ${args}`;
  const started = p.launch('script', ['-qec', command, '/dev/null'], {
    stdio: 'pipe',
    env: { ...p.env, TERM: 'xterm', ...env },
  });
  started.child.stdout.on('data', (text) => screen.write(text));
  const lines = () =>
    Array.from({ length: screen.buffer.active.length }, (_, index) => screen.buffer.active.getLine(index));
  const text = () =>
    lines()
      .map((line) => line.translateToString(true))
      .join('\n');
  return {
    ...started,
    screen,
    lines,
    text,
    shows: (pattern) =>
      until(() => pattern.test(text())).catch(() => {
        throw new Error(`The terminal never showed ${pattern}:\n${text()}`);
      }),
    type: (words) => started.child.stdin.write(words),
    resize(width) {
      screen.resize(width, rows);
      return p.sh(`stty cols ${width} < ${p.shared('tty').trim()}`);
    },
  };
}
