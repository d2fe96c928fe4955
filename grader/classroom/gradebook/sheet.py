"""A CSV file in which single cells can be changed while every other byte stays as it was.

The csv module would rewrite quotes and line ends, so cells are kept as they are spelled.
"""

import codecs
import re
import unicodedata
from dataclasses import dataclass

DELIMITERS = ",;\t"
BYTE_ORDER_MARK = "\ufeff"
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?")


@dataclass
class Row:
    #: Each cell as it is in the file, quotes and all.
    spelled: list[str]
    ending: str

    def __getitem__(self, column: int) -> str:
        """The text that a spreadsheet would show."""
        cell = self.spelled[column].strip() if column < len(self.spelled) else ""
        if len(cell) > 1 and cell[0] == cell[-1] == '"':
            cell = cell[1:-1].replace('""', '"')
        cell = unicodedata.normalize("NFKC", cell.encode(errors="replace").decode())
        return " ".join(cell.split())

    def cells(self) -> list[str]:
        return [self[column] for column in range(len(self.spelled))]


class Sheet:
    def __init__(self, data: bytes, delimiter: str):
        self.delimiter = delimiter
        self.encoding = "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8"
        # Bytes of another code page pass through unchanged; ids and marks are ASCII in them all.
        text = data.decode(self.encoding, errors="surrogateescape")
        self.start = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
        self.rows = split_rows(text.removeprefix(self.start), delimiter)

    def set(self, row: Row, column: int, number: str) -> None:
        row.spelled += [""] * (column + 1 - len(row.spelled))
        quoted = self.delimiter in number or row.spelled[column].startswith('"')
        row.spelled[column] = f'"{number}"' if quoted else number

    def to_bytes(self) -> bytes:
        lines = (self.delimiter.join(row.spelled) + row.ending for row in self.rows)
        return (self.start + "".join(lines)).encode(self.encoding, errors="surrogateescape")


def split_rows(text: str, delimiter: str) -> list[Row]:
    quoted = r' *"(?:[^"]++|"")*+" *'
    cell = re.compile(rf"({quoted}|[^{delimiter}\r\n]*)({delimiter}|\r\n|\r|\n|\Z)")
    rows = []
    cells = []
    for match in cell.finditer(text):
        spelled, after = match.groups()
        cells.append(spelled)
        if after != delimiter:
            rows.append(Row(cells, after))
            cells = []
    return rows


def read_number(text: str) -> float | None:
    """A number with a decimal point or a decimal comma, or None."""
    if "." in text and "," in text:
        thousands = min(".,", key=text.index)
        text = text.replace(thousands, "")
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def write_number(value: float, decimal: str = ".") -> str:
    """At most two decimals, which is all that Canvas and Moodle show."""
    return f"{value:.2f}".rstrip("0").removesuffix(".").replace(".", decimal)
