"""Read HydroDyn's strip-theory members: their drag and inertia, their heave plates, and the ballast in them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats
from moorsense.floater.importers.openfast.input_file import InputFile
from moorsense.floater.importers.openfast.masses import part

_SLICES = 200
"""The slices in which a member's ballast is summed."""


@dataclass(frozen=True, kw_only=True)
class StripMember:
    """A member, in SI units. Its `diameters` and wall `thicknesses` are those at its two `ends` (2, 3)."""

    number: int
    joints: tuple[int, int]
    ends: Floats
    diameters: Floats
    thicknesses: Floats
    drag: float
    added_mass: float
    is_in_wamit: bool
    """Whether the potential flow already has its buoyancy and inertia, so that it only adds drag."""
    is_round: bool

    @property
    def diameter(self) -> float:
        """The diameter [m] of the cylinder that has its volume."""
        first, second = self.diameters
        return math.sqrt((first**2 + first * second + second**2) / 3)


def _count(hydrodyn: InputFile, name: str, is_round: bool) -> str:
    """Return the name of a table's count. Since version 4.1, round and rectangular members have a table each."""
    return name if name in hydrodyn else name + ("Cyl" if is_round else "Rec")


def _row(hydrodyn: InputFile, column: str, count: str, number: float) -> dict[str, str]:
    """Return the row of a table that begins with this number."""
    for row in hydrodyn.table(column, count):
        if hydrodyn.cell(row, next(iter(row))) == number:
            return row
    raise hydrodyn.error(f"the table of {count} has no row {number:g}")


def _coefficient(hydrodyn: InputFile, row: dict[str, str], name: str, depth: float, is_round: bool) -> float:
    """Return a member's mean Cd or Ca, by the simple, the depth-based or the member-based table."""
    match hydrodyn.cell(row, "MCoefMod"):
        case 1:
            return hydrodyn.cell(hydrodyn.table(f"Simpl{name}")[0], f"Simpl{name}")
        case 2:
            depths, values = hydrodyn.columns(_count(hydrodyn, "NCoefDpth", is_round), "Dpth", f"Dpth{name}")
            if len(depths):
                return float(np.interp(depth, *np.array([depths, values])[:, np.argsort(depths)]))
        case 3:
            count = _count(hydrodyn, "NCoefMembers", is_round)
            own = _row(hydrodyn, f"Member{name}1", count, hydrodyn.cell(row, "MemberID"))
            return (hydrodyn.cell(own, f"Member{name}1") + hydrodyn.cell(own, f"Member{name}2")) / 2
    raise hydrodyn.error(f"member {row['memberid']} has no coefficients for its MCoefMod")


def _member(hydrodyn: InputFile, row: dict[str, str]) -> StripMember:
    """Read a member. A rectangular one gets the mean of its sides as its diameter, and of their drags."""
    joints, is_round = [hydrodyn.cell(row, f"MJointID{end}") for end in "12"], row.get("msecgeom", "1") == "1"
    ends = np.array(
        [[hydrodyn.cell(_row(hydrodyn, "JointID", "NJoints", j), f"Joint{a}i") for a in "xyz"] for j in joints]
    )
    count, sides = _count(hydrodyn, "NPropSets", is_round), "D" if is_round else "AB"
    sections = [_row(hydrodyn, "PropThck", count, hydrodyn.cell(row, f"MPropSetID{end}")) for end in "12"]
    depth = float(ends[:, 2].clip(max=0).mean())
    drag, added_mass = (
        float(np.mean([_coefficient(hydrodyn, row, name + side.strip("D"), depth, is_round) for side in sides]))
        for name in ("Cd", "Ca")
    )
    return StripMember(
        number=int(hydrodyn.cell(row, "MemberID")),
        joints=(int(joints[0]), int(joints[1])),
        ends=ends,
        diameters=np.array([np.mean([hydrodyn.cell(one, f"Prop{side}") for side in sides]) for one in sections]),
        thicknesses=np.array([hydrodyn.cell(one, "PropThck") for one in sections]),
        drag=drag,
        added_mass=added_mass,
        is_in_wamit=row.get("proppot", "").strip(".").lower().startswith("t"),
        is_round=is_round,
    )


def read_members(hydrodyn: InputFile) -> list[StripMember]:
    """Read all members that have a length."""
    members = [_member(hydrodyn, row) for row in hydrodyn.table("MJointID1", "NMembers")]
    return [member for member in members if np.ptp(member.ends, axis=0).any()]


def plate_damping(hydrodyn: InputFile, members: Sequence[StripMember], density: float) -> Floats:
    """Return the quadratic damping (6, 6) in heave, roll and pitch of the axial drag on the members' submerged ends.

    As in HydroDyn, the drag at a joint is rho Cd A |w| w / 4, where A is the net area of the ends that meet there.
    """
    areas, points, damping = dict[int, float](), dict[int, Floats](), np.zeros(6)
    for member in members:
        rise = (member.ends[1, 2] - member.ends[0, 2]) / math.dist(*member.ends)
        for joint, point, diameter, sense in zip(member.joints, member.ends, member.diameters, (-1, 1), strict=True):
            areas[joint], points[joint] = areas.get(joint, 0) + sense * rise * math.pi / 4 * diameter**2, point
    for joint, (x, y, z) in points.items():
        axial = hydrodyn.cell(_row(hydrodyn, "JointID", "NJoints", joint), "JointAxID")
        drag = hydrodyn.cell(_row(hydrodyn, "AxCd", "NAxCoef", axial), "AxCd") * (z < 0)
        damping[2:5] += density * drag * abs(areas[joint]) / 4 * np.abs([1, y, x]) ** 3
    return np.diag(damping)


def ballast(hydrodyn: InputFile, members: Sequence[StripMember], water_density: float) -> Iterator[Floats]:
    """Yield the mass matrices (6, 6) of slices of the fluid in the filled members, taken as solid."""
    by_number, shares = {member.number: member for member in members}, (np.arange(_SLICES) + 0.5) / _SLICES
    for words in hydrodyn.rows_of("FillNumM", "NFillGroups")[1]:
        count = int(hydrodyn.as_numbers(words[:1], "FillNumM")[0])
        if len(words) < count + 3:
            raise hydrodyn.error("a filled group needs its members, FillFSLoc and FillDens")
        *numbers, level = hydrodyn.as_numbers(words[1 : count + 2], "FillMList")
        given = words[count + 2]
        density = water_density if "default" in given.lower() else hydrodyn.as_numbers([given], "FillDens")[0]
        for number in numbers:
            if not ((member := by_number.get(number)) and member.is_round):
                raise hydrodyn.error(f"the filled member {number:g} is missing or rectangular, which is not supported")
            along, length = member.ends[1] - member.ends[0], math.dist(*member.ends)
            radii = np.interp(shares, [0, 1], member.diameters / 2 - member.thicknesses)
            for point, radius in zip(member.ends[0] + np.outer(shares, along), radii, strict=True):
                filled = np.clip(0.5 + (level - point[2]) * _SLICES / (abs(along[2]) + 1e-9), 0, 1)
                mass = filled * density * math.pi * radius**2 * length / _SLICES
                yield part(mass, point, mass * radius**2 / 4 * (np.eye(3) + np.outer(along, along) / length**2))
