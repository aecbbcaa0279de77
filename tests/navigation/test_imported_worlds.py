import shutil

import numpy as np
from PIL import Image

import robot_ql


def test_an_imported_tilted_map_drives_both_tasks_from_the_table_alone(cli, tmp_path):
    pixels = np.full((90, 150), 205, np.uint8)
    pixels[10:80, 10:140] = 0
    pixels[12:78, 12:74] = pixels[12:78, 76:138] = pixels[36:52, 74:76] = 254
    folder = tmp_path / "home"
    folder.mkdir()
    Image.fromarray(pixels).save(folder / "map.pgm")
    (folder / "map.yaml").write_text(
        "image: map.pgm\nresolution: 0.05\norigin: [-3, 5, 0.5]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    first, second = cli("import-map", folder / "map.yaml", "-o", folder / "world.yaml", "--json").json["rooms"]
    dock = robot_ql.Pose(-3, 5, 0.5).ahead(0.85, 2)
    with (folder / "world.yaml").open("a") as file:
        file.write(f"charger: {{at: [{dock.x}, {dock.y}], facing_deg: 208.6}}\nrobot: {{battery_minutes: 3}}\n")
        file.write(f"simulation: {{rubbish: {{{first}: 30, {second}: 30}}}}\n")
    for task in ("go", "collect"):
        assert cli("train", folder / "world.yaml", "-o", tmp_path / task, "--task", task, "--trips", 0).status == 0
    shutil.rmtree(folder)
    trip = cli("run", tmp_path / "go", "--start", first, "--goal", second, "--json").json
    mission = cli("run", tmp_path / "collect", "--png", tmp_path / "mission.png", "--json").json
    assert (trip["outcome"], mission["outcome"], trip["collisions"] + mission["collisions"]) == ("arrived", "docked", 0)
    assert mission["pieces"] > 25
