/** Tool calls that a control makes, and what the page says about how they went. */
import { signal } from "@preact/signals";
import { messageOf } from "../common/peer";
import type { PointedAt } from "../protocol";
import { callTool } from "./link/connection";

/** With `about`, the banner has a button that asks the client about that. */
export type Notice = { title: string; text: string; bad?: boolean; about?: PointedAt };

export const notice = signal<Notice | null>(null);

/** Resolves to the tool's reply, or to nothing once its refusal is shown under `title`. */
export async function attempt<Data = Loose>(title: string, tool: string, values: object = {}) {
  try {
    const { data, text, failed } = await callTool<Data>(tool, values);
    if (failed) throw new Error(data.error);
    if (notice.peek()?.title === title) notice.value = null;
    return { data, text };
  } catch (error) {
    notice.value = { title, text: messageOf(error), bad: true };
    return undefined;
  }
}
