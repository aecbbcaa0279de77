# row.yaml with a thick carpet in the hall, which slows the way home.
name: row_slow
rooms:
  hall: {rect: [0, 0.5, 4, 1.5]}
  r1: {rect: [4, 0, 6, 2]}
  r2: {rect: [6, 0, 8, 2]}
  r3: {rect: [8, 0, 10, 2]}
  r4: {rect: [10, 0, 12, 2]}
  r5: {rect: [12, 0, 14, 2]}
doors:
  - {at: [4, 1], width: 0.7}
  - {at: [6, 1], width: 0.7}
  - {at: [8, 1], width: 0.7}
  - {at: [10, 1], width: 0.7}
  - {at: [12, 1], width: 0.7}
charger: {at: [0.3, 1], facing_deg: 180}
robot: {battery_minutes: 4}
simulation:
  rubbish: {r1: 5, r2: 5, r3: 5, r4: 5, r5: 5}
  slow_floors: [{rect: [1, 0.5, 4, 1.5], speed: 0.3}]
