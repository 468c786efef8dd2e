// The last of the files: answers the request that loaded them.

b[\ops][\restored] = { |id| b[\restored] = true; b[\reply].(id, ()) };
b[\ops][\ping] = { |id| b[\endStoppedJobs].(); b[\reply].(id, ()) };

b[\reply].(id, (
	version: Main.version,
	restored: b[\restored] ? false,
	has_class: b[\class].notNil,
	configuration: LanguageConfig.currentPath,
	synthdefs: SynthDescLib.global.synthDescs.collect(b[\outline]),
));
