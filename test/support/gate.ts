import { expect } from "vitest";

/** Asks a shim about a shell command, which is data: nothing runs it. */
export async function ask(shimUrl, command, cwd = "/srv/app", headers = {}) {
  const body = JSON.stringify({ tool: "Bash", args: { command }, cwd });
  return (await fetch(`${shimUrl}/gate/check`, { method: "POST", headers, body })).json();
}

/** The first notice on a stack's channel whose title holds some text, once it has arrived. */
export async function noticeAbout({ channel }, text) {
  const find = () => channel.notices.find(({ title }) => title.includes(text));
  await expect.poll(find).toBeDefined();
  return find();
}

export function post(link, decision) {
  return fetch(link, { method: "POST", body: new URLSearchParams({ decision }) });
}
