#!/bin/bash
# Builds the Debian 13 guest. Needs root.
#
#   usage: build-image.sh DIR
#
# Leaves in DIR: root/ (the guest's tree, also the chroot that compiles the project), vmlinuz,
# initrd and, last of all, root.img. This file's hash names the cached image, so an edit here
# causes a rebuild.
set -euo pipefail

packages=(
  systemd-sysv udev dbus kmod busybox-static jq clinfo libdrm-tests v4l-utils
  cmake ninja-build make g++ pkgconf ccache libelf1t64 build-essential debhelper lintian systemd-dev
  libcamera-dev libcamera-ipa libcamera-tools libdrm-dev libsystemd-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev libyaml-cpp-dev libpng-dev libturbojpeg0-dev libcpp-httplib-dev
  opencl-clhpp-headers ocl-icd-opencl-dev pocl-opencl-icd
  libgstrtspserver-1.0-dev libgstreamer-plugins-base1.0-dev
  gstreamer1.0-{tools,libcamera} gstreamer1.0-plugins-{base,good,bad,ugly}
)

# The kernel's objtool needs /proc.
in_root() {
  DEBIAN_FRONTEND=noninteractive LC_ALL=C unshare --mount-proc=root/proc chroot root "$@"
}

install_debian() {
  local mirror
  # shellcheck disable=SC2016  # apt expands the format, not the shell
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  debootstrap --variant=minbase trixie root "${mirror:?run apt-get update first}"
  echo "deb $mirror trixie-backports main" >>root/etc/apt/sources.list
  printf '%s\n' force-unsafe-io path-exclude=/usr/share/{doc,man,locale}/\* \
    >root/etc/dpkg/dpkg.cfg.d/small
  in_root apt-get update -o Acquire::Languages=none
  in_root apt-get install -y --no-install-recommends "${packages[@]}"
}

# The guest boots into this unit, which runs the script that the host shares and powers off.
install_check_unit() {
  echo 'share /share 9p trans=virtio,msize=512000 0 0' >root/etc/fstab
  cat >root/etc/systemd/system/checks.service <<'UNIT'
[Service]
ExecStart=/bin/bash /share/guest/main.sh
ExecStopPost=systemctl poweroff -ff
StandardInput=tty
StandardOutput=tty
TTYPath=/dev/ttyS1
UNIT
}

# Debian's kernels leave out vkms, and before backports its source has no NV12 planes. The packages
# are unpacked, not installed, which skips their initramfs step. Sets $kernel.
install_kernel_with_vkms() {
  local version deb
  version=$(in_root apt-cache show linux-image-amd64/trixie-backports | sed -n 's/^Version: //p')
  kernel=$(in_root apt-cache depends "linux-image-amd64=$version" |
    sed -n 's/.*Depends: linux-image-//p')
  in_root env -C /tmp apt-get download linux-{base,binary,modules,headers}-"$kernel" \
    "linux-headers-${kernel%-amd64}-common" "linux-kbuild-${kernel%-amd64}" \
    "linux-source-$(grep -oE '^[0-9]+\.[0-9]+' <<<"$kernel")=$version"
  for deb in root/tmp/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C root
  done
  xz -dcT0 root/usr/src/linux-source-*.tar.xz |
    tar -x -C root/usr/src --strip-components=4 --wildcards '*/drivers/gpu/drm/vkms'
  in_root make -j"$(nproc)" -C "/lib/modules/$kernel/build" M=/usr/src/vkms \
    CONFIG_DRM_VKMS=m CONFIG_DEBUG_INFO_BTF_MODULES=
  cp root/usr/src/vkms/vkms.ko "root/lib/modules/$kernel/"
  in_root depmod "$kernel"
  cp "root/lib/modules/$kernel/vmlinuz" .
}

# The smallest initramfs that mounts an ext4 disk. A 9p root is too slow under emulation.
make_initrd() {
  local module order=10
  mkdir initramfs
  cp root/usr/bin/busybox initramfs/
  for module in $(in_root modprobe -S "$kernel" --show-depends -a virtio_blk ext4 |
    awk '/^insmod/ && !seen[$2]++ {print $2}'); do
    order=$((order + 1)) # The names sort in loading order.
    xz -dc "root$module" >"initramfs/$order.ko"
  done
  cat >initramfs/init <<'INIT'
#!/busybox sh
for module in /*.ko; do /busybox insmod $module; done
/busybox mkdir -p /dev /new
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 /dev/vda /new
exec /busybox switch_root /new /sbin/init
INIT
  chmod +x initramfs/init
  (cd initramfs && find . | ./busybox cpio -o -H newc) >initrd
}

make_disk() {
  rm -rf root/tmp/* root/usr/src/linux-* root/var/cache/apt/archives/*.deb
  mke2fs -q -t ext4 -O ^has_journal -d root root.partial 5G
  mv root.partial root.img
}

mkdir -p "${1:?usage: build-image.sh DIR}"
cd "$1"
rm -rf --one-file-system root initramfs root.partial
install_debian
install_check_unit
install_kernel_with_vkms
make_initrd
make_disk
