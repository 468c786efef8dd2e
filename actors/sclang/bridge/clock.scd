// A TempoClock that follows the piece. It runs ahead by the server's latency, so that its events are heard on time.

b[\clock] ?? {
	b[\clock] = b[\class] !? (_.clock) ?? { TempoClock(2, queueSize: 2048).permanent_(true) };
	b[\origin] = 0; // the clock's beat at the piece's bar 0
	b[\meter] = 4;
};

// A segment is [time, bar, bars a second, change of that each second, beats a bar].
b[\segmentAt] = { |time| b[\segments].reverse.detect { |each| each[0] <= time } ? b[\segments].first };
b[\barAt] = { |time|
	var segment = b[\segmentAt].(time), elapsed = time - segment[0];
	segment[1] + (elapsed * (segment[2] + (segment[3] * elapsed.max(0) / 2)))
};

// Puts the clock on the piece's beat, at the tempo that holds until the next step. Returns how long that is.
b[\step] = {
	var clock = b[\clock], now = thisThread.seconds + (Server.default.latency ? 0);
	var segment = b[\segmentAt].(now), meter = segment[4], bar = b[\barAt].(now);
	var next = b[\segments].detect { |each| each[0] > now };
	var span = if(segment[3] == 0) { 0.25 } { 0.02 }.min(next !? { (next[0] - now).max(0.001) } ? inf);
	var origin = b[\origin] + (segment[1] * (b[\meter] - meter)), ahead = clock.beats - origin - (bar * meter);
	// Jumping far would stall the waiting patterns or play them in a burst. So the count moves by whole
	// bars, and the clock steps back by less than one, which keeps the patterns on the bar line.
	if(ahead.abs > 0.25) { origin = origin + ((ahead + 0.25 / meter).floor * meter) };
	if(origin != clock.baseBarBeat or: { meter != clock.beatsPerBar }) {
		clock.setMeterAtBeat(meter, origin);
		clock.instVarPut(\baseBar, 0.0);
	};
	b[\origin] = origin;
	b[\meter] = meter;
	clock.beats = origin + (bar * meter);
	clock.setTempoAtSec((b[\barAt].(now + span) - bar * meter / span).max(0.001), thisThread.seconds);
	span
};

b[\steer] = {
	var turn = Object.new;
	b[\turn] = turn;
	SystemClock.sched(0, { if(b[\turn] === turn and: { b[\segments].notEmpty }) { b[\step].() } });
};
b[\segments] ?? { b[\segments] = [] };
b[\hook].(\steer, CmdPeriod, { b[\steer].() });

// `time` is the request's time stamp in sclang's own seconds; the segments' times count from it.
// With no segments the piece has stopped, and the clock goes on at its last tempo.
b[\ops][\clock] = { |id, time ... numbers|
	b[\segments] = numbers.clump(5).collect { |segment| segment.put(0, segment[0] + time) };
	b[\steer].();
};
