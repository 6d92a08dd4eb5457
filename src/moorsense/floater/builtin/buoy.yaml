format: 1
name: buoy
about: A wave buoy that follows the surface in deep water, for sea state from surge (north), sway (west) and heave
assumed:
  - It moves as the water at the surface does, in waves of 1.7 to 30 s
heading: 0 deg
raos: surface
water:
  depth: 4000 m
