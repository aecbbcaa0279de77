# The default robot. Copy this file and change what differs; a key that is left out keeps the value here.
# Lengths are in metres and times in seconds.
diameter: 0.2
mass: 1                    # kg
wheel_radius: 0.035
track: 0.18                # between the wheels' contact points
counts_per_turn: 1000      # encoder counts for one turn of a wheel
top_speed: 0.3             # of each wheel's rim
acceleration: 0.6          # likewise
top_turn_rate_deg: 115
# command_timeout: 2       # ros_arduino_bridge only: its AUTO_STOP_INTERVAL. A shorter one allows more speed
bumper: true               # covers the front half
sonars:                    # on the rim, looking outwards, fired in this order
  angles_deg: [0, 45, -45, 90, -90]  # left is positive
  cone_deg: 25
  max_range: 4
  ping_seconds: 0.03
  max_incidence_deg: 90    # a surface that is struck more obliquely gives no echo
lidar: none                # see lidar.yaml
battery: none              # lipo, li-ion or nimh. Naming it lets the robot be less cautious
battery_minutes: 30        # driving time on a full charge; a first guess, which the robot checks as it drives
full_volts: 8.4            # the pack at rest when full: 4.2 for each lithium cell, or 1.4 for each NiMH cell
empty_volts: 6.4           # the robot plans to be home before the pack would rest at this, or is flat
pickup_radius: 0.25        # rubbish this near the robot's centre is picked up
imperfections:             # of the simulated copy; the robot is not told
  wheel_error: [0.01, 0.02]  # each wheel's radius and the track are off by a share in this range, either way
  range_noise: 0.025       # standard deviation
  range_error: 0           # a further standard deviation, as a share of the range
  outliers: 0.05           # the share of pings that give a random range
  lidar_noise: 0.015
  lidar_outliers: 0.01
  lidar_dropouts: 0.02     # the share of a lidar's points that give no return
  battery: none            # the pack that is really fitted; none is the one named above, or else lipo
  battery_capacity: 1      # what it really lasts, over battery_minutes
  volts_noise: 0.03
  volts_error: 0           # the share by which every reading is too high, or if negative too low
  latency_ticks: 0         # control ticks by which every reading is late
  start_offset: 0          # how far the robot stands from where it is told that it starts
  start_offset_deg: 0
