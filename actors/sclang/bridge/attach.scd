// Attaches this sclang to the Backline daemon, and again whenever the daemon restarts.
// It connects out over loopback, and evaluates nothing that arrives by UDP.
(
var b = Library.at(\backline);
if(b.isNil) {
	b = IdentityDictionary[\ops -> IdentityDictionary.new, \pastLinks -> List.new];
	Library.put(\backline, b);

	b[\text] = { |bytes| String.fill(bytes.size, { |i| bytes[i].asAscii }) };
	b[\ops][\load] = { |id, time, code| b[\text].(code).compile.value(b, id) };

	b[\drop] = {
		b[\link] !? { |link|
			b[\link] = nil;
			b[\trusted] = nil;
			// The socket's thread may still call on it, so it must not be collected.
			b[\pastLinks].add(link);
			try { link.disconnect };
			b[\whenDropped].value;
		}
	};

	// Each daemon writes its port and two fresh tokens. One try for each keeps refusals out of the post window.
	b[\connect] = {
		var file = File(b[\addressFile], "r"), address, port, ours, theirs, link;
		if(file.isOpen) { address = file.readAllString; file.close };
		if(address != b[\tried]) {
			b[\drop].();
			b[\tried] = address;
			address !? {
				#port, ours, theirs = address.split($ );
				link = NetAddr("127.0.0.1", port.asInteger);
				try {
					link.connect { if(b[\link] === link) { b[\drop].() } };
					b[\link] = link;
					b[\token] = theirs.asSymbol;
					link.sendMsg('/hello', ours, thisProcess.pid);
				}
			}
		}
	};

	thisProcess.addOSCRecvFunc { |msg, time, from, localPort|
		var link = b[\link];
		// TCP and UDP reach the same function. What came by UDP came to one of the open ports.
		if(msg[0] === '/backline' and: { link.notNil } and: { msg[1] === b[\token] }
			and: { from == link } and: { thisProcess.openPorts.includes(localPort).not }) {
			b[\trusted] = link;
			b[\ops][msg[2]].value(msg[3], time, *msg[4..]);
		}
	};

	b[\heartbeat] = SkipJack({ b[\connect].() }, 0.25, name: "Backline");
};
b[\addressFile] = ADDRESS_FILE;
b[\connect].();
"Backline will attach as soon as its daemon listens."
)
