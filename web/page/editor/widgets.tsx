/** Sliders and inline visuals, inside the text. */
import { Decoration, WidgetType } from "@codemirror/view";
import { render } from "preact";
import { lineAt } from "../../common/syntax";
import { intended, typed } from "../draft";
import { audition, gesture } from "../gestures";
import { pictures } from "../playback/stage-frame";
import { type Addressed, sliderIn } from "../source/addresses";
import { allowed, type Written, withNumber } from "../source/numbers";
import type { Outline } from "../text/blocks";
import { useTravel } from "../views/slider";

function InlineSlider({ address, found }: { address: string; found: Written }) {
  const [own, played] = [sliderIn(typed.value, address), sliderIn(intended.value, address)];
  const written = played ?? own ?? found;
  function edit(text: Outline, value: number) {
    const slider = sliderIn(text, address);
    return slider && { code: withNumber(text.text, slider, allowed(slider, value)) };
  }
  const { value, props } = useTravel(written.slider ?? { least: 0, most: 1, curve: "even" }, written.value, {
    onMove: (to) =>
      audition(address, (text) => {
        const slider = sliderIn(text, address);
        return slider && { kind: "slider", id: `slider_${slider.from}`, from: slider.value, to };
      }),
    onEnd(to) {
      const line = lineAt(typed.value.text, (own ?? found).from);
      gesture(
        { label: `slider ${to}`, control: address, isTyping: !played, edit: (text) => edit(text, to) },
        { about: { kind: "line", line, text: typed.value.text.split("\n")[line - 1] ?? "" } },
      );
    },
  });
  return (
    <input
      type="range"
      class="inline-slider"
      data-address={address}
      aria-label="Slider"
      aria-valuetext={String(value)}
      {...props}
    />
  );
}

class Slider extends WidgetType {
  constructor(private slider: Addressed<Written>) {
    super();
  }

  eq(other: Slider): boolean {
    return other.slider.address === this.slider.address;
  }

  toDOM(): HTMLElement {
    const element = document.createElement("span");
    render(<InlineSlider address={this.slider.address} found={this.slider} />, element);
    return element;
  }

  destroy(element: HTMLElement): void {
    queueMicrotask(() => element.isConnected || render(null, element));
  }
}

class Picture extends WidgetType {
  constructor(private id: string) {
    super();
  }

  eq(other: Picture): boolean {
    return other.id === this.id;
  }

  toDOM(): HTMLElement {
    const canvas = Object.assign(document.createElement("canvas"), {
      className: "inline-picture",
      height: 60,
    });
    canvas.style.zoom = String(1 / devicePixelRatio);
    pictures.set(this.id, canvas);
    return canvas;
  }
}

export const sliderAt = (slider: Addressed<Written>) =>
  Decoration.widget({ widget: new Slider(slider), side: -1 }).range(slider.from);

export const pictureAt = (id: string, place: number) =>
  Decoration.widget({ widget: new Picture(id), side: 1 }).range(place);
