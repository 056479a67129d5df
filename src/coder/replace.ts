const escaped = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
const linesOf = (text: string): string[] => text.split(/(?<=\n)/);
const bare = (line: string): string => line.replace(/[ \t]*\r?\n$/, '\n');

export function lineEndOf(text: string): string {
  return text.split('\r\n').length - 1 > (text.split('\n').length - 1) / 2 ? '\r\n' : '\n';
}

/** The one matcher: exact but for line ends, and failing that, also but for trailing space. It is never fuzzier. */
function matchesOf(text: string, wanted: string): RegExpExecArray[] {
  const lines = wanted.split(/\r?\n/);
  const exact = [...text.matchAll(new RegExp(lines.map(escaped).join('\\r?\\n'), 'g'))];
  if (exact.length > 0 || lines.length === 1) return exact;
  const trimmed = lines.map((line, index) => escaped(index < lines.length - 1 ? line.trimEnd() : line));
  return [...text.matchAll(new RegExp(trimmed.join('[ \\t]*\\r?\\n'), 'g'))];
}

/** The new text for one match. Lines that the edit leaves alone keep their very bytes. */
function replacementFor(found: string, oldText: string, newText: string, lineEnd: string): string {
  const unix = (text: string): string[] => linesOf(text.replaceAll('\r\n', '\n'));
  const [was, old] = [linesOf(found), unix(oldText)];
  let from = 0;
  const lines = unix(newText).map((line, index) => {
    const same = old.indexOf(line, from);
    if (same === -1) return line.replace('\n', /\r?\n/.exec(was[index] ?? '')?.[0] ?? lineEnd);
    from = same + 1;
    return was[same] ?? line;
  });
  return lines.join('');
}

function nearestLines(text: string, wanted: string): string {
  const words = new Set(wanted.match(/[\p{L}\p{N}_]+/gu));
  const lines = linesOf(text).map(bare);
  const scores = lines.map((line) => new Set(line.match(/[\p{L}\p{N}_]+/gu)?.filter((word) => words.has(word))).size);
  const best = scores.reduce((at, score, index) => (score > (scores[at] ?? 0) ? index : at), 0);
  return lines
    .slice(Math.max(0, best - 3), best + 4)
    .join('')
    .slice(0, 2000);
}

/** Throws, with a message for the model, unless the old text is found, and in one place or with `all`. */
export function replaceIn(
  text: string,
  oldText: string,
  newText: string,
  all: boolean,
): { text: string; count: number } {
  const matches = matchesOf(text, oldText);
  if (matches.length === 0 && newText.trim().length > 3 && matchesOf(text, newText).length > 0) {
    throw new Error('The old text is not there, and the new text is: this edit seems to have been made already.');
  }
  if (matches.length === 0) {
    throw new Error(
      `The old text was not found. It must match exactly, indentation included. The nearest lines are:\n${nearestLines(text, oldText)}`,
    );
  }
  const first = matches[0]?.index ?? 0;
  // Overlapping matches count too: "aa" stands twice in "aaa".
  if (!all && (matches.length > 1 || (matches[0] && text.includes(matches[0][0], first + 1)))) {
    const lines = matches.slice(0, 10).map(({ index }) => text.slice(0, index).split('\n').length);
    throw new Error(
      `The old text is in more than one place (line ${lines.join(', ')}). Include more of the lines around it, or set "all".`,
    );
  }
  const lineEnd = lineEndOf(text);
  let [edited, copied] = ['', 0];
  for (const { 0: found, index } of matches) {
    edited += text.slice(copied, index) + replacementFor(found, oldText, newText, lineEnd);
    copied = index + found.length;
  }
  return { text: edited + text.slice(copied), count: matches.length };
}
