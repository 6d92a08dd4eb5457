"""Guards on the files that come in and go out."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from moorsense.errors import InputError


def check_input(path: Path, *, max_bytes: int) -> None:
    """Refuse what is missing, empty or too large before any of it is read."""
    if not path.is_file():
        raise InputError("is a folder, not a file" if path.is_dir() else "no such file")
    size = path.stat().st_size
    if size == 0:
        raise InputError("the file is empty")
    if size > max_bytes:
        raise InputError(f"the file has {size / 1e6:,.1f} MB and the limit is {max_bytes / 1e6:,.0f} MB")


def read_text(path: Path) -> str:
    """The text of a UTF-8 file. Stray bytes, as in the comments of old files, become U+FFFD."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text[:4096]:
        raise InputError("this is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: 'CSV UTF-8')")
    return text


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_output(path: Path, *, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse an output that would replace an input or a folder, before the work is done."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give the name of a file to write")
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: the output would replace an input. Choose another name")


def check_folder(path: Path) -> None:
    """Make a folder for outputs, before the work is done."""
    if path.is_file():
        raise InputError(f"{path}: is a file. Give the name of a folder")
    path.mkdir(parents=True, exist_ok=True)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".moorsense-") as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)
