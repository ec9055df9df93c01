#!/usr/bin/env python3
"""Redraws docs/kernels.svg from the kernel table in docs/performance.md."""

from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
FORMATS = ("GRAY8", "RGBA")
SERIES = (("cudaimgfilter", "#1a7f37"), ("NPP", "#9aa0a6"), ("CV-CUDA", "#5b8def"))

# In SVG pixels.
LABEL_WIDTH, PANEL_WIDTH, BAR_LENGTH, ROW_HEIGHT, TOP = 150, 340, 270, 44, 56

Row = tuple[str, list[float]]  # the work, and each series' time in microseconds


def read_table(manual: str, form: int) -> list[Row]:
    table = manual.split(" / ".join(FORMATS), 1)[1].split("\n\n")[0]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    return [(work, [float(cell.split(" / ")[form]) for cell in cells]) for work, *cells in rows]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def bar(x: float, y: float, length: float, colour: str, label: str) -> str:
    shape = f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="11" fill="{colour}"/>'
    return shape + text(x + length + 4, y + 10, label, 'font-size="11"')


def panel(left: int, form: str, rows: list[Row]) -> list[str]:
    scale = BAR_LENGTH / max(max(times) for _, times in rows)
    parts = [text(left, TOP - 10, f"{form}, 4K", 'font-weight="bold"')]
    for i, (_, times) in enumerate(rows):
        for k, (time, (_, colour)) in enumerate(zip(times, SERIES)):
            parts.append(bar(left, TOP + i * ROW_HEIGHT + 12 * k, time * scale, colour, f"{time:g}"))
    return parts


def main() -> None:
    manual = (DOCS / "performance.md").read_text(encoding="utf-8")
    tables = [read_table(manual, form) for form in range(len(FORMATS))]
    width, height = LABEL_WIDTH + len(FORMATS) * PANEL_WIDTH, TOP + len(tables[0]) * ROW_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(8, 20, "Microseconds a frame on an H200"),
    ]
    for i, (name, colour) in enumerate(SERIES):
        parts.append(bar(LABEL_WIDTH + PANEL_WIDTH + 110 * i, 10, 11, colour, name))
    for i, (work, _) in enumerate(tables[0]):
        parts.append(text(LABEL_WIDTH - 8, TOP + i * ROW_HEIGHT + 22, work, 'text-anchor="end"'))
    for i, form in enumerate(FORMATS):
        parts += panel(LABEL_WIDTH + i * PANEL_WIDTH, form, tables[i])
    (DOCS / "kernels.svg").write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
