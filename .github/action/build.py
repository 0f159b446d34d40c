"""Builds fang from the action's own checkout."""

import os
import shutil
import subprocess

import workflow
from install import CHECKOUT, home
from workflow import Problem

# What a job sets for its own crates, such as `-D warnings`, is not meant for fang's.
FOR_THE_PROJECT = ("RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_TARGET")
NEXT_STEP = (
    "Install current stable Rust and a C compiler before this step, or put fang on PATH yourself."
)


def main() -> None:
    if not shutil.which("cargo"):
        raise Problem(f"There is no release of fang to use, and no cargo to build it. {NEXT_STEP}")
    command = ["cargo", "install", "--locked", "--force", "--path", ".", "--root", str(home())]
    environment = {name: value for name, value in os.environ.items() if name not in FOR_THE_PROJECT}
    environment["CARGO_TARGET_DIR"] = str(home() / "target")
    if subprocess.call(command, cwd=CHECKOUT, env=environment) != 0:
        raise Problem(f"cargo could not build fang; the log says why. {NEXT_STEP}")


if __name__ == "__main__":
    workflow.step(main)
