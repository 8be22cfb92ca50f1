# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Finds the kernel to boot and the driver to load."""

import lzma
import os
import platform
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import Failure
from .options import Options

CHECKOUT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rxe-ng/kernels"
BUILDS = Path(os.environ.get("RXE_MODULES") or CHECKOUT / "build").resolve()
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def program(name: str, package: str) -> str:
    path = shutil.which(name, path=f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}")
    if not path:
        raise Failure(f"{name} is missing: install the package {package}")
    return path


def kmod(tool: str, *args: str | Path) -> str:
    """Returns what modprobe or modinfo prints; nothing for a module that does not exist."""
    return subprocess.run([program(tool, "kmod"), *args], text=True, check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout.strip()


@dataclass
class Kernel:
    """A kernel installed under root, which is / or a folder in the cache."""

    root: Path
    release: str

    @property
    def image(self) -> Path:
        return self.root / f"boot/vmlinuz-{self.release}"

    @property
    def modules(self) -> Path:
        return self.root / "lib/modules" / self.release

    @property
    def machine(self) -> str:
        return "aarch64" if self.release.endswith("-arm64") else platform.machine()

    @property
    def userland(self) -> Path:
        """A kernel for another processor brings its own programs."""
        return Path("/") if self.machine == platform.machine() else self.root

    def boot_image(self) -> bytes:
        """An emulated guest takes seconds to undo xz, so it gets the ELF inside if it can."""
        if not os.access(self.image, os.R_OK):
            raise Failure(f"cannot read {self.image}: 'sudo chmod a+r' it")
        image = self.image.read_bytes()
        config = self.root / f"boot/config-{self.release}"
        needed = {"CONFIG_PVH=y", "CONFIG_KERNEL_XZ=y"}
        if not os.access(config, os.R_OK) or not needed <= set(config.read_text().split()):
            return image
        setup_sectors = image[0x1f1]
        payload_offset, = struct.unpack_from("<I", image, 0x248)
        payload = image[(setup_sectors + 1) * 512 + payload_offset:]
        return lzma.LZMADecompressor().decompress(payload)

    def load_order(self, names: list[str]) -> list[Path]:
        """Returns the files of these modules and all that they need, dependencies first."""
        plan = kmod("modprobe", "-d", self.root, "-S", self.release, "-C", "/dev/null",
                    "--show-depends", "-a", *names)
        files = re.findall(r"^insmod (.*\.ko(?:\.\w+)?) *$", plan, re.MULTILINE)
        return [Path(file) for file in dict.fromkeys(files)]

    def driver(self, stock: bool) -> Path | None:
        if stock:
            return next(self.modules.glob("kernel/drivers/infiniband/sw/rxe/rdma_rxe.ko*"), None)
        found = [*BUILDS.glob(f"{self.release}/rdma_rxe.ko"),
                 *self.modules.glob("updates/**/rdma_rxe.ko*"),
                 *self.modules.glob("extra/**/rdma_rxe.ko*")]
        return next(iter(found), None)


def kernels_in(root: Path) -> list[Kernel]:
    """Newest first."""
    kernels = [Kernel(root, image.name.removeprefix("vmlinuz-"))
               for image in root.glob("boot/vmlinuz-*")]
    return sorted((kernel for kernel in kernels if kernel.modules.is_dir()), reverse=True,
                  key=lambda kernel: [int(n) for n in re.findall("[0-9]+", kernel.release)])


def matching(name: str | None) -> list[Kernel]:
    installed = kernels_in(Path("/"))
    known = installed + [kernel for root in sorted(CACHE.glob("*")) for kernel in kernels_in(root)]
    if name is None:
        found = installed
    else:
        found = [kernel for kernel in known if name in (kernel.release, kernel.root.name)
                 or kernel in installed and re.match(f"{re.escape(name)}[.+-]", kernel.release)]
    if found:
        return found
    if name == "debug":
        raise Failure("the sanitizer kernel is not built: run 'make KVER=debug' in the source")
    if not known or name is None:
        raise Failure("there is no kernel in /boot: install the package linux-image-amd64")
    raise Failure(f"no kernel matches {name!r}; there are "
                  + ", ".join(kernel.release for kernel in known))


def built_for(module: Path) -> str:
    if not module.is_file():
        raise Failure(f"{module}: no such file")
    vermagic = kmod("modinfo", "-F", "vermagic", module.resolve())
    if not vermagic:
        raise Failure(f"{module} is not a kernel module")
    return vermagic.split()[0]


def choose(options: Options) -> tuple[Kernel, Path]:
    """Returns the kernel and the file of its rdma_rxe."""
    if options.module:
        release = built_for(options.module)
        for kernel in matching(options.kernel or release):
            if kernel.release == release:
                return kernel, options.module.resolve()
        raise Failure(f"{options.module} was built for {release}, not for {options.kernel}")

    kernels = matching(options.kernel)
    for kernel in kernels:
        if driver := kernel.driver(options.stock):
            return kernel, driver
    release = kernels[0].release
    if options.stock:
        raise Failure(f"kernel {release} has no rdma_rxe of its own")
    raise Failure(f"rxe-ng is not built for {release}: run 'make KVER={release}' in the source, "
                  f"or install rxe-ng-dkms and linux-headers-{release}")
