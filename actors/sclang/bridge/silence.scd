// The language's part in silence. The daemon frees the synths and listens to the output: see server/silence.py.

b[\isFromClassLibrary] = { |func|
	var def = func.tryPerform(\def);
	while { def.notNil and: { def.context.notNil } } { def = def.context };
	def.isKindOf(Method) and: { def.ownerClass !== Interpreter }
};

// SkipJacks outlive Cmd-Period. Those that classes made only keep windows up to date.
b[\stopSkipJacks] = { |spared|
	SkipJack.all.copy.do { |each|
		if(each !== b[\heartbeat] and: { spared.includes(each).not } and: { b[\isFromClassLibrary].(each.updateFunc).not }) {
			each.stop
		}
	}
};

b[\isActive] = { |proxy|
	if(proxy.isKindOf(NodeProxy)) { proxy.isPlaying or: proxy.isMonitoring } { proxy.isKindOf(TaskProxy) and: { proxy.isActive } }
};

// All that sounds, or could start a sound later.
b[\running] = {
	var running = b[\scheduled].(b[\queues].()).addAll(SkipJack.all);
	b[\eachProxy].({ |proxy| if(b[\isActive].(proxy)) { running.add(proxy) } });
	running
};

// Unlike Cmd-Period this runs none of the person's functions, which could start something again.
b[\endAllBut] = { |spared|
	b[\stopSkipJacks].(spared);
	b[\eachProxy].({ |proxy|
		if(b[\isActive].(proxy) and: { spared.includes(proxy).not }) {
			if(proxy.isKindOf(NodeProxy)) { proxy.stop(0).free(0) } { proxy.stop }
		}
	});
	spared = spared.copy.addAll(b[\jobs].values).addAll(SkipJack.all.collect(_.task));
	b[\queues].().do { |queue|
		queue.do { |item, index|
			if(item.notNil and: { item.isNumber.not } and: { spared.includes(item).not }) {
				if(item.isKindOf(PauseStream)) { item.removedFromScheduler(false) };
				queue[index] = { };
			}
		}
	};
	Server.resumeThreads;
	b[\steer].();
};

// Clearing the clocks cuts short any boot that is under way, and sclang would call it booting for ever.
b[\resumeBoot] = {
	var server = Server.default;
	if(server.serverBooting) {
		if(server.pid.isNil) { server.statusWatcher.serverBooting = false; server.boot } {
			server.doWhenBooted { server.statusWatcher.serverBooting = false; server.bootInit }
		}
	};
};

// Cmd-Period, with the output muted. With `daemonFrees` the daemon empties the default server itself.
// The answer names the other servers, which the daemon cannot listen to.
b[\job].(\hush, { |daemonFrees|
	var server = Server.default, freeServers = CmdPeriod.freeServers, clearClocks = CmdPeriod.clearClocks;
	var others = Server.allRunningServers.select { |each| each.isLocal and: { each !== server or: { daemonFrees == 0 } } };
	b[\mute].(\stop);
	b[\stopSkipJacks].([]);
	CmdPeriod.freeServers_(false).clearClocks_(true);
	try { CmdPeriod.run } { |error| error.reportError };
	CmdPeriod.freeServers_(freeServers).clearClocks_(clearClocks);
	b[\sounded] = nil;
	others.do(_.freeAll);
	Server.resumeThreads;
	b[\resumeBoot].();
	(others: others.collect(_.name))
});

// Builds the person's groups and effects again.
b[\job].(\rebuild, {
	var server = Server.default;
	server.sendDefaultGroups;
	b[\rebuilding] = true;
	protect { server.tree.value(server); ServerTree.run(server) } { b[\rebuilding] = nil };
	()
});

// Mutes the output for code that is to make no sound, and notes what runs already so that `sweep` spares it.
// With `onlyIfIdle` nothing is muted while patterns play.
b[\job].(\mute, { |onlyIfIdle|
	var patternsPlay = b[\scheduled].(b[\queues].()).any { |item| item.isKindOf(PauseStream) and: { item.isPlaying } };
	if(onlyIfIdle == 0 or: patternsPlay.not) {
		b[\spared] = b[\running].();
		b[\mute].(\replay);
	};
	(patterns_play: patternsPlay, latency: Server.default.latency ? 0)
});

b[\job].(\sweep, { |spares|
	var spared = if(spares > 0) { b[\spared] } { IdentitySet.new };
	b[\endAllBut].(spared);
	// A routine that waits for the server is on no clock, and so is caught the second time.
	if(Server.default.serverRunning) { Server.default.sync; b[\endAllBut].(spared) };
	if(spares == 0) { b[\resumeBoot].() };
	()
});

// Whether a SynthDef mixes a source of its own into what it reads. The meter could miss one that pulses slowly.
// `fed` are the UGens that depend on an input bus, and `own` those that sound even if it is silent.
b[\hasOwnSource] = { |def|
	var ugens = def.children.asArray, fed = IdentitySet.new, own = IdentitySet.new;
	var sources = { |inputs| inputs.asArray.select(_.isKindOf(UGen)).collect(_.source) };
	ugens.do { |ugen|
		var inputs = sources.(ugen.inputs);
		var operator = if(ugen.isKindOf(BinaryOpUGen)) { ugen.operator };
		var isSum = operator === '+' or: { operator === '-' } or: { [Sum3, Sum4, AbstractOut].any(ugen.isKindOf(_)) };
		var isOwn = if(ugen.isKindOf(AbstractIn) and: { ugen.rate === \audio } or: { inputs.any(fed.includes(_)) }) {
			fed.add(ugen);
			case
			{ isSum } { inputs.any(own.includes(_)) }
			{ operator === '*' or: { ugen.isKindOf(MulAdd) } } {
				var factors = sources.(ugen.inputs.keep(2));
				factors.any(own.includes(_)) and: { factors.select(fed.includes(_)).every(own.includes(_)) }
				or: { sources.(ugen.inputs.drop(2)).any(own.includes(_)) }
			}
			{ inputs.notEmpty and: { own.includes(inputs.first) } }
		} {
			ugen.rate === \audio and: { ugen.isKindOf(DC).not }
		};
		if(isOwn) { own.add(ugen) }
	};
	// A delay that goes through a buffer would look like a source.
	own.any(_.isKindOf(AbstractOut)) and: { ugens.every { |ugen| [BufWr, RecordBuf, DelTapWr].includes(ugen.class).not } }
};

// Which of these SynthDefs only pass sound on.
b[\job].(\effects, { |names|
	(effects: b[\text].(names).split($\n).select { |name|
		SynthDescLib.at(name.asSymbol) !? { |desc|
			desc.inputs.any { |input| input.rate === \audio and: { input.startingChannel.isKindOf(UGen).not } }
			and: { desc.def.isNil or: { b[\hasOwnSource].(desc.def).not } }
		} ? false
	})
});

b[\hook].(\sounded, CmdPeriod, { b[\sounded] = nil });
