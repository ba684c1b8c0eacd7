#!/bin/bash
# Makes the files in this folder with the ffmpeg program. NAME.png is the first frame of NAME, upright, as
# FFmpeg's own accurate conversion gives it.
set -e
cd "$(dirname "$0")"
ff() { ffmpeg -v error -y "$@"; }
accurate=accurate_rnd+full_chroma_int+full_chroma_inp+bicubic

# Twelve flat patches, so that most pixels lie away from a chroma edge. The top left one counts the frames.
patches() {
  echo "nullsrc=s=$1:r=10,format=gbrp,geq=r='if(lt(X,48)*lt(Y,48),20+mod(N,23)*10,25+68*floor(X/48))'" \
    ":g='30+95*floor(Y/48)':b='15+mod(83*floor(X/48)+140*floor(Y/48),225)'"
}

reference() { ff -flags unaligned -i "$1" -frames:v 1 -vf "scale=flags=$accurate,format=gbrp" -pix_fmt rgb24 "$1.png"; }

# NAME SIZE PIXEL_FORMAT MATRIX RANGE OPTION...
video() {
  local name=$1 size=$2 format=$3 matrix=$4 range=$5
  shift 5
  ff -f lavfi -i "$(patches "$size")" -frames:v 20 -colorspace "$matrix" -color_range "$range" \
    -vf "scale=out_color_matrix=${matrix%nc}:out_range=$range:flags=$accurate,format=$format" "$@" "$name"
  reference "$name"
}

picture() {
  local name=$1
  shift
  ff -f lavfi -i "$(patches 191x143)" -frames:v 1 "$@" "$name"
  reference "$name"
}

h264=(-c:v libx264 -crf 8 -g 5)
video h264_709.mp4 192x144 yuv420p bt709 tv "${h264[@]}" -movflags faststart
video h264_601_full.mkv 192x144 yuv420p smpte170m pc "${h264[@]}"
video h264_444.mp4 191x143 yuv444p bt709 tv "${h264[@]}"
video h264_10_bit.mp4 192x144 yuv420p10le bt709 tv "${h264[@]}"
video hevc_2020_10_bit.mp4 192x144 yuv420p10le bt2020nc tv -c:v libx265 -crf 8 -x265-params log-level=0:info=0
video vp9_odd.webm 191x143 yuv420p bt709 tv -c:v libvpx-vp9 -crf 8 -b:v 0
video av1.mkv 192x144 yuv420p bt709 tv -c:v libaom-av1 -crf 8 -cpu-used 8
video ffv1_422_12_bit.mkv 191x143 yuv422p12le bt709 tv -c:v ffv1 -frames:v 2
ff -i h264_709.mp4 -c copy h264.ts
ff -i h264_709.mp4 -frames:v 2 -c copy -bsf:v h264_metadata=crop_left=48:crop_top=48 cropped.mp4
reference cropped.mp4
for angle in 90 180 270; do
  ff -i h264_709.mp4 -frames:v 2 -c copy -metadata:s:v rotate=$angle turned_$angle.mp4
  reference turned_$angle.mp4
done

picture rgb.png -pix_fmt rgb24
picture deep.png -pix_fmt rgb48be
picture grey.png -pix_fmt gray
picture palette.gif -filter_complex 'split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse'
picture photo.jpg -pix_fmt yuvj420p -qmin 1 -q:v 1 -intra_matrix "8$(printf ",8%.0s" {1..63})"

# EXIF orientations: 6 is a phone held upright, and 5 is mirrored too.
for orientation in 5 6; do
  {
    printf '\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0%b\0\0\0\0\0\0' "\\x0$orientation"
    tail -c +3 photo.jpg
  } >exif_$orientation.jpg
  reference exif_$orientation.jpg
done

ff -f lavfi -i sine=d=0.2:r=8000 -i rgb.png -map 0 -map 1 -c:v copy -disposition:v attached_pic song_with_cover.mp3

# The rest are as cameras, browsers and editors leave them. frames/NAME.png has every frame of NAME, one below
# the other, as the twelve pixels in the middle of its patches.
mkdir -p frames

# NAME FILTER INPUT_OPTION...
all_frames() {
  local name=$1 to_rgb=$2 count
  shift 2
  count=$(ff "$@" -fps_mode passthrough -f framecrc - 2>/dev/null | grep -vc '^#')
  ff "$@" -vf "$to_rgb,format=gbrap,scale=4:3:flags=neighbor,tile=1x$count" -frames:v 1 "frames/$name.png" 2>/dev/null
}
decoded() { all_frames "$1" "scale=flags=$accurate" "${@:2}" -i "$1"; }
frames() { ff -f lavfi -i "$(patches 192x144)" -frames:v "$@"; }

frames 20 -pix_fmt yuv420p "${h264[@]}" part.ts
frames 20 -pix_fmt yuv420p "${h264[@]}" -output_ts_offset 3600 later.ts
cat part.ts part.ts >joined.ts
cat part.ts later.ts >joined_after_a_pause.ts
frames 45 -pix_fmt yuv420p -c:v libx264 -crf 8 -x264-params open-gop=1:keyint=15:min-keyint=15:scenecut=0:b-adapt=0 whole.ts
ff -i whole.ts -ss 0.7 -c copy -copyinkf cut.ts
frames 20 -pix_fmt yuv420p -c:v libx265 -crf 8 -x265-params log-level=0:info=0:keyint=10:min-keyint=10 whole.ts
ff -i whole.ts -ss 0.3 -c copy -copyinkf cut_hevc.ts
rm part.ts later.ts whole.ts
frames 60 -vf 'settb=1/1000,setpts=N*33+mod(N*7\,5)' -fps_mode passthrough -enc_time_base 1/1000 -r 1000 \
  -pix_fmt yuv420p -c:v libvpx -crf 8 -b:v 10M -live 1 recorded.webm
frames 8 -c:v mjpeg -pix_fmt yuvj420p -q:v 2 webcam.avi
frames 20 -vf 'setpts=N/25/TB' -r 25 -pix_fmt yuv420p -c:v mpeg2video -q:v 2 -bf 2 -aspect 16:9 disc.mpg
for name in joined.ts joined_after_a_pause.ts cut.ts recorded.webm webcam.avi disc.mpg; do decoded $name; done

rising_alpha="format=gbrap,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a='40+70*floor(X/48)'"
frames 5 -vf "$rising_alpha,format=yuva420p" -c:v libvpx-vp9 -crf 8 -b:v 0 overlay.webm
decoded overlay.webm -c:v libvpx-vp9
# FFmpeg cannot decode this one, but it is lossless.
frames 5 -vf "$rising_alpha" -c:v libwebp_anim -lossless 1 -pix_fmt bgra sticker.webp
all_frames sticker.webp "$rising_alpha" -t 0.5 -f lavfi -i "$(patches 192x144)"

# Only the zscale filter knows these matrices. NAME MATRIX TRANSFER RANGE PIXEL_FORMAT
rare_matrix() {
  local same="tin=$3:t=$3:pin=bt2020:p=bt2020"
  frames 2 -vf "zscale=$same:min=gbr:rin=pc:m=$2:r=$4,format=$5" -c:v ffv1 \
    -colorspace "$2" -color_trc "$3" -color_primaries bt2020 -color_range "$4" "$1"
  all_frames "$1" "zscale=$same:m=gbr:r=pc,format=gbrp" -i "$1"
}
rare_matrix ycgco.mkv ycgco bt709 tv yuv420p
rare_matrix ycgco_full.mkv ycgco bt709 pc yuv444p10le
rare_matrix ictcp.mkv ictcp smpte2084 tv yuv420p10le

sky='nullsrc=size=64x4,format=gbrpf32le,geq=r=8*X/W:g=0.5:b=0.25'
ff -f lavfi -i "$sky" -frames:v 1 -compression zip16 sky.exr
ff -f lavfi -i "$sky" -frames:v 1 -compression zip16 -format half sky_half.exr
{
  printf '#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 4\n'
  for _ in {1..16}; do printf '\xc0\x10\x08\x83'; done
} >sky.hdr

# 0.8 s of pictures with a beep from 0.4 s to 0.5 s. The second has its sound uncompressed, and ends that early.
beep() { ff -f lavfi -i color=s=16x16:r=10:d=0.8 -f lavfi -i "aevalsrc=between(t\,0.4\,0.5)*sin(4000*t):s=$1:d=$2" -c:v qtrle -c:a "$3" "$4"; }
beep 32000 0.8 aac beep.mov
beep 8000 0.6 pcm_u8 beep_short.mov
