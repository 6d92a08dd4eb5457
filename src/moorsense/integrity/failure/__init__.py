"""Detect line failure from motion alone. docs/line-failure.md gives the method.

The stages are `low_frequency` (filter), `balance` (environmental load), `steps` (its changes), `evidence` (log odds),
`detector` (alarms), `diagnosis` (which line, and when) and `confirmation` (load cells). `watch` says which lines are
watched. `fitting` makes a `model`, to which `current` adds, and `trials` and `scores` evaluate it.
"""
