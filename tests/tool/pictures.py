"""Pictures come out as a viewer shows them, with their depth, alpha and profile."""

import itertools
import struct
import zlib

import numpy as np
from harness import ToolCase, noise
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from support import main

ORIENTATION, DESCRIPTION = 0x112, 0x10E
PNG_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels


def png(samples, depth, colour_type=None, size=None, **chunks):
    """Pillow cannot write 16-bit colour, or grey of 2 and 4 bits."""
    height, width, channels = samples.shape
    bits = np.unpackbits(samples.astype(">u2").view(np.uint8)).reshape(height, -1, 16)
    rows = np.packbits(bits[..., 16 - depth:].reshape(height, -1), axis=1)
    header = struct.pack(">IIBB3x", *(size or (width, height)), depth, colour_type or PNG_TYPES[channels])
    data = zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes())
    parts = [(name.encode() + body) for name, body in
             {"IHDR": header, **chunks, "IDAT": data, "IEND": b""}.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(part) - 4) + part + struct.pack(">I", zlib.crc32(part)) for part in parts)


def swapped_profile():
    """sRGB with red and blue exchanged, so that ignoring it shows."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")


def exif_with_thumbnail(thumbnail):
    """A description in the first directory, and a JPEG after the second."""
    first = struct.pack("<HHHIII", 1, DESCRIPTION, 2, 8, 56, 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 64, 0x202, 4, 1, len(thumbnail), 0)
    return b"Exif\0\0II*\0\x08\0\0\0" + first + second + b"SECRET!\0" + thumbnail


class Orientation(ToolCase):
    def save_turned(self, name, orientation):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        Image.fromarray(noise(21, 34, 3)).save(name, exif=exif, subsampling=0)
        return np.array(ImageOps.exif_transpose(self.picture(name)))

    def test_every_orientation_is_upright_and_redacted_as_shown(self):
        for orientation in range(1, 9):
            with self.subTest(orientation):
                shown = self.save_turned("in.jpg", orientation)
                self.cudaimg("in.jpg", "out.png", "op=redact", "regions=<<2,3,10,5>>")
                shown[3:8, 2:12] = 0
                self.assert_near(self.picture("out.png"), shown, 1)

    def test_the_output_is_not_turned_twice(self):
        for source, output in [("in.jpg", "out.jpg"), ("in.webp", "out.webp"), ("in.jpg", "out.tif")]:
            self.save_turned(source, 6)
            self.cudaimg(source, output)
            self.assertEqual(ImageOps.exif_transpose(self.picture(output)).size, (21, 34), output)

    def test_the_users_direction_follows_the_files(self):
        shown = self.save_turned("in.jpg", 6)
        self.cudaimg("in.jpg", "out.png", "video-direction=horiz")
        self.assert_near(self.picture("out.png"), shown[:, ::-1], 1)


class Samples(ToolCase):
    def deep_samples(self, name, channels):
        layout = ["gray16le", "ya16le", "rgb48le", "rgba64le"][channels - 1]
        return np.frombuffer(self.ffmpeg(f"-i {name} -f rawvideo -pix_fmt {layout} -"), "<u2")

    def test_depth_and_channels_are_kept(self):
        for channels, depth in itertools.product(PNG_TYPES, [8, 16]):
            with self.subTest(channels=channels, depth=depth):
                top = 2**depth - 1
                samples = noise(5, 7, channels, top=top)
                self.write("in.png", png(samples, depth))
                self.assertEqual(self.cudaimg("in.png", "out.png", "op=negate"), "")
                self.assertEqual(self.read("out.png")[24:26], bytes([depth, PNG_TYPES[channels]]))
                colours = slice(0, 1 if channels < 3 else 3)
                samples[..., colours] = top - samples[..., colours]
                got = self.picture("out.png") if depth == 8 else self.deep_samples("out.png", channels)
                self.assert_near(np.ravel(got), samples.ravel())

    def test_tiff_keeps_sixteen_bits_and_alpha(self):
        samples = noise(5, 7, 4, top=65535)
        self.cudaimg(self.write("in.png", png(samples, 16)), "between.tif")
        self.cudaimg("between.tif", "out.png")
        self.assert_near(self.deep_samples("out.png", 4), samples.ravel())

    def test_shallow_grey_fills_the_range(self):
        for depth in [1, 2, 4]:
            samples = noise(5, 7, 1, top=2**depth - 1)
            self.cudaimg(self.write("in.png", png(samples, depth)), "out.png")
            self.assert_near(self.picture("out.png"), samples[..., 0] * (255 // (2**depth - 1)))

    def test_a_colour_key_is_transparent(self):
        for channels, depth in [(1, 4), (1, 8), (1, 16), (3, 8), (3, 16)]:
            with self.subTest(channels=channels, depth=depth):
                samples = noise(5, 7, 1, top=3).repeat(channels, axis=2)
                self.write("in.png", png(samples, depth, tRNS=b"\0\2" * channels))
                self.cudaimg("in.png", "out.png")
                alpha = np.array(self.picture("out.png").convert("RGBA"))[..., 3]
                self.assert_near(alpha, 255 * (samples[..., 0] != 2))

    def test_a_palette_keeps_its_alpha(self):
        indices, palette = noise(5, 7, 1, top=3), noise(4, 4)
        self.write("in.png", png(indices, 2, 3, PLTE=palette[:, :3].tobytes(), tRNS=palette[:, 3].tobytes()))
        self.cudaimg("in.png", "out.png")
        self.assert_near(self.picture("out.png"), palette[indices[..., 0]])

    def test_hidden_colours_stay_hidden_without_alpha(self):
        for channels, depth, output in [(4, 8, "out.jpg"), (4, 16, "out.ppm"), (2, 8, "out.pgm"),
                                        (2, 16, "out.jpg"), (4, 8, "out.rgb")]:
            with self.subTest(channels=channels, depth=depth, output=output):
                samples = noise(8, 8, channels, top=2**depth - 1)
                samples[..., -1] = 0
                self.assertIn("transparency", self.cudaimg(self.write("in.png", png(samples, depth)), output))
                self.assert_near(list(self.read(output)) if "rgb" in output else self.picture(output), 255)

    def test_a_transparent_fill_brings_alpha(self):
        Image.new("RGB", (8, 8), "red").save("in.png")
        self.cudaimg("in.png", "out.png", "op=translate", "offset-x=4", "fill-color=0")
        self.assert_near(np.array(self.picture("out.png"))[0, 3:5], [[0, 0, 0, 0], [255, 0, 0, 255]])

    def test_jpeg_is_decoded_as_by_libjpeg(self):
        for mode, options in [("RGB", {"subsampling": 0}), ("RGB", {"subsampling": 1}), ("L", {}),
                              ("RGB", {"subsampling": 2, "progressive": True})]:
            Image.fromarray(noise(21, 35, 3)).convert(mode).save("in.jpg", **options)
            self.cudaimg("in.jpg", "out.png")
            self.assert_near(self.picture("out.png"), self.picture("in.jpg"), 1)

    def test_cmyk_becomes_rgb(self):
        # Inks are duller than a display's colours.
        for inks, colour in [((0, 0, 0, 0), (255, 255, 255)), ((0, 255, 255, 0), (235, 25, 35))]:
            Image.new("CMYK", (8, 8), inks).save("in.jpg")
            self.assertIn("CMYK", self.cudaimg("in.jpg", "out.png"))
            self.assert_near(self.picture("out.png"), colour, 25)

    def test_bmp(self):
        for mode in ["RGB", "P", "L", "1"]:
            Image.fromarray(noise(41, 63, 3)).convert(mode).save("in.bmp")
            self.cudaimg("in.bmp", "out.png")
            self.assert_near(self.picture("out.png").convert("RGB"), self.picture("in.bmp").convert("RGB"))

    def test_other_formats_are_refused(self):
        for name in ["in.ico", "in.pdf"]:
            Image.new("RGB", (16, 16)).save(name)
            self.refuses("(is not among the formats|no decoder for ICO)", name, "out.png")

    def test_other_samples_are_refused(self):
        Image.new("F", (4, 4)).save("in.tif")
        self.refuses("of type float", "in.tif", "out.png")

    def test_rgb_is_forced(self):
        self.cudaimg(self.write("in.png", png(np.full((4, 4, 1), 257 * 224), 16)), "out.png", "--rgb")
        self.assert_near(self.picture("out.png"), np.full((4, 4, 3), 224))


class Netpbm(ToolCase):
    def test_any_line_end(self):
        # The first sample looks like a line end itself.
        for end, (kind, samples) in itertools.product(
                [b"\n", b"\r\n", b"\r"], [(b"P5", b"\n\r\xff"), (b"P2", b"10 13 255")]):
            self.write("in.pgm", end.join([kind, b"# comment", b"3 1", b"255", samples]))
            self.cudaimg("in.pgm", "out.pgm")
            self.assertEqual(self.read("out.pgm"), b"P5\n3 1\n255\n\n\r\xff", (end, kind))

    def test_bitmaps(self):
        for data in [b"P1\n3 2\n0 1 0\n1 1 0\n", b"P1\n3 2\n010\n110", b"P4\n3 2\n\x40\xc0"]:
            self.cudaimg(self.write("in.pbm", data), "out.png")
            self.assert_near(self.picture("out.png"), [[255, 0, 255], [0, 0, 255]])

    def test_the_maximum_is_kept(self):
        for top, (kind, name, channels) in itertools.product(
                [1, 100, 256, 4095, 65535], [(5, "a.pgm", 1), (6, "a.ppm", 3)]):
            values, layout = np.arange(top + 1).repeat(channels), ">u2" if top > 255 else "u1"
            height = 2 if top > 4095 else 1
            header = f"P{kind}\n{(top + 1) // height} {height}\n{top}\n".encode()
            self.cudaimg(self.write(name, header + values.astype(layout).tobytes()), f"out-{name}", "op=negate")
            self.assertEqual(self.read(f"out-{name}"), header + (top - values).astype(layout).tobytes())

    def test_levels_are_in_the_files_units(self):
        for top, white in [(4095, 4095), (65535, 4095), (4095, 1000)]:
            self.write("in.pgm", f"P2 3 1 {top} 0 300 {white}".encode())
            self.cudaimg("in.pgm", "out.pgm", "op=negate", f"white-level={white}")
            self.assertEqual(struct.unpack(">3H", self.read("out.pgm")[-6:]), (white, white - 300, 0))

    def test_the_maximum_is_white_in_other_formats(self):
        self.cudaimg(self.write("in.pgm", b"P2 3 1 4095 0 819 4095"), "out.png")
        self.assert_near(self.picture("out.png"), [[0, 13107, 65535]])

    def test_mistakes_are_named(self):
        for cause, data in [("cut short", b"P5 3 1 255\nab"), ("cut short", b"P2 3 1 255 1 2"),
                            ("above its maximum", b"P2 1 1 9 10"), ("a number", b"P2 1 x"),
                            ("out of range", b"P5 1 1 65536 ab"), ("limit is 32768", b"P5 32769 1 255 ")]:
            self.refuses(cause, self.write("in.pgm", data), "out.png")


class Metadata(ToolCase):
    def test_profile_and_resolution_are_kept(self):
        profile = swapped_profile()
        for source, output, *words in [("in.jpg", "out.png"), ("in.png", "out.jpg"), ("in.jpg", "out.tif"),
                                       ("in.jpg", "out.jpg", "op=redact", "regions=<<0,0,1,1>>")]:
            Image.new("RGB", (32, 32), (200, 100, 50)).save(source, icc_profile=profile, dpi=(300, 300))
            self.cudaimg(source, output, *words)
            result = self.picture(output)
            self.assertEqual(result.info["icc_profile"], profile)
            self.assertEqual([round(float(dpi)) for dpi in result.info["dpi"]], [300, 300])
            self.assert_near(result.getpixel((31, 31)), (200, 100, 50), 2)

    def test_a_profile_that_cannot_be_kept_is_applied(self):
        Image.new("RGB", (8, 8), (200, 100, 50)).save("in.png", icc_profile=swapped_profile())
        self.assertIn("profile", self.cudaimg("in.png", "out.ppm"))
        self.assert_near(self.picture("out.ppm"), (50, 100, 200), 1)

    def save_with_secrets(self):
        Image.fromarray(noise(8, 8, 3)).save("thumbnail.jpg")
        thumbnail = self.read("thumbnail.jpg")
        Image.new("RGB", (16, 16)).save("in.jpg", exif=exif_with_thumbnail(thumbnail), comment="SECRET")
        texts = PngImagePlugin.PngInfo()
        texts.add_text("Comment", "SECRET")
        Image.new("RGB", (16, 16)).save("in.png", pnginfo=texts)
        return thumbnail[-40:]

    def test_texts_stay_but_the_old_thumbnail_goes(self):
        thumbnail = self.save_with_secrets()
        self.assertIn("thumbnail", self.cudaimg("in.jpg", "out.jpg", "op=negate"))
        self.assertEqual(self.picture("out.jpg").getexif()[DESCRIPTION], "SECRET!")
        self.assertNotIn(thumbnail, self.read("out.jpg"))
        self.assertIn("comments", self.cudaimg("in.png", "out.jpg"))

    def test_redaction_takes_nothing_along(self):
        thumbnail = self.save_with_secrets()
        for source, output in [("in.jpg", "out.jpg"), ("in.jpg", "out.webp"), ("in.jpg", "out.png"),
                               ("in.jpg", "out.tif"), ("in.png", "out.png")]:
            self.assertRegex(self.cudaimg(source, output, "op=redact", "regions=<<0,0,4,4>>"), "EXIF|comments")
            self.assertNotIn(b"SECRET", self.read(output))
            self.assertNotIn(thumbnail, self.read(output))
            self.assertNotIn("SECRET", str(self.picture(output).info))


class Pages(ToolCase):
    def save_three(self, name, **options):
        first, *others = [Image.new("RGB", (16, 16), (grey,) * 3) for grey in (40, 120, 200)]
        first.save(name, save_all=True, append_images=others, duration=[100, 300, 100], loop=0, lossless=True,
                   **options)

    def test_an_animation_gives_every_frame(self):
        for name in ["in.gif", "in.webp"]:
            self.save_three(name)
            self.cudaimg(name, "out.rgb", "op=negate")
            self.assertEqual(self.read("out.rgb"), b"".join(bytes([v]) * 768 for v in (215, 135, 55)))

    def test_an_animation_keeps_its_timing(self):
        self.save_three("in.gif")
        self.cudaimg("in.gif", "out.webm")
        times = self.call(*"ffprobe -v error -of csv=p=0 -show_entries packet=pts out.webm".split())
        self.assertEqual(times.split(), ["0", "100", "400"])

    def test_a_picture_is_the_first_and_the_rest_are_named(self):
        for name, rest in [("in.gif", "frames after the first"), ("in.png", "frames after the first"),
                           ("in.tif", "other pages")]:
            self.save_three(name)
            self.assertIn(rest, self.cudaimg(name, "out.png"))
            self.assert_near(self.picture("out.png").convert("L"), np.full((16, 16), 40))

    def test_an_animated_png_is_known_behind_long_chunks(self):
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"prVt", b"\0\0\0\x08acTL" + bytes(50000))
        self.save_three("in.png", pnginfo=chunks)
        for output in ["out.png", "out.rgb"]:
            self.assertIn("frames after the first", self.cudaimg("in.png", output))
        Image.new("RGB", (16, 16)).save("still.png", pnginfo=chunks)
        self.assertEqual(self.cudaimg("still.png", "out.png"), "")


class Limits(ToolCase):
    def test_a_huge_picture_is_refused_by_its_header(self):
        for size in [(32769, 1), (1, 32769), (30000, 30000)]:
            self.refuses("the limit is", self.write("in.png", png(noise(1, 1, 3), 8, size=size)), "out.png")

    def test_the_longest_side_works(self):
        Image.new("L", (32768, 1), 7).save("in.png")
        self.cudaimg("in.png", "out.png", "op=rotate")
        self.assert_near(self.picture("out.png"), np.full((32768, 1), 7))

    def test_half_a_file_is_refused(self):
        for name in ["in.jpg", "in.png", "in.webp", "in.tif"]:
            Image.fromarray(noise(64, 64, 3)).save(name)
            data = self.read(name)
            self.refuses("cannot decode", self.write(name, data[: len(data) // 2]), "out.png")


if __name__ == "__main__":
    main()
