name: lived_in_25
rooms:
  r1:
    rect: [0.0, 0.0, 3.5, 5.1]
  r2:
    rect: [0.0, 5.1, 2.7, 9.1]
  r3:
    rect: [2.7, 5.1, 6.3, 9.1]
  r4:
    rect: [3.5, 0.0, 6.3, 5.1]
  r5:
    rect: [6.3, 0.0, 9.4, 5.2]
  r6:
    rect: [6.3, 5.2, 9.8, 9.1]
  r7:
    rect: [9.4, 0.0, 13.1, 5.2]
  r8:
    rect: [9.8, 5.2, 13.1, 9.1]
doors:
- name: r1-r4
  at: [3.5, 1.7]
  width: 0.9
- name: r1-r2
  at: [1.8, 5.1]
  width: 0.9
- name: r6-r8
  at: [9.8, 7.2]
  width: 0.7
- name: r3-r4
  at: [4.8, 5.1]
  width: 0.9
- name: r5-r6
  at: [8.1, 5.2]
  width: 0.9
- name: r5-r7
  at: [9.4, 3.8]
  width: 0.8
- name: r3-r6
  at: [6.3, 7.4]
  width: 0.8
- name: r2-r3
  at: [2.7, 6.6]
  width: 0.8
- name: r7-r8
  at: [12.0, 5.2]
  width: 0.7
obstacles:
- rect: [0.61, 0.0, 1.81, 0.5]
- rect: [0.1, 8.2, 2.1, 9.1]
- rect: [3.57, 8.2, 5.57, 9.1]
- rect: [5.8, 3.08, 6.3, 4.28]
- rect: [4.28, 0.0, 6.28, 0.9]
- rect: [7.28, 0.0, 8.48, 0.5]
- rect: [6.79, 8.5, 8.39, 9.1]
- rect: [10.1, 0.0, 12.1, 1.4]
- rect: [12.5, 1.5, 13.1, 3.1]
- rect: [12.6, 6.07, 13.1, 7.27]
charger:
  at: [0.3, 2.5]
  facing_deg: 180
robot: {battery_minutes: 10}
keep_out:
- rect: [10.51, 8.2, 11.71, 9.1]
simulation:
  slow_floors:
  - rect: [3.5, 0.0, 6.3, 5.1]
    speed: 0.4
  rubbish: {r1: 0.5, r2: 2, r3: 4, r4: 2, r5: 0.5, r6: 0.5, r7: 8, r8: 1}
