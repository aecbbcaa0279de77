import math

import numpy as np
import pytest
from PIL import Image

from robot_ql.errors import InputError
from robot_ql.floorplan.ros_map import read_map


@pytest.fixture
def read(draw):
    """Read rows of pixels, top row first, at a size at which nothing is cropped."""

    def run(rows, name="map.png", dtype=np.uint8, **changes):
        return read_map(draw(1, 1, resolution=0.1).save(Image.fromarray(np.array(rows, dtype)), name, **changes))

    return run


@pytest.mark.parametrize("name", ["map.pgm", "map.png", "map.bmp"])
def test_the_top_row_of_the_image_is_the_last_of_the_grid(read, name):
    map = read([[0, 255, 255], [255, 128, 0]], name)
    assert map.occupancy.tolist() == [[0, -1, 100], [100, 0, 0]]
    assert map.free.tolist() == [[True, False, False], [False, True, True]]


def test_thresholds_are_exclusive(read):
    # p is 0.651, 0.647, 0.2 and 0.192.
    assert read([[89, 90, 204, 206]]).occupancy.tolist() == [[100, -1, -1, 0]]


@pytest.mark.parametrize("negate", [1, True, 2])
def test_negate(read, negate):
    assert read([[0, 128, 255]], negate=negate).occupancy.tolist() == [[0, -1, 100]]


def test_scale_mode_grades_what_lies_between_the_thresholds(read):
    map = read([[255, 153, 102, 0]], mode="SCALE", free_thresh=0.2, occupied_thresh=0.7)
    assert map.occupancy.tolist() == [[0, 40, 80, 100]]
    assert map.free.tolist() == [[True, False, False, False]]


def test_raw_mode_takes_greys_as_they_are(read):
    map = read([[0, 10, 55, 100, 101, 255]], mode="Raw")
    assert map.occupancy.tolist() == [[0, 10, 55, 100, -1, -1]]
    assert map.free.tolist() == [[True, True, False, False, False, False]]


@pytest.mark.parametrize("mode", ["trinary", "scale"])
def test_the_savers_unknown_grey_is_never_floor(read, mode):
    map = read([[254, 205, 200]], free_thresh=0.25, mode=mode)
    assert map.occupancy.tolist() == [[0, -1, 0]]
    assert map.free.tolist() == [[True, False, True]]


def test_transparent_pixels_are_unknown_and_colours_are_averaged(read):
    pixels = [[(255, 255, 255, 255), (255, 255, 255, 0), (0, 0, 0, 0), (255, 255, 0, 255), (0, 255, 0, 255)]]
    assert read(pixels).occupancy.tolist() == [[0, -1, -1, -1, 100]]


@pytest.mark.parametrize("name", ["map.pgm", "map.png"])
def test_sixteen_bit_greys(read, name):
    assert read([[65535, 32768, 300]], name, np.uint16).occupancy.tolist() == [[0, -1, 100]]


@pytest.mark.parametrize("elsewhere", ["/home/pi/maps/map.png", "C:\\maps\\map.png"])
def test_an_image_path_from_another_machine_is_looked_for_beside_the_file(read, elsewhere):
    assert read([[255]], image=elsewhere, saved_by="some other tool").free.all()


@pytest.mark.parametrize("yaw", ["-nan", "nan", math.nan, "-nan(ind)", "-1.#IND00"])
def test_a_yaw_that_was_never_set_is_zero(read, yaw):
    assert read([[255]], origin=[1, 2, yaw]).origin == (1, 2, 0)


def test_a_large_canvas_is_cropped_and_the_origin_follows_under_yaw(draw):
    drawing = draw(99.2, 99.2).room(40, 60, 44, 63).floor(44, 61, 70, 61.05).floor(5, 5, 5.05, 5.05)
    map = read_map(drawing.save(origin=[1, 2, math.pi / 2]))
    assert max(map.free.shape) < 110
    corner = map.to_frame(np.argwhere(map.free)[0][::-1] * 0.05)
    assert corner == pytest.approx([1 - 60, 2 + 40])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"origin": ["-nan", 0, 0]}, r"origin\[0\]: should be a finite number"),
        ({"origin": [0, 0, "inf"]}, r"origin\[2\]: should be a finite number"),
        ({"origin": [0, 0]}, r"origin\[2\]: is missing"),
        ({"resolution": None}, "resolution: is missing"),
        ({"resolution": 0}, "resolution: should be"),
        ({"negate": None}, "negate: is missing"),
        ({"mode": "binary"}, "mode: should be 'trinary', 'scale' or 'raw'"),
        ({"free_thresh": 0.9}, "free_thresh: is above"),
        ({"image": "gone.pgm"}, r"image: 'gone\.pgm' was not found"),
        ({"negate": 1}, "no free floor"),
    ],
)
def test_errors_name_the_file_and_the_field(read, changes, message):
    with pytest.raises(InputError, match=r"map\.yaml: .*" + message):
        read([[255, 255]], **changes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"P5 8000 8000 255\n", "50 million pixels"),
        (b"P5 90000 90000 255\n", "50 million pixels"),
        (b"P5 80 80 255\nshort", "cannot be read"),
        (b"<html>", "not an image"),
    ],
)
def test_bad_images_are_refused(draw, tmp_path, content, message):
    path = draw(1, 1).save()
    (tmp_path / "map.pgm").write_bytes(content)
    with pytest.raises(InputError, match=r"map\.pgm: .*" + message):
        read_map(path)


def test_a_building_past_the_size_limit_is_refused(read):
    with pytest.raises(InputError, match="150 m a side"):
        read(np.full((4, 200), 255), resolution=1)
