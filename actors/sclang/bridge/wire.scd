// Answering the daemon. `b` is the bridge's state, which outlasts a daemon; these files run again for each.

// Registers with CmdPeriod and its like, in place of what an earlier load registered.
b[\hooks] ?? { b[\hooks] = IdentityDictionary.new };
b[\hook] = { |name, registry, func|
	b[\hooks][name] !? { |old| registry.remove(old) };
	b[\hooks][name] = func;
	registry.add(func);
};

b[\writeJson] = { |value, out, depth|
	var writeEach = { |items, write|
		if(depth > 64) { Error("The value contains itself, or is nested over 64 deep.").throw };
		items.do { |item, i| if(i > 0) { out.put($,) }; write.(item) }
	};
	case
	{ value.isString } { out.put($").putAll(value.escapeChar($\\).escapeChar($")).put($") }
	{ value.isNil } { out.putAll("null") }
	{ value.isInteger or: { value.isKindOf(Boolean) } } { out.putAll(value.asString) }
	{ value.isFloat and: { value.abs < inf } } { out.putAll(value.asStringPrec(17)) }
	{ value.isKindOf(Dictionary) } {
		out.put(${);
		writeEach.(value.asAssociations, { |pair|
			b[\writeJson].(pair.key.asString, out, depth);
			out.put($:);
			b[\writeJson].(pair.value, out, depth + 1);
		});
		out.put($});
	}
	{ value.isKindOf(Collection) } {
		out.put($[);
		writeEach.(value, { |item| b[\writeJson].(item, out, depth + 1) });
		out.put($]);
	}
	{ b[\writeJson].(value.asString, out, depth) };
};
b[\json] = { |value| String.streamContents { |out| b[\writeJson].(value, out, 0) } };

b[\int32] = { |number| String.fill(4, { |i| (number >> (24 - (8 * i))).asAscii }) };
b[\head] = "/bl.,b..".tr($., 0.asAscii);

// An OSC message of one blob, after its size. It is put together here because sendMsg fails past 64 KB.
b[\send] = { |kind, value|
	b[\trusted] !? { |link|
		var json = b[\json].([kind, value]);
		var packet = b[\head] ++ b[\int32].(json.size) ++ json ++ String.fill(json.size.neg % 4, 0.asAscii);
		try { link.sendRaw(b[\int32].(packet.size) ++ packet) } { b[\drop].() };
	}
};

// What was posted and what has changed go first, so that the daemon knows them when it reads the answer.
b[\reply] = { |id, answer|
	try { b[\report].() }; // an odd object in a proxy must not cost the answer
	b[\flush].();
	try { b[\send].("reply", [id, answer]) } { |error| b[\send].("reply", [id, (error: error.errorString)]) };
};

b[\class] = \Backline.asClass;
b[\flush] = {
	"".post; // the compiler's messages stay in stdout's buffer until the next post
	b[\class] !? { |class|
		var text = class.prTakePosted.asArray.join;
		if(text.notEmpty) { b[\send].("post", text) };
	}
};
