// Colours Python, Rust and TypeScript. A library would be larger than the rest of the page's code together.

const TOKENS = ["", "comment", "string", "number", "keyword", "literal", "meta", "call", "type"];

const anyWord = (words) => new RegExp(`\\b(?:${words.replaceAll(" ", "|")})\\b`);

const SHARED_RULES = {
  number: /\b(?:0[xob]\w+|\d[\d_]*(?:\.\d[\d_]*)?(?:[eE][+-]?\d+)?\w*)/,
  type: /\b[A-Z]\w*[a-z]\w*/,
  call: /\b[a-z_]\w*(?=\()/,
};

const GRAMMARS = {
  python: grammar({
    comment: /#[^\n]*/,
    string:
      /(?:\b[rRbBuUfFtT]{1,2})?(?:(?<long>"""|''')(?:\\[^]|[^\\])*?(?:\k<long>|$)|(?<short>["'])(?:\\[^]|[^\\\n])*?\k<short>)/,
    meta: /@(?<=(?:^|\n)[ \t]*@)[\w.]+/,
    literal: anyWord("True False None self cls"),
    keyword: anyWord(
      "and as assert async await break class continue def del elif else except finally for from " +
        "global if import in is lambda nonlocal not or pass raise return try while with yield " +
        "(?:match|case)(?=\\x20[^=\\n][^\\n]*:\\n)",
    ),
  }),
  rust: grammar({
    comment: /\/\/[^\n]*|\/\*(?:\/\*[^]*?\*\/|[^])*?(?:\*\/|$)/,
    string:
      /\b[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>|(?:\b[bc])?"(?:\\[^]|[^\\"])*"|(?:\bb)?'(?:\\[^\n][^'\n]*|[^\\'\n])'/,
    meta: /#!?\[\w*|'[a-z_]\w*|\b[a-z_]\w*!(?!=)/,
    literal: anyWord("true false self Self None Some Ok Err"),
    keyword: anyWord(
      "as async await break const continue crate dyn else enum extern fn for if impl in let loop " +
        "match mod move mut pub ref return static struct super trait type unsafe use where while",
    ),
  }),
  typescript: grammar({
    comment: /\/\/[^\n]*|\/\*[^]*?(?:\*\/|$)/,
    string:
      /`(?:\\[^]|[^\\`])*`|(?<quote>["'])(?:\\[^]|[^\\\n])*?\k<quote>|\/(?<=[(,=:!&|?] ?\/)(?:\\.|\[[^\]\n]*\]|[^\\/\n[])+\/[a-z]*/,
    meta: /@[\w.]+/,
    literal: anyWord("true false null undefined this super"),
    keyword: anyWord(
      "as async await break case catch class const continue default delete do else enum export extends " +
        "finally for from function if implements import in instanceof interface let new of private " +
        "protected public readonly return static switch throw try typeof var void while yield " +
        "(?:abstract|declare|keyof|namespace|satisfies|type)(?=\\x20[\\w{])",
    ),
  }),
};
GRAMMARS.javascript = GRAMMARS.typescript;

/** One pattern with a named group for each kind of token. Earlier rules win. */
function grammar(rules) {
  const groups = Object.entries({ ...rules, ...SHARED_RULES }).map(
    ([token, pattern]) => `(?<${token}>${pattern.source})`,
  );
  return new RegExp(groups.join("|"), "gu");
}

/** For each unit of `text`, an index into `TOKENS`. */
function tokenise(text, language) {
  const pattern = GRAMMARS[language.toLowerCase()];
  const tokens = new Uint8Array(text.length);
  if (!pattern) return tokens;
  for (const match of text.matchAll(pattern)) {
    const token = TOKENS.findIndex((name) => match.groups[name]);
    tokens.fill(token, match.index, match.index + match[0].length);
  }
  return tokens;
}

function tokensOf(file) {
  if (!file.tokens) {
    const { text, starts } = listingOf(file);
    file.tokens = new Uint8Array(text.length);
    // A string that one excerpt leaves open must not colour the next.
    const parts = file.source ? [{ line: 1, text }] : (file.change?.excerpts ?? []);
    for (const part of parts) {
      file.tokens.set(tokenise(part.text, file.language), starts[part.line - 1]);
    }
  }
  return file.tokens;
}

/** The nodes for `text[start..end]`. `markAt` names the mark on a position, if it has one. */
function paint(text, tokens, start, end, markAt) {
  return runs(start, end, markAt).map(([from, to, mark]) => {
    const coloured = runs(from, to, (at) => tokens[at]).map(([first, last, token]) => {
      const part = text.slice(first, last);
      return token ? el(`span.${TOKENS[token]}`, part) : part;
    });
    return mark ? el(`mark.${mark}`, coloured) : coloured;
  });
}

/** Cuts a range wherever `valueAt` changes. */
function runs(start, end, valueAt) {
  const found = [];
  for (let at = start; at < end; at++) {
    const value = valueAt(at);
    if (found.length && found.at(-1)[2] === value) found.at(-1)[1] = at + 1;
    else found.push([at, at + 1, value]);
  }
  return found;
}
