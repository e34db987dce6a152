// `coppice/managed`: the steps of a managed cleanup, for a program that runs them.
export { type Binding, MANUAL_MARKER, readBinding, SCHEDULED_MARKER } from './binding.js';
export { addHold, listHolds, type ManagedHold, releaseHold } from './holds.js';
export type { RunProgress } from './observe/progress.js';
export { runObserved, type RunOptions, type RunResult } from './observe/run.js';
export { type InventoryResult, takeInventory } from './prepare/inventory.js';
export { prepare, type PrepareOptions, type PrepareResult } from './prepare/prepare.js';
export type { Reclaimed } from './reclaim/reclaim.js';
export { rootEnded, type RootPassResult } from './reclaim/root-pass.js';
export { sweep, type SweepOptions, type SweepResult } from './reclaim/sweep.js';
export { type ReportOptions, type ReportResult, writeReport } from './report/report.js';
export { trigger, type TriggerResult } from './trigger.js';
export { endTask, startTask } from '../tasks/tasks.js';
