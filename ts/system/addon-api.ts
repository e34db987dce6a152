// Generated from native/binding by `npm run build`.

/** Cancels a running job and reads its progress. */
export declare class Control {
  constructor()
  cancel(): void
  get entries(): number
  get bytes(): number
}

export declare class KernelLock {
  release(): void
}

export declare function bootId(): string

/** Null only when the process is proved gone. */
export declare function describeProcess(pid: number): ProcessFacts | null

export declare function listProcesses(): Promise<Array<ProcessFacts>>

export interface ProcessFacts {
  pid: number
  startTicks: string
  startedAtMs: number
  parentPid: number
  group?: number
  session?: number
  uid?: number
  name: Buffer
}

export type ProcessSignal = 'terminate' | 'kill' | 'freeze' | 'thaw'

/** False means that the process is gone, and that nothing was sent. */
export declare function signalProcess(pid: number, startTicks: string, signal: ProcessSignal): boolean

/** Null means that someone else holds it. */
export declare function tryLock(path: Buffer): KernelLock | null
