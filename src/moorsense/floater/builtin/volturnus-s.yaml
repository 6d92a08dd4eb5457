format: 1
name: volturnus-s
about: UMaine VolturnUS-S semi-submersible for the IEA 15 MW turbine, on three chains in 200 m of water
published:
  - Hull, displaced volume, quadratic damping and mooring, with the IEA Wind 15 MW turbine (IEAWindSystems/IEA-15-240-RWT)
  - Mass, centre of gravity and inertia, summed from its ElastoDyn input
  - Hub height, rotor diameter, and cut-in, rated and cut-out wind speeds
assumed:
  - Thrust, from a thrust coefficient of 0.8 up to the rated wind and momentum theory at constant power above it
  - Windage of the tower, the columns and the parked rotor
  - Heading, gravity, and a seabed without friction
heading: 0 deg
tolerance: {mean: 0, swing: 0.005}  # It exists only as described.

hull:
  cylinders:
    - {ends: [[0, 0, -20], [0, 0, 15]], diameter: 10}
    - {ends: [[-51.75, 0, -20], [-51.75, 0, 15]], diameter: 12.5}
    - {ends: [[25.875, 44.8168, -20], [25.875, 44.8168, 15]], diameter: 12.5}
    - {ends: [[25.875, -44.8168, -20], [25.875, -44.8168, 15]], diameter: 12.5}
  boxes:
    - {centre: [-25.875, 0, -16.5], size: [51.75, 12.5, 7]}
    - {centre: [12.9375, 22.4084, -16.5], size: [51.75, 12.5, 7], turned: 60 deg}
    - {centre: [12.9375, -22.4084, -16.5], size: [51.75, 12.5, 7], turned: -60 deg}

body:
  draft: 20 m
  mass: 20249840 kg
  centre_of_gravity: [-0.347, 0, -1.512]
  inertia: {xx: 4.389e10 kg*m2, yy: 4.378e10 kg*m2, zz: 2.393e10 kg*m2, xz: 1.044e9 kg*m2}
  quadratic_damping_si:
    {11: 9.23e5, 22: 9.23e5, 33: 2.30e6, 44: 1.68e10, 55: 1.68e10, 66: 4.80e10,
     15: -8.92e6, 51: -8.92e6, 24: 8.92e6, 42: 8.92e6}
  windage:
    - {point: [0, 0, 7.5], x: 430, y: 430}  # columns
    - {point: [0, 0, 76], x: 700, y: 700}  # tower
    - {point: [0, 0, 150], x: 250, y: 250}  # nacelle and feathered blades
  rotor:
    hub: [-12, 0, 150]
    thrust: [[3, 200 kN], [5, 550 kN], [7, 1090 kN], [9, 1800 kN], [10.6, 2490 kN], [11, 2180 kN], [12, 1840 kN],
             [14, 1470 kN], [17, 1170 kN], [21, 930 kN], [25, 770 kN]]

# For `--hydro`, with the WAMIT files that are published with the turbine.
hydrodynamics:
  wamit: {length_scale: 1 m, hst_weight: excluded}
  displaced_volume: 20206.35 m3
  centre_of_buoyancy: [0, 0]

water:
  depth: 200 m
  density: 1025 kg/m3
  gravity: 9.81 m/s^2

mooring:
  line_types:
    chain:
      material: studless
      nominal_diameter: 185 mm
      mass: 685 kg/m
      stiffness: 3270 MN
      drag: 2.0
      axial_drag: 0.4
      added_mass: 0.82
      axial_added_mass: 0.27
      strength: {grade: R3}
  lines:
    - fairlead: [-58, 0, -14]
      anchor: [-837.6, 0]
      segments_from_anchor: &leg
        - {type: chain, length: 850 m}
    - fairlead: [29, 50.229, -14]
      anchor: [418.8, 725.383]
      segments_from_anchor: *leg
    - fairlead: [29, -50.229, -14]
      anchor: [418.8, -725.383]
      segments_from_anchor: *leg
