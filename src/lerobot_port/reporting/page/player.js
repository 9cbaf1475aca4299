// Plays one episode. `step` alone says where it is: the cursor, the cameras and the address all follow it.

class Player {
  // `played` is a PlayedEpisode of playback.py. `settled` is told the step whenever that comes to rest.
  constructor(root, played, spans, settled) {
    const [button, slider, output, grid] = [".play", "input", "output", ".plots"].map((selector) => find(selector, root));
    Object.assign(this, { slider, output, grid, fps: played.fps, last: played.steps - 1, step: 0 });
    this.plots = played.plots.map((plot) => drawPlot(plot, this.last, spans, (step) => this.seek(step)));
    grid.replaceChildren(...this.plots.map((plot) => plot.figure));
    for (const key of findAll(".legend [data-series]", root)) {
      key.hidden = !played.plots.some((plot) => key.dataset.series in plot.series);
    }
    find(".legend .span", root).hidden = !spans.length;
    slider.max = this.last;
    slider.oninput = () => this.seek(Number(slider.value));
    slider.onchange = grid.onpointerup = () => settled(this.step);
    button.textContent = "Play";
    button.hidden = find(".screen", root).hidden = !played.mosaic;
    if (played.mosaic) this.watch(root, played, button, settled);
  }

  watch(root, played, button, settled) {
    const video = (this.video = find("video", root));
    const paint = drawCameras(find(".screen", root), video, played.mosaic);
    const onFrame = (now, { mediaTime }) => {
      const step = Math.round(mediaTime * this.fps);
      if (this.playing) this.show(step);
      if (step === this.step) paint(step);
      this.request = video.requestVideoFrameCallback(onFrame);
    };
    this.request = video.requestVideoFrameCallback(onFrame);
    this.setPlaying = (playing) => {
      this.playing = playing;
      button.textContent = playing ? "Pause" : "Play";
      if (playing) video.play().catch(() => {}); // A pause before it has begun rejects the promise.
      else video.pause();
    };
    // Pausing seeks the step that is shown, since the video may be further on, or about to loop.
    button.onclick = () => {
      if (!this.playing) return this.setPlaying(true);
      this.seek(this.step);
      settled(this.step);
    };
    video.onloadedmetadata = () => this.playing || this.seek(this.step);
    video.onseeked = () => this.playing || video.seeking || paint(this.step);
    video.src = played.video;
  }

  show(step) {
    this.step = this.slider.value = Math.max(0, Math.min(this.last, step));
    this.output.value = `step ${this.step}`;
    this.grid.style.setProperty("--at", `${(100 * this.step) / (this.last || 1)}%`);
    this.plots.forEach((plot) => plot.show(this.step));
  }

  seek(step) {
    this.show(step);
    if (!this.video) return;
    this.setPlaying(false);
    this.video.currentTime = (this.step + 0.5) / this.fps; // the middle of the frame, which no rounding can leave
  }

  close() {
    this.video?.cancelVideoFrameCallback(this.request);
    this.video?.removeAttribute("src");
    this.video?.load();
  }
}
