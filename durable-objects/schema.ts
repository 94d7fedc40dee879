/**
 * Brings an object's database up to date. `steps` only ever grows: the number of steps applied is
 * the stored format's version. Data of a later version is refused rather than misread.
 */
export function migrate(storage: DurableObjectStorage, steps: string[]): void {
  const version = storage.kv.get<number>("format") ?? 0;
  if (version === steps.length) return;
  if (version > steps.length) {
    throw new Error(
      `This object has format ${version}, and this release reads up to ${steps.length}. Upgrade it.`,
    );
  }
  storage.transactionSync(() => {
    for (const step of steps.slice(version)) storage.sql.exec(step);
    storage.kv.put("format", steps.length);
  });
}
