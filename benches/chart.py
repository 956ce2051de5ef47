"""Draws reading speeds as an SVG bar chart."""

from html import escape

COLOURS = {"fastload": "#d9480f", "Polars": "#4263eb", "PyArrow": "#74879a", "DuckDB": "#b8c2cc"}
WIDTH, LABELS, LONGEST_BAR, BAR, GAP = 760, 150, 480, 13, 14


def draw(speeds: dict[str, dict[str, float]]) -> str:
    """`speeds` gives MB/s by file and reader."""
    fastest = max(speed for readers in speeds.values() for speed in readers.values())
    parts = ['<text x="12" y="22" font-size="14" font-weight="bold">CSV to typed columns in memory, MB/s</text>']
    top = 38
    for file, readers in speeds.items():
        middle = top + BAR * len(readers) / 2 + 4
        parts.append(f'<text x="{LABELS - 10}" y="{middle}" font-size="13" text-anchor="end">{escape(file)}</text>')
        for reader, speed in readers.items():
            length = round(LONGEST_BAR * speed / fastest)
            parts.append(f'<rect x="{LABELS}" y="{top}" width="{length}" height="{BAR - 2}" fill="{COLOURS[reader]}"/>')
            parts.append(f'<text x="{LABELS + length + 5}" y="{top + 9}" font-size="11">{reader} {speed:,.0f}</text>')
            top += BAR
        top += GAP
    frame = f'xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" font-family="sans-serif" fill="#212529"'
    return "\n".join([f"<svg {frame}>", '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
