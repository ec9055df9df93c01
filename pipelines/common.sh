# What the scripts in this directory share: help, finding the plugin, reading and writing files.
# shellcheck shell=bash disable=SC2034,SC2054 # the scripts use the arrays; caps have commas

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(cd "$root" && realpath -m "${BUILD_DIR:-build}")
export GST_PLUGIN_PATH=${GST_PLUGIN_PATH:+$GST_PLUGIN_PATH:}$build/gst

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# parse_help MINIMUM ARGUMENT...: prints the script's opening comment for --help or too few arguments.
parse_help() {
  local help
  help=$(sed -n '2,/^set /s/^# \?//p' "$0")
  [[ ${2:-} != -h && ${2:-} != --help ]] || { echo "$help" && exit; }
  (($# > $1)) || { echo "$help" >&2 && exit 2; }
}

# Sets `properties` to the NAME=VALUE arguments. gst-launch-1.0 takes each name once; the last wins.
merge_properties() {
  local -A by_name=()
  local property
  for property; do
    [[ $property == [a-z]*=* ]] || die "$property is not PROPERTY=VALUE; try --help"
    by_name[${property%%=*}]=$property
  done
  properties=("${by_name[@]}")
}

# Files reach the pipeline as descriptors 3 and 4, so gst-launch-1.0 never parses their names.
open_input() {
  [[ -f $1 && -r $1 ]] || die "cannot read $1: no such file"
  input=$1
  exec 3<"$input"
  # videoconvert works only on the few formats that the filter lacks, such as palettes and 4:1:1.
  decode=(filesrc location=/dev/fd/3 ! decodebin name=decoder ! videoconvert)
}

# Sets `streams` to a description of the input's streams.
probe_input() {
  command -v gst-discoverer-1.0 >/dev/null || die "gst-discoverer-1.0 is missing; run scripts/setup"
  streams=$(LC_ALL=C gst-discoverer-1.0 --verbose --timeout=60 /dev/fd/3 2>&1) || true
  [[ $streams == *' Width: '* ]] || die "cannot decode a picture from $input"
}

# Sets `encode`, which follows a cudaimgfilter, from the extension. The file gets its name only in keep_output.
open_output() {
  output=$1
  [[ ! $output -ef $input ]] || die "$output is the input; choose another output"
  local still=(imagefreeze num-buffers=1)
  # H.264 needs even sides, and most players need I420.
  local h264=(videoscale ! 'video/x-raw,format=I420,width=[2,16384,2],height=[2,16384,2]'
    ! x264enc speed-preset=veryfast pass=qual quantizer=20 bitrate=100000 ! h264parse ! queue)
  case ${output,,} in
    *.png) encode=("${still[@]}" ! pngenc) ;;
    # jpegenc would store limited-range YUV as it is, with grey blacks.
    *.jpg | *.jpeg) encode=("${still[@]}" ! 'video/x-raw,format={GRAY8,RGB}' ! jpegenc quality=92) ;;
    # pnmenc writes 16-bit samples in the right byte order only from GRAY16_LE.
    *.pgm) encode=("${still[@]}" ! 'video/x-raw,format={GRAY8,GRAY16_LE}' ! pnmenc) ;;
    *.rgb) encode=(capsfilter caps=video/x-raw,format=RGB) ;;
    *.mp4 | *.mov) encode=("${h264[@]}" ! mp4mux name=muxer) ;;
    *.mkv) encode=("${h264[@]}" ! matroskamux name=muxer) ;;
    *) die "$output must end in .png, .jpg, .pgm, .rgb, .mp4, .mov or .mkv" ;;
  esac
  encode+=(! filesink location=/dev/fd/4)
  partial=$(dirname -- "$output")/.cudaimgfilter-$$.part
  { exec 4>"$partial"; } 2>/dev/null || die "cannot write $output"
}

# Sets `audio` to a branch that takes a sound track, if there is one, to the output's muxer.
route_audio() {
  # Sound piles up while the video encoder looks ahead.
  local to_muxer=(queue max-size-buffers=0 max-size-time=0 ! muxer.)
  if [[ $streams != *': audio/'* ]]; then
    audio=()
  elif [[ ${encode[*]} != *name=muxer* ]]; then
    # A stream that nothing takes can, now and then, make decodebin fail or never reach the end.
    audio=(decoder. ! audio/x-raw ! fakesink async=false)
  elif [[ $streams =~ ': audio/mpeg,'[^$'\n']*'mpegversion=(int)4' ]]; then
    decode=(filesrc location=/dev/fd/3
      ! decodebin name=decoder 'caps=video/x-raw(ANY);audio/mpeg,mpegversion=4' ! videoconvert)
    audio=(decoder. ! aacparse ! "${to_muxer[@]}")
  else
    audio=(decoder. ! audioconvert ! audioresample ! avenc_aac ! "${to_muxer[@]}")
  fi
}

keep_output() {
  [[ -s $partial ]] || die "no frame came out"
  mv -T -- "$partial" "$output"
  echo "Wrote $output"
}

# Waiting for a background job lets a signal end the script at once.
launch() {
  gst-inspect-1.0 cudaimgfilter &>/dev/null ||
    die "the plugin is not built yet; run $root/pipelines/demo first"
  gst-launch-1.0 "$@" &
  child=$!
  wait "$child" || { child='' && die "the pipeline failed"; }
  child=''
}

clean_up() {
  [[ -z $child ]] || kill "$child" 2>/dev/null || true
  [[ -z $partial ]] || rm -f -- "$partial"
}

input='' partial='' child=''
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
