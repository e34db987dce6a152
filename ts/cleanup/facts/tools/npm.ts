// npm ends each install by writing `node_modules/.package-lock.json`, at the root of the workspace.
import path from 'node:path';
import * as v from 'valibot';
import { suggestedCommand } from '../../../system/text.js';
import { relativeTo } from '../../../system/tree.js';
import { type Installed, isLocalSourceThere, localPathOf } from './node-installers.js';
import { digestOf, readTarball } from './npm-tarballs.js';
import type { ToolFolder } from './tool.js';

const RECORD = 'node_modules/.package-lock.json';
const Names = v.optional(v.record(v.string(), v.unknown()));
const Json = v.pipe(v.string(), v.trim(), v.parseJson());
const Source = v.object({ resolved: v.optional(v.string()), integrity: v.optional(v.string()) });
const Sources = v.pipe(Json, v.object({ packages: v.record(v.string(), Source) }));
const Dependent = v.object({
  dependencies: Names,
  devDependencies: Names,
  optionalDependencies: Names,
  peerDependencies: Names,
});
const Package = v.object({
  ...Source.entries,
  ...Dependent.entries,
  name: v.optional(v.string()),
  version: v.optional(v.string()),
  link: v.optional(v.boolean()),
});
const LockFile = v.pipe(Json, v.object({ packages: v.record(v.string(), Package) }));

type Source = v.InferOutput<typeof Source>;

export async function readNpmInstall(folder: ToolFolder): Promise<Installed | null> {
  for (const root of folder.upward.slice(1)) {
    const record = v.safeParse(Sources, folder.text(path.join(root, RECORD)));
    if (!record.success) continue;
    const prefix = `${relativeTo(root, folder.path)}/`;
    const listed = Object.entries(record.output.packages).filter(([place]) => place.startsWith(prefix));
    if (listed.length === 0 && root !== path.dirname(folder.path)) continue;
    const lost = await withLostSource(root, listed);
    const packages = listed
      .filter(([place]) => !lost.has(place))
      .map(([place]) => place.slice(prefix.length));
    const tarballs = new Map<string, Map<string, string>>();
    return {
      async isAsPacked(inPackage, { name }) {
        const { resolved = '', integrity = '' } = record.output.packages[prefix + inPackage] ?? {};
        const localFile = resolved.startsWith('file:') ? localPathOf(root, resolved) : null;
        const packed = tarballs.get(inPackage) ?? (await readTarball(integrity, localFile));
        tarballs.set(inPackage, packed);
        const digest = packed.get(name.slice(inPackage.length + 1));
        return digest !== undefined && digest === digestOf(folder.bytes(name));
      },
      install: {
        packages,
        manifest: 'package.json',
        doubtsLonePackages: true,
        ...folder.endsBy(path.join(root, RECORD), { isNeverReplaced: true }),
      },
      amend(usual) {
        // `npm ci` would wipe a package whose source has gone, and then fail to install it.
        const hasLostSource = lost.size > 0 && usual.command === 'npm ci';
        const rebuild = hasLostSource ? { ...usual, command: 'npm install' } : usual;
        const added = prefix === 'node_modules/' ? addedByHand(folder, root, new Set(packages)) : [];
        if (added.length === 0) return rebuild;
        return { ...rebuild, additions: suggestedCommand('npm', 'install', '--no-save', '--', ...added) };
      },
    };
  }
  return null;
}

/** The places of the packages that came from a local file or folder that has gone or changed. */
async function withLostSource(root: string, listed: [string, Source][]): Promise<Set<string>> {
  const local = listed.filter(([, { resolved = '' }]) => /^(?:git\+)?file:/.test(resolved));
  const lost = new Set<string>();
  for (const [place, { resolved = '', integrity }] of local) {
    if (!(await isLocalSourceThere(root, resolved, integrity))) lost.add(place);
  }
  return lost;
}

/** What `npm install --no-save` added: the lock file lacks it, or with no lock file, nothing asks for it. */
function addedByHand(folder: ToolFolder, root: string, reinstallable: ReadonlySet<string>): string[] {
  const [installed = {}, locked] = [RECORD, 'package-lock.json'].map((name) => {
    const parsed = v.safeParse(LockFile, folder.text(path.join(root, name)));
    return parsed.success ? parsed.output.packages : undefined;
  });
  const project = v.safeParse(v.pipe(Json, Dependent), folder.text(path.join(root, 'package.json')));
  const unlocked = Object.entries(installed).filter(
    ([place, { version }]) => !locked?.[place] || locked[place].version !== version,
  );
  const dependents = [
    ...unlocked.map(([, each]) => each),
    ...(!locked && project.success ? [project.output] : []),
  ];
  const asked = new Set(
    dependents.flatMap((each) =>
      Object.keys({
        ...each.dependencies,
        ...each.devDependencies,
        ...each.optionalDependencies,
        ...each.peerDependencies,
      }),
    ),
  );
  return unlocked.flatMap(([place, { name, version, resolved = '', link }]) => {
    const alias = /^node_modules\/((?:@[^/]+\/)?[^/]+)$/.exec(place)?.[1];
    if (!alias || !(version || link) || asked.has(alias) || !reinstallable.has(alias)) return [];
    const isFromRegistry = !link && (resolved === '' || resolved.includes('/-/'));
    return `${alias}@${isFromRegistry ? `${name ? `npm:${name}@` : ''}${version}` : link ? `file:${resolved}` : resolved}`;
  });
}
