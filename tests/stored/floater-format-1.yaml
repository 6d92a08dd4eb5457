# A floater file of format 1 with every field. Later versions must still open it: never edit it.
format: 1
name: stored
about: One leg of chain and polyester on a turret
water: {depth: 1 km, density: 1020 kg/m3, gravity: 9.8}
mooring:
  turret: [100, 0, -20]
  seabed: {stiffness: 2 MPa/m, damping: 200 kPa*s/m, axial_friction: 0.6, lateral_friction: 0.9, slip_speed: 1 cm/s}
  line_types:
    chain: {material: studlink, nominal_diameter: 120 mm, mass: 315 kg/m, stiffness: 1450 MN, drag: 1.4,
            axial_drag: 0.2, added_mass: 0.9, axial_added_mass: 0.4, damping_ratio: 0.8}
    polyester: {material: rope, volume_diameter: 0.16, mass: 27 kg/m, stiffness: 150 MN, dynamic_stiffness: 300 MN,
                relaxation_time: 5 min, damping: 2 MN*s, drag: 1.2}
  lines:
    - fairlead: [105, 0, -20]
      anchor: [1300, 0]
      moordyn_line: 2
      segments_from_anchor:
        - {type: chain, length: 300, elements: 12, attachment: {mass: 2 t, volume: 8 m3, drag_area: 4, added_mass: 0.5}}
        - {type: polyester, length: 4200 ft}
