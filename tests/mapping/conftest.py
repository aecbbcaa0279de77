import numpy as np
import pytest
import shapely
import yaml
from PIL import Image
from shapely import affinity

FLOOR, WALL, UNKNOWN = 254, 0, 205


class Drawing:
    """A map drawn in metres, x right and y up, on an unknown background."""

    def __init__(self, folder, width, height, resolution=0.05, background=UNKNOWN):
        self.folder, self.resolution = folder, resolution
        self.grey = np.full((round(height / resolution), round(width / resolution)), background, np.uint8)

    def paint(self, grey, *corners):
        x0, y0, x1, y1 = (round(each / self.resolution) for each in corners)
        self.grey[y0:y1, x0:x1] = grey
        return self

    def floor(self, *corners):
        return self.paint(FLOOR, *corners)

    def wall(self, *corners):
        return self.paint(WALL, *corners)

    def room(self, x0, y0, x1, y1):
        return self.wall(x0 - 0.1, y0 - 0.1, x1 + 0.1, y1 + 0.1).floor(x0, y0, x1, y1)

    def image(self):
        return Image.fromarray(self.grey[::-1])

    def save(self, picture=None, name="map.pgm", **changes):
        """Write the image and its YAML file. A key that is changed to None is left out."""
        (picture or self.image()).save(self.folder / name)
        fields = {"image": name, "resolution": self.resolution, "origin": [0, 0, 0], "negate": 0}
        fields |= {"occupied_thresh": 0.65, "free_thresh": 0.196} | changes
        path = self.folder / "map.yaml"
        path.write_text(yaml.safe_dump({key: value for key, value in fields.items() if value is not None}))
        return path


@pytest.fixture
def draw(tmp_path):
    return lambda *size, **options: Drawing(tmp_path, *size, **options)


@pytest.fixture
def flat(draw):
    """Two rooms, each with a 0.8 m door to the corridor below them: at (2.4, 2.55) and (6.4, 2.55)."""

    def build(**options):
        drawing = draw(10, 7, **options).room(1, 1, 9, 2.5).room(1, 2.6, 5, 6).room(5.1, 2.6, 9, 6)
        return drawing.floor(2, 2.5, 2.8, 2.6).floor(6, 2.5, 6.8, 2.6)

    return build


@pytest.fixture
def scanned(tmp_path):
    return lambda *arguments, **options: scan(tmp_path, *arguments, **options)


def scan(folder, solids, poses, turn=0.0, noise=0.01, seed=0):
    """The map that a lidar makes of `solids` from `poses`, in a frame turned by `turn` degrees about the origin.

    Gives the drawing, and the origin to save it with.
    """
    rng = np.random.default_rng(seed)
    solids, poses = (affinity.rotate(each, turn, (0, 0)) for each in (solids, shapely.multipoints(poses)))
    corner = np.array(solids.bounds[:2]) - 0.5 - rng.uniform(0, 0.05, 2)
    drawing = Drawing(folder, *(solids.bounds[2:] - corner + 0.5))
    rows, columns = drawing.grey.shape
    y, x = (np.mgrid[: 3 * rows, : 3 * columns] + 0.5) * 0.05 / 3
    solid = shapely.contains_xy(solids, x + corner[0], y + corner[1])
    hits, passes, steps = np.zeros((rows, columns)), np.zeros((rows, columns)), np.arange(0, 8, 0.02)

    def cells(points, pixel, shape):
        return tuple(
            (along / pixel).astype(int).clip(0, size - 1) for along, size in zip(points[::-1], shape, strict=True)
        )

    for at in shapely.get_coordinates(poses) - corner:
        angles = np.linspace(0, 2 * np.pi, 720) + rng.uniform()
        ways = np.array([np.cos(angles), np.sin(angles)])
        rays = at[:, None, None] + ways[..., None] * steps
        blocked = solid[cells(rays, 0.05 / 3, solid.shape)]
        echoed = blocked.any(axis=1)
        ranges = np.where(echoed, steps[blocked.argmax(axis=1)], 8) + rng.normal(0, noise, len(angles))
        passes[cells(rays[:, steps < ranges[:, None] - 0.03], 0.05, hits.shape)] += 1
        hits[cells((at[:, None] + ways * ranges)[:, echoed], 0.05, hits.shape)] += 1
    drawing.grey[passes > 0] = FLOOR
    drawing.grey[hits > 0.5 * passes] = WALL
    return drawing, [*corner.tolist(), 0]
