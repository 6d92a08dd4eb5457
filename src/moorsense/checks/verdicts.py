"""Write the doubt about a window that does not fit the RAOs: how it fails, its cause, and the remedy."""

from collections.abc import Sequence

from moorsense.checks.diagnosis import UPWAVE, Explanation, Trial
from moorsense.checks.doubts import Doubt, Remedy
from moorsense.checks.wording import Wording
from moorsense.errors import argument
from moorsense.records.channels import MOTIONS

_CODES = {"latency": "input-latency", "scale": "input-unit", "point": "input-reference-point"}
_CODES |= {"heave-filter": "input-heave-filter"}
"""The code of each kind of distortion."""


def _failure(as_read: Trial, limit: float, wording: Wording) -> str:
    """Say how a window fails, with the value beside its limit."""
    if as_read.fit.cost < limit and as_read.is_against_tilt:
        ratio, translation, tilt = max(zip(as_read.force_ratios, ("surge", "sway"), ("pitch", "roll"), strict=True))
        return (
            f"The {translation} goes the wrong way for the {tilt} as the hull swings at its natural period in {tilt}. "
            f"That takes {ratio**0.5:.1f} times the force that the other way would, and the limit is "
            f"{as_read.force_ratio_limit**0.5:.1f}."
        )
    if as_read.fit.cost < limit:
        return (
            f"Wave groups push the hull against the waves that its motions show, by {as_read.slope:+.1f} times their "
            f"drift force, where +1 is expected and {UPWAVE:+.1f} is the limit."
        )
    return (
        f"The wave-frequency motions do not fit the RAOs of {wording.floater.name} in any sea: their misfit is "
        f"{as_read.fit.cost:.2f}, and the limit is {limit:.2f}."
    )


def _cause(fault: Explanation, wording: Wording) -> tuple[str, Remedy]:
    """Return an explanation's cause with the advice that mends it, as clauses, and its remedy."""
    if not (fault.floater or fault.draft):
        cause, remedy = wording.mending(fault.labels, fault.distortion)
        return f"{cause}: {wording.advice(remedy)}", remedy
    name, value = ("floater", fault.floater) if fault.floater else ("draft", fault.draft)
    option = f"`{name}: {value}` in the configuration" if wording.is_live else argument(name, value)
    if fault.floater:
        text = f"the record is of another floater, like {value}: give {option}, or that floater's own file"
        return text, Remedy(floater=fault.floater)
    return f"the draft is about {value:g} m: log it, or give {option}", Remedy(draft=fault.draft)


def _code(fault: Explanation) -> tuple[str, str]:
    """Return the code of an explanation's first cause, and its subject."""
    if fault.floater or fault.draft:
        return ("model-floater", fault.floater) if fault.floater else ("model-draft", "")
    labels, distortion = fault.labels, fault.distortion
    kinds = [("input-axes", sum(labels.swap, ())), ("input-sign", labels.negate), ("input-unit", labels.scaled)]
    if distortion:
        kinds.append((_CODES[distortion.kind], distortion.modes))
    return next((code, ",".join(MOTIONS[mode] for mode in modes)) for code, modes in kinds if modes)


def explained(as_read: Trial, named: Sequence[Trial], wording: Wording) -> Doubt:
    """Name the cause of a misfit, or the two that fit equally."""
    first, (causes, remedies) = named[0], zip(*(_cause(one.explanation, wording) for one in named), strict=True)
    limit = min(first.fit.cost + as_read.margin, as_read.limit)
    if not (as_read.is_upwave or as_read.is_against_tilt):  # the drift may have tipped the balance
        limit = min(limit, (first.fit.cost + as_read.fit.cost) / 2, as_read.fit.cost)
    text = (
        f"{_failure(as_read, limit, wording)} The motions fit, with a misfit of {first.fit.cost:.2f}, if {causes[0]}."
    )
    for cause in causes[1:]:
        text += f" They fit as well if {cause}. Only the sensors' documents can tell which it is."
    if first.explanation.distortion and as_read.fit.cost < as_read.limit:
        text += " A hull whose mass is not as described can also give so small a misfit."
    (code, subject), window = _code(first.explanation), as_read.window
    return Doubt(code=code, start=window.start, end=window.end, text=text, remedies=remedies, subject=subject)


def unexplained(as_read: Trial, odd_motion: int | None, wording: Wording) -> Doubt:
    """Say that no usual cause explains a misfit. `odd_motion` is the one without which the others fit, if any."""
    text = f"{_failure(as_read, as_read.limit, wording)} No sign, unit, swap, reference point or latency explains that."
    if odd_motion is None:
        code, subject = "model-floater", ""
        text += (
            " Either the record is of another floater, or the hull, mass or draft is not as described, or the record "
            "has several faults. Check those, and the conventions of its axes."
        )
    else:
        code, subject = "input-misfit", MOTIONS[odd_motion]
        text += f" The other motions fit without the {subject}, so check its sensor, its column and any filter on it."
    return Doubt(code=code, start=as_read.window.start, end=as_read.window.end, text=text, subject=subject)
