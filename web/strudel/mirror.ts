/** The sandbox reaches only the daemon, so every https address goes through its sample cache. */

const browserFetch = globalThis.fetch.bind(globalThis);
let samplesAddress = "";

/** Bytes that the next `fetch` of an address gets at once. */
export const prefetched = new Map<string, ArrayBuffer>();

export function daemonAddress(path: string): string {
  return samplesAddress + path;
}

/** Fails with the daemon's reason, where Strudel would try to decode the error page. */
export async function mirroredFetch(address: string): Promise<Response> {
  if (address.startsWith("https://")) {
    const { host, pathname, search } = new URL(address);
    address = daemonAddress(`mirror/${host}${pathname}${search}`);
  } else if (!address.startsWith(samplesAddress) && !/^(data|blob):/.test(address)) {
    throw new Error(
      `${address} is out of reach. Use an https address, or a folder under [samples] in config.toml.`,
    );
  }
  const response = await browserFetch(address);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export function installMirror(address: string, onFetch?: (answer: Promise<Response>) => void): void {
  samplesAddress = address;
  globalThis.fetch = (wanted) => {
    const address = wanted instanceof Request ? wanted.url : String(wanted);
    const bytes = prefetched.get(address);
    prefetched.delete(address);
    const answer = bytes ? Promise.resolve(new Response(bytes)) : mirroredFetch(address);
    onFetch?.(answer);
    return answer;
  };
}
