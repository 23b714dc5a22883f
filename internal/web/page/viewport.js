// Zooming and panning by mouse, touch and keys.

const mostZoom = 40, tapSlack = 6, keyStep = 40;

export class Viewport {
  zoom = 1;
  left = 0;
  top = 0;
  #pointers = new Map();
  #travel = 0;

  // onTap is given the event, and a place on the node.
  constructor(node, onChange, onTap) {
    Object.assign(this, {node, onChange});
    node.addEventListener('wheel', event => this.#wheel(event), {passive: false});
    node.addEventListener('pointerdown', event => {
      if (event.isPrimary) this.#travel = 0;
      this.#pointers.set(event.pointerId, {x: event.offsetX, y: event.offsetY});
      node.setPointerCapture(event.pointerId);
    });
    node.addEventListener('pointermove', event => this.#drag(event));
    node.addEventListener('lostpointercapture', event => this.#pointers.delete(event.pointerId));
    node.addEventListener('click', event => this.#travel < tapSlack && onTap(event, {x: event.offsetX, y: event.offsetY}));
    node.addEventListener('keydown', event => {
      const command = {
        ArrowLeft: () => this.pan(keyStep, 0), ArrowRight: () => this.pan(-keyStep, 0),
        ArrowUp: () => this.pan(0, keyStep), ArrowDown: () => this.pan(0, -keyStep),
        '+': () => this.scale(1.5), '=': () => this.scale(1.5), '-': () => this.scale(1 / 1.5),
        Home: () => this.reset(), Enter: () => onTap(event, this.centre),
      }[event.key];
      if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      command();
    });
  }

  get centre() {
    return {x: this.node.clientWidth / 2, y: this.node.clientHeight / 2};
  }

  // Any place may be brought to the centre, and no further.
  pan(dx, dy) {
    const within = (offset, half) => Math.min(half, Math.max(half - 2 * half * this.zoom, offset));
    this.left = within(this.left + dx, this.centre.x);
    this.top = within(this.top + dy, this.centre.y);
    this.node.classList.toggle('zoomed', this.zoom > 1);
    this.onChange();
  }

  scale(factor, {x, y} = this.centre) {
    const zoom = Math.min(mostZoom, this.zoom * factor), growth = zoom / this.zoom - 1;
    if (zoom <= 1) {
      this.reset();
      return;
    }
    this.zoom = zoom;
    this.pan((this.left - x) * growth, (this.top - y) * growth);
  }

  reset() {
    [this.zoom, this.left, this.top] = [1, 0, 0];
    this.pan(0, 0);
  }

  #wheel(event) {
    if (this.zoom === 1 && event.deltaY > 0) return; // the page scrolls
    event.preventDefault();
    this.scale(Math.exp(-event.deltaY / 300), {x: event.offsetX, y: event.offsetY});
  }

  #drag({pointerId, offsetX: x, offsetY: y}) {
    const from = this.#pointers.get(pointerId);
    if (!from) return;
    this.#pointers.set(pointerId, {x, y});
    this.#travel += Math.hypot(x - from.x, y - from.y);
    const [, other] = [...this.#pointers].find(([id]) => id !== pointerId) ?? [];
    if (other) this.scale(Math.hypot(x - other.x, y - other.y) / (Math.hypot(from.x - other.x, from.y - other.y) || 1), other);
    else if (this.#travel >= tapSlack) this.pan(x - from.x, y - from.y);
  }
}
