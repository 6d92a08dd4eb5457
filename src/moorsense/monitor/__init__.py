"""The live service. docs/monitor.md is its manual."""
