format: 1
name: turret-fpso
about: The hull of fpso, weathervaning about an internal turret on 9 lines in 1,240 m of water, at drafts of 21, 15 and 9 m
assumed:
  - Everything. The hull, its loading, damping, windage and current areas are those of fpso, trimmed for the lines' pull
  - The turret, 120 m forward of amidships, and three groups of three lines with a pretension of 2,000 kN at full draft
heading: 0 deg
tolerance: {mean: 0, swing: 0.005}  # It exists only as described.

hull:
  ship: {length: 320, beam: 54.5, draft: 21, bow_length: 75, stern_length: 90, transom_beam: 10, bilge_radius: 2.5}

body:
  draft: 21 m
  centre_of_gravity: [-1.13, 0, -5.5]
  radii_of_gyration: [19, 80, 81]
  linear_damping_si: {11: 2e5, 22: 5e5, 44: 2.5e9, 66: 4e9}
  quadratic_damping_si: {44: 6e10}
  windage:
    - {point: [80, 0, 11], x: 760, y: 2590}
    - {point: [-80, 0, 11], x: 760, y: 2590}
  current_areas:
    - {point: [120, 0, -10.5], x: 67, y: 1010}
    - {point: [40, 0, -10.5], x: 67, y: 1010}
    - {point: [-40, 0, -10.5], x: 67, y: 1010}
    - {point: [-120, 0, -10.5], x: 67, y: 1010}
  other_drafts:
    - draft: 15 m
      centre_of_gravity: [-1.37, 0, -1]
      radii_of_gyration: [20, 80, 81]
      linear_damping_si: {11: 2e5, 22: 5e5, 44: 2.5e9, 66: 4e9}
      quadratic_damping_si: {44: 6e10}
      windage:
        - {point: [80, 0, 14], x: 930, y: 3460}
        - {point: [-80, 0, 14], x: 930, y: 3460}
      current_areas:
        - {point: [120, 0, -7.5], x: 48, y: 720}
        - {point: [40, 0, -7.5], x: 48, y: 720}
        - {point: [-40, 0, -7.5], x: 48, y: 720}
        - {point: [-120, 0, -7.5], x: 48, y: 720}
    - draft: 9 m
      centre_of_gravity: [-1.94, 0, 5]
      radii_of_gyration: [22, 80, 81]
      linear_damping_si: {11: 2e5, 22: 5e5, 44: 2.5e9, 66: 4e9}
      quadratic_damping_si: {44: 6e10}
      windage:
        - {point: [80, 0, 17], x: 1090, y: 4320}
        - {point: [-80, 0, 17], x: 1090, y: 4320}
      current_areas:
        - {point: [120, 0, -4.5], x: 29, y: 430}
        - {point: [40, 0, -4.5], x: 29, y: 430}
        - {point: [-40, 0, -4.5], x: 29, y: 430}
        - {point: [-120, 0, -4.5], x: 29, y: 430}

water:
  depth: 1240 m

mooring:
  turret: [120, 0, -20]
  line_types:
    chain: {material: studless, nominal_diameter: 120 mm, mass: 288 kg/m, stiffness: 1230 MN, drag: 1.33,
            axial_drag: 0.2, axial_added_mass: 0.5, strength: {grade: R4}}  # an assumed grade
    polyester: {material: rope, volume_diameter: 0.168 m, mass: 30.5 kg/m, stiffness: 160 MN,
                dynamic_stiffness: 300 MN, drag: 1.5, strength: {breaking_load: 12300 kN}}  # assumed too
  lines:  # in three groups, anticlockwise from the one that leads ahead at a yaw of 0
    - {fairlead: [126.58, -2.39, -20], anchor: [1820.1, -150.56], segments_from_anchor: &leg [
        {type: chain, length: 400 m}, {type: polyester, length: 1550 m}, {type: chain, length: 150 m}]}
    - {fairlead: [127, 0, -20], anchor: [1827.0, 0.0], segments_from_anchor: *leg}
    - {fairlead: [126.58, 2.39, -20], anchor: [1820.1, 150.56], segments_from_anchor: *leg}
    - {fairlead: [118.78, 6.89, -20], anchor: [-599.66, 1547.61], segments_from_anchor: *leg}
    - {fairlead: [116.5, 6.06, -20], anchor: [-733.5, 1478.3], segments_from_anchor: *leg}
    - {fairlead: [114.64, 4.5, -20], anchor: [-860.44, 1397.05], segments_from_anchor: *leg}
    - {fairlead: [114.64, -4.5, -20], anchor: [-860.44, -1397.05], segments_from_anchor: *leg}
    - {fairlead: [116.5, -6.06, -20], anchor: [-733.5, -1478.3], segments_from_anchor: *leg}
    - {fairlead: [118.78, -6.89, -20], anchor: [-599.66, -1547.61], segments_from_anchor: *leg}
