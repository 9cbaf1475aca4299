// One video holds every camera as a tile. Each tile is drawn on a canvas of its own, which a click enlarges.

// Returns a function that draws the video's current frame, which is that of `step`.
function drawCameras(screen, video, { cameras, columns, tile_width: width, tile_height: height }) {
  const names = cameras.map((camera) => camera.replace(/^observation\.images?\./, ""));
  const canvases = names.map(() => element("canvas", { role: "img", width, height }));
  const buttons = names.map((name, place) => {
    const label = { type: "button", "aria-pressed": false, "aria-label": `Enlarge ${name}` };
    const words = name.split(/(?<=[_.])/).flatMap((word) => [word, element("wbr")]);
    return element("button", label, canvases[place], element("span", {}, ...words));
  });
  for (const button of buttons) {
    button.onclick = () => {
      button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") === "false");
      button.scrollIntoView({ block: "nearest" });
    };
  }
  screen.onkeydown = (event) => {
    if (event.key === "Escape") find("[aria-pressed=true]", screen)?.click();
  };
  screen.style.setProperty("--aspect", width / height);
  screen.replaceChildren(...buttons);

  return (step) =>
    canvases.forEach((canvas, place) => {
      const [left, top] = [(place % columns) * width, Math.floor(place / columns) * height];
      canvas.getContext("2d").drawImage(video, left, top, width, height, 0, 0, width, height);
      canvas.setAttribute("aria-label", `${names[place]} at step ${step}`);
    });
}
