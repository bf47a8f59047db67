"""Printing results."""


def table(title, heads, rows):
    """A Markdown table, printed a row at a time as `rows` yields them."""
    print(f"\n### {title}\n")
    print("|", " | ".join(heads), "|\n|" + " --- |" * len(heads))
    for row in rows:
        print("|", " | ".join(map(_cell, row)), "|", flush=True)


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def percentile(values, percent):
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(len(ordered) * percent / 100))]
