// One file's source, beside the map of all files.

/** @type {(view: Element, parameters: URLSearchParams) => void} */
function showSource(view, parameters) {
  const wanted = placeOf(parameters, mutatedFiles);
  if (!view.firstChild) {
    const files = el("nav.panel.map", { "aria-label": "Files" }, fileMap(30));
    view.append(el("aside", files), el("div"));
  }
  const file = wanted.file ?? (!wanted.problem && mutatedFiles[0]);
  const content = file
    ? [problemView(wanted), sourceView(file, wanted)]
    : el("div.empty", el("p.problem", wanted.problem), fileChooser());
  view.lastChild.replaceWith(el("div", content));
}

/** @type {(place: Place) => Element | undefined} */
const problemView = ({ problem }) => problem && el("p.caveat.warn.problem", problem);

/** @type {(current?: SourceFile) => Element} */
function fileChooser(current) {
  const chooser = el(
    "select",
    { "aria-label": "File", change: () => go(sourceAddress(mutatedFiles[chooser.value])) },
    !current && el("option", { value: -1, disabled: "" }, "Choose a file"),
    mutatedFiles.map(({ path }, value) => el("option", { value }, path)),
  );
  chooser.value = mutatedFiles.indexOf(current);
  return chooser;
}

/** @type {(file: SourceFile, wanted: Place) => Element} */
function sourceView(file, wanted) {
  const mutants = [...file.lostKills, ...file.mutants];
  const centre = wanted.line ?? (mutants.find(isUndetected) ?? mutants[0]).line;
  const options = { view: "source", wanted, isSampled: file.is_sampled };
  const layout = {
    anchors: [centre, ...mutants.map(({ line }) => line)],
    centre,
    rowsOf: (line) => lineRows(file, line, options),
  };
  const all = address("mutants", { file: file.path });
  const stale = "This file has changed since the tool ran, so these verdicts may no longer hold.";
  return el(
    "div.panel.listing",
    { "data-path": file.path },
    el(
      "header",
      el("h2", file.path),
      fileChooser(file),
      file.mutants.length > 0 && el("a", { href: all }, counted(file.mutants.length, "mutant")),
      scoreView(file),
    ),
    file.is_stale && el("p.note.warn", stale),
    file.source ? linesView(file, layout) : mutantsWithoutSource(mutants, wanted),
  );
}

/** @type {(mutants: Mutant[], wanted: Place) => Element[]} */
function mutantsWithoutSource(mutants, { mutant: chosen }) {
  const others = mutants.filter((mutant) => mutant !== chosen);
  const parts = mutantList(chosen ? [chosen, ...others] : others, true);
  parts[0].firstChild.classList.toggle("wanted", Boolean(chosen));
  return parts;
}
