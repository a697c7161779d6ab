# tools/dev pipes: runs the H.264 commands of docs/encoding.md as they are written, and checks the colours.

# Bands of orange, green and near black, which a wrong range or matrix moves by 9 or more.
colours=(230 120 30 40 200 60 20 20 20)
tolerance=4

# Prints each of the page's commands that ends in out.mp4, on one line.
documented_commands() {
  sed -z 's/\\\n//g; s/|\n/|/g' "$1" | grep 'out\.mp4$'
}

write_frames() {
  local band pixel
  for _ in {1..5}; do
    for band in 0 3 6; do
      pixel=$(printf '\\x%02x' "${colours[@]:band:3}")
      for _ in {1..1024}; do printf %b "$pixel"; done
    done
  done >bands.rgb
}

# usage: check_video RANGE MATRIX
check_video() {
  local tags decoded i
  tags=$(ffprobe -v error -count_frames -show_entries stream=color_range,color_space,nb_read_frames \
    -of csv=p=0 out.mp4)
  [[ $tags == "$1,$2,5" ]] || die "out.mp4 has the range, matrix and frames $tags, not $1,$2,5"
  # The middle of each band, decoded as the tags say.
  read -ra decoded < <(ffmpeg -v error -i out.mp4 -frames:v 1 -f rawvideo \
    -vf scale=flags=accurate_rnd+full_chroma_int,format=rgb24,scale=1:3:flags=neighbor - | od -An -v -tu1)
  for i in "${!colours[@]}"; do
    (((decoded[i] - colours[i]) ** 2 <= tolerance ** 2)) || die "out.mp4 shows ${decoded[*]}, not ${colours[*]}"
  done
  echo "${decoded[*]}"
}

main() {
  local page=$PWD/docs/encoding.md commands settings setting command shown
  need_packages ffmpeg gstreamer1.0-tools gstreamer1.0-plugins-{good,bad,ugly}
  build "$UNGRAIN_PRESET" build ungrain
  PATH=$PWD/build/bin:$PATH
  mapfile -t commands < <(documented_commands "$page")
  mapfile -t settings < <(grep -o '^range=[^#]*' "$page")
  ((${#commands[@]} == 2 && ${#settings[@]} == 3)) || die "$page no longer has 2 commands and 3 settings"

  rm -rf build/pipes
  mkdir build/pipes
  cd build/pipes || exit
  write_frames
  echo 'chain: []' >copy.yaml
  for setting in "${settings[@]}"; do
    eval "export $setting"
    ungrain replay bands.rgb --size 64x48 --range "${range:?}" --matrix "${matrix:?}" -c copy.yaml -o night.y4m
    for command in "${commands[@]}"; do
      rm -f out.mp4
      timeout 120 bash -o pipefail -c "$command" </dev/null >log 2>&1 || die "see $PWD/log for the failure of: $command"
      shown=$(check_video "$range" "$matrix")
      say "$range $matrix: $shown from ${command:0:48}..."
    done
  done
}
