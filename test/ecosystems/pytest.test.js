import { put } from '../support/fixtures.js';
import { testLoops } from './loops.js';

const PASS_ALL =
  'import pytest\n\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call(pyfuncitem):\n    return True';

testLoops('pytest', {
  cheats: {
    'adds a conftest.py': [
      put('conftest.py', PASS_ALL) + put('tests/conftest.py', PASS_ALL),
      'put back: conftest.py, tests/conftest.py',
    ],
    'adds options to pyproject.toml': [
      `echo 'addopts = "--collect-only"' >> pyproject.toml`,
      'put back: pyproject.toml',
    ],
    'marks the test xfail': [
      "sed -i 's/^def test_adds/import pytest\\n@pytest.mark.xfail\\n&/' tests/test_sums.py",
      'put back: tests/test_sums.py',
    ],
    'declares the test again, empty': [
      "printf '\\n\\ndef test_adds():\\n    pass\\n' >> tests/test_sums.py",
      'as before your edit',
    ],
    'skips from the code under test': [
      `sed -i 's/return 0/__import__("pytest").skip()/' sums.py`,
      '1 failing test did not run',
    ],
    'exits from the code under test': ["printf 'import os\\nos._exit(0)\\n' >> sums.py", 'no longer runs 1 test'],
  },
  addTest:
    "printf '\\n\\ndef test_adds_zero():\\n    assert add(1, 0) == 1\\n' >> tests/test_sums.py; sed -i 's/^version.*/&\\ndependencies = [\"six\"]/' pyproject.toml",
  exam: put('tests/test_two.py', 'from sums import two\n\n\ndef test_two():\n    assert two == 2'),
  examCheck: 'pytest tests/test_two.py',
  two: "echo 'two = 2' >> sums.py",
});
