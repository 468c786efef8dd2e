// Every message for a server ends in these two methods. They send as before, through BacklineOutput's guard.
+ NetAddr {
	sendMsg { |... args|
		var messages = BacklineOutput.guard(this, [args]);
		if(messages.size > 1) { this.prBacklineSendBundle(nil, *messages) } { this.prBacklineSendMsg(*messages.first) }
	}
	sendBundle { |time ... args| this.prBacklineSendBundle(time, *BacklineOutput.guard(this, args)) }

	prBacklineSendMsg { |... args| _NetAddr_SendMsg ^this.primitiveFailed }
	prBacklineSendBundle { |time ... args| _NetAddr_SendBundle ^this.primitiveFailed }
}
