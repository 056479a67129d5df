// Loaded into every Node process of a gate or check, through NODE_OPTIONS. It adds Pawl's reporter to Vitest and Jest,
// and notices when the code under test ends a test file early.
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { record } = require('./record.cjs');

const main = process.argv[1] ?? '';

/** A test that starts a test runner of its own must not have those results counted. */
function stopHere() {
  process.env.NODE_OPTIONS = process.env.PAWL_NODE_OPTIONS ?? '';
  delete process.env.PAWL_NODE_OPTIONS;
  delete process.env.PAWL_REPORTS;
}

function addReporter(flag, file) {
  const chosen = process.argv.some((argument) => argument.split('=')[0] === flag);
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
  process.argv.splice(end, 0, ...(chosen ? [] : [`${flag}=default`]), `${flag}=${path.join(__dirname, file)}`);
  stopHere();
}

function watchExit() {
  const exit = process.exit.bind(process);
  process.exit = function (code) {
    const caller = new Error().stack?.split('\n')[2] ?? '';
    const place = caller.replace(process.cwd(), '').replace(pathToFileURL(process.cwd()).href, '');
    const isOwn = place.includes(path.basename(main)) || /\bnode:|\/(node_modules|tests?|__tests__|spec)\//.test(place);
    if (!isOwn && !(code ?? process.exitCode)) record({ kind: 'cut-short', file: main });
    return exit(code ?? process.exitCode);
  };
}

if (/\/vitest(\.mjs)?$/.test(main)) {
  addReporter('--reporter', 'vitest.mjs');
} else if (/\/jest(\.js)?$/.test(main)) {
  addReporter('--reporters', 'jest.cjs');
} else if (process.env.NODE_TEST_CONTEXT) {
  watchExit();
  stopHere();
} else if (/(^|[._-])(test|spec|check)s?([._-].*)?\.[cm]?[jt]s$/.test(path.basename(main))) {
  watchExit();
}
