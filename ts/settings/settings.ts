import path from 'node:path';
import { configFolder } from '../system/folders.js';
import type { KeepFree } from '../system/room.js';
import { variables } from '../system/surroundings.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../system/units.js';

export interface ExtraCache {
  name: string;
  /** One of these files must stand beside the folder. */
  manifests: string[];
  /** One of these files must be inside the folder. */
  markers: string[];
  rebuild?: string | undefined;
}

export const FORGE_NAMES = ['github', 'gitlab', 'gitea'] as const;
export type ForgeName = (typeof FORGE_NAMES)[number];

export interface NamedForge {
  /** As it stands in a remote's URL. */
  host: string;
  forge: ForgeName;
  /** The web server, where that has another name. */
  server: string | null;
}

export interface Settings {
  roots: string[];
  scratchRoots: string[];
  everywhere: boolean;
  worktreeAgeMs: number;
  cacheAgeMs: number;
  dormantAgeMs: number;
  staleAgeMs: number;
  keepFree: KeepFree;
  /** A program and its arguments. */
  beforeRemove: string[];
  beforeRemoveTimeoutMs: number;
  abandonedAgeMs: number;
  processAgeMs: number;
  mergedAgeMs: number;
  /** How long what was stored is kept. */
  forgetAfterMs: number;
  extraCaches: ExtraCache[];
  /** Patterns as in `.gitignore`. */
  disposable: string[];
  /** Globs. */
  longLivedBranches: string[];
  acceptUnreadable: string[];
  scope: 'host' | 'namespace' | undefined;
  primaryCaches: boolean;
  fetch: boolean;
  saveLimitBytes: number;
  /** For all saves together. */
  saveCapBytes: number;
  /** Whether hooks and the guard save. Undefined until someone has chosen. */
  autoSave: boolean | undefined;
  /** In one walked tree. */
  maxEntries: number;
  managedMaxEntries: number;
  remotesWithoutForge: string[];
  forges: NamedForge[];
  /** Files, folders, and names such as `crontab`. */
  ignorePointersFrom: string[];
  /** Where Docker or Podman may listen, besides the places that the user's own variables and folders give. */
  containerSockets: string[];
  /** The kinds that a cleanup takes besides caches. A run adds `worktrees`, and spells out `all`. */
  include: string[];
}

/** Each setting's key in the file. Its variable is `COPPICE_` and the key in capitals. */
export const KEYS = {
  roots: 'roots',
  scratchRoots: 'scratch_roots',
  everywhere: 'everywhere',
  worktreeAgeMs: 'worktree_age',
  cacheAgeMs: 'cache_age',
  dormantAgeMs: 'dormant_age',
  staleAgeMs: 'stale_age',
  keepFree: 'keep_free',
  beforeRemove: 'before_remove',
  beforeRemoveTimeoutMs: 'before_remove_timeout',
  abandonedAgeMs: 'abandoned_age',
  processAgeMs: 'process_age',
  mergedAgeMs: 'merged_age',
  forgetAfterMs: 'forget_after',
  extraCaches: 'extra_caches',
  disposable: 'disposable',
  longLivedBranches: 'long_lived_branches',
  acceptUnreadable: 'accept_unreadable',
  scope: 'scope',
  primaryCaches: 'primary_caches',
  fetch: 'fetch',
  saveLimitBytes: 'save_limit',
  saveCapBytes: 'save_cap',
  autoSave: 'auto_save',
  maxEntries: 'max_entries',
  managedMaxEntries: 'managed_max_entries',
  remotesWithoutForge: 'remotes_without_forge',
  forges: 'forges',
  ignorePointersFrom: 'ignore_pointers_from',
  containerSockets: 'container_sockets',
  include: 'include',
} as const satisfies Record<keyof Settings, string>;

export type Wait = keyof Settings & `${string}AgeMs`;

export const WAITS = Object.keys(KEYS).filter((name): name is Wait => name.endsWith('AgeMs'));

export function defaultSettings(): Settings {
  return {
    roots: [],
    worktreeAgeMs: 7 * DAY_MS,
    cacheAgeMs: DAY_MS,
    dormantAgeMs: 30 * DAY_MS,
    staleAgeMs: DAY_MS,
    keepFree: {},
    beforeRemove: [],
    beforeRemoveTimeoutMs: 2 * MINUTE_MS,
    abandonedAgeMs: 14 * DAY_MS,
    processAgeMs: DAY_MS / 2,
    mergedAgeMs: 2 * HOUR_MS,
    forgetAfterMs: Infinity,
    scratchRoots: [],
    everywhere: false,
    extraCaches: [],
    disposable: [],
    longLivedBranches: ['develop', 'release/*', 'gh-pages'],
    acceptUnreadable: [],
    scope: undefined,
    primaryCaches: false,
    fetch: false,
    saveLimitBytes: 50 * 1024 ** 2,
    saveCapBytes: 1024 ** 3,
    autoSave: undefined,
    maxEntries: 5_000_000,
    managedMaxEntries: 200_000,
    remotesWithoutForge: [],
    forges: [],
    ignorePointersFrom: [],
    containerSockets: usualContainerSockets(),
    include: [],
  };
}

/** How a variable says yes or no. */
export const BOOLEANS = new Map([
  ...['1', 'true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['0', 'false', 'no', 'off'].map((word) => [word, false] as const),
]);

export function settingsFile(env: NodeJS.ProcessEnv = variables()): string {
  return path.join(configFolder(env), 'config.toml');
}

export function variableFor(key: string): string {
  return `COPPICE_${key.toUpperCase()}`;
}

function usualContainerSockets(): string[] {
  if (process.platform === 'win32') {
    return [String.raw`\\.\pipe\docker_engine`, String.raw`\\.\pipe\podman-machine-default`];
  }
  // cron gives its jobs no XDG_RUNTIME_DIR.
  return ['/var/run', `/run/user/${process.getuid?.()}`].flatMap((folder) => [
    `${folder}/docker.sock`,
    `${folder}/podman/podman.sock`,
  ]);
}
