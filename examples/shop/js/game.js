let score = 0;
let speaker;

function chime() {
  if (settings.muted) return;
  speaker ??= new AudioContext();
  const tone = new OscillatorNode(speaker, { frequency: settings.pitch });
  tone.connect(speaker.destination);
  tone.start();
  tone.stop(speaker.currentTime + 0.1);
}

addEventListener("keydown", (event) => {
  if (event.code !== "Space") return;
  score += 1;
  document.getElementById("score").textContent = score;
  chime();
});
