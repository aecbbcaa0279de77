name: lived_in_26
rooms:
  r1:
    rect: [0.0, 0.0, 3.9, 4.1]
  r2:
    rect: [0.0, 4.1, 3.7, 9.1]
  r3:
    rect: [3.7, 4.1, 7.1, 9.1]
  r4:
    rect: [3.9, 0.0, 7.1, 4.1]
  r5:
    rect: [7.1, 0.0, 10.4, 4.1]
  r6:
    rect: [7.1, 4.1, 9.7, 9.1]
  r7:
    rect: [9.7, 4.1, 13.1, 9.1]
  r8:
    rect: [10.4, 0.0, 13.1, 4.1]
doors:
- name: r7-r8
  at: [12.3, 4.1]
  width: 0.7
- name: r5-r8
  at: [10.4, 2.9]
  width: 0.9
- name: r4-r5
  at: [7.1, 3.3]
  width: 0.7
- name: r6-r7
  at: [9.7, 7.6]
  width: 0.7
- name: r3-r6
  at: [7.1, 8.1]
  width: 0.9
- name: r5-r6
  at: [8.3, 4.1]
  width: 0.9
- name: r1-r4
  at: [3.9, 2.5]
  width: 0.7
- name: r2-r3
  at: [3.7, 6.6]
  width: 0.9
- name: r1-r2
  at: [0.9, 4.1]
  width: 0.9
obstacles:
- rect: [0.59, 0.0, 2.59, 0.9]
- rect: [0.0, 5.46, 0.5, 6.66]
- rect: [0.0, 6.86, 0.6, 8.46]
- rect: [4.47, 4.1, 6.47, 5.0]
- rect: [4.84, 0.0, 6.84, 0.9]
- rect: [6.6, 0.92, 7.1, 2.12]
- rect: [7.5, 0.0, 9.5, 0.9]
- rect: [9.8, 0.09, 10.4, 1.69]
- rect: [8.0, 8.5, 9.6, 9.1]
- rect: [12.6, 5.92, 13.1, 7.12]
- rect: [10.75, 7.7, 12.75, 9.1]
- rect: [10.87, 0.0, 12.87, 0.9]
charger:
  at: [0.3, 2.0]
  facing_deg: 180
robot: {battery_minutes: 10}
keep_out:
- rect: [3.7, 7.62, 4.6, 8.82]
simulation:
  slow_floors:
  - rect: [9.7, 4.1, 13.1, 9.1]
    speed: 0.4
  rubbish: {r1: 0.5, r2: 0.5, r3: 8, r4: 2, r5: 2, r6: 0.5, r7: 4, r8: 1}
