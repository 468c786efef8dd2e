/** What people ask of the client that runs the music, and what became of it. */
import { messageOf } from "../common/peer";
import { callTool } from "./link";
import { displayed } from "./state";

export type Pointed = {
  kind: "line" | "track" | "note" | "error";
  text: string;
  line?: number;
  track?: string;
  version?: number;
  bar?: number;
};

export type Request = {
  id: number;
  text: string;
  state: "waiting" | "taken" | "applied" | "answered" | "dismissed" | "expired";
  version: number | null;
  answer: string | null;
  pointed: Pointed | null;
  time: number;
};

export const requests = displayed<Request[]>("requests");

/** Resolves to why the request was not stored, or to nothing if it was. */
export async function submit(text: string, pointed?: Pointed): Promise<string | undefined> {
  try {
    const { data, failed } = await callTool("submit_request", { text, pointed });
    return failed ? data.error : undefined;
  } catch (error) {
    return messageOf(error);
  }
}
