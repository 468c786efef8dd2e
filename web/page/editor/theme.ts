import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const chrome = EditorView.theme(
  {
    "&": { height: "100%", color: "var(--text)", fontSize: "var(--code-size, 1.0625rem)" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
    ".cm-content": { padding: "1rem 0" },
    // The rest of a line that wraps is indented, so that it is not taken for a track.
    ".cm-line": { paddingLeft: "calc(2ch + 6px)", textIndent: "-2ch" },
    ".cm-line *": { textIndent: "0" },
    ".cm-gutters": { background: "transparent", border: "none", color: "var(--faint)", padding: "0 0.5rem" },
    ".cm-cursor": { borderLeft: "0.12em solid var(--accent)" },
    ".cm-activeLine": { background: "#ffffff06" },
    ".cm-selectionBackground, &.cm-focused .cm-selectionBackground": { background: "#7fd1c733 !important" },
    ".cm-placeholder": { color: "var(--faint)" },
    ".lit": {
      background: "#7fd1c724",
      boxShadow: "0 0.1em var(--accent)",
      borderRadius: "0.15em 0.15em 0 0",
    },
    ".track-label, .track-label *": { color: "var(--hue)" },
    ".unheard": { opacity: "0.55" },
    ".cm-panels": { background: "var(--panel)", color: "var(--text)", borderColor: "var(--line)" },
    ".cm-panel.cm-search": {
      display: "flex",
      flexWrap: "wrap",
      alignItems: "center",
      gap: "0.4rem",
      padding: "0.5rem 3rem 0.5rem 1rem",
      fontSize: "max(0.9rem, var(--small))",
      "& br": { display: "none" },
      "& input, & button, & label": { margin: 0, fontSize: "inherit" },
      "& label": { display: "flex", alignItems: "center", gap: "0.3rem", color: "var(--dim)" },
      "& .cm-textfield, & .cm-button": {
        padding: "0.25rem 0.7rem",
        border: "1px solid var(--line)",
        borderRadius: "0.35rem",
      },
      "& .cm-textfield": { width: "12rem", background: "var(--ground)" },
      "& .cm-button": { background: "var(--raised)", "&:hover": { borderColor: "var(--faint)" } },
      "& [name=close]": { top: "0.4rem", right: "0.5rem", padding: "0 0.6rem", fontSize: "1.3rem" },
    },
    ".cm-searchMatch": { background: "#e8b56030" },
    ".cm-searchMatch-selected": { background: "#e8b56030", outline: "1px solid var(--warn)" },
    ".failed-line": { background: "#f0718726" },
    ".problem-line": { background: "#e8b5601a" },
    ".inline-slider": { width: "5rem", marginRight: "0.4em", verticalAlign: "middle" },
    ".inline-picture": { display: "block", maxWidth: "100%" },
  },
  { dark: true },
);

const colours = HighlightStyle.define([
  { tag: tags.string, color: "#e6cf9a" },
  { tag: tags.special(tags.string), color: "#e6cf9a" },
  { tag: [tags.number, tags.bool], color: "#f0a48a" },
  { tag: tags.labelName, color: "var(--accent)", fontWeight: "bold" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "#9db8e8" },
  { tag: tags.keyword, color: "#c3a6e8" },
  { tag: tags.comment, color: "var(--dim)" },
  { tag: [tags.punctuation, tags.operator], color: "var(--dim)" },
]);

/** Tab reaches the text in any case. This tells assistive tools that the keyboard can scroll it. */
const focusable = EditorView.contentAttributes.of({ tabindex: "0" });

export const theme = [chrome, focusable, syntaxHighlighting(colours)];
