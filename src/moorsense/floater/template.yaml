# A floater for moorsense. It works as it stands: change it bit by bit, and check it with
#   moorsense floater show THIS_FILE
# Axes: x to the bow, y to port, z up from the still-water line. Lengths are in metres unless a unit is written.
# Masses, forces and angles need their unit. docs/floater-file.md has every field.
format: 1
about: A deep spar on three chains

# ---- Tension from motion needs only `water` and `mooring`.
water:
  depth: 250 m
  density: 1025 kg/m3

mooring:
  seabed: {axial_friction: 0.0, lateral_friction: 0.0}
  line_types:
    chain:
      material: studless        # or studlink, wire, rope, spring
      nominal_diameter: 100 mm  # for wire and rope, give volume_diameter
      mass: 200 kg/m            # in air
      stiffness: 854 MN         # EA; rope may add dynamic_stiffness
      drag: 1.33                # on the volume diameter: 2.4 on the bar, divided by 1.8
      strength: {grade: R3, corrosion: 0 mm}  # for `assess`. Wire and rope give a breaking_load
  lines:                        # numbered from 1, in this order
    - fairlead: [8, 0, -30]
      anchor: [780, 0]
      # pretension: 1100 kN     # measured with the hull at rest; the length is then solved from it
      segments_from_anchor: &leg
        - {type: chain, length: 830 m}  # may end in a clump or buoy: attachment: {mass: 2 t, volume: 8 m3}
    # For a bridle, name a segment's upper end as `joint: NAME`, and start the next leg there:
    # - {fairlead: [8, 4, -30], joint: NAME, segments_from_joint: [{type: chain, length: 40 m}]}
    - {fairlead: [-4, 6.93, -30], anchor: [-390, 675.5], segments_from_anchor: *leg}
    - {fairlead: [-4, -6.93, -30], anchor: [-390, -675.5], segments_from_anchor: *leg}

# ---- To read raw logs, describe the sensors as in docs/sensors.md.

# ---- Simulation also needs `heading`, `body`, and `hull` or `hydrodynamics`.
heading: 0 deg                  # the compass bearing of the x axis

body:
  # mass: 12000 t               # left out, it is the mass that floats at this draft
  centre_of_gravity: [0, 0, -38]
  radii_of_gyration: [24, 24, 8]     # about the centre of gravity
  linear_damping_si: {33: 2e5}       # by row and column: 11 is surge, 66 is yaw
  quadratic_damping_si: {33: 1e5, 66: 1e8}
  # stiffness_si: {33: 1e5}          # of risers
  members:                           # Morison drag. Add `inertia` only to one that is not part of the hull
    - {ends: [[0, 0, -60], [0, 0, 0]], diameter: 16, drag: 0.7}
  windage:                           # drag coefficient times area [m2], for flow along x and along y
    - {point: [0, 0, 12], x: 400, y: 400}
  # current_areas: [{point: [0, 0, -10], x: 100, y: 100}]
  # rotor: {hub: [0, 0, 90], thrust: [[3, 80 kN], [11.4, 800 kN], [25, 300 kN]]}

hull:                           # `floater build` computes its coefficients, in a few minutes
  cylinders:                    # solids may overlap, and rise above the water
    - {ends: [[0, 0, -60], [0, 0, 10]], diameter: 16}
  # boxes: [{centre: [0, 0, -58], size: [24, 24, 4], turned: 0 deg}]
  # Or, in their place, one of:
  # ship: {length: 200, beam: 40, draft: 12, bow_length: 40, stern_length: 40}
  # mesh: {path: hull.gdf, unit: 1 m}

# Or import the coefficients:
# hydrodynamics:
#   wamit: {root: wamit/hull, length_scale: 1 m, hst_weight: excluded}
#   table: coefficients.csv     # in place of wamit; see docs/hydrodynamics.md
#   displaced_volume: 12064 m3
