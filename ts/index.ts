export { CoppiceError } from './system/errors.js';
export { checkPathUse } from './path-use/check.js';
export type { Hit, HitKind, PathUse, PathUseOptions, PathUseState } from './path-use/check.js';
export { describeHit, describeReason } from './path-use/describe.js';
