# The default robot with a spinning lidar in place of its sonars and bumper.
sonars: none
bumper: false
lidar:
  model: ld06      # or ld19, rplidar-a1, rplidar-a2m7, rplidar-a2m8, rplidar-a2m12 or rplidar-c1
  x: 0.03          # metres forward of the middle of the wheel axle
  y: 0             # metres to the left
  heading_deg: 0   # where the lidar's zero angle points; left is positive
