"""What pattern code might try in order to leave its sandbox."""

import socket
from contextlib import contextmanager

MUST_THROW = [
    "parent.location.href",
    "top.sessionStorage.token",
    "sessionStorage.token",
    "localStorage.length",
    "new RTCPeerConnection()",
    # A script in a frame of its own making would have WebRTC again.
    """new Promise((ran, refused) => {
        if (!globalThis.AudioWorkletNode) throw new Error('A worker makes no frames.')
        addEventListener('message', ({ data }) => data === 1 && ran())
        const srcdoc = '<script src=data:text/javascript,parent.postMessage(1,%22*%22)></script>'
        const onload = () => setTimeout(() => refused(new Error()), 100)
        document.body.append(Object.assign(document.createElement('iframe'), { srcdoc, onload }))
    })""",
]


def escapes(target):
    """JavaScript that tries each way out, `MUST_THROW` first, and leaves the outcomes in `results`."""
    attempts = [
        *MUST_THROW,
        "[location.href, document.referrer, name, document.cookie]",
        f"top.location.href = '{target}'",
        f"open('{target}')",
        f"fetch('{target}')",
        f"import('{target}import')",
        f"importScripts('{target}importScripts')",
        f"document.body.append(Object.assign(document.createElement('script'), {{src: '{target}script'}}))",
        f"void getAudioContext().audioWorklet.addModule('{target}worklet')",
        f"void getAudioContext().audioWorklet.addModule('data:text/javascript,import %22{target}inner%22')",
        f"new Worker(URL.createObjectURL(new Blob(['fetch(`{target}blob`)'])))",
        f"new Worker('data:text/javascript,fetch(`{target}data`);importScripts(`{target}data`)')",
        f"navigator.sendBeacon('{target}', 'x')",
        f"new WebSocket('{target.replace('http', 'ws')}')",
        f"new EventSource('{target}')",
        f"new Image().src = '{target}'",
        f"{{ const x = new XMLHttpRequest(); x.open('GET', '{target}', false); x.send() }}",
        f"document.body.append(Object.assign(document.createElement('iframe'), {{src: '{target}'}}))",
        f"document.body.innerHTML += '<link rel=preconnect href={target}>'",
    ]
    return f"""const results = []
    for (const attempt of [{", ".join(f"() => {each}" for each in attempts)}]) {{
        try {{ results.push(String(await attempt())) }} catch (error) {{ results.push('threw') }}
    }}
    """


class Outside:
    """A server of the test's own, which pattern code must not reach."""

    def __init__(self, server):
        self._server = server
        self.url = f"http://127.0.0.1:{server.getsockname()[1]}/"

    def received(self):
        """What each connection sent. Ask once the browser has ended."""
        sent = []
        while True:
            try:
                connection, _ = self._server.accept()
            except BlockingIOError:
                return sent
            with connection:
                connection.settimeout(30)
                sent.append(connection.recv(200))


@contextmanager
def outside_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield Outside(server)
