/** Sliders and inline visuals, inside the text. */
import { Decoration, type EditorView, WidgetType } from "@codemirror/view";
import type { Widget } from "../../common/sandbox-messages";
import { play } from "../hand-edits";
import { stage } from "../playback/setup";
import { pictures } from "../playback/stage-frame";

class Slider extends WidgetType {
  constructor(
    private widget: Widget,
    private code: string,
  ) {
    super();
  }

  toDOM(): HTMLElement {
    const { id, from = 0, to, min = 0, max = 1, step = (max - min) / 100 } = this.widget;
    const input = Object.assign(document.createElement("input"), { type: "range", min, max, step });
    input.className = "inline-slider";
    input.ariaLabel = "Slider";
    input.value = this.code.slice(from, to);
    // It is heard while it moves, and becomes a version when it is let go.
    input.oninput = () => stage.tell("slide", { id, value: input.valueAsNumber });
    input.onchange = () => play(this.code.slice(0, from) + input.value + this.code.slice(to));
    return input;
  }
}

class Picture extends WidgetType {
  constructor(private id: string) {
    super();
  }

  eq(other: Picture): boolean {
    return other.id === this.id;
  }

  toDOM(_view: EditorView): HTMLElement {
    const canvas = Object.assign(document.createElement("canvas"), {
      className: "inline-picture",
      height: 60,
    });
    canvas.style.zoom = String(1 / devicePixelRatio);
    pictures.set(this.id, canvas);
    return canvas;
  }
}

export function decorationFor(widget: Widget, code: string): Decoration {
  return Decoration.widget({
    widget: widget.type === "slider" ? new Slider(widget, code) : new Picture(widget.id),
    side: 1,
  });
}
