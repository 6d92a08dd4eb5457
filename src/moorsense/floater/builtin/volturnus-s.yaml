# Dimensions and coefficients are those published with the IEA Wind 15 MW reference turbine
# (IEAWindSystems/IEA-15-240-RWT). Gravity and the seabed without friction are assumed.
format: 1
name: volturnus-s
about: UMaine VolturnUS-S semi-submersible for the IEA 15 MW turbine, on three chains in 200 m of water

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
  lines:
    - fairlead: [-58, 0, -14]
      anchor: [-837.6, 0]
      segments_from_anchor: &leg
        - {type: chain, length: 850 m, elements: 50}
    - fairlead: [29, 50.229, -14]
      anchor: [418.8, 725.383]
      segments_from_anchor: *leg
    - fairlead: [29, -50.229, -14]
      anchor: [418.8, -725.383]
      segments_from_anchor: *leg
