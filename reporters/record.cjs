// Appends one line of JSON to this process's report, which src/judge/reports/javascript.ts reads.
const { appendFileSync } = require('node:fs');

// Read at once: the hook takes the variable away from whatever the tests start.
const folder = process.env.PAWL_REPORTS;
const file = `${folder}/${Date.now()}-${process.pid}.jsonl`;

exports.record = (line) => {
  if (folder) appendFileSync(file, `${JSON.stringify(line)}\n`);
};
