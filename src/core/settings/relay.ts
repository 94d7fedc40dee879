import * as z from "zod";
import { address, repositoryName } from "./fields.ts";

/** The relay's part of the settings. Without them the Worker still gates. */
export const relaySettings = {
  BRAIN_REPO: repositoryName.optional(),
  BRAIN_WATCH_REPOS: z
    .string()
    .transform((list) => list.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(repositoryName))
    .default([]),
  GITEA_URL: address.optional(),
  GITEA_TOKEN: z.string().optional(),
  GITEA_WEBHOOK_SECRET: z.string().optional(),
};
