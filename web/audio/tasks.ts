/** Lets the tasks that are queued run, without a timer, which a hidden tab would hold back. */
export function otherTasks(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  return new Promise((resolve) => {
    port1.onmessage = resolve;
  }).finally(() => port1.close());
}
