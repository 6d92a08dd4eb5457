format: 1
name: semisub
about: The twin-pontoon semi-submersible of the tension paper, on eight lines of chain, wire and chain
published:
  - Pontoons, columns, draft and radii of gyration, from Table 2 of "The Effect of Data Skewness on the LSTM-Based Mooring
    Load Prediction Model". As plain boxes they displace 42,862 t, where it has 42,710 t
  - The segments' lengths, modulus, density, areas and diameters, from its Table 3. Mass, buoyancy and stiffness follow
    from the areas, and drag from the diameters
assumed:
  - Water depth, fairleads, line directions and a pretension of 2,000 kN, chosen to give the paper's range of tension
  - Centre of gravity, all coefficients of drag and added mass, windage and heading
heading: 0 deg
tolerance: {mean: 0, swing: 0.005}  # It exists only as described.

hull:
  panel_size: 2.2 m
  boxes:
    - {centre: [0, 27, -12.475], size: [104.5, 16.5, 10.05]}
    - {centre: [0, -27, -12.475], size: [104.5, 16.5, 10.05]}
    - {centre: [27.5, 27, 2.3], size: [15.5, 15.5, 19.5]}
    - {centre: [27.5, -27, 2.3], size: [15.5, 15.5, 19.5]}
    - {centre: [-27.5, 27, 2.3], size: [15.5, 15.5, 19.5]}
    - {centre: [-27.5, -27, 2.3], size: [15.5, 15.5, 19.5]}

body:
  draft: 17.5 m
  centre_of_gravity: [0, 0, 2]
  radii_of_gyration: [32.5, 34, 37.5]
  members:  # drag alone, since the panels carry the inertia
    - {ends: [[-52.25, 27, -12.475], [52.25, 27, -12.475]], diameter: 13.3, drag: 1.8}
    - {ends: [[-52.25, -27, -12.475], [52.25, -27, -12.475]], diameter: 13.3, drag: 1.8}
    - {ends: [[27.5, 27, -7.45], [27.5, 27, 0]], diameter: 15.5, drag: 1.2}
    - {ends: [[27.5, -27, -7.45], [27.5, -27, 0]], diameter: 15.5, drag: 1.2}
    - {ends: [[-27.5, 27, -7.45], [-27.5, 27, 0]], diameter: 15.5, drag: 1.2}
    - {ends: [[-27.5, -27, -7.45], [-27.5, -27, 0]], diameter: 15.5, drag: 1.2}
  current_areas:  # the pontoons, end on
    - {point: [0, 27, -12.475], x: 150}
    - {point: [0, -27, -12.475], x: 150}
  windage:
    - {point: [0, 0, 18], x: 2000, y: 2000}

water:
  depth: 275 m

mooring:
  line_types:
    # Drag is 2.4 on the chain's 0.25 m and 1.2 on the wire's 0.225 m. Constructions and strengths are assumed.
    chain: {volume_diameter: 0.472 m, mass: 1365 kg/m, stiffness: 35000 MN, drag: 1.27, axial_drag: 0.2,
            axial_added_mass: 0.5, strength: {construction: studless, diameter: 250 mm, grade: R3}}
    wire: {material: wire, volume_diameter: 0.1708 m, mass: 178.6 kg/m, stiffness: 4580 MN, drag: 1.58,
           strength: {construction: spiral-strand, diameter: 225 mm, breaking_load: 30000 kN}}
  lines:  # 1 to 4 run from bow to stern on the port side, and 8 to 5 mirror them
    - {fairlead: [35.25, 34.75, -5], anchor: [969.18, 573.96], segments_from_anchor: &leg [
        {type: chain, length: 900 m}, {type: wire, length: 280 m}, {type: chain, length: 20 m}]}
    - {fairlead: [35.25, 34.75, -5], anchor: [574.46, 968.68], segments_from_anchor: *leg}
    - {fairlead: [-35.25, 34.75, -5], anchor: [-574.46, 968.68], segments_from_anchor: *leg}
    - {fairlead: [-35.25, 34.75, -5], anchor: [-969.18, 573.96], segments_from_anchor: *leg}
    - {fairlead: [-35.25, -34.75, -5], anchor: [-969.18, -573.96], segments_from_anchor: *leg}
    - {fairlead: [-35.25, -34.75, -5], anchor: [-574.46, -968.68], segments_from_anchor: *leg}
    - {fairlead: [35.25, -34.75, -5], anchor: [574.46, -968.68], segments_from_anchor: *leg}
    - {fairlead: [35.25, -34.75, -5], anchor: [969.18, -573.96], segments_from_anchor: *leg}
