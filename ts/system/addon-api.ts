// Generated from native/binding by `npm run build`.

/** Which of the measured files hold each shared block. */
export declare class BlockHolders {
  constructor(measured: Array<TreeUsage>)
  /** The parts must not overlap. */
  freedBy(parts: Array<TreeUsage>): TreeFreed
}

/** Cancels a running job and reads its progress. */
export declare class Control {
  constructor()
  cancel(): void
  get entries(): number
  get bytes(): number
}

/** The sets of equal files in some folders. */
export declare class DuplicateFiles {
  /** What sharing would free. */
  measure(limits: SharingLimits): TreeUsage
  share(limits: SharingLimits, scratchName: string, control: Control): Promise<SharedBytes>
}

/** A child in a session or job object of its own, which runs only once it is released. */
export declare class HeldChild {
  constructor(launch: ChildLaunch)
  /** Zero once it is closed. */
  get pid(): number
  get loggerPid(): number | null
  release(): void
  /** Kills it if it still runs, and gives how it ended. Null once it is closed. */
  end(): string | null
  /** Lets go of the child. One that was released runs on. */
  close(): void
}

export declare class KernelLock {
  release(): void
}

/** Paths are relative to the snapshot's root, with `/` between names. */
export declare class TreeSnapshot {
  get entries(): number
  stamps(unwatched: Array<Buffer>, settledMs: number): Buffer | null | Promise<Buffer | null>
  /** Frees the memory now, since the garbage collector cannot see how large it is. */
  dispose(): void
  summarize(under: Buffer, excluding: Array<Buffer>): TreeSummary | Promise<TreeSummary>
  findFolders(under: Buffer, names: Array<Buffer>): Buffer[] | Promise<Buffer[]>
  findRepositories(under: Buffer, excluding: Array<Buffer>): Buffer[] | Promise<Buffer[]>
  findFiles(folderName: Buffer, endings: Array<Buffer>): TreeFile[] | Promise<TreeFile[]>
  listFiles(under: Buffer, excluding: Array<Buffer>): TreeFile[] | Promise<TreeFile[]>
  listFolders(under: Buffer, excluding: Array<Buffer>): TreeFile[] | Promise<TreeFile[]>
  findByName(under: Buffer, parts: Array<Buffer>): TreeFile[] | Promise<TreeFile[]>
  findStrays(under: Buffer, install: TreeInstall): TreeStray[] | Promise<TreeStray[]>
  outwardLinks(under: Buffer): TreeLink[] | Promise<TreeLink[]>
  compareTracked(index: Buffer, excluding: Array<Buffer>, control: Control): Promise<TrackedComparison>
  measureEntries(paths: Array<Buffer>): TreeUsage | Promise<TreeUsage>
  deleteEntries(paths: Array<Buffer>): Promise<void>
  prepareForGit(): Promise<void>
  delete(under: Buffer, path: Buffer, sparing: Array<Buffer>, control: Control): Promise<void>
}

/** Disk use that remembers hard links and shared blocks, so that it can be added up. */
export declare class TreeUsage {
  toBytes(): Buffer
  static fromBytes(bytes: Buffer): TreeUsage
  /** Says that its shared blocks came from a place that is not measured, such as a package store. */
  markClonedFromElsewhere(): void
}

export declare function bootId(): string

export interface ChildLaunch {
  program: string
  args: Array<string>
  cwd: string
  /** Added to our own variables. */
  env: Record<string, string>
  /** An existing file, which both output streams are appended to. */
  log: string
  /** The relay program. If it is given, the output goes through it, which bounds the log. */
  logger?: string
}

/** Null only when the process is proved gone. */
export declare function describeProcess(pid: number): ProcessFacts | null

/** Each root ends with a NUL. */
export declare function findDuplicates(roots: Buffer, reads: boolean, maxEntries: number, control: Control): Promise<DuplicateFiles>

/** Each path ends with a NUL. */
export declare function hashFiles(paths: Buffer): Promise<(string | null)[]>

/** Whether `ours` plainly has all that `theirs` changed in `base`. False settles nothing. */
export declare function holdsChange(ours: Uint8Array, base: Uint8Array, theirs: Uint8Array): boolean

/** The id of the tree that `git ls-files -z -v --stage` has listed. Null if it is empty or has a conflict. */
export declare function indexTreeId(listing: Uint8Array): string | null

/** Windows's polite request to a held child. False if it was not made. */
export declare function interruptChild(pid: number, startTicks: string): boolean

export declare function isOurFolder(folder: Buffer): Promise<boolean>

export declare function listProcesses(): Promise<Array<ProcessFacts>>

/** Null where the system has no id. */
export declare function machineAlias(): string | null

/** Null where the system has none. */
export declare function machineId(): Buffer | null

/** The IP address of each socket that listens on a TCP port. */
export declare function portAddresses(port: number): Promise<Array<string>>

/** For each socket that listens on a TCP port, the processes that we can see holding it. */
export declare function portHolders(port: number): Promise<Array<Array<number>>>

/** A pipe or a socket. One channel's `otherEnd` is the `end` of the one that it leads to. */
export interface ProcessChannel {
  descriptor?: number
  isPipe: boolean
  state: 'listening' | 'serving' | 'connected' | 'closed' | 'unknown'
  port?: number
  end?: string
  otherEnd?: string
  /** For a TCP listener on Linux, when a client last hung up. The kernel remembers that for a minute. */
  clientLeftMs?: number
}

/** Leaves out the processes that are gone, and the variables that are not named. */
export declare function processDetails(processes: Array<WantedProcess>, variables: Array<string>, withDescriptors: boolean): Promise<Array<ProcessDetails>>

/** A fact that the system did not give is absent. */
export interface ProcessDetails {
  pid: number
  isOurs: boolean
  folder?: ProcessFile
  program?: Buffer
  arguments?: Array<Buffer>
  variables?: Array<ProcessVariable>
  /** It has a controlling terminal. */
  hasTerminal?: boolean
  /** Its descriptors of either end of any live terminal. */
  terminals?: Array<ProcessTerminal>
  cpuMs?: number
  isRunnable: boolean
  residentBytes?: number
  /** The memory that its end would free, with its share of what it shares. It is read along with descriptors. */
  ownBytes?: number
  /** macOS only. Its first parent was launchd, as is that of every app and service. */
  isLaunched?: boolean
  /** macOS only. All that it has made so far. */
  systemCalls?: number
  /** Linux only. It is empty for a process in the same control group as init. */
  cgroup?: Buffer
  isContained?: boolean
  /** Linux only. All that it has written so far, to files, pipes and devices alike. */
  writes?: ProcessWrites
  /** Only the regular ones. */
  openFiles?: Array<ProcessOpenFile>
  channels?: Array<ProcessChannel>
}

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

export interface ProcessFile {
  path: Buffer
  isDeleted: boolean
}

export interface ProcessOpenFile {
  path: Buffer
  isDeleted: boolean
  isWritable: boolean
  modifiedMs: number
}

export type ProcessSignal = 'terminate' | 'kill' | 'freeze' | 'thaw'

export interface ProcessTerminal {
  descriptor: number
  /** It is the end that a shell hands to its jobs, and not `/dev/tty` or the end that a terminal's window holds. */
  isForJobs: boolean
}

/** Its value is given only if that is a number or a UUID. */
export interface ProcessVariable {
  name: string
  number?: number
  uuid?: string
}

export interface ProcessWrites {
  calls: number
  bytes: number
}

export interface ProgramEnding {
  /** Absent if a signal ended it. */
  exitCode?: number
}

/** Null while it runs. */
export declare function reapProgram(pid: number): ProgramEnding | null

/** Whether the system will now fail a read that would download a file. */
export declare function refuseDownloads(): boolean

export declare function renameWithoutReplacing(from: Buffer, to: Buffer): void

export interface ScanCounts {
  total: number
  sameUser: number
  root: number
  otherUser: number
  scanned: number
  exited: number
  vanished: number
  roleMismatch: number
  otherMountNamespace: number
}

export interface ScanDaemon {
  process: ScanProcess
  role: string
}

export interface ScanGap {
  process: ScanProcess
  reasons: Array<string>
  refused: boolean
}

export interface ScanHit {
  pid: number
  tid?: number
  kind: string
  evidence: Buffer
  command: Buffer
}

export interface ScanHost {
  pid1Name?: string
  procMounts: number
  mountinfo: string
  procIsOurs: boolean
  hidesProcesses: boolean
  initialPidNamespace: boolean
  pid1NamespaceReadable: boolean
  pid1SharesMounts: boolean
  wsl: boolean
  containerMarker: boolean
}

export interface ScanPlace {
  /** Device and inode in decimal, since either may pass 2^53. */
  identity?: [string, string]
  onRootFilesystem: boolean
  hits: Array<ScanHit>
  reasons: Array<string>
}

export interface ScanProcess {
  pid: number
  name: Buffer
  exe?: Buffer
  cgroup?: Buffer
}

export declare function scanProcesses(request: ScanRequest, control: Control): Promise<ScanReport>

export interface ScanReport {
  places: Array<ScanPlace>
  reasons: Array<string>
  gaps: Array<ScanGap>
  daemons: Array<ScanDaemon>
  counts: ScanCounts
  passes: Array<number>
  host: ScanHost
}

export interface ScanRequest {
  places: Array<Buffer>
  deadlineMs: number
  maxPids: number
  maxPasses: number
  skipSelf: boolean
  everyoneAsks?: boolean
}

/** The time is in decimal, since it passes 2^53. */
export declare function setModified(path: Buffer, timeNs: string): void

export interface SharedBytes {
  bytes: number
  refusedBytes: number
  /** The first cause, after its code. */
  refusal?: string
}

export declare function sharingAt(folder: Buffer): 'in_place' | 'by_cloning' | null

/** Each path ends with a NUL. */
export interface SharingLimits {
  /** Files and folders that are about to be removed. */
  gone: Buffer
  /** Asks for sharing by cloning, in these roots only. */
  replaceable?: Buffer
}

/** False means that the process is gone, and that nothing was sent. */
export declare function signalProcess(pid: number, startTicks: string, signal: ProcessSignal): boolean

/** The same, for a program that outlives us in a session of its own, and writes to the descriptor `log`. */
export declare function spawnDetached(words: Array<string>, variables: Array<string>, log: number): void

/** The caller must close the three descriptors, and reap the program. */
export interface SpawnedProgram {
  pid: number
  stdin: number
  stdout: number
  stderr: number
}

/** Linux only. `words` start with the program, and `variables` are `NAME=VALUE`. */
export declare function spawnProgram(words: Array<string>, variables: Array<string>, hasOwnSession: boolean): SpawnedProgram

export declare function stampsHold(root: Buffer, stamps: Buffer, control: Control): Promise<boolean>

/** Each path ends with a NUL. */
export declare function syncEntries(paths: Buffer): Promise<void>

/** Counts each file once, and no shared block as freed. The parts must not overlap. */
export declare function totalUsage(parts: Array<TreeUsage>): TreeBytes

export interface TrackedComparison {
  differing: Array<TreeFile>
  modeChanged: Array<Buffer>
  missing: Array<Buffer>
  notTracked: Array<TreeFile>
}

export interface TreeBytes {
  apparent: number
  allocated: number
  exclusive: number
}

export interface TreeFile {
  /** Text if it is UTF-8, since a buffer for each of many files costs several times as much. */
  path: string | Buffer
  kind: 'file' | 'folder' | 'link' | 'special'
  size: number
  allocated: number
  mode: number
  links: number
  /** In decimal, since it passes 2^53. */
  modifiedNs: string
}

export interface TreeFreed {
  bytes: TreeBytes
  inodes: number
}

export interface TreeInstall {
  /** Each path ends with a NUL, since a buffer for each of many costs several times as much. */
  packages: Buffer
  manifest?: string
  firstEndUs?: number
  lastEndUs?: number
  trustsArrivals: boolean
  doubtsLonePackages?: boolean
}

export interface TreeLink {
  path: Buffer
  target: Buffer
}

export interface TreeObstacle {
  kind: 'mount' | 'not_ours' | 'frozen' | 'in_cloud' | 'unreadable' | 'skipped'
  path: Buffer
}

export interface TreeStray {
  file: TreeFile
  package?: number
  modifiedUs: number
  changedUs: number
  arrivedUs: number
}

export interface TreeSummary {
  /** `DEVICE:INODE` of the selected folder. */
  identity: string
  entries: number
  bytes: TreeBytes
  /** With every name of a hard-linked file counted in full. */
  bytesByName: TreeBytes
  usage: TreeUsage
  newestFileMs?: number
  newestEntryMs: number
  newestChangeMs?: number
  fingerprint: string
  obstacles: Array<TreeObstacle>
}

/** For another program's lock file. Null means that someone else holds it. */
export declare function tryJoinLock(path: Buffer): KernelLock | null

/** Rejects with `ETIMEDOUT` at the deadline, which all folders in `place` share while one of them hangs. */
export declare function tryListing(folder: Buffer, place: Buffer, deadlineMs: number): Promise<void>

/** Null means that someone else holds it. */
export declare function tryLock(path: Buffer): KernelLock | null

export declare function walkTree(root: Buffer, skip: Array<Buffer>, maxEntries: number, mapsBlocks: boolean, control: Control): Promise<TreeSnapshot>

export interface WantedProcess {
  pid: number
  startTicks: string
}
