"""Runs the commands that the manual prints, and holds its tables against the real elements."""

import os
import re

from support import ROOT, SAMPLES, SYSTEM_PYTHON, Case, main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
INHERITED = {"name", "parent", "qos", "automatic-eos", "blocksize", "do-timestamp", "num-buffers",
             "typefind"}


class Commands(Case):
    """Gets a test for each command, below."""

    def check(self, language, code):
        if re.search("nvh264dec|CUDAMemory|gpu-decode", code):
            self.need_gpu()
        self.need_stock_elements(code + (" x264enc" if re.search(r"(pipelines/|cudaimg ).*\.mp4", code) else ""))
        for name in SAMPLES.keys() & set(re.findall(r"\w+\.\w+", code)):
            self.sample(name)
        if language == "python":
            self.need_python_bindings()
            self.call(SYSTEM_PYTHON, "-c", code)
            return
        os.symlink(ROOT / "pipelines", self.directory / "pipelines")
        os.symlink(os.environ["BUILD_DIR"], self.directory / "build")
        code = code.replace("pipelines/webcam", f"pipelines/webcam --device {os.devnull}")
        path = f"{self.directory}/build/tools:{self.environment['PATH']}"
        log = self.call("bash", "-euo", "pipefail", "-c", code, PATH=path)
        self.assertNotIn("does nothing without", log)
        if "autovideosink" in code:
            self.assertGreater(self.displayed.stat().st_size, 0)


def add_command(path, text, position, language, code):
    line = text.count("\n", 0, position) + 1
    name = re.sub(r"\W", "_", f"test_{path.stem}_line_{line}")
    setattr(Commands, name, lambda self: self.check(language, code))


def add_commands():
    for page in PAGES:
        text = page.read_text()
        for block in CODE_BLOCK.finditer(text):
            if block[1] == "python" or re.search(r"gst-(launch|inspect)-1\.0|^(pipelines/|cudaimg )", block[2], re.M):
                add_command(page, text, block.start(), block[1], block[2])
    for script in (ROOT / "pipelines").iterdir():
        text = script.read_text() if script.is_file() else ""
        for example in re.finditer(r"^#   (pipelines/.*)", text, re.M):
            add_command(script, text, example.start(), "sh", example[1])


def number(text):
    return int(text, 16) if text.startswith("0x") else float(text)


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def describe_values(text):
    """The Values and Default cells for what gst-inspect-1.0 says about a property."""
    if match := re.search(r"Range: +(\S+) - +(\S+) +Default: +(\S+)", text):
        low, high, default = match.groups()
        if number(low) <= -(2**31):
            return "any integer", number(default)
        return f"{low} or more" if number(high) >= 2**31 - 1 else f"{low} to {high}", number(default)
    if match := re.search(r'(?:Enum|Flags) "\w+" Default: \w+, "(.*)"', text):
        return quoted(re.findall(r"^ +\(\w+\): (\S+)", text, re.M)), quoted([match[1]])
    if match := re.search(r"Boolean. Default: (\w+)", text):
        return "`true`, `false`", quoted([match[1]])
    if numbers := re.findall(r"\(double\)([\d.]+)", text):
        return "array", quoted([f"<{','.join(numbers)}>"])
    return ("string", "unset") if "String. Default: null" in text else ("array", "empty")


def describe_changes(text):
    flags = re.search("flags: (.*)", text)[1]
    if "writable" not in flags:
        return "read-only"
    if "PLAYING" not in flags:
        return "stopped"
    return "animated" if "controllable" in flags else "playing"


class Reference(Case):
    page = (ROOT / "docs/elements.md").read_text()

    def documented(self, element):
        section = self.page.split(f"\n## {element}\n")[1]
        table = re.search(r"^\| Property .*?\n\n|^\| Property .*", section, re.M | re.S)[0]
        header, _, *rows = [[cell.strip() for cell in line.split("|")[1:-1]]
                            for line in table.strip().splitlines()]
        return {row[0].strip("`"): dict(zip(header, row)) for row in rows}

    def check_properties(self, element):
        text = self.call("gst-inspect-1.0", element).split("Element Properties:")[1]
        real = dict(re.findall(r"^  ([a-z-]+) *: (.*(?:\n {6,}\S.*)+)", text, re.M))
        documented = self.documented(element)
        self.assertEqual(documented.keys(), real.keys() - INHERITED)
        for name, row in documented.items():
            default = number(row["Default"]) if re.match(r"-?\d", row["Default"]) else row["Default"]
            self.assertEqual((row["Values"], default), describe_values(real[name]), name)
            self.assertEqual(row["Changes"], describe_changes(real[name]), name)
            ops = re.findall(r"op=(\w+)", real[name].splitlines()[0])
            self.assertEqual(row.get("Op", ""), ", ".join(ops), name)

    def test_filter_properties(self):
        self.check_properties("cudaimgfilter")

    def test_tensor_properties(self):
        self.check_properties("cudaimgtensor")

    def test_source_properties(self):
        self.check_properties("cudamandelbrotsrc")

    def test_formats(self):
        real = re.search(r"format: \{(.*)\}", self.call("gst-inspect-1.0", "cudaimgfilter"))[1]
        table = re.search(r"### Formats\n\n(.*?)\n\n", self.page, re.S)[1]
        known = re.findall(r"\)(\w+)", self.call("gst-inspect-1.0", "videoconvert"))
        documented = [name for name in re.findall(r"`(\w+)`", table) if name in known]
        self.assertCountEqual(documented, re.findall(r"\)(\w+)", real))

    def test_equivalents_of_other_elements(self):
        table = (ROOT / "docs/recipes.md").read_text().split("## Coming from other elements")[1]
        for settings in re.findall(r"^\| `.*?\| `(.*?)`", table, re.M):
            if "cuda-device-id" not in settings:
                self.launch("videotestsrc num-buffers=1 ! video/x-raw,width=1280,height=720"
                            f" ! cudaimgfilter {settings} ! fakesink")


class Pages(Case):
    def test_no_pipeline_escapes_the_tests(self):
        for page in PAGES:
            prose = CODE_BLOCK.sub("", page.read_text())
            self.assertNotRegex(prose, r"gst-launch-1\.0[^`\n]* ! ", f"{page.name}: put it in a block")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                    anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                    self.assertIn(anchor, anchors, page.name)


if __name__ == "__main__":
    add_commands()
    main()
