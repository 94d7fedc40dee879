import { buildServer } from "../core/access/server.ts";
import { version } from "../core/version.ts";
import { log } from "../services/log.ts";
import { admit } from "./admit.ts";
import type { WorkerEnv } from "./handlers.ts";
import { relayHandlers } from "./relay-routes.ts";

export { Asset } from "../../durable-objects/asset.ts";
export { Inbox } from "../../durable-objects/inbox.ts";
export { Repository } from "../../durable-objects/repository.ts";

export default buildServer<WorkerEnv, "worker">({
  side: "worker",
  admit,
  handlers: {
    "GET /health": (context) => context.json({ status: "ok", version }),
    ...relayHandlers,
  },
  onCrash: (error) => log("request.crashed", { cause: error.stack ?? error.message }),
});
