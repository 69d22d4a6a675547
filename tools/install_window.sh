#!/usr/bin/env bash
# Installs a Blender with a real window for tests/window, on a Debian or Ubuntu too old to package 4.2 or newer.
# It is Debian 13's Blender in a root of its own, and needs root, 2 GB and a few minutes.
set -euo pipefail
root=${FOOTWORK_WINDOW_ROOT:-/var/cache/footwork-blender-window}
export DEBIAN_FRONTEND=noninteractive

if ! command -v Xvfb >/dev/null || ! command -v debootstrap >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq xvfb debootstrap
fi
if ! chroot "$root" dpkg -s blender python3-numpy libegl1 >/dev/null 2>&1; then
  if [ ! -x "$root/usr/bin/apt-get" ]; then
    debootstrap --variant=minbase trixie "$root" ${FOOTWORK_DEBIAN_MIRROR:-} >/dev/null
  fi
  chroot "$root" apt-get update -qq
  chroot "$root" apt-get install -y -qq --no-install-recommends \
    blender python3-numpy libgl1-mesa-dri libglx-mesa0 libegl1 >/dev/null
fi
