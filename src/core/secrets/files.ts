const secret =
  /(^|\/)(\.env(\.(?!example$|sample$|template$)[^/]*)?|MYSECRETS[^/]*|id_(rsa|ed25519|ecdsa)|credentials|[^/]*\.(pem|key))$/i;

/** Whether a path, absolute or relative, names a file that holds secrets. */
export function isSecretFile(path: string): boolean {
  return secret.test(path);
}
