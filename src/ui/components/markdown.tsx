import DOMPurify from "dompurify";
import { Marked } from "marked";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

const MAX_CHARACTERS = 100_000;

const ALLOWED = {
  ALLOWED_TAGS:
    "p br hr h1 h2 h3 h4 h5 h6 em strong b i del ul ol li code pre blockquote table thead tbody tr th td a".split(" "),
  ALLOWED_ATTR: ["href"],
  ALLOWED_URI_REGEXP: /^(https?:\/\/|mailto:)/i,
  ALLOW_ARIA_ATTR: false,
  ALLOW_DATA_ATTR: false,
};

/** Markup that is dropped. Any other word in angle brackets, such as `<namespace>`, is a placeholder, and so is text. */
const DROPPED = "img div span center details summary sub sup font u tt kbd".split(" ");

const marked = new Marked({
  renderer: {
    html: ({ text }) =>
      text.replace(/<\/?([a-z][^\s/>]*)/gi, (start, name: string) =>
        [...ALLOWED.ALLOWED_TAGS, ...DROPPED].includes(name.toLowerCase()) ? start : `&lt;${start.slice(1)}`,
      ),
  },
});

DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.tagName === "A") node.setAttribute("rel", "noopener noreferrer");
  // However a description numbers its headings, they are one level below the page's own.
  if (/^H\d$/.test(node.tagName)) node.setAttribute("aria-level", "3");
});

export function Markdown({ text }: { text: string }): JSX.Element {
  const html = useMemo(
    () => DOMPurify.sanitize(marked.parse(text.slice(0, MAX_CHARACTERS), { async: false }), ALLOWED),
    [text],
  );
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
