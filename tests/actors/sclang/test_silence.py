from tests.support.home import until
from tests.support.supercollider import audio as audio
from tests.support.supercollider import supercollider

EVERYTHING = r"""
Ndef(\n, { SinOsc.ar(200, 0, 0.05) }).play;
{ Saw.ar(100, 0.05) }.play(RootNode(s));
Tdef(\t, { loop { (freq: 900).play; 0.1.wait } }).play(quant: 0);
fork({ loop { (freq: 800).play; 0.1.wait } }, TempoClock.new.permanent_(true));
SkipJack({ (freq: 700).play }, 0.1);
s.makeBundle(0.6, { Synth(\tone) });
SynthDef(\effect, { Out.ar(0, In.ar(16, 2)) }).add;
s.sync;
ServerTree.add { Synth(\tone); Synth.tail(nil, \effect); Pbind(\dur, 0.1).play(quant: 0) };
"""


async def test_hush_and_stop_give_true_silence(audio, home):
    async with supercollider(home, audio) as sc:
        await sc.play_pattern()
        await sc.run(EVERYTHING)
        assert await sc.call("sc_hush") == {"silent": True}
        assert await sc.level(1) == 0
        listed = await sc.call("sc_definitions")
        assert listed["playing"] == [] and "Pdef:p" in listed["definitions"]
        # What ServerTree makes to pass sound on is still there.
        await sc.run("{ SinOsc.ar(440, 0, 0.1) }.play(outbus: 16)")
        await sc.until_sound()
        await sc.run(r"Synth(\missing)")
        await until(lambda: posted(sc, "FAILURE IN SERVER /s_new SynthDef not found"))

        await sc.run(r"Pdef(\p).play(quant: 0)")
        await sc.call("sc_eval", code="inf.do{}", timeout=0.2)
        assert await sc.call("stop") == {"stopped": True}
        assert await sc.level() == 0
        assert "resumed" not in await sc.news("sc_restarted")
        assert await sc.level() == 0


async def posted(sc, text):
    return (await sc.call("sc_post_recent", filter=text))["lines"]
