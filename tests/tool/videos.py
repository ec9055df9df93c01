"""Videos come out as a player shows them, with their other tracks kept or named.

Where GStreamer has no H.264, as conda-forge's has not, most tests use VP9 and WebM instead.
"""

import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import CUDAIMG, ToolCase, has_h264, noise
from PIL import Image
from support import TIMEOUT, has_element, main

CODEC, OUT = ("libx264 -preset veryfast", "out.mp4") if has_h264() else ("libvpx-vp9 -cpu-used 8", "out.webm")
BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
SOUND = "-f lavfi -i sine=d=0.4:r=48000"
BOX = ["op=redact", "regions=<<8,4,16,8>>"]


def flat(colour, size="64x48", then="null"):
    """Ten frames."""
    return f"-f lavfi -i color={colour}:s={size}:d=0.4,format=rgb24,{then}"


class VideoCase(ToolCase):
    def need(self, *elements):
        for name in elements:
            if not has_element(name):
                self.skipTest(f"no {name}")

    def encode(self, line, name):
        self.ffmpeg(f"{line} -c:v {CODEC} -pix_fmt yuv420p {name}")
        return name

    def streams(self, name, kind):
        return [stream for stream in self.probe(name)["streams"] if stream["codec_type"] == kind]

    def frames(self, name):
        (video,) = self.streams(name, "video")
        data = self.ffmpeg(f"-i {name} -fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int"
                           " -f rawvideo -pix_fmt rgb24 -")
        return np.frombuffer(data, np.uint8).reshape(-1, video["height"], video["width"], 3)

    def assert_flat(self, source, colour, tolerance=2):
        self.cudaimg(source, OUT)
        self.assert_near(self.frames(OUT), colour, tolerance + 1)
        self.cudaimg(source, "out.rgb")
        self.assert_near(np.frombuffer(self.read("out.rgb"), np.uint8).reshape(-1, 3), colour, tolerance)


class Levels(VideoCase):
    def test_raw_grey(self):
        self.ffmpeg(f"{flat('0xe0e0e0')} -c:v rawvideo -pix_fmt gray in.avi")
        self.assert_flat("in.avi", 224, 0)

    def test_raw_rows_from_either_end(self):
        source = flat("white", then="drawbox=0:0:32:16:black:fill")
        for layout, from_bottom in [("bgr24", 0), ("bgr24", 1), ("pal8", 1), ("pal8", 0)]:
            self.ffmpeg(f"{source} -c:v rawvideo -pix_fmt {layout} -flipped_raw_rgb {from_bottom} in.avi")
            if layout == "pal8" and not from_bottom:  # avidemux loses this one's palette
                self.refuses("lacks its palette", "in.avi", "out.rgb")
            else:
                self.cudaimg("in.avi", "out.rgb")
                self.assert_near(list(self.read("out.rgb")), self.frames("in.avi").ravel())

    def test_transparent_video_keeps_every_frame(self):
        self.ffmpeg(f"{flat('white')} -c:v libvpx-vp9 -pix_fmt yuva420p in.webm")
        self.assertIn("transparency", self.cudaimg("in.webm", OUT))
        self.assertEqual(len(self.frames(OUT)), 10)

    def test_lossless_grey(self):
        self.need("avdec_ffv1")
        for layout, sample, value in [("gray", b"\xe0", 224), ("gray16le", b"\xe0\xe0", 224 * 257)]:
            self.ffmpeg(f"-f rawvideo -pix_fmt {layout} -s 64x48 -i - -c:v ffv1 in.mkv", sample * 64 * 48 * 2)
            self.assert_flat("in.mkv", 224, 0)
            self.assertIn("frames after the first", self.cudaimg("in.mkv", "out.png"))
            self.assert_near(self.picture("out.png"), np.full((48, 64), value))

    def test_full_range_in_any_container(self):
        self.need("avdec_h264", "avdec_h265", "x264enc")
        source = flat("0x1060e0", then="scale=out_range=pc:out_color_matrix=bt709,format=yuv420p")
        for codec, names in [("libx264", ["in.mp4", "in.mov", "in.mkv", "in.ts"]),
                             ("libx265 -x265-params log-level=none", ["in.mp4"])]:
            for name in names:
                with self.subTest(codec=codec, name=name):
                    self.ffmpeg(f"{source} -c:v {codec} -color_range pc {BT709} {name}")
                    self.assert_flat(name, (16, 96, 224))

    def test_full_range_with_no_matrix_keeps_every_level(self):
        ramp = np.arange(256, dtype=np.uint8)
        for decoder, options, name in [("y4mdec", "-strict -1", "in.y4m"), ("avdec_h264", "-c:v libx264 -qp 0", "in.mp4")]:
            with self.subTest(name):
                self.need(decoder)
                self.ffmpeg(f"-f rawvideo -pix_fmt yuvj420p -s 16x16 -i - {options} {name}", ramp.tobytes() + b"\x80" * 128)
                self.cudaimg(name, "out.rgb")
                self.assertEqual(list(self.read("out.rgb")), list(ramp.repeat(3)))

    def test_either_range_and_matrix(self):
        for levels, matrix in [("pc", "bt709"), ("tv", "bt709"), ("pc", "smpte170m")]:
            with self.subTest(levels=levels, matrix=matrix):
                source = flat("0x1060e0", then=f"scale=out_range={levels}:out_color_matrix={matrix},format=yuv420p")
                self.encode(f"{source} -color_range {levels} {BT709} -colorspace {matrix}", "in.mp4")
                self.assert_flat("in.mp4", (16, 96, 224))

    def test_hdr_becomes_sdr(self):
        # 20 nits is below the knee, so it comes out as 255 * (20 / 203) ** (1 / 2.4).
        for transfer, luma in [("smpte2084", 377), ("arib-std-b67", 360)]:
            with self.subTest(transfer):
                frame = np.repeat([luma, 512], [64 * 48, 64 * 24]).astype("<u2").tobytes()
                self.ffmpeg(f"-f rawvideo -pix_fmt yuv420p10le -s 64x48 -i - -c:v {CODEC} -color_range tv"
                            f" -colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer} in.mkv", frame * 2)
                self.assertIn("HDR", self.cudaimg("in.mkv", OUT))
                (video,) = self.streams(OUT, "video")
                self.assertEqual((video["color_transfer"], video["color_primaries"]), ("bt709", "bt709"))
                self.assert_flat("in.mkv", 97)


class Shapes(VideoCase):
    def assert_box_is_hidden(self, name, shape):
        self.cudaimg(name, OUT, *BOX)
        expected = np.full(shape, 255)
        expected[:, 4:12, 8:24] = 0
        self.assert_near(self.frames(OUT)[..., 1], expected, 40)

    def test_boxes_are_as_shown_in_anamorphic_video(self):
        for ratio, width in [("2/1", 128), ("3/4", 48)]:
            self.assert_box_is_hidden(self.encode(flat("white", then=f"setsar={ratio}"), "in.mkv"), (10, 48, width))

    def test_phone_clips_are_upright(self):
        data = bytearray(self.read(self.encode(flat("white", then="drawbox=0:0:32:16:black:fill"), "in.mp4")))
        one = 1 << 16
        for a, b, c, d in [(0, one, -one, 0), (-one, 0, 0, -one), (0, -one, one, 0)]:
            struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
            self.cudaimg(self.write("in.mp4", data), OUT, *BOX)
            shown = self.ffmpeg("-i in.mp4 -f rawvideo -pix_fmt rgb24 -")
            expected = np.frombuffer(shown, np.uint8).reshape(10, 48 if a else 64, -1, 3).copy()
            expected[:, 4:12, 8:24] = 0
            self.assert_near(self.frames(OUT), expected, 40)

    def test_a_clip_that_changes_size_keeps_its_first(self):
        suffix = "ts" if has_h264() else "mkv"
        for i, size in enumerate(["64x48", "1024x768", "32x24"]):
            self.encode(flat("white", size), f"{i}.{suffix}")
        self.write("list", "".join(f"file {i}.{suffix}\n" for i in range(3)).encode())
        self.ffmpeg(f"-f concat -i list -c copy in.{suffix}")
        self.assert_box_is_hidden(f"in.{suffix}", (30, 48, 64))
        if has_h264():
            self.cudaimg("in.ts", "out.mkv")
            self.assert_near(self.frames("out.mkv"), np.full((30, 48, 64, 3), 255), 8)

    def test_interlaced_video_gives_a_frame_for_each_field(self):
        self.need("avdec_h264", "avdec_prores")
        fields = flat("black", then="geq=r=255*mod(Y\\,2):g=255*mod(Y\\,2):b=255*mod(Y\\,2),setfield=tff")
        for codec in ["libx264 -pix_fmt yuv420p", "prores_ks -pix_fmt yuv422p10le"]:
            with self.subTest(codec):
                self.ffmpeg(f"{fields} -flags +ildct+ilme -top 1 -field_order tt -c:v {codec} in.mov")
                self.cudaimg("in.mov", "out.rgb", "--size=32x24")
                frames = np.frombuffer(self.read("out.rgb"), np.uint8).reshape(-1, 24, 32, 3)
                self.assert_near(frames[:, 12, 16, 1], [0, 255] * 10, 12)

    def test_any_side(self):
        self.encode(flat("white"), "in.mkv")
        for side in [299, 518]:
            for output in ["out.rgb", OUT]:
                self.cudaimg("in.mkv", output, f"--size={side}x{side}", "fill-color=0xff727272")
            raw = np.frombuffer(self.read("out.rgb"), np.uint8).reshape(10, side, side, 3)
            self.assert_near(raw[:, 0], 114)
            self.assert_near(raw[:, side // 2], 255, 1)
            self.assertEqual(self.frames(OUT).shape, raw.shape)

    def test_odd_sides_lose_a_line_by_name(self):
        self.encode(flat("white"), "in.mkv")
        self.assertRegex(self.cudaimg("in.mkv", OUT, "op=crop", "crop-left=1", "crop-top=3"), "column.*row")
        self.assertEqual(self.frames(OUT).shape, (10, 44, 62, 3))

    def test_a_box_that_misses_is_an_error(self):
        self.refuses("off the 64x48 frame", self.encode(flat("white"), "in.mkv"), OUT, "op=redact",
                     "regions=<<64,0,8,8>>")

    def test_a_huge_frame_is_refused_before_decoding(self):
        self.ffmpeg(f"{flat('white', '32770x2')} -frames:v 1 -c:v rawvideo -pix_fmt gray in.avi")
        self.refuses("the limit is", "in.avi", OUT)


class Tracks(VideoCase):
    TEXT = "Tom & Jerry's SECRET"

    def encode_with_everything(self, name, tracks):
        self.write("a.srt", f"1\n00:00:00,100 --> 00:00:00,300\n{self.TEXT}\n".encode())
        self.write("tags", b";FFMETADATA1\ntitle=SECRET\ncomment=SECRET\nlocation=+48.8577+002.2950/\n"
                   b"creation_time=2020-02-03T04:05:06Z\n"
                   b"[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=4\ntitle=SECRET\n")
        Image.fromarray(noise(16, 16, 3)).save("cover.jpg")
        cover = ("-map 4 -c:v:1 copy -disposition:v:1 attached_pic -map_chapters -1" if name.endswith("mp4")
                 else "-attach cover.jpg -metadata:s:t mimetype=image/jpeg")
        self.ffmpeg(f"{flat('white')} {SOUND} -i a.srt -i tags -i cover.jpg -map 0 -map 1 -map 1 -map 2"
                    f" -map_metadata 3 -metadata:s:a:1 language=fra -c:v {CODEC} -pix_fmt:v:0 yuv420p"
                    f" {tracks} {cover} {name}")
        return name

    def sources(self):
        sound = "aac" if has_h264() else "libopus"
        yield self.encode_with_everything("in.mp4", f"-c:a {sound} -c:s mov_text")
        yield self.encode_with_everything("in.mkv", f"-c:a {sound} -c:s srt")

    def test_everything_is_kept_or_named(self):
        for source in self.sources():
            for output in ["out.mp4", "out.mov", "out.mkv"] if has_h264() else [OUT]:
                with self.subTest(source=source, output=output):
                    dropped, result = self.cudaimg(source, output, "op=negate"), self.probe(output)
                    tags = {key.lower(): value for key, value in result["format"]["tags"].items()}
                    sounds = [stream for stream in result["streams"] if stream["codec_type"] == "audio"]
                    self.assertEqual(len(sounds), 2)
                    self.assertIn(sounds[1]["tags"]["language"], ["fra", "fre", "fr"])
                    # Packets that an edit list cuts may go.
                    before, after = [self.ffmpeg(f"-i {name} -map a:1 -c copy -f data -") for name in (source, output)]
                    self.assertTrue(after in before and len(after) > 0.85 * len(before))
                    if output.endswith("webm"):
                        self.assertIn("subtitles", dropped)
                    else:
                        self.assertRegex(self.ffmpeg(f"-i {output} -f srt -").decode(),
                                         rf"\A1\n00:00:00,1\d\d --> 00:00:00,3\d\d\n(<.*>)?{self.TEXT}")
                    self.assertRegex(dropped, "cover picture|attachment")
                    if source == "in.mkv":  # qtdemux 1.28 does not see FFmpeg's location
                        self.assertIn("LOCATION", dropped)
                    for name, is_kept in [("title", tags.get("title") == "SECRET"),
                                          ("comment", "SECRET" in (tags.get("comment"), tags.get("comments"))),
                                          ("creation date", "2020-02-03" in tags.get("creation_time", "")),
                                          ("chapters", source == "in.mp4" or bool(result["chapters"]))]:
                        self.assertNotEqual(is_kept, name in re.split("[:,] ", dropped.lower()), (name, dropped, tags))

    def assert_no_secret(self, source, output):
        dropped = self.cudaimg(source, output, *BOX)
        for secret in [b"SECRET", b"48.85", b"2020-02", self.read("cover.jpg")[-40:]]:
            self.assertNotIn(secret, self.read(output))
        result = self.probe(output)
        self.assertNotRegex(str(result), "2020-02|'location")
        return dropped, [stream["codec_type"] for stream in result["streams"]]

    def test_redaction_keeps_only_picture_and_sound(self):
        for source in self.sources():
            for output in ["out.mp4", "out.mkv"] if has_h264() else [OUT]:
                with self.subTest(source=source, output=output):
                    dropped, kinds = self.assert_no_secret(source, output)
                    self.assertIn("subtitles", dropped)
                    self.assertEqual(kinds, ["video", "audio", "audio"])

    def test_redaction_drops_comments_inside_sound_and_other_videos(self):
        Image.fromarray(noise(16, 16, 3)).save("cover.jpg")
        self.ffmpeg(f"{flat('white')} {flat('red', '128x96')} {SOUND} -map 0 -map 1 -map 2 -c:a libvorbis"
                    f" -c:v {CODEC} -pix_fmt yuv420p -write_crc32 0 in.mkv")
        self.write("in.mkv", self.read("in.mkv").replace(b"encoder=Lavc", b"title=SECRET"))
        self.assertIn(b"SECRET", self.read("in.mkv"))
        output = "out.mkv" if has_h264() else OUT
        dropped, kinds = self.assert_no_secret("in.mkv", output)
        self.assertIn("another video track", dropped)
        self.assertEqual((kinds, self.frames(output).shape), (["video", "audio"], (10, 48, 64, 3)))

    def test_surround_pcm_keeps_each_channel(self):
        levels = "|".join(f"{(i + 1) / 10}*sin(500*t)" for i in range(6))
        self.ffmpeg(f"{flat('white')} -f lavfi -i aevalsrc={levels}:c=5.1:d=0.4:s=48000 -c:v mjpeg"
                    " -c:a pcm_s16le in.mov")
        for output in ["out.mp4", "out.mov", "out.mkv", "out.webm"] if has_h264() else [OUT]:
            with self.subTest(output):
                self.cudaimg("in.mov", output)
                sound = np.frombuffer(self.ffmpeg(f"-i {output} -f f32le -"), "<f4").reshape(-1, 6)
                self.assert_near(100 * 2**0.5 * sound[4000:14000].std(axis=0), range(10, 70, 10), 3)

    def test_sound_of_other_containers(self):
        self.need("x264enc", "avenc_aac", "avdec_h264")
        for name, codec, expected in [("in.ts", "aac", "aac"), ("in.ts", "ac3", "ac3"),
                                      ("in.avi", "libmp3lame", "mp3"), ("in.mkv", "flac", "aac")]:
            with self.subTest(name=name, codec=codec):
                self.cudaimg(self.encode(f"{flat('white')} {SOUND} -c:a {codec}", name), "out.mp4")
                (sound,) = self.streams("out.mp4", "audio")
                self.assertEqual((sound["codec_name"], len(self.frames("out.mp4"))), (expected, 10))
                self.assertAlmostEqual(float(sound["duration"]), 0.4, delta=0.07)

    def test_what_a_transport_streams_demuxer_passes_over_is_named(self):
        self.need("avdec_h264")
        tracks = f"{flat('white')} {SOUND} -map 0 -map 1 -map 1 -strict experimental -c:a:0 ac3"
        for name, codec, named in [("in.ts", "dca", "track 0x102 .sound"), ("in.m2ts", "dca", "track 0x1101 .sound"),
                                   ("in.m2ts", "truehd", "sound .*TrueHD"), ("in.ts", "aac", None),
                                   ("in.ts", "aac -program st=0:st=1 -program st=2", "programme 2")]:
            with self.subTest(name=name, codec=codec):
                dropped = self.cudaimg(self.encode(f"{tracks} -c:a:1 {codec}", name), "out.mkv")
                self.assertRegex(dropped, rf"\ADropped: {named}[^:]*\Z" if named else r"\A\Z")
                self.assertEqual(len(self.streams("out.mkv", "audio")), 1 if named else 2)

    def test_a_decoder_that_only_warns_before_it_stops_is_quoted(self):
        # Outside Blu-ray's variant, TrueHD has the stream type that GStreamer takes for LPCM.
        self.need("avdec_h264", "dvdlpcmdec")
        self.refuses("LPCM", self.encode(f"{flat('white')} {SOUND} -strict experimental -c:a truehd", "in.ts"), "out.mkv")

    def test_a_picture_that_starts_late_stays_in_step(self):
        for name in ["in.mp4", "in.mkv"]:
            self.encode(f"-itsoffset 1.2 {flat('white')} {SOUND.replace('0.4', '1.6')} -c:a libopus"
                        " -fps_mode passthrough", name)
            self.cudaimg(name, OUT, "--size=32x")
            (video,), (sound,) = self.streams(OUT, "video"), self.streams(OUT, "audio")
            self.assertEqual(self.frames(OUT).shape, (10, 24, 32, 3))
            self.assertAlmostEqual(float(video["start_time"]) - float(sound["start_time"]), 1.2, delta=0.05)

    def test_an_uneven_frame_rate_keeps_every_frame(self):
        late = flat("white", then="setpts=N+gt(N\\,8)")
        self.ffmpeg(f"{late} -fps_mode passthrough -c:v mjpeg in.mkv")
        self.cudaimg("in.mkv", OUT)
        self.assertEqual(len(self.frames(OUT)), 10)

    def test_a_last_frame_with_no_duration_is_kept(self):
        self.ffmpeg(f"{flat('white')} -c:v mjpeg -use_editlist 0 -video_track_timescale 25 in.mov")
        # Ten frames of one tick become nine and a last one of none.
        data = self.read("in.mov")
        old = struct.pack(">I4s4xIII", 24, b"stts", 1, 10, 1)
        data = bytearray(data.replace(old, struct.pack(">I4s4xIIIII", 32, b"stts", 2, 9, 1, 1, 0)))
        for parent in [b"moov", b"trak", b"mdia", b"minf", b"stbl"]:
            at = data.rindex(parent) - 4
            struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + 8)
        self.cudaimg(self.write("in.mov", data), OUT)
        self.assertEqual(len(self.frames(OUT)), 10)

    def test_subtitles_whose_caps_race_the_link(self):
        self.need("x264enc")
        self.write("a.srt", b"1\n00:00:01,000 --> 00:00:02,000\nA & B\n")
        self.ffmpeg("-f lavfi -i color=s=16x16:d=2 -i a.srt -c:v libvpx-vp9 -c:s srt in.mkv")
        for _ in range(10):
            self.cudaimg("in.mkv", "out.mkv")
            self.assertIn(b"A & B", self.read("out.mkv"))

    def test_subtitles_that_cannot_be_copied_are_named(self):
        self.write("a.srt", b"1\n00:00:00,100 --> 00:00:00,300\nText\n")
        self.encode(f"{flat('white')} -i a.srt -c:s webvtt", "in.mkv")
        self.assertIn("subtitles", self.cudaimg("in.mkv", "out.mkv" if has_h264() else OUT))

    def test_redaction_drops_captions_inside_the_video(self):
        self.need("x264enc", "avdec_h264")
        stream = self.read(self.encode(f"{flat('white')} -frames:v 1", "in.h264"))
        captions = b"\0\0\0\1\x06\x04\x0e\xb5\0\x31GA94\x03\x41\xff\xfc\xc8\xe9\xff\x80"
        self.write("in.h264", stream.replace(b"\0\0\1\x65", captions + b"\0\0\1\x65", 1))
        self.cudaimg("in.h264", "out.mp4")
        self.assertIn(b"GA94", self.read("out.mp4"))
        self.assertIn("closed captions", self.cudaimg("in.h264", "out.mp4", *BOX))
        self.assertNotIn(b"GA94", self.read("out.mp4"))

    def test_sound_is_named_where_it_cannot_go(self):
        self.encode(f"{flat('white')} {SOUND} -c:a libopus", "in.mkv")
        for output in ["out.rgb", "out.jpg"]:
            self.assertIn("sound", self.cudaimg("in.mkv", output))

    def test_a_missing_decoder_is_named(self):
        self.encode(f"{flat('white')} {SOUND} -c:a libopus", "in.mkv")
        self.environment["GST_PLUGIN_FEATURE_RANK"] = ",".join(
            f"{name}:0" for name in "avdec_h264 openh264dec nvh264dec nvh264sldec vp9dec avdec_vp9 nvvp9dec".split())
        self.refuses("no decoder for (H.264|VP9)", "in.mkv", "out.rgb")

    def test_half_a_file_is_refused_or_named(self):
        for name, options in [("in.mp4", ""), ("fast.mp4", "-movflags faststart"), ("in.mkv", "")]:
            with self.subTest(name):
                data = self.read(self.encode(f"-f lavfi -i testsrc2=s=64x48:d=8 -g 10 {options}", name))
                self.write(name, data[: len(data) // 2])
                result = subprocess.run([CUDAIMG, name, "out.rgb"], capture_output=True, text=True, timeout=TIMEOUT)
                self.assertRegex(result.stderr, "no playable streams" if result.returncode else r"Dropped: .*the last \d")


class Decoders(VideoCase):
    def test_a_picture_of_a_clip_that_ends_while_the_pipeline_starts(self):
        self.need("avdec_ffv1")
        self.ffmpeg(f"{flat('white')} -frames:v 2 -c:v ffv1 -pix_fmt gray in.mkv")
        self.cudaimg("in.mkv", "out.pgm")
        # The race takes more processes than cores.
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda i: self.cudaimg("in.mkv", f"{i}.pgm"), range(36)))
        self.assertEqual({self.read(f"{i}.pgm") for i in range(36)}, {self.read("out.pgm")})

    def test_motion_jpeg_keeps_the_colour_of_every_row(self):
        self.need("avdec_mjpeg")
        stripes = flat("red", "72x48", "drawgrid=w=200:h=4:x=-9:t=1:c=blue")
        for layout in "yuvj422p", "yuvj444p":
            for name in "in.avi", "in.mov", "in.mkv":
                self.ffmpeg(f"{stripes} -c:v mjpeg -q:v 1 -pix_fmt {layout} {name}")
                self.cudaimg(name, "out.rgb")
                self.assert_near(list(self.read("out.rgb")), self.frames(name).ravel(), 3)

    def test_motion_jpeg_keeps_its_range_and_its_containers_aspect_ratio(self):
        self.need("avdec_mjpeg")
        self.ffmpeg(f"{flat('0x1060e0')} -c:v mjpeg -q:v 1 -strict -1 -pix_fmt yuv420p square.mkv")
        self.ffmpeg("-i square.mkv -c copy -aspect 8:3 in.mkv")
        self.assert_flat("square.mkv", (16, 96, 224), 3)
        self.cudaimg("in.mkv", OUT)
        self.assertEqual(self.streams(OUT, "video")[0]["display_aspect_ratio"], "8:3")

    def test_motion_jpeg_with_no_container_gives_every_frame(self):
        frame = self.ffmpeg(f"{flat('0x1060e0')} -frames:v 1 -q:v 1 -pix_fmt yuvj420p -f mjpeg -")
        for padding in b"", bytes(5):
            self.assertEqual(self.cudaimg(self.write("in", (frame + padding) * 10), OUT), "")
            self.assert_near(self.frames(OUT), np.full((10, 48, 64, 3), (16, 96, 224)), 4)
            self.assertAlmostEqual(float(self.probe(OUT)["format"]["duration"]), 0.4, 2)
        self.assertIn("frames after the first", self.cudaimg("in", "out.png"))

    def test_what_is_appended_to_a_photograph_does_not_make_it_a_video(self):
        def jpeg(size):
            Image.new("RGB", size).save("part.jpg")
            return self.read("part.jpg")

        def with_segment(marker, text):
            return photo[:2] + struct.pack(">HH", marker, len(text) + 2) + text + photo[2:]

        photo = jpeg((64, 48))
        for data in [photo + jpeg((32, 24)), photo + b"trailer" + photo, with_segment(0xFFE2, b"MPF\0") + photo,
                     with_segment(0xFFE1, b"http://ns.adobe.com/xap/1.0/\0") + photo]:
            self.cudaimg(self.write("in.jpg", data), "out.rgb")
            self.assertEqual(len(self.read("out.rgb")), 64 * 48 * 3)

    def test_motion_jpeg_that_would_be_garbled_is_refused(self):
        self.call(*"gst-launch-1.0 videotestsrc num-buffers=2 ! video/x-raw,format=Y41B ! jpegenc ! avimux"
                   " ! filesink location=in.avi".split())
        self.refuses("4:1:1", "in.avi", "out.rgb")

    def assert_sited_as_libav(self, decoder, libav, encoder, names):
        """libav's decoders read the chroma site from the stream, and the others do not."""
        self.need(libav, decoder)
        pictures = set()
        for site, height in [("left", 240), ("center", 240), ("center", 720), ("topleft", 240)]:
            for name in names:
                self.ffmpeg(f"-f lavfi -i testsrc2=s=320x{height}:d=0.1 -c:v {encoder} -pix_fmt yuv420p"
                            f" -chroma_sample_location {site} {name}")
                for chosen in libav, decoder:
                    log = self.call(CUDAIMG, name.split()[-1], f"{chosen}.rgb", GST_PLUGIN_FEATURE_RANK=f"{chosen}:max")
                    self.assertIn(f"decoder {chosen}", log)
                self.assertTrue(self.read(f"{libav}.rgb") == self.read(f"{decoder}.rgb"), (site, height, name))
            pictures.add(self.read(f"{decoder}.rgb"))
        self.assertEqual(len(pictures), 4)

    def test_h264_has_its_own_chroma_site_whatever_decodes_it(self):
        self.assert_sited_as_libav("openh264dec", "avdec_h264", "libx264 -profile:v baseline", ["in.mp4"])

    def test_h265_has_its_own_chroma_site_whatever_decodes_it(self):
        self.assert_sited_as_libav("libde265dec", "avdec_h265", "libx265 -x265-params log-level=none",
                                   ["-tag:v hvc1 in.mp4", "in.ts"])

    def test_the_hardware_decoder_gives_the_cpus_bytes(self):
        self.need_gpu()
        for site in "left", "center":
            self.ffmpeg("-f lavfi -i testsrc2=s=320x240:d=1 -c:v libx264 -pix_fmt yuv420p"
                        f" -chroma_sample_location {site} in.mp4")
            self.assertRegex(self.call(CUDAIMG, "in.mp4", "gpu.rgb", "op=blur", "backend=cuda"), "decoder nv.*cuda")
            self.cudaimg("in.mp4", "cpu.rgb", "op=blur", "backend=cpu")
            self.assertTrue(self.read("gpu.rgb") == self.read("cpu.rgb"), site)


if __name__ == "__main__":
    main()
