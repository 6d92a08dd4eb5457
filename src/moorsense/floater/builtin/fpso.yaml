format: 1
name: fpso
about: A converted tanker like Petrobras P-50, spread-moored by 18 lines in 1,240 m of water, at drafts of 21, 15 and 9 m
published:
  - For P-50, by secondary sources, a full draft of 21 m, 1,240 m of water, and 18 semi-taut lines of chain and polyester,
    10 at the bow and 8 at the stern
assumed:
  - Length, beam and heading, which are reported for P-50 but unchecked, and the shape of the hull
  - The two lighter drafts, and at all three the centre of gravity, radii of gyration, damping, windage and current areas
  - All sizes and directions of the lines, and a pretension of 1,500 kN at full draft
heading: 205 deg
tolerance: {mean: 0, swing: 0.005}  # It exists only as described.

hull:
  ship: {length: 320, beam: 54.5, draft: 21, bow_length: 75, stern_length: 90, transom_beam: 10, bilge_radius: 2.5}

body:
  draft: 21 m
  centre_of_gravity: [-0.61, 0, -5.5]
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
      centre_of_gravity: [-0.61, 0, -1]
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
      centre_of_gravity: [-0.61, 0, 5]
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
  line_types:
    chain: {material: studless, nominal_diameter: 120 mm, mass: 288 kg/m, stiffness: 1230 MN, drag: 1.33,
            axial_drag: 0.2, axial_added_mass: 0.5, strength: {grade: R4}}  # an assumed grade
    polyester: {material: rope, volume_diameter: 0.168 m, mass: 30.5 kg/m, stiffness: 160 MN,
                dynamic_stiffness: 300 MN, drag: 1.5, strength: {breaking_load: 12300 kN}}  # assumed too
  lines:  # 1 to 5 at the port bow, 6 to 9 at the port quarter, and 18 to 10 mirror them
    - {fairlead: [128, 19.5, -15], anchor: [1364.97, 1133.27], segments_from_anchor: &leg [
        {type: chain, length: 400 m}, {type: polyester, length: 1550 m}, {type: chain, length: 150 m}]}
    - {fairlead: [125, 20.3, -15], anchor: [1301.99, 1197.29], segments_from_anchor: *leg}
    - {fairlead: [122, 21.1, -15], anchor: [1235.77, 1258.07], segments_from_anchor: *leg}
    - {fairlead: [119, 21.9, -15], anchor: [1166.51, 1315.47], segments_from_anchor: *leg}
    - {fairlead: [116, 22.7, -15], anchor: [1094.37, 1369.32], segments_from_anchor: *leg}
    - {fairlead: [-131, 25.5, -15], anchor: [-1445.75, 1046.30], segments_from_anchor: *leg}
    - {fairlead: [-134, 25.1, -15], anchor: [-1500.37, 975.69], segments_from_anchor: *leg}
    - {fairlead: [-137, 24.7, -15], anchor: [-1551.25, 902.48], segments_from_anchor: *leg}
    - {fairlead: [-140, 24.3, -15], anchor: [-1598.25, 826.86], segments_from_anchor: *leg}
    - {fairlead: [-140, -24.3, -15], anchor: [-1598.25, -826.86], segments_from_anchor: *leg}
    - {fairlead: [-137, -24.7, -15], anchor: [-1551.25, -902.48], segments_from_anchor: *leg}
    - {fairlead: [-134, -25.1, -15], anchor: [-1500.37, -975.69], segments_from_anchor: *leg}
    - {fairlead: [-131, -25.5, -15], anchor: [-1445.75, -1046.30], segments_from_anchor: *leg}
    - {fairlead: [116, -22.7, -15], anchor: [1094.37, -1369.32], segments_from_anchor: *leg}
    - {fairlead: [119, -21.9, -15], anchor: [1166.51, -1315.47], segments_from_anchor: *leg}
    - {fairlead: [122, -21.1, -15], anchor: [1235.77, -1258.07], segments_from_anchor: *leg}
    - {fairlead: [125, -20.3, -15], anchor: [1301.99, -1197.29], segments_from_anchor: *leg}
    - {fairlead: [128, -19.5, -15], anchor: [1364.97, -1133.27], segments_from_anchor: *leg}
