const { record } = require('./record.cjs');

module.exports = class {
  onRunStart() {
    record({ kind: 'runner' });
    // Jest lets the code under test end the whole process.
    this.cutShort = () => record({ kind: 'cut-short', file: this.file ?? 'jest' });
    process.once('exit', this.cutShort);
  }

  onTestStart({ path }) {
    this.file = path;
  }

  onTestResult({ path: file }, { testResults, testExecError }) {
    if (testExecError) record({ kind: 'broken', file });
    for (const { ancestorTitles, title, status } of testResults) {
      const ran = status === 'passed' || status === 'failed';
      record({ kind: 'test', file, titles: [...ancestorTitles, title], status: ran ? status : 'skipped' });
    }
  }

  onRunComplete() {
    process.off('exit', this.cutShort);
  }
};
