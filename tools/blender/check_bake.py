"""Checks that Blender, importing a bake, shows the world matrices that `inspect` gives.

    pip install bpy==5.0.1    # Python 3.11
    python tools/blender/check_bake.py target/debug/jointwise examples/crane.toml

It compares the nodes that Blender makes objects of. A skin's joints become bones, which Blender
turns to its own liking, so those are compared by position.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy

Rows = list[list[float]]

TOLERANCE = 1e-4
# Blender's x, y and z are glTF's x, -z and y.
AXES = [(0, 1.0), (2, -1.0), (1, 1.0), (3, 1.0)]


def run(program: Path, *arguments: object) -> dict[str, Any]:
    """The JSON that one call of the command prints."""
    call = [str(program), *map(str, arguments), "--json"]
    report: dict[str, Any] = json.loads(subprocess.check_output(call))
    return report


def in_blender_axes(rows: Rows) -> Rows:
    """The same transform, with z up."""
    return [[a * b * rows[row][column] for column, b in AXES] for row, a in AXES]


def difference(found: Rows, expected: Rows) -> float:
    """The largest difference, as a share of the largest entry or of 1."""
    pairs = [pair for rows in zip(found, expected, strict=True) for pair in zip(*rows, strict=True)]
    return max(abs(a - b) for a, b in pairs) / max(1.0, *(abs(b) for _, b in pairs))


def error_of(name: str, expected: Rows) -> float:
    """How far Blender has the node called `name` from `expected`, at the present frame."""
    if name in bpy.data.objects:
        return difference([list(row) for row in bpy.data.objects[name].matrix_world], expected)
    for armature in bpy.data.objects:
        if armature.pose is not None and name in armature.pose.bones:
            head = armature.matrix_world @ armature.pose.bones[name].head
            return difference([list(head)], [[row[3] for row in expected[:3]]])
    raise LookupError(f"Blender has no object or bone called {name}")


def main() -> int:
    """Bakes, imports and compares; the exit status is 1 if any node is off."""
    parser = argparse.ArgumentParser(description="Compares a bake in Blender with `inspect`.")
    parser.add_argument("program", type=Path, help="the jointwise binary")
    parser.add_argument("scene", type=Path)
    parser.add_argument("--fps", type=int, default=60, help="the scene's, if it is not 60")
    arguments = parser.parse_args()

    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = arguments.fps
    with tempfile.TemporaryDirectory() as folder:
        baked = Path(folder, "baked.glb")
        frames = run(arguments.program, "bake", arguments.scene, "-o", baked)["frames"]
        bpy.ops.import_scene.gltf(filepath=str(baked))

    worst = (0.0, "", 0)
    for frame in range(frames):
        bpy.context.scene.frame_set(frame)
        tree = run(arguments.program, "inspect", arguments.scene, "--at", frame / arguments.fps)
        for node in tree["nodes"]:
            error = error_of(node["name"], in_blender_axes(node["world"]))
            worst = max(worst, (error, node["name"], frame))
    error, name, frame = worst
    print(f"{frames} frames; the worst is {name} at frame {frame}, off by {error:.1e}")
    return 0 if error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
