import base64
import io

from PIL import Image

from tests.support.page import x_display
from tests.support.supercollider import supercollider

WINDOW = 'Window("{}", Rect(0, 0, 200, 100), border: false).background_(Color.{}).front'


def picture(reply):
    return Image.open(io.BytesIO(base64.b64decode(reply.png_base64))).convert("RGB")


async def test_windows_are_listed_and_captured_with_no_display(home):
    async with supercollider(home) as sc:
        await sc.run(f"{WINDOW.format('Rouge é', 'red')}; {WINDOW.format('Blue', 'blue')}")
        windows = (await sc.call("sc_list_windows"))["windows"]
        assert [(each["name"], each["width"]) for each in windows] == [("Rouge é", 200), ("Blue", 200)]
        assert picture(await sc.call("sc_screenshot")).getpixel((50, 50)) == (0, 0, 255)
        reply = await sc.call("sc_screenshot", window="rouge", save_path="a.png")
        assert Image.open(home.path / "exports/a.png").convert("RGB").getpixel((50, 50)) == (255, 0, 0)
        assert picture(reply).getpixel((50, 50)) == (255, 0, 0)
        assert "exists" in (await sc.refused("sc_screenshot", save_path="a.png"))["error"]
        assert (await sc.refused("sc_screenshot", window="green"))["windows"] == windows
        assert "cannot be captured" in (await sc.refused("sc_screenshot", window="screen"))["error"]


async def test_the_whole_screen(home):
    with x_display("320x240x24") as home.env["DISPLAY"]:
        async with supercollider(home) as sc:
            assert picture(await sc.call("sc_screenshot", window="screen")).size == (320, 240)


async def test_help_comes_from_the_installed_version(home):
    async with supercollider(home) as sc:
        reply = await sc.call("sc_help", query="SinOsc")
        assert (
            "SinOsc.ar(freq: 440.0, phase: 0.0" in reply.text and "- freq: Frequency in Hertz" in reply.text
        )
        reply = await sc.call("sc_help", query="Pbind.play")
        assert reply["methods"][0].startswith("Pattern:play(clock") and "quant" in reply.text
        assert "SimpleNumber:midicps" in (await sc.call("sc_help", query="midicps"))["methods"]
        assert "FreeVerb" in [each["name"] for each in (await sc.call("sc_help", query="reverb"))["matches"]]
        assert "text_is_cut" in await sc.call("sc_help", query="Guides/Tour_of_UGens")
        assert "SinOsc" in (await sc.refused("sc_help", query="SinOcs.ar"))["nearest"]
        assert "ar" in (await sc.refused("sc_help", query="SinOsc.arr"))["nearest"]
