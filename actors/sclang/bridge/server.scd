// The default server: its state, silence, and capturing its output.

b[\serverState] = {
	var server = Server.default;
	var condition = case
	{ server.serverRunning and: { server.serverBooting.not } } { "running" }
	{ server.serverBooting or: { server.pid.notNil and: { server.sendQuit.isNil } and: { server.aliveThreadIsRunning } } } { "booting" }
	// Quitting clears sendQuit; a process that ends by itself leaves it set.
	{ server.sendQuit == true and: { server.pid.isNil } } { "crashed" }
	{ "off" };
	var isDirect = server.options.protocol === \udp and: { server.addr.addr != 0 };
	[condition, server.pid, server.addr.ip, if(isDirect) { server.addr.port }, server.defaultGroupID]
};

// What startup.scd has set is left to it, since the person may edit it before the next start.
b[\firstOptions] ?? { b[\firstOptions] = Server.default.options.copy };
b[\hook].(\options, ServerBoot, { |server|
	if(server === Server.default) {
		b[\options] = server.options.class.instVarNames.asArray.select { |name|
			server.options.instVarAt(name) != b[\firstOptions].instVarAt(name)
		}.collect { |name| [name, server.options.instVarAt(name)] }
	}
});

// Code that sets the server up as it is now: a restart must not change its device, or make it louder.
b[\setupCode] = {
	var server = Server.default, setup = [b[\options] ? [], server.latency, server.volume.volume, server.volume.isMuted];
	if(setup != b[\setup]) {
		b[\setup] = setup;
		b[\setupText] = "var server = Server.default; %.do { |pair| server.options.instVarPut(*pair) };
			server.latency = %; server.volume = %; if(%) { server.mute }".format(*setup.collect(_.cs));
	};
	b[\setupText]
};

b[\job].(\boot, {
	var server = Server.default;
	if(server.unresponsive or: { b[\serverState].().first != "running" and: { server.serverBooting.not } }) { server.boot };
	()
});

b[\job].(\quit, { Server.default.quit; () });

b[\job].(\status, {
	var server = Server.default;
	server.sync; // what ServerTree makes is there once this returns
	(
		sample_rate: server.sampleRate, outputs: server.options.numOutputBusChannels,
		inputs: server.options.numInputBusChannels, latency: server.latency,
	)
});

// An IDE keeps the server's own output to itself, so its refusals are picked up here.
b[\failures] ?? {
	b[\failures] = OSCFunc({ |msg, time, from|
		if(from == Server.default.addr) { b[\send].("failure", msg.drop(1).join(" ")) }
	}, '/fail').fix
};

b[\isFromClassLibrary] = { |func|
	var def = func.tryPerform(\def);
	while { def.notNil and: { def.context.notNil } } { def = def.context };
	def.isKindOf(Method) and: { def.ownerClass !== Interpreter }
};

// With `daemonFrees` the daemon empties the default server itself, which spares a capture.
b[\job].(\hush, { |daemonFrees|
	var server = Server.default, freeServers = CmdPeriod.freeServers, clearClocks = CmdPeriod.clearClocks;
	// SkipJacks outlive Cmd-Period. Those that classes made only keep windows up to date.
	SkipJack.all.copy.do { |each|
		if(each !== b[\heartbeat] and: { b[\isFromClassLibrary].(each.updateFunc).not }) { each.stop }
	};
	CmdPeriod.freeServers_(false).clearClocks_(true);
	protect { CmdPeriod.run } { CmdPeriod.freeServers_(freeServers).clearClocks_(clearClocks) };
	Server.allRunningServers.do { |each|
		if(each.isLocal and: { each !== server or: { daemonFrees == 0 } }) { each.freeAll }
	};
	Server.resumeThreads;
	// Clearing the clocks has cut short any boot that was under way.
	if(server.serverBooting) {
		if(server.pid.isNil) { server.statusWatcher.serverBooting = false; server.boot } {
			server.doWhenBooted { server.statusWatcher.serverBooting = false; server.bootInit }
		}
	};
	()
});

// Builds the person's groups and effects again, and names the SynthDefs that only pass sound on.
b[\job].(\rebuild, {
	var server = Server.default, effects = List["volumeAmpControl" ++ server.volume.numChannels];
	server.sendDefaultGroups;
	b[\rebuilding] = true;
	protect { server.tree.value(server); ServerTree.run(server) } { b[\rebuilding] = nil };
	server.sync;
	TempoClock.all.do(_.clear(false));
	SystemClock.clear;
	b[\steer].();
	SynthDescLib.global.synthDescs.keysValuesDo { |name, desc|
		var hearsBus = desc.inputs.any { |input| input.rate === \audio and: { input.startingChannel.isKindOf(UGen).not } };
		if(hearsBus) { effects.add(name) }
	};
	(effects: effects)
});

b[\hook].(\sounded, CmdPeriod, { b[\sounded] = nil });

b[\captures] ?? { b[\captures] = IdentityDictionary.new };

// Opens the file. The daemon starts the synth, whose node number is given, at the time it wants.
b[\job].(\openCapture, { |node, path|
	var server = Server.default, channels = server.options.numOutputBusChannels.min(2);
	var buffer = Buffer.alloc(server, 65536, channels), def = "backline-capture-" ++ channels;
	SynthDef(def, { |buffer| DiskOut.ar(buffer, In.ar(0, channels)) }).send(server);
	buffer.write(b[\text].(path), "wav", "float", 0, 0, true);
	b[\captures][node] = [def, buffer];
	server.sync;
	(synthdef: def, buffer: buffer.bufnum, channels: channels, sample_rate: server.sampleRate)
});

b[\closeCapture] = { |node|
	b[\captures].removeAt(node) !? { |capture|
		Server.default.sendBundle(nil, ['/error', -1], ['/n_free', node]);
		Server.default.sync;
		capture[1].close.free;
		Server.default.sync;
	}
};
b[\job].(\closeCapture, { |node| b[\closeCapture].(node); () });

// The person's Cmd-Period frees every node, so the captures are started again.
b[\hook].(\captures, ServerTree, { |server|
	if(server === Server.default and: { b[\rebuilding].isNil }) {
		b[\captures].keysValuesDo { |node, capture|
			server.sendBundle(nil, ['/error', -1], ['/s_new', capture[0], node, 1, 0, \buffer, capture[1].bufnum])
		}
	}
});
b[\hook].(\capturesEnd, ServerQuit, { |server| if(server === Server.default) { b[\captures].clear } });

// With no daemon to end it, a capture would fill the disk.
b[\whenDropped] = { b[\captures].keys.do { |node| fork({ b[\closeCapture].(node) }, AppClock) } };
