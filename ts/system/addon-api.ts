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

/** Null means that someone else holds it. */
export declare function tryLock(path: Buffer): KernelLock | null
