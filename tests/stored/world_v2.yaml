name: stored
wall_thickness: 0.12
rooms:
  hall: {rect: [0, 0, 2, 4]}
  Kök: {polygon: [[2, 0], [5, 0], [5, 2], [2, 2]]}
  0: {rect: [2, 2, 5, 4]}
doors:
  - {at: [2, 1], width: 0.8}
  - {at: [2, 3], width: 0.8}
  - {at: [3.2, 2], width: 0.7, name: hatch}
obstacles: [{rect: [4.4, 0, 5, 0.6]}, {circle: [1.6, 3.6, 0.15]}]
keep_out: [{polygon: [[4.4, 4], [5, 4], [5, 3.4]]}]
charger: {at: [0.3, 2], facing_deg: 180}
spots:
  sink: {at: [4, 1], facing_deg: -30}
  mat: {at: [1, 2]}
robot: robot.yaml
simulation:
  doors_open: {hatch: 0.3}
  slow_floors: [{rect: [2, 2, 5, 4], speed: 0.6}]
  clutter: [{rect: [0.3, 0.3, 0.6, 0.6]}]
  sills: {hatch: 0.5}
  rubbish: {Kök: 5, hall: 1}
