/** Carries announcements to the stage, and checks what it says of them. */
import * as v from "valibot";
import { stage } from "./conductor";
import { handlers } from "./link";
import { displayed } from "./state";

const Finite = v.pipe(v.number(), v.finite());
const Start = v.object({ bar: v.nullable(Finite), in_seconds: Finite });
const Progress = v.object({ reached: v.boolean() });

let announcements = 0;

Object.assign(handlers, {
  async announce(order: unknown) {
    const start = v.parse(Start, await stage.request("announce", order));
    const number = ++announcements;
    // The caption goes with the voice, also when no daemon is there to say so.
    const clearCaption = () => {
      if (number === announcements) displayed("caption").value = null;
    };
    stage.request("announcing", { until: "end" }).then(clearCaption, clearCaption);
    return { ...start, in_seconds: Math.round(start.in_seconds * 1000) / 1000 };
  },
  announcing: async (point: unknown) => v.parse(Progress, await stage.request("announcing", point)),
});
