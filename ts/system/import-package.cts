// A script that `bundles.ts` runs cannot call `import()`, and the oldest Node that we support cannot require a module.
export = (name: string): Promise<unknown> => import(name);
