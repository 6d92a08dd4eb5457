"""The `quasi-static` method: each line is the elastic catenary that reaches its fairlead at that instant."""

from dataclasses import replace

import numpy as np

from moorsense.arrays import Floats
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import Installation
from moorsense.mooring.dynamics.steady_current import SteadyCurrent
from moorsense.mooring.flow import Flow, SurfaceCurrent
from moorsense.mooring.limits import check_reach
from moorsense.mooring.statics.lines import static_mooring
from moorsense.mooring.statics.network import StaticResponse
from moorsense.records.flags import Flag
from moorsense.records.record import GAP_STEPS, complete_rows
from moorsense.tension.estimator import TensionMethod, TensionRows
from moorsense.tension.methods.line_outputs import LineOutputs


class QuasiStatic(TensionMethod):
    """Solves the catenaries row by row. With no memory, it has no delay, and flags only the first row after a gap."""

    def __init__(self, installation: Installation, sampling: Sampling, *, ends: bool = False) -> None:
        self._mooring, self._step = installation.mooring, sampling.step
        self._outputs = LineOutputs(self._mooring, ends=ends)
        super().__init__(self._outputs.declaration("quasi-static", delay=0.0))
        self._in_current: dict[Flow, list[SteadyCurrent]] = {}
        self._last_whole = np.nan

    def _responses(self, fairleads: Floats, current: SurfaceCurrent) -> list[StaticResponse]:
        responses, flow = static_mooring(self._mooring).follow(fairleads), Flow.of(self._mooring, current)
        if not (currents := flow.factors(current.velocity)).any():
            return responses
        if flow not in self._in_current:
            self._in_current[flow] = [SteadyCurrent(network, flow) for network in self._outputs.networks]
        return [
            replace(
                still, tensions=(still.tensions + steady.change(fairleads[:, network.indices], currents)).clip(min=0)
            )
            for network, still, steady in zip(self._outputs.networks, responses, self._in_current[flow], strict=True)
        ]

    def estimate(self, time: Floats, motion: Floats, current: SurfaceCurrent) -> TensionRows:
        whole = complete_rows(motion)
        fairleads = self._mooring.fairleads(motion[whole])
        check_reach(self._mooring, fairleads, time[whole])
        solved = self._outputs.rows(time[whole], self._responses(fairleads, current[whole]))
        known = np.append(self._last_whole, solved.time)
        self._last_whole = known[-1]

        tension = np.full((len(time), solved.tension.shape[1]), np.nan)
        flags = np.full(len(time), int(Flag.GAP))
        tension[whole] = solved.tension
        flags[whole] = solved.flags | (np.diff(known) > GAP_STEPS * self._step) * int(Flag.RESTART)
        return TensionRows.of(time, flags, tension=tension)
