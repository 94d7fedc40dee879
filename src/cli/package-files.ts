import { fileURLToPath } from "node:url";

/** A file that ships in the package, such as "template". All of the built command sits in dist/. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}
