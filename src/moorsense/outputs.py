"""Write files whole or not at all, and never over an input or over a file that someone else put in a folder."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from moorsense.errors import InputError, OutputError
from moorsense.files import sha256

MANIFEST, FORMAT_VERSION = ".moorsense-outputs.json", 1
REPORT = "report.html"
_SCRATCH = ".moorsense-"
_ANY_SCRATCH = _SCRATCH + 8 * "[0-9a-f]"
_WRITTEN_TOGETHER = 60.0
"""[s] by which an output may be younger than its report, as after a copy of the folder."""


def check_output(path: Path, *, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse an output that would replace an input or a folder, before the work is done."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the name of a file to write")
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: the output would replace an input. Choose another name")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` as what could not be written, if the block fails to write."""
    try:
        yield
    except OSError as error:
        cause = error.__cause__ if isinstance(error, OutputError) else error
        number = getattr(cause, "errno", None)
        # NumPy reports a short write without an error number.
        reason = os.strerror(number) if number else f"{cause}. Check that its disk has room"
        raise OutputError(f"cannot write {path}: {reason}") from cause


def _lock_of(scratch: Path) -> FileLock:
    return FileLock(scratch.with_name(scratch.name + ".lock"), timeout=0)


def _remove(scratch: Path, lock: FileLock) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a temporary folder in `parent`, and first remove those that killed runs have left there.

    A run holds a lock beside its folder, and the system frees that lock however the run ends.
    """
    for left in parent.glob(_ANY_SCRATCH):
        with suppress(OSError, NotImplementedError):  # it is in use, or another user's
            lock = _lock_of(left)
            lock.acquire()
            _remove(left, lock)
    scratch = parent.absolute() / (_SCRATCH + secrets.token_hex(4))
    lock = _lock_of(scratch)
    try:
        with writing(parent):
            parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError, NotImplementedError):  # where there are no locks, no other run removes it either
                lock.acquire()
            scratch.mkdir(mode=0o700)
        yield scratch
    finally:
        with suppress(OSError):
            _remove(scratch, lock)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only if the block succeeds."""
    with writing(path), scratch_folder(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


def is_empty(folder: Path) -> bool:
    """Tell whether a folder holds nothing, apart from what killed runs have left."""
    return all(entry.match(f"{_ANY_SCRATCH}*") for entry in folder.iterdir())


@contextmanager
def filled_whole(folder: Path, last: str) -> Iterator[Path]:
    """Yield a draft folder, whose entries move into `folder` only if the block succeeds, and the one named `last` last.

    The folder itself is never replaced, since it may be the working folder or a mounted disk.
    """
    with writing(folder), scratch_folder(folder) as scratch:
        yield scratch
        for entry in sorted(scratch.iterdir(), key=lambda entry: entry.name == last):
            entry.replace(folder / entry.name)


class OutputFolder:
    """A folder into which a command writes files of fixed names. Making one checks that it may.

    Such a file is replaced only while it is as moorsense wrote it, which the hashes in the folder's manifest show.
    For a file that is not listed there, the proof is a report that holds the text `signature`, and is no older than
    the file.
    """

    def __init__(self, path: Path, names: Sequence[str], signature: str) -> None:
        if path.is_file():
            raise InputError(f"{path}: this is a file. Give the name of a folder")
        self.path, self._names, self._signature = path, names, signature
        self._checked_hashes()
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)

    def _manifest(self) -> dict[str, list[str]]:
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            return dict(json.loads((self.path / MANIFEST).read_bytes())["sha256"])
        return {}

    def _came_with_the_report(self, file: Path) -> bool:
        report = self.path / REPORT
        is_no_older = report.is_file() and file.stat().st_mtime < report.stat().st_mtime + _WRITTEN_TOGETHER
        return is_no_older and self._signature.encode() in report.read_bytes()

    def _checked_hashes(self) -> dict[str, str]:
        """Return the hashes of the files that would be replaced, or refuse to replace them."""
        manifest, hashes = self._manifest(), {}
        for name in self._names:
            check_output(file := self.path / name)
            if file.exists():
                hashes[name] = sha256(file)
                is_ours = hashes[name] in manifest[name] if name in manifest else self._came_with_the_report(file)
                if not is_ours:
                    raise InputError(
                        f"{file}: this file would be replaced, but this command did not write it, or it has been "
                        "changed since. Move it, or give another folder"
                    )
        return hashes

    @contextmanager
    def drafts(self) -> Iterator[Path]:
        """Yield a folder to write all the files in. They move into place if the block succeeds."""
        with scratch_folder(self.path) as scratch:
            yield scratch
            old, manifest = self._checked_hashes(), self._manifest()
            # The old hashes stay, so that a run that is killed among the moves leaves only known files.
            manifest |= {name: [sha256(scratch / name), *filter(None, [old.get(name)])] for name in self._names}
            with writing(self.path):
                content = json.dumps({"format": FORMAT_VERSION, "sha256": manifest}, indent=1)
                (scratch / MANIFEST).write_text(content, encoding="utf-8")
                for name in (MANIFEST, *self._names):
                    (scratch / name).replace(self.path / name)
