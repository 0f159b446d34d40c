"""Finds fang on PATH or downloads its release. Failing that, asks for a build."""

from __future__ import annotations

import hashlib
import http.client
import io
import os
import platform
import re
import shutil
import subprocess
import tarfile
import urllib.request
from pathlib import Path

import workflow
from workflow import Problem

CHECKOUT = Path(__file__).resolve().parents[2]
SYSTEMS = {"Linux": "unknown-linux-gnu", "Darwin": "apple-darwin"}


def main() -> None:
    if platform.system() not in SYSTEMS:
        raise Problem(f"fang does not run on {platform.system()}. Use a Linux or macOS runner.")
    found = shutil.which("fang")
    if found and is_usable(Path(found)):
        print(f"Using {found}")
        workflow.set_output("fang", Path(found).absolute())
        return
    fang = home() / "bin" / "fang"
    fang.parent.mkdir(parents=True, exist_ok=True)
    if not (download(fang) and is_usable(fang)):
        workflow.set_output("build-key", build_key())
    workflow.set_output("fang", fang)
    workflow.append("GITHUB_PATH", str(fang.parent))


def home() -> Path:
    return Path(os.environ["RUNNER_TEMP"], "fang-action")


def is_usable(fang: Path) -> bool:
    """It may be another program of that name, too old, or need a newer C library than there is."""
    try:
        usage = subprocess.check_output(
            [fang, "run", "--help"], stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, timeout=60
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return b"--base-config" in usage


def download(fang: Path) -> bool:
    # Empty for `uses: ./`, where the checkout is the only source.
    repository = workflow.given("repository")
    if not repository:
        return False
    # A commit or a branch may hold other code than the release, whose files can also be replaced.
    if not f"v{version()}.".startswith(workflow.given("ref") + "."):
        print("The action is not used by a version's tag, so fang is built from its source")
        return False
    release = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/v{version()}"
    name = f"fang-{target()}.tar.gz"
    try:
        sums, archive = fetch(f"{release}/SHA256SUMS"), fetch(f"{release}/{name}")
    except (OSError, http.client.HTTPException) as error:
        print(f"Cannot download {release}/{name} ({error}), so fang is built from source")
        return False
    expected = [hashlib.sha256(archive).hexdigest().encode(), name.encode()]
    if expected not in (line.split() for line in sums.splitlines()):
        raise Problem(
            f"{release}/{name} does not match its checksum. "
            "Run the job again, or put a fang that you trust on PATH before this step."
        )
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        program = files.extractfile("fang")
        if program is None:
            return False
        fang.write_bytes(program.read())
    fang.chmod(0o755)
    print(f"Using {release}/{name}")
    return True


def fetch(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=60) as response:
        return bytes(response.read())


def version() -> str:
    manifest = (CHECKOUT / "Cargo.toml").read_text(encoding="utf-8")
    return str(re.findall(r'^version = "(.+)"$', manifest, re.MULTILINE)[0])


def target() -> str:
    machine = platform.machine().replace("arm64", "aarch64")
    return f"{machine}-{SYSTEMS[platform.system()]}"


def build_key() -> str:
    files = [CHECKOUT / "Cargo.toml", CHECKOUT / "Cargo.lock", *sorted(CHECKOUT.glob("src/**/*"))]
    sources = [(str(f.relative_to(CHECKOUT)), f.read_bytes()) for f in files if f.is_file()]
    return f"fang-binary-{target()}-{workflow.digest(platform.libc_ver(), sources)}"


if __name__ == "__main__":
    workflow.step(main)
