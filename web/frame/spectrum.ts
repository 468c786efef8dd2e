import type { Handlers } from "../common/peer";
import type { Stage } from "./stage";

export function spectrum(_stage: Stage): Handlers {
  return {};
}
