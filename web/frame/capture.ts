import type { Handlers } from "../common/peer";
import type { Stage } from "./stage";

export function capture(_stage: Stage): Handlers {
  return {};
}
