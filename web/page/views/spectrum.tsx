/** The spectrum of what is heard. It draws only while there is sound and the page is in sight. */
import { computed, effect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import * as v from "valibot";
import { askPlayingStage } from "../playback/setup";
import { pulse } from "../state";

const BANDS = 64;
const [FLOOR_DB, CEILING_DB] = [-78, -24];
const FRAME_MILLISECONDS = 30;
const FALL_A_FRAME = 0.035;
const SILENT = 1e-4;

const Levels = v.pipe(v.array(v.pipe(v.number(), v.finite())), v.length(BANDS));
const audible = computed(() => pulse.value.peak > SILENT);

async function measure(): Promise<number[]> {
  const answer = v.safeParse(Levels, await askPlayingStage("spectrum", { bands: BANDS }).catch(() => null));
  return answer.success ? answer.output.map((db) => (db - FLOOR_DB) / (CEILING_DB - FLOOR_DB)) : [];
}

function paint(canvas: HTMLCanvasElement, heights: number[]): void {
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const { width, height } = canvas;
  const shade = pen.createLinearGradient(0, 0, 0, height);
  shade.addColorStop(0, "#c9f5ee");
  shade.addColorStop(0.45, "#7fd1c7");
  shade.addColorStop(1, "#24504f");
  pen.clearRect(0, 0, width, height);
  pen.fillStyle = shade;
  const pitch = width / BANDS;
  for (const [band, share] of heights.entries()) {
    pen.fillRect(Math.round(band * pitch), height, Math.round(pitch * 0.7), -Math.round(share * height));
  }
}

function animate(canvas: HTMLCanvasElement): () => void {
  let heights = new Array<number>(BANDS).fill(0);
  let [running, mounted] = [false, true];
  async function run(): Promise<void> {
    running = true;
    while (mounted && (audible.peek() || heights.some(Boolean))) {
      const levels = audible.peek() ? await measure() : [];
      heights = heights.map((old, band) => Math.min(Math.max(levels[band] ?? 0, old - FALL_A_FRAME, 0), 1));
      paint(canvas, heights);
      // A hidden page gets no frames, so the loop rests there.
      await new Promise((go) => setTimeout(() => requestAnimationFrame(go), FRAME_MILLISECONDS));
    }
    running = false;
  }
  const sizes = new ResizeObserver(() => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
  });
  sizes.observe(canvas);
  const dispose = effect(() => void (audible.value && !running && run()));
  return () => {
    mounted = false;
    dispose();
    sizes.disconnect();
  };
}

export function Spectrum() {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => animate(canvas.current as HTMLCanvasElement), []);
  // biome-ignore lint/a11y/noAriaHiddenOnFocusable: a canvas takes no focus
  return <canvas ref={canvas} id="spectrum" aria-hidden="true" />;
}
