about: A chain to a buoy at the surface, and a hawser from there to the hull
water: {depth: 60 m}
mooring:
  line_types:
    chain: {volume_diameter: 0.137 m, mass: 115 kg/m, stiffness: 500 MN, damping: 2 MN*s, drag: 1.33, axial_drag: 0.2}
    hawser: {volume_diameter: 0.08 m, mass: 8 kg/m, stiffness: 20 MN, damping: 0.1 MN*s, drag: 1.2}
  lines:
    - fairlead: [-20, 0, -8]
      anchor: [-400, 0]
      segments_from_anchor:
        - {type: chain, length: 320 m, attachment: {mass: 6 t, volume: 37.699 m^3, height: 3 m}}
        - {type: hawser, length: 78 m}
