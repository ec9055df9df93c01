# What the scripts in this directory share: help, and running this checkout's cudaimg or plugin.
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

cudaimg() {
  [[ -x $build/tools/cudaimg ]] || die "cudaimg is not built yet; run $root/pipelines/demo first"
  exec "$build/tools/cudaimg" "$@"
}

# The rest is for the scripts that run gst-launch-1.0.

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
    *.mp4 | *.mov) encode=("${h264[@]}" ! mp4mux) ;;
    *.mkv) encode=("${h264[@]}" ! matroskamux) ;;
    *) die "$output must end in .png, .jpg, .pgm, .rgb, .mp4, .mov or .mkv" ;;
  esac
  encode+=(! filesink location=/dev/fd/4)
  partial=$(dirname -- "$output")/.cudaimgfilter-$$.part
  { exec 4>"$partial"; } 2>/dev/null || die "cannot write $output"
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
