"""Many simulations: planned from a climate, run on Dask, and kept in a Zarr store."""
