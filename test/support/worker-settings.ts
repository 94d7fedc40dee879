/** The Worker's settings in the tests that run inside workerd. */
export const workerSettings = {
  BRAIN_PHASE: "2",
  BRAIN_OWNER_KEY: "owner-key-for-the-tests",
  BRAIN_KEY: "agent-key-for-the-tests",
  BRAIN_LINK_SECRET: "link-secret-for-the-tests",
  BRAIN_PUBLIC_URL: "https://brain.example",
  BRAIN_NOTIFY_URL: "http://127.0.0.1:9/notices",
  BRAIN_RATE_FREE: "1000",
  BRAIN_REPO: "acme/docs",
  GITEA_URL: "http://127.0.0.1:9",
  GITEA_TOKEN: "gitea-token-for-the-tests",
  GITEA_WEBHOOK_SECRET: "test-secret",
};
