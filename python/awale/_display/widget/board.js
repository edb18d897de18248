// Draws the kernel's view of the game, and sends back what the person does.
// Only `view.svg`, which the kernel escapes, is markup. Everything else is set as text.

const STEPS = [
  ["First move", "«", "Home", "step", -1e9],
  ["Previous move", "‹", "ArrowLeft", "step", -1],
  ["Next move", "›", "ArrowRight", "step", 1],
  ["Last move", "»", "End", "step", 1e9],
];
const ACTIONS = {
  undo: "Undo",
  hint: "Hint",
  branch: "Play from here",
  agree: "Agree to stop",
  resign: "Resign",
  restart: "New game",
  answer: "Ask the opponent again",
};
const ACTION_KEYS = { u: "undo", "?": "hint" };

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el }) {
  const view = () => model.get("_view");
  const send = (action, value) => model.send({ action, value, revision: view().revision });

  const root = add(el, "div", {
    className: "awale-board tex2jax_ignore mathjax_ignore",
    tabIndex: 0,
    role: "group",
    ariaLabel: "Awalé board. Arrow keys step through the game, and a letter plays its pit.",
  });
  // Otherwise JupyterLab takes A and B to mean "insert a cell".
  root.dataset.lmSuppressShortcuts = "true";
  const heading = add(root, "div", { className: "awale-heading" });
  const timeline = add(root, "div", { className: "awale-row" });
  const toolbar = add(root, "div", { className: "awale-row" });
  const picture = add(root, "div", { className: "awale-picture" });
  const status = add(root, "div", { className: "awale-status", role: "status" });
  const problem = add(root, "div", { className: "awale-problem", role: "alert" });
  const comment = add(root, "div", { className: "awale-comment" });
  const moves = add(root, "div", { className: "awale-moves" });

  // A button that is switched off loses the focus, and the keys with it.
  const press = (action, value) => () => {
    root.focus({ preventScroll: true });
    send(action, value);
  };
  for (const [title, textContent, , action, value] of STEPS) {
    add(timeline, "button", { title, ariaLabel: title, textContent, onclick: press(action, value) });
  }
  const slider = add(timeline, "input", { type: "range", min: 0, ariaLabel: "Ply" });
  const counter = add(timeline, "span", { className: "awale-counter" });
  let dragging = false;
  slider.oninput = () => send("seek", slider.valueAsNumber);
  slider.onpointerdown = () => (dragging = true);
  slider.onpointerup = slider.onpointercancel = () => (dragging = false);
  const buttons = Object.entries(ACTIONS).map(([name, textContent]) =>
    add(toolbar, "button", { name, textContent, onclick: press(name) }),
  );

  picture.onclick = (event) => {
    const pit = view().row.indexOf(event.target.closest("[data-pit]")?.dataset.pit);
    if (pit >= 0) press("play", pit)();
  };
  root.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const step = STEPS.find((entry) => entry[2] === event.key);
    const pit = view().row.findIndex((name) => name.toLowerCase() === key);
    if (step) send(step[3], step[4]);
    else if (pit >= 0) send("play", pit);
    else if (key in ACTION_KEYS) send(ACTION_KEYS[key]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  function drawMoves({ moves: letters, first_listed: first, ply: shown }) {
    moves.replaceChildren();
    [...letters].forEach((textContent, index) => {
      const ply = first + index + 1;
      const title = `Ply ${ply}`;
      const item = add(moves, "span", { textContent, title, onclick: press("seek", ply) });
      if (ply === shown) item.className = "awale-current";
    });
    const current = moves.querySelector(".awale-current");
    moves.scrollTop = current ? current.offsetTop - moves.clientHeight / 2 : 0;
  }

  function draw() {
    const now = view();
    picture.innerHTML = now.svg;
    for (const pit of now.playable) {
      picture.querySelector(`[data-pit="${now.row[pit]}"]`).classList.add("awale-playable");
    }
    heading.textContent = now.heading;
    status.textContent = now.status;
    problem.textContent = now.problem;
    comment.textContent = now.comment;
    counter.textContent = `${now.ply} / ${now.plies}`;
    slider.max = now.plies;
    if (!dragging) slider.value = now.ply;
    for (const button of buttons) {
      button.disabled = !now.enabled.includes(button.name);
      button.hidden = button.disabled && button.name === "answer";
    }
    drawMoves(now);
  }

  model.on("change:_view", draw);
  draw();
  return () => model.off("change:_view", draw);
}

export default { render };
