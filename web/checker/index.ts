/** The backstage frame. It only starts and ends checkers, which thereby share its sandbox. */
import { portFromPage } from "../common/peer";
import workerSource from "./worker.ts?source";

const workerAddress = URL.createObjectURL(new Blob([workerSource], { type: "text/javascript" }));
const workers = new Map<number, Worker>();

portFromPage().then((page) => {
  // With a port, the message starts that worker; without, it ends it.
  page.onmessage = ({ data: id, ports: [port] }) => {
    workers.get(id)?.terminate();
    workers.delete(id);
    if (!port) return;
    const worker = new Worker(workerAddress);
    worker.postMessage(new URL("samples/", location.href).href, [port]);
    workers.set(id, worker);
  };
});
