"""A floater: the platform that a record was taken on."""

from moorsense.mooring.description import Description, Mooring


class Floater(Description):
    name: str
    about: str = ""
    mooring: Mooring
