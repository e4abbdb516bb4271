// Shrinks the wall's tiles until all are on the screen, and says so if they cannot be.

/** The least size of a tile that can still be read, in hundredths of the usual. */
const smallest = 50;

/** The shape of the screen and the page at the last fitting. */
let fitted = "";

/** Call this after each update of the page. */
export function fitWall() {
  const tiles = [...document.querySelectorAll(".wall .tile")];
  const shape = () => [innerWidth, innerHeight, tiles.length, document.body.offsetHeight].join();
  if (tiles.length === 0 || shape() === fitted) return;
  const isBelow = (/** @type {Element} */ tile) => tile.getBoundingClientRect().bottom + scrollY > innerHeight;
  let size = 100;
  const resize = () => document.documentElement.style.setProperty("--fit", String(size / 100));
  resize();
  while (size > smallest && isBelow(tiles[tiles.length - 1])) {
    size -= 5;
    resize();
  }
  fitted = shape();
  const below = tiles.filter(isBelow).length;
  const note = /** @type {HTMLElement} */ (document.getElementById("below"));
  note.hidden = below === 0;
  note.textContent = `Patients who do not fit on this screen: ${below}`;
}
