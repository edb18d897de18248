// Draws the kernel's views of the game, and sends back what the person does.
// Only the pictures, which the kernel escapes, are markup. Everything else is set as text.

const STEPS = [
  ["First move", "«", "Home", -1e9],
  ["Previous move", "‹", "ArrowLeft", -1],
  ["Next move", "›", "ArrowRight", 1],
  ["Last move", "»", "End", 1e9],
];
const ACTIONS = {
  undo: "Undo",
  hint: "Hint",
  review: "Review",
  branch: "Play from here",
  agree: "Agree to stop",
  resign: "Resign",
  restart: "New game",
  back: "Earlier game",
  blunder: "Next blunder",
  answer: "Ask the opponent again",
};
const HIDDEN_WHEN_OFF = ["back", "blunder", "answer"];
const ACTION_KEYS = { u: "undo", "?": "hint" };

// In milliseconds: one step of a sowing, the longest sowing, the rest before the reply, and how
// long the kernel may be silent before the page says so.
const STEP = 110;
const SOWING = 1000;
const REST = 600;
const PATIENCE = 1500;

const WAITING = "Waiting for the kernel, which may be running a cell…";
const GONE = "This board's kernel has stopped. To go on, give aw.board this game: ";

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function build(el) {
  const root = add(el, "div", {
    className: "awale-board tex2jax_ignore mathjax_ignore",
    tabIndex: 0,
    role: "group",
    ariaLabel:
      "Awalé board. Arrow keys step through the game, a letter plays its pit, and Escape leaves.",
  });
  const part = (parent, name, role = null) => add(parent, "div", { className: `awale-${name}`, role });
  const heading = part(root, "heading");
  const timeline = part(root, "row");
  const toolbar = part(root, "row");
  // Above the pictures, whose foot may be off the screen.
  const messages = part(root, "messages");
  const status = part(messages, "status", "status");
  const verdict = part(messages, "verdict");
  const problem = part(messages, "problem", "alert");
  const notice = part(root, "notice");
  const table = part(root, "table");
  const pictures = part(table, "pictures");
  const graph = part(pictures, "graph");
  const picture = part(pictures, "picture");
  const moves = part(table, "moves");
  const comment = part(root, "comment");
  const texts = { heading, status, verdict, problem, comment };
  return { root, timeline, toolbar, notice, graph, picture, moves, texts };
}

// Changes only the rows that differ, and scrolls only to bring the current move into sight.
function drawMoves(list, { moves: rows, ply: shown }) {
  rows.forEach((row, index) => {
    const source = JSON.stringify(row);
    const element = list.children[index] ?? add(list, "div");
    if (element.source === source) return;
    element.source = source;
    element.replaceChildren();
    add(element, "div", { className: "awale-number", textContent: `${row.number}.` });
    for (const turn of row.turns) {
      const cell = add(element, "div");
      for (const { ply, letter, score, blunder } of turn) {
        const item = add(cell, "span", { textContent: blunder ? `${letter}?` : letter });
        item.title = `Ply ${ply}`;
        item.dataset.ply = ply;
        item.classList.toggle("awale-blunder", blunder);
        if (score) add(item, "small", { textContent: score });
      }
    }
  });
  while (list.children.length > rows.length) list.lastChild.remove();
  const before = list.querySelector(".awale-current");
  const current = list.querySelector(`[data-ply="${shown}"]`);
  if (current === before) return;
  before?.classList.remove("awale-current");
  current?.classList.add("awale-current");
  const top = current?.offsetTop ?? 0;
  const lowest = top + (current?.offsetHeight ?? 0) - list.clientHeight;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, lowest));
}

// The kernel updates the saved picture by its display id, which a page forgets when it is reloaded.
// So where the widget can reach its notebook, as in JupyterLab, it writes that output itself.
function keepSaved(model, { name, data }) {
  for (const { outputs } of model.widget_manager?.context?.model?.cells ?? []) {
    for (let index = 0; index < (outputs?.length ?? 0); index++) {
      const html = outputs.get(index).data["text/html"];
      if (html?.includes?.(name) && html !== data["text/html"]) outputs.get(index).setData({ data });
    }
  }
}

function render({ model, el }) {
  const { root, timeline, toolbar, notice, graph, picture, moves, texts } = build(el);
  // The view on show, and the opponent's moves that wait for its animation to end.
  let view = model.get("_view");
  let replies = [];
  let animation = null;
  let silence = null;
  let dragging = false;
  let isGone = false;

  add(el, "style", {
    textContent: `.${view.saved.name}, .jp-OutputArea-child:has(.${view.saved.name}) { display: none }`,
  });

  function send(action, value) {
    if (isGone) return;
    silence ??= setTimeout(() => (notice.textContent = WAITING), PATIENCE);
    try {
      model.send({ action, value, revision: view.revision });
    } catch {
      // A kernel that crashed or was shut down gives no other sign.
      loseKernel();
    }
  }
  function play(name) {
    if (!view.busy) send("play", name);
  }
  // A button that is switched off loses the focus, and the keys with it.
  function press(action, value) {
    root.focus({ preventScroll: true });
    send(action, value);
  }

  for (const [title, textContent, , plies] of STEPS) {
    const onclick = () => press("step", plies);
    add(timeline, "button", { title, ariaLabel: title, textContent, onclick });
  }
  const slider = add(timeline, "input", { type: "range", min: 0, ariaLabel: "Ply" });
  const counter = add(timeline, "span", { className: "awale-counter" });
  slider.oninput = () => send("seek", slider.valueAsNumber);
  slider.onpointerdown = () => (dragging = true);
  slider.onpointerup = slider.onpointercancel = () => (dragging = false);
  const buttons = Object.entries(ACTIONS).map(([name, textContent]) =>
    add(toolbar, "button", { name, textContent, onclick: () => press(name) }),
  );

  // Not on the click, which is lost if a frame redraws the pit while the button is down.
  picture.onmousedown = (event) => {
    const name = event.target.closest("[data-pit]")?.dataset.pit;
    if (name && event.button === 0 && event.detail < 2) play(name);
  };
  picture.onmouseup = () => root.focus({ preventScroll: true });
  moves.onclick = (event) => {
    const ply = event.target.closest("[data-ply]")?.dataset.ply;
    if (ply) press("seek", Number(ply));
  };
  graph.onclick = (event) => {
    const { left, width } = graph.querySelector("[data-plies]").getBoundingClientRect();
    press("seek", Math.round(((event.clientX - left) / width) * view.plies));
  };

  // JupyterLab takes a bare letter as a command, such as X to cut the cell, so it gets none while
  // the focus is here. It does get its other shortcuts.
  function onKey(event) {
    if (!root.contains(event.composedPath()[0])) return;
    if (event.key === "Escape") el.closest("[tabindex]")?.focus({ preventScroll: true });
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (isShortcut || event.key === "Escape" || (event.shiftKey && event.key === "Enter")) return;
    event.stopPropagation();
    const key = event.key.toLowerCase();
    const step = STEPS.find((entry) => entry[2] === event.key);
    const pit = view.row.find((name) => name.toLowerCase() === key);
    if (!step && !pit && !(key in ACTION_KEYS)) return;
    event.preventDefault();
    if (step) send("step", step[3]);
    else if (event.repeat) return;
    else if (pit) play(pit);
    else send(ACTION_KEYS[key]);
  }

  function drawPicture() {
    picture.innerHTML = view.svg;
    for (const pit of view.playable) {
      picture.querySelector(`[data-pit="${view.row[pit]}"]`).classList.add("awale-playable");
    }
  }

  function draw() {
    drawPicture();
    graph.innerHTML = view.graph;
    for (const [name, element] of Object.entries(texts)) element.textContent = view[name];
    if (view.problem) texts.problem.scrollIntoView({ block: "nearest" });
    root.classList.toggle("awale-ended", view.ended && !view.busy);
    root.classList.toggle("awale-reviewed", Boolean(view.graph));
    root.ariaBusy = view.busy;
    counter.textContent = `${view.ply} / ${view.plies}`;
    slider.max = view.plies;
    if (!dragging) slider.value = view.ply;
    for (const button of buttons) {
      button.disabled = isGone || !view.enabled.includes(button.name);
      // While the kernel is busy all are off, and none should come or go.
      if (!view.busy) button.hidden = button.disabled && HIDDEN_WHEN_OFF.includes(button.name);
    }
    drawMoves(moves, view);
  }

  // Shows a view, with the sowing that leads to it, and then any reply.
  async function present(next) {
    const own = (animation = {});
    // A long run of extra moves goes faster.
    const lasts = async (time) => {
      await new Promise((resolve) => setTimeout(resolve, time / Math.max(1, replies.length / 2)));
      return animation === own;
    };
    view = next;
    draw();
    const frames = matchMedia("(prefers-reduced-motion: reduce)").matches ? [] : view.frames;
    picture.classList.toggle("awale-sowing", frames.length > 0);
    for (const frame of frames) {
      for (const [place, markup] of Object.entries(frame)) {
        picture.querySelector(`[data-place="${place}"]`).outerHTML = markup;
      }
      if (!(await lasts(Math.min(STEP, SOWING / frames.length)))) return;
    }
    if (frames.length) drawPicture();
    picture.classList.remove("awale-sowing");
    if (view.frames.length && view.busy && !(await lasts(REST))) return;
    animation = null;
    if (replies.length) present(replies.shift());
  }

  function receive() {
    const next = model.get("_view");
    clearTimeout(silence);
    silence = null;
    notice.textContent = "";
    keepSaved(model, next.saved);
    if (!next.reply) replies = [];
    if (next.reply && animation) replies.push(next);
    else present(next);
  }

  function loseKernel() {
    isGone = true;
    clearTimeout(silence);
    root.classList.add("awale-gone");
    notice.textContent = GONE;
    add(notice, "code", { textContent: model.get("_view").saved.code });
    for (const control of timeline.children) control.disabled = true;
    draw();
  }

  model.on("change:_view", receive);
  // Sent when the kernel restarts.
  model.on("comm_live_update", loseKernel);
  window.addEventListener("keydown", onKey, true);
  for (const button of buttons) button.hidden = HIDDEN_WHEN_OFF.includes(button.name);
  if (el.closest(".jupyter-widgets-disconnected")) loseKernel();
  else draw();
  keepSaved(model, view.saved);
  return () => {
    animation = null;
    model.off("change:_view", receive);
    model.off("comm_live_update", loseKernel);
    window.removeEventListener("keydown", onKey, true);
  };
}

export default { render };
