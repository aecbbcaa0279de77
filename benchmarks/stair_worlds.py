"""Generated worlds with stairs: landings, long corridors, halls and rows of look-alike rooms."""

import numpy as np
import shapely
import shapely.affinity


def landing(rng):
    """A small landing whose stairs take up one side or one corner, with rooms on the other three."""
    width, depth = rng.uniform(3.2, 5), rng.uniform(2.6, 4)
    stairs = rng.uniform(0.9, 1.2)
    rooms = {
        "landing": (0, 0, width, depth),
        "east": (width, 0, width + rng.uniform(2.2, 4), depth),
        "north": (0, depth, width, depth + rng.uniform(2.5, 4.5)),
        "west": (-rng.uniform(2.2, 4), 0, 0, depth),
    }
    along = rng.uniform(stairs + 0.7, depth - 0.6, 2)
    doors = [(width, along[0]), (0, along[1]), (rng.uniform(0.8, width - 0.8), depth)]
    return rooms, doors, [(0, 0, width * rng.choice([0.5, 1]), stairs)]


def corridor(rng):
    """15 to 60 m long, with a room at each end, up to two at the side, and one or two stairwells along its walls."""
    length, width = rng.uniform(15, 60), rng.uniform(1.8, 2.6)
    rooms = {
        "corridor": (0, 0, length, width),
        "west": (-rng.uniform(2.5, 4), -0.5, 0, width + 0.5),
        "east": (length, -0.5, length + rng.uniform(2.5, 4), width + rng.uniform(0, 1.5)),
    }
    doors, zones = [(0, width / 2), (length, width / 2)], []
    slots = rng.permutation(np.arange(3, length - 6, 4.5))
    for x in slots[: rng.integers(1, 3)]:
        reach = rng.uniform(0.7, width - 0.95)
        side = (0, reach) if rng.random() < 0.5 else (width - reach, width)
        zones.append((x, side[0], x + rng.uniform(1.5, 2.5), side[1]))
    for number, x in enumerate(slots[2 : 2 + rng.integers(3)]):
        rooms[f"side {number + 1}"] = (x, width, x + rng.uniform(2.5, 4), width + rng.uniform(2.5, 4))
        doors.append((x + 1.2, width))
    return rooms, doors, zones


def hall(rng):
    """8 to 18 m across, with a stairwell somewhere on the open floor and another against a wall."""
    width, depth = rng.uniform(9, 18), rng.uniform(8, 14)
    west, east, north = rng.uniform(2, depth - 2), rng.uniform(2, depth - 2), rng.uniform(2, width - 2)
    rooms = {
        "hall": (0, 0, width, depth),
        "west": (-3, west - 1.5, 0, west + rng.uniform(1, 2)),
        "east": (width, east - 1.2, width + rng.uniform(3, 4), east + 1.8),
        "north": (north - 2, depth, north + rng.uniform(1, 2), depth + 3.5),
    }
    x, y, by_wall = rng.uniform(2, width - 5), rng.uniform(2.5, depth - 4), rng.uniform(1, width - 4)
    zones = [(x, y, x + 3, y + 2), (by_wall, 0, by_wall + 3, 1.2)]
    return rooms, [(0, west), (width, east), (north, depth)], zones


def look_alikes(rng):
    """Three to six rooms that are exactly alike, off a corridor with stairs at one end or opposite a room."""
    count, side, depth, width = rng.integers(3, 7), rng.uniform(2.6, 4), rng.uniform(2.6, 4), rng.uniform(1.8, 2.4)
    offset, length = rng.uniform(0.8, side - 0.8), count * side + 1.5
    rooms = {"corridor": (0, 0, length, width)}
    rooms |= {
        f"room {number + 1}": (number * side, width, (number + 1) * side, width + depth) for number in range(count)
    }
    x = rng.uniform(1, length - 3)
    stairs = (length - 1.2, 0, length, width) if rng.random() < 0.5 else (x, 0, x + 2, 0.8)
    return rooms, [(number * side + offset, width) for number in range(count)], [stairs]


KINDS = (landing, corridor, hall, look_alikes)


def generate(kind, rng):
    """A world file's fields. One in three lies askew, and each has clutter and a sill that the robot is not told of."""
    rooms, doors, zones = kind(rng)
    slant = rng.uniform(0, 90) * (rng.random() < 1 / 3)

    def placed(geometry):
        return shapely.get_coordinates(shapely.affinity.rotate(geometry, slant, (0, 0))).tolist()

    def shape(rect):
        return {"polygon": placed(shapely.box(*rect))[:-1]}

    clutter = []
    for left, bottom, right, top in rooms.values():
        x, y = rng.uniform(left + 0.1, right - 0.5), rng.uniform(bottom + 0.1, top - 0.5)
        box = shapely.box(x, y, x + 0.35, y + 0.35)
        # It must leave a way through each door, past each zone and onto the dock.
        if not shapely.dwithin(box, [*shapely.points(doors), *(shapely.box(*zone) for zone in zones)], 1.2).any():
            clutter.append(box)
    left, bottom, _, top = list(rooms.values())[1]
    dock = shapely.Point(left + 0.3, bottom + 0.2 * (top - bottom))
    return {
        "rooms": {name: shape(rect) for name, rect in rooms.items()},
        "doors": [{"at": placed(shapely.Point(at))[0], "width": 0.8, "name": f"d{n}"} for n, at in enumerate(doors)],
        "keep_out": [shape(zone) for zone in zones],
        "charger": {"at": placed(dock)[0], "facing_deg": 180 + slant},
        "simulation": {
            "clutter": [shape(box.bounds) for box in clutter if box.distance(dock) > 1.2],
            "sills": {f"d{rng.integers(len(doors))}": rng.uniform(0.3, 1.5)},
            "rubbish": {next(iter(rooms)): 15},
        },
    }
