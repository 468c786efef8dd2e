// Everything that the language posts ends in these two methods. They post as before, and keep a copy.
+ String {
	post { Backline.prHear(this); ^this.prBacklinePost }
	postln { Backline.prHear(this ++ "\n"); ^this.prBacklinePostln }

	prBacklinePost { _PostString ^this.primitiveFailed }
	prBacklinePostln { _PostLine ^this.primitiveFailed }
}
