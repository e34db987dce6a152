import test from 'ava';

const NEEDS = {
  sandbox: [
    Boolean(process.env.TEST_SANDBOX),
    'PID and mount namespaces, which `npm test` makes with unshare',
  ],
  root: [Boolean(process.env.TEST_SANDBOX) && process.getuid() === 0, 'to be run by root'],
};

/** Ava's `test`, or one that skips and says what is lacking. */
export function testNeeding(need) {
  const [available, description] = NEEDS[need];
  return testIf(available, description);
}

export function testIf(available, need) {
  return available ? test : (title, ...rest) => test.skip(`${title} (needs ${need})`, ...rest);
}
