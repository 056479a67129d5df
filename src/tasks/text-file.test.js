import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { parseTaskFile } from './index.ts';
import { appended, decodeText } from './text-file.ts';

const FORMATS = {
  'prd.json': (title, done) => `[{"title": "${title}", "passes": ${done}}]\r\n`,
  'tasks.yaml': (title, done) => `tasks:\r\n- title: ${title}\r\n  completed: ${done}\r\n`,
  'PRD.md': (title, done) => `- [${done ? 'x' : ' '}] ${title}\r\n`,
};

test.each([
  ['cp1252', 'Café — “déjà vu”, Größe und Maße'],
  ['cp1252', 'Configuração, ação e opções'],
  ['cp1252', 'One — dash'],
  ['gbk', '用户注册与登录，支持 GitHub'],
  ['gbk', '登录'],
  ['utf16le', '用户注册 é'],
  ['utf16be', '用户注册 é'],
])('saved as %s, "%s" reads the same and is marked in that encoding', (encoding, title) => {
  for (const [name, write] of Object.entries(FORMATS)) {
    const file = parseTaskFile(decodeText(name, iconv.encode(write(title, false), encoding)));
    expect(file.tasks).toMatchObject([{ title, done: false }]);
    expect(file.markDone(new Set([file.tasks[0].id]))).toEqual(iconv.encode(write(title, true), encoding));
  }
});

test.each([
  ['UTF-8 with a stray byte', Buffer.concat([Buffer.from('- [ ] é 一\n- [ ] '), Buffer.from([0x97])]), 2],
  ['cp1251', iconv.encode('\n\n- [ ] Удалить старые стили', 'cp1251'), 3],
  ['Shift JIS', iconv.encode('- [ ] ログインする', 'shiftjis'), 1],
  ['UTF-32', iconv.encode('- [ ] a', 'utf32le'), 1],
])('%s is refused, not misread', (_, bytes, line) => {
  expect(() => decodeText('PRD.md', bytes)).toThrow(`PRD.md:${line}: this is not text in`);
});

test('a log is added to in its own encoding and line ends', () => {
  const saved = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  expect(appended(saved('a\r\n'), 'é\n')).toEqual(saved('a\r\né\r\n'));
});
