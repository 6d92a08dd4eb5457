"""A floater: the platform that a record was taken on, or that is simulated."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from moorsense.descriptions import Angle, Coordinate, Description, Length, NamedFile, measured_in
from moorsense.errors import InputError
from moorsense.floater.body import Body
from moorsense.hydro.hull import Hull
from moorsense.mooring.description import NO_MOORING, ModelUncertainty, Mooring
from moorsense.sensors.description import Sensors


class Wamit(Description):
    """A set of WAMIT output files, and what they do not say about themselves.

    Attributes
    ----------
    root : Path, optional
        The files' path without its suffix.
    length_scale : float
        WAMIT's ULEN [m].
    hst_weight : {"included", "excluded"}
        Whether the .hst file includes the moment of the weight.
    """

    root: NamedFile | None = None
    length_scale: Length
    hst_weight: Literal["included", "excluded"]


class Hydrodynamics(Description):
    """Imported coefficients, which take the place of those computed from the hull.

    Attributes
    ----------
    wamit, table : Wamit and Path, optional
        WAMIT's files, or a coefficient table or an OrcaFlex model.
    displaced_volume : float, optional
        The displaced volume [m3]. Without it, buoyancy just carries the mass and the lines.
    centre_of_buoyancy : (float, float), optional
        Its x and y [m]. Without it, the hull floats level.
    """

    wamit: Wamit | None = None
    table: NamedFile | None = None
    displaced_volume: Annotated[float, measured_in("m^3"), Field(gt=0, le=1e7)] | None = None
    centre_of_buoyancy: tuple[Coordinate, Coordinate] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.table and self.wamit and self.wamit.root:
            raise ValueError("give a WAMIT root or a table, not both")
        return self


class Particulars(Description):
    """The fields that a floater and its file share: all but the name and the mooring. `Floater` describes them."""

    about: str = ""
    published: tuple[str, ...] = ()
    taken: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    heading: Angle | None = None
    draft: Length | None = None
    sensors: Sensors = Sensors()
    tolerance: ModelUncertainty = ModelUncertainty()
    body: Body | None = None
    hull: Hull | None = None
    hydrodynamics: Hydrodynamics = Hydrodynamics()
    raos: Annotated[Literal["surface"] | NamedFile | None, Field(union_mode="left_to_right")] = None

    @model_validator(mode="after")
    def _check_draft(self) -> Self:
        if self.body and self.hull and self.hull.ship and self.body.draft not in (None, self.hull.ship.draft):
            raise ValueError("body.draft and hull.ship.draft differ")
        if self.draft and self.body:
            raise ValueError("with a body, give the draft as body.draft")
        return self


class Installation(Description):
    """The part of a floater's description that estimating tension needs. A model file holds one.

    Attributes
    ----------
    mooring, sensors, heading, tolerance
        As in `Floater`.
    drafts : tuple of float
        The drafts [m] that are described, beginning with that of the fairleads and sensors.
    """

    mooring: Mooring
    sensors: Sensors = Sensors()
    heading: float | None = None
    drafts: tuple[float, ...] = ()
    tolerance: ModelUncertainty = ModelUncertainty()


UNDESCRIBED = Installation(mooring=NO_MOORING)
"""The installation that stands in for a floater that is not known."""


class Floater(Particulars):
    """The description of a moored platform, as `load_floater` returns it. docs/floater-file.md has every field.

    Attributes
    ----------
    name : str
        The name in reports and messages.
    mooring : Mooring
        The water, the seabed and the lines. Tension from six motions needs nothing else.
    about, published, taken, assumed, left_out : str and tuples of str
        Notes for the reader on the platform, on where its values come from, and on what its source has that it lacks.
    heading : float or None
        The compass bearing [rad] of the x axis at rest.
    draft : float or None
        The draft [m] at which the fairleads and sensors are described, if there is no body to give it.
    sensors : Sensors
        The MRU, GNSS antennas, compass and load cells.
    tolerance : ModelUncertainty
        The model uncertainty of the lines' tension.
    body, hull, hydrodynamics : Body, Hull and Hydrodynamics
        The mass, the shape and any imported coefficients, for simulation and sea state.
    raos : Path or "surface" or None
        For sea state, a table of RAOs or the motion of the water's surface, in place of the body's RAOs.
    """

    name: str
    mooring: Mooring

    @property
    def drafts(self) -> list[float]:
        """Return the drafts [m] at which the body is described, beginning with the present one."""
        return [part.draft for part in (self.body, *self.body.other_drafts) if part.draft] if self.body else []

    @property
    def installation(self) -> Installation:
        """Return the part of the description that estimating tension needs."""
        drafts = (self.draft,) if self.draft else tuple(self.drafts)
        fields = {name: getattr(self, name) for name in ("mooring", "sensors", "heading", "tolerance")}
        return Installation(drafts=drafts, **fields)

    def check_moored(self) -> None:
        """Refuse a floater that has no mooring lines."""
        if not self.mooring.lines:
            raise InputError(f"{self.name} has no mooring lines. It serves only for sea state")
