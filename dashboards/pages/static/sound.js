// Sounds new alerts, unless that has been switched off in this browser.

const key = "sound";
const button = /** @type {HTMLElement} */ (document.getElementById("sound"));

/** @type {AudioContext | undefined} */
let audio;

const wanted = () => localStorage.getItem(key) !== "off";
/** A browser plays nothing on a page that nobody has pressed. */
const blocked = () => wanted() && audio?.state !== "running" && !navigator.userActivation.hasBeenActive;

function showState() {
  button.textContent = blocked() ? "Press for sound" : wanted() ? "Sound on" : "Sound off";
  button.classList.toggle("level-2", blocked());
}

/** Shows the switch, and readies the sound. */
export function offerSound() {
  audio = new AudioContext();
  audio.onstatechange = showState;
  button.hidden = false;
  button.addEventListener("click", () => {
    if (!button.classList.contains("level-2")) localStorage.setItem(key, wanted() ? "off" : "on");
    chime(1);
  });
  for (const press of ["click", "keyup"]) {
    document.addEventListener(press, () => {
      audio?.resume();
      showState();
    });
  }
  addEventListener("storage", showState);
  showState();
}

/**
 * Plays one rising note for each rank of priority.
 * @param {number} rank
 */
export function chime(rank) {
  if (!audio || !wanted() || blocked()) return;
  for (let i = 0; i < rank; i++) {
    const start = audio.currentTime + 0.25 * i;
    const note = new OscillatorNode(audio, { frequency: 660 + 110 * i });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.4, start).exponentialRampToValueAtTime(0.001, start + 0.22);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 0.22);
  }
}
