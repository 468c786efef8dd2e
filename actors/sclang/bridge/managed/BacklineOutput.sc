// Keeps the group with the limiter running, and last on the server. Only a managed sclang compiles this.
// A message that could free, pause or pass that group is sent in one bundle with the messages that repair
// it, so that not one block of sound is computed in between.
BacklineOutput {
	// The bridge sets these: the group's node number, and a function that gives the messages.
	classvar <>group, <>repair;
	classvar commands;

	*initClass {
		commands = IdentityDictionary.new;
		(
			s_new: 9, n_free: 11, n_run: 12, n_before: 18, n_after: 19, g_new: 21, g_head: 22, g_tail: 23,
			g_freeAll: 24, g_deepFree: 50, n_order: 62, p_new: 63
		).keysValuesDo { |name, number|
			[name, ("/" ++ name).asSymbol, number].do { |spelling| commands[spelling] = name }
		}
	}

	*guard { |addr, messages|
		var isServer = repair.notNil and: { Server.all.any { |server| server.isLocal and: { server.addr.port == addr.port } } };
		^if(isServer) { this.prGuard(messages) } { messages }
	}

	*prGuard { |messages|
		var disturbed = false;
		messages = messages.collect { |message|
			if(message.class === Array) {
				disturbed = disturbed or: { this.prDisturbs(message) };
				// A completion message is carried out later, so it needs a repair of its own.
				if(message.last.class === Array) { message.drop(-1).add(this.prGuardCompletion(message.last)) } { message }
			} { message }
		};
		^if(disturbed) { messages ++ repair.value } { messages }
	}

	*prGuardCompletion { |completion|
		var guarded;
		if(completion[1].class === Array) { ^completion.keep(1) ++ this.prGuard(completion.drop(1)) };
		guarded = this.prGuard([completion]);
		^if(guarded.size > 1) { [nil] ++ guarded } { guarded.first }
	}

	*prDisturbs { |message|
		var first = message.first, command = first !? { commands[if(first.isString) { first.asSymbol } { first }] };
		var isAtRisk = { |node| node.isNumber and: { node == 0 or: { node.asInteger >> 4 == (group >> 4) } } };
		^case
		{ command.isNil } { false }
		{ command === \s_new } { isAtRisk.(message[4] ? 0) }
		{ message.any(isAtRisk) }
	}
}
