import type { Handlers } from "../common/peer";
import type { Stage } from "./stage";

export function announcer(_stage: Stage): Handlers {
  return {};
}
