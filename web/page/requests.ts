/** What people ask of the client that runs the music, and what became of it. */
import { messageOf } from "../common/peer";
import type { PointedAt } from "../protocol";
import { callTool } from "./link/connection";
import { topic } from "./state";

export type Pointed = PointedAt;

export const requests = topic("requests");

/** Resolves to why the request was not stored, or to nothing if it was. */
export async function submit(text: string, pointed?: Pointed): Promise<string | undefined> {
  try {
    const { data, failed } = await callTool("submit_request", { text, pointed });
    return failed ? data.error : undefined;
  } catch (error) {
    return messageOf(error);
  }
}
