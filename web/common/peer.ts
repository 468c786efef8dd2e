/** Calls and notices between two ends of a message channel: page and daemon, page and frame. */

export type Packet = { id?: number; method?: string; params?: Loose; result?: Loose; error?: string };
export type Handlers = Record<string, (params: Loose) => unknown>;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export class Peer {
  private nextId = 1;
  private waiting = new Map<number, PromiseWithResolvers<Loose>>();
  private closedBecause?: string;

  constructor(
    private send: (packet: Packet) => void,
    private handlers: Handlers,
  ) {}

  static over(port: MessagePort, handlers: Handlers): Peer {
    const peer = new Peer((packet) => port.postMessage(packet), handlers);
    port.onmessage = (event) => peer.receive(event.data);
    return peer;
  }

  notify(method: string, params?: unknown): void {
    if (!this.closedBecause) this.send({ method, params });
  }

  request<Result = Loose>(method: string, params?: unknown): Promise<Result> {
    if (this.closedBecause) return Promise.reject(new Error(this.closedBecause));
    const id = this.nextId++;
    const answer = Promise.withResolvers<Result>();
    this.waiting.set(id, answer);
    this.send({ id, method, params });
    return answer.promise;
  }

  async receive({ id, method, params, result, error }: Packet): Promise<void> {
    if (this.closedBecause) return;
    if (method === undefined) {
      const answer = this.waiting.get(id ?? 0);
      this.waiting.delete(id ?? 0);
      if (error === undefined) answer?.resolve(result);
      else answer?.reject(new Error(String(error)));
      return;
    }
    try {
      if (!Object.hasOwn(this.handlers, method)) throw new Error(`The page has no ${method}. Reload it.`);
      const answer = await this.handlers[method]?.(params);
      if (id !== undefined) this.send({ id, result: answer });
    } catch (thrown) {
      if (id === undefined) console.error(method, thrown);
      else this.send({ id, error: messageOf(thrown) });
    }
  }

  close(reason: string): void {
    this.closedBecause = reason;
    for (const answer of this.waiting.values()) answer.reject(new Error(reason));
    this.waiting.clear();
  }
}

/** In a sandboxed frame: the port that the page hands over once the frame has loaded. */
export function portFromPage(): Promise<MessagePort> {
  return new Promise((resolve) => {
    addEventListener("message", function take({ source, ports }) {
      if (source !== parent || !ports[0]) return;
      removeEventListener("message", take);
      resolve(ports[0]);
    });
  });
}

/** The promise's value, or undefined if it takes longer than this. The work goes on. */
export function within<Result>(milliseconds: number, promise: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), milliseconds);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
