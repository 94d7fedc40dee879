import * as z from "zod";
import { required, type Settings } from "../../core/settings/settings.ts";

export async function installWebhook(settings: Settings): Promise<void> {
  const hooks = `${settings.GITEA_URL}/api/v1/repos/${settings.BRAIN_REPO}/hooks`;
  const headers = { authorization: `token ${settings.GITEA_TOKEN}`, "content-type": "application/json" };
  const old = z.array(z.object({ id: z.number() })).parse(await (await fetch(hooks, { headers })).json());
  for (const { id } of old) await fetch(`${hooks}/${id}`, { method: "DELETE", headers });
  const config = {
    url: `${settings.BRAIN_WORKER_URL}/webhook`,
    content_type: "json",
    secret: required(settings, "GITEA_WEBHOOK_SECRET"),
  };
  const body = JSON.stringify({
    type: "gitea",
    active: true,
    events: ["push", "pull_request", "delete"],
    config,
  });
  await fetch(hooks, { method: "POST", headers, body });
}
