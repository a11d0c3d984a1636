"""Lists the public API from rustdoc's pages, a line for each thing that a program can rely on.

Usage: listing.py DOC_FOLDER CRATE...
"""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The others come and go with the compiler.
AUTO_TRAITS = re.compile(r" (Send|Sync) for ")
MARKERS = re.compile(r" Structural\w+ for ")
NOTABLE_TRAITS = re.compile(r'<a href="#" class="tooltip".*?</a>')


def plain(markup: str) -> str:
    """The text of `markup` on one line, however rustdoc wrapped it."""
    markup = NOTABLE_TRAITS.sub("", markup).replace("<div", " <div").replace("</div>", " ")
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
    return re.sub(r",? ([)}])", r"\1", re.sub(r"([({]) ", r"\1", text)).rstrip(",")


def find_all(pattern: str, markup: str) -> list[str]:
    return [plain(found) for found in re.findall(pattern, markup, re.DOTALL)]


def sections(page: str) -> dict[str, str]:
    parts = re.split(r'<h2 id="([\w-]+)" class="[^"]*section-header', page)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def facts(page: str) -> Iterator[str]:
    for declaration in find_all(r'<pre class="rust item-decl">(.*?)</pre>', page):
        head, _, body = declaration.partition(" {")
        yield head + (" {..}" if "private fields" in body else "")
    for name, markup in sections(page).items():
        headers = find_all(r'<h3 class="code-header">(.*?)</h3>', markup)
        members = find_all(r'<h4 class="code-header">(.*?)</h4>', markup)
        match name:
            case "reexports":
                yield from find_all(r"<code>(pub use .*?)</code>", markup)
            case "fields":
                yield from find_all(r'id="structfield\..*?<code>(.*?)</code>', markup)
            case "variants":
                yield from headers
                fields = re.findall(r'id="variant\.(\w+)\.field.*?<code>(.*?)</code>', markup)
                yield from (f"{variant}.{plain(field)}" for variant, field in fields)
            case "implementations" | "required-methods" | "provided-methods":
                yield from members
            case "trait-implementations" | "foreign-impls" | "implementors":
                yield from (header for header in headers if not MARKERS.search(header))
            case "synthetic-implementations":
                yield from filter(AUTO_TRAITS.search, headers)


def listing(docs: Path, crate: str) -> Iterator[str]:
    for file in (docs / crate).rglob("*.html"):
        path = [*file.relative_to(docs).parent.parts, *file.stem.split(".")[1:]]
        for fact in facts(file.read_text(encoding="utf-8")):
            yield f"{'::'.join(path)}  {fact}"


def main() -> None:
    docs, crates = Path(sys.argv[1]), sys.argv[2:]
    for crate in crates:
        lines = sorted(set(listing(docs, crate)))
        if not lines:
            sys.exit(f"{docs} has no pages of {crate}")
        print("\n".join(lines))


if __name__ == "__main__":
    main()
