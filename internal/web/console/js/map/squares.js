/** Collects small squares as pixels, which spares a canvas without a GPU one call for each. */
export class Squares {
  #image;
  #pixels;
  #colours = new Map();

  constructor({ left, top, width, height }) {
    Object.assign(this, { left: Math.floor(left), top: Math.floor(top), width: Math.ceil(width), height: Math.ceil(height) });
  }

  #pixel(colour) {
    if (!this.#colours.has(colour)) {
      const channels = [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
      this.#colours.set(colour, new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0]);
    }
    return this.#colours.get(colour);
  }

  /** Centres a square of a #rrggbb colour on a point of the canvas. */
  put(x, y, side, colour) {
    this.#image ??= new ImageData(this.width, this.height);
    const pixels = this.#pixels ??= new Uint32Array(this.#image.data.buffer), pixel = this.#pixel(colour);
    const left = Math.round(x - this.left - side / 2), top = Math.round(y - this.top - side / 2);
    const right = Math.min(left + side, this.width), bottom = Math.min(top + side, this.height);
    for (let row = Math.max(top, 0); row < bottom; row++) {
      for (let column = Math.max(left, 0); column < right; column++) pixels[row * this.width + column] = pixel;
    }
  }

  /** Draws what has been collected, and starts afresh. */
  flush(ctx) {
    if (!this.#image) return;
    const canvas = new OffscreenCanvas(this.width, this.height);
    canvas.getContext('2d').putImageData(this.#image, 0, 0);
    ctx.drawImage(canvas, this.left, this.top);
    this.#image = this.#pixels = null;
  }
}
