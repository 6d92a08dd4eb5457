"""Read several files at once, of which some may be the logs of separate instruments."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import xarray as xr

from moorsense.errors import InputError, argument, concerning
from moorsense.records.channels import is_channel
from moorsense.records.mending import mended
from moorsense.records.merging.joining import join_records, merge_logs
from moorsense.records.options import ReadOptions, without_sheet
from moorsense.records.reading import read_part, read_record
from moorsense.records.record import name_of


def check_mapped(options: ReadOptions, found: Collection[str]) -> None:
    """Refuse a mapped column or a unit that is for none of the files. `found` are the keys that some file took."""
    for name, column in without_sheet(options.columns).items():
        if name not in found:
            raise InputError(f"{argument('columns')}: none of the files has a column '{column}' for {name}")
    for key in options.units:
        if key not in found and not is_channel(key):
            raise InputError(f"{argument('units')}: '{key}' is neither a channel nor a column of any of the files")


def _parts(paths: Iterable[Path], options: ReadOptions, only: Collection[str] | None) -> Iterator[xr.Dataset]:
    """Yield the record of each file that has a wanted channel, and then check that every option applied to one."""
    mapped = set[str]()
    for path in paths:
        part, found = read_part(path, options, only=only)
        mapped |= found
        if part.data_vars:
            yield part
    check_mapped(options, mapped)


def _mended(record: xr.Dataset, options: ReadOptions) -> xr.Dataset:
    with concerning(name_of(record)):
        return mended(record, options)


def read_records(
    paths: Sequence[Path | str], options: ReadOptions | None = None, *, only: Collection[str] | None = None
) -> list[xr.Dataset]:
    """Read several files, and join those that separate instruments and load cells logged at the same time.

    Parameters
    ----------
    paths : sequence of pathlib.Path or str
        The files, in any formats of docs/records.md.
    options : ReadOptions, optional
        The facts that the files do not state. A mapped column or a unit need apply to only one of them.
    only : collection of str, optional
        The channels to read. By default, all are read.

    Returns
    -------
    list of xarray.Dataset
        A record for each file of an MRU, or without any of a GNSS receiver, in SI units (m, rad, N) over `time` [s].
    """
    options = options or ReadOptions()
    if len(paths) == 1:
        return [read_record(paths[0], options, only=only)]
    return [_mended(record, options) for record in join_records(list(_parts(map(Path, paths), options, only)))]


def read_in_turn(paths: Sequence[Path], options: ReadOptions, *, only: Collection[str]) -> Iterator[xr.Dataset]:
    """Read motion as `read_records` does, but keep no record in memory that is complete by itself."""
    if len(paths) == 1:
        yield read_record(paths[0], options, only=only)
    else:
        yield from (_mended(record, options) for record in merge_logs(_parts(paths, options, only)))


def read_as_one(paths: Sequence[Path], options: ReadOptions, *, only: Collection[str] | None = None) -> xr.Dataset:
    """Read one record, from a file or from a file for each instrument."""
    records = read_records(paths, options, only=only)
    if not records:
        raise InputError("none of the files has any motion")
    if len(records) > 1:
        raise InputError(
            f"{name_of(records[0])} and {name_of(records[1])} are separate records, not the logs of one platform's "
            "instruments at one time. Give one at a time, or give them all to `moorsense assess`"
        )
    return records[0]
