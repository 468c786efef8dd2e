// Attaches this sclang to the Backline daemon at every start and recompile.
// The class holds only what must be compiled. The daemon sends the rest, so an upgrade needs no new install.
Backline {
	classvar posted, clock;

	*initClass {
		var ownFolder = "BACKLINE_SCLANG_FOLDER".getenv;
		var script = (ownFolder ?? { this.filenameSymbol.asString.dirname }) +/+ "attach.scd";
		"BACKLINE_SCLANG_CHECK".getenv !? { |path| this.prCheckOnly(path) };
		"BACKLINE_SCSYNTH_PORT".getenv !? { |port|
			// Set before startup.scd runs, because booting quits whichever server has the port.
			Class.initClassTree(Server);
			Server.local.addr = NetAddr("127.0.0.1", port.asInteger);
		};
		// StartUp's functions are skipped when startup.scd throws; AppClock runs all the same.
		// There is no topEnvironment if some class failed to initialise.
		AppClock.sched(0, { topEnvironment !? { script.load }; nil });
	}

	// A TempoClock that follows the piece's tempo and bars.
	*clock { ^clock ?? { clock = TempoClock(2, queueSize: 2048).permanent_(true) } }

	*prHear { |text|
		if(posted.size > 60000) { posted = ["[Backline missed some posts here]\n"] ++ posted.keep(-30000) };
		posted = posted.add(text.copy);
	}

	*prTakePosted {
		var taken = posted;
		posted = nil;
		^taken
	}

	// A second sclang is run for its compiler's messages. It halts before it reaches startup.scd.
	*prCheckOnly { |path|
		"backline: compiled".postln;
		thisProcess.interpreter.compile(File.readAllString(path));
		"backline: checked".postln;
		this.prHalt;
	}
}
