"""The outlook: what a weather forecast will do to a mooring."""
