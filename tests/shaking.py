"""Drive a mooring's first network with harmonic motion."""

from dataclasses import replace

import numpy as np

from moorsense.mooring.dynamics.lumped import LumpedLines, mesh_of
from moorsense.mooring.topology import network_of


def shake(mooring, amplitude, *, period=10.0, duration=100.0, interval=0.1, refinement=1, substeps=1, current=0j):
    """Tensions (samples, segments, 2). The `amplitude` [m] is of all fairleads (3,), or of each (lines, 3)."""
    network = network_of(mooring, 0)
    phase = 2 * np.pi / period * np.arange(0, duration, interval).reshape(-1, 1, 1)
    amplitude = np.broadcast_to(amplitude, network.at_rest.shape)
    position, velocity = network.at_rest + np.sin(phase) * amplitude, 2 * np.pi / period * np.cos(phase) * amplitude
    mesh = mesh_of(network, refinement)
    lines = LumpedLines(network, interval=interval, mesh=replace(mesh, step=min(mesh.step, interval) / substeps))
    lines.start(position[0], velocity[0], current)
    return lines.follow(position, velocity, current).tensions
