export { CoppiceError } from './system/errors.js';
