# Debian packages of another architecture or release, unpacked into a folder. That needs no root.

# usage: unpack_tree DIRECTORY ARCHITECTURE RELEASE PACKAGE...
# RELEASE is a suite, as trixie or trixie-backports, or "host" for this machine's own sources.
unpack_tree() {
  local tree=$1 release=$3 file mirror suite
  [[ ! -e $tree/complete ]] || return 0
  say "unpacking $2 packages into $tree"
  mkdir -p "$tree"/apt/{lists,archives}/partial
  local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o Debug::NoLocking=1
    -o "Dir::State::Lists=$tree/apt/lists" -o "Dir::Cache=$tree/apt" -o Dir::State::status=/dev/null
    -o "APT::Sandbox::User=$(id -un)" -o APT::Update::Post-Invoke::=true)
  local install=(install --download-only --no-install-recommends)
  if [[ $release != host ]]; then
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ $mirror ]] || die "found no Debian mirror; run apt-get update first"
    for suite in "${release%-backports}" "$release"; do
      echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done | uniq >"$tree/apt/sources.list"
    apt+=(-o "Dir::Etc::SourceList=$tree/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null)
    install+=(--target-release "$release")
  fi
  "${apt[@]}" update
  "${apt[@]}" "${install[@]}" "${@:4}"
  local skipped=(--exclude=./usr/lib/gcc --exclude=./usr/share/doc)
  # A foreign compiler or linker from here would be run by mistake, and could not be.
  [[ $2 == amd64 ]] || skipped+=(--exclude=./usr/bin)
  for file in "$tree"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$file" | tar -x -C "$tree" --keep-directory-symlink "${skipped[@]}"
  done
  [[ -e $tree/lib ]] || ln -s usr/lib "$tree/lib"
  find "$tree" -type l -lname '/*' -print0 | while read -rd '' file; do
    ln -sfnr "$tree$(readlink "$file")" "$file"
  done
  rm -rf "$tree/apt"
  touch "$tree/complete"
}
