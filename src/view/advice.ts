/** What to do about output that shows the sandbox in the way. */
export function sandboxAdvice(output = ''): string[] {
  const line = /^.*(EROFS|[Rr]ead-only file system).*$/m.exec(output)?.[0];
  if (line === undefined) return [];
  const [path = 'a path'] = /(?<![\w.])\/[^\s'"`:]+/.exec(line) ?? [];
  return [
    `The sandbox refused a write to ${path}. List its folder under "sandboxWrite", or start the command with HOME=$(mktemp -d).`,
  ];
}
