// Reads what payload.c wrote: named blocks of zlib data in base64.

/** @param {string} name */
async function inflate(name) {
  const text = document.querySelector(`script[data-block="${name}"]`)?.textContent;
  if (text == null) throw new Error(`the block "${name}" is missing`);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  const inflated = stream.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(inflated).arrayBuffer());
}

/** @param {string} name @returns {Promise<any>} */
export async function readJson(name) {
  return JSON.parse(new TextDecoder().decode(await inflate(name)));
}

/**
 * A column of `count` signed varints. Arithmetic stands in for shifts, which stop at 32 bits.
 * @param {string} name @param {number} count
 */
export async function readColumn(name, count) {
  const bytes = await inflate(name);
  const values = new Float64Array(count);
  for (let i = 0, at = 0; i < count; i++) {
    let byte = bytes[at++];
    const negative = byte & 1;
    let value = (byte & 127) >> 1;
    for (let weight = 64; byte > 127; weight *= 128) {
      byte = bytes[at++];
      value += (byte & 127) * weight;
    }
    values[i] = negative ? -value - 1 : value;
  }
  return values;
}
