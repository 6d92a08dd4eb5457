"""A hull's linear hydrodynamics: computed by Capytaine, or imported."""
