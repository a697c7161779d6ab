// The calls of tools/tune/api.cpp. The token is in the page's own path.

export class CallError extends Error {
    /** `status` is HTTP's, or 0 if the server gave no answer. */
    constructor(message, status) {
        super(message);
        this.status = status;
    }
}

async function post(name, request) {
    const response = await fetch(`api/${name}`, {
        method: 'POST',
        headers: {'Content-Type': 'application/json'},
        body: JSON.stringify(request),
    }).catch(() => {
        throw new CallError('ungrain tune does not answer. Is it still running, and the tunnel too?', 0);
    });
    if (response.ok) return response;
    const isJson = response.headers.get('Content-Type') === 'application/json';
    const message = isJson ? (await response.json()).error : await response.text();
    throw new CallError(message || response.statusText, response.status);
}

export async function call(name, request = {}) {
    return (await post(name, request)).json();
}

/** Returns the reply's header, with all the bytes that follow it as `planes`. */
export async function render(request, name = 'render') {
    const bytes = new Uint8Array(await (await post(name, request)).arrayBuffer());
    const end = bytes.indexOf(10);
    return {...JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), planes: bytes.subarray(end + 1)};
}
