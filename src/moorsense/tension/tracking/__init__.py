"""Track the mooring as it really is, and attribute each disagreement between the model and the measurements.

    record + motion -> summaries -> residuals -> blocks -> search for changes -> TrackedMooring

The work is static, on means of five minutes. So months take a second, and `assess`, `tension evaluate` and the monitor
all get their verdicts from `tracker.track`.
"""
