// Looking at windows, classes and help.

b[\windows] = { \Window.asClass !? { |class| class.allWindows.asArray.reject(_.isClosed) } ? [] };

b[\job].(\windows, {
	(windows: b[\windows].().collect { |window, index|
		var bounds = window.bounds;
		(index: index, name: window.name, width: bounds.width, height: bounds.height, visible: window.visible)
	})
});

b[\job].(\photograph, { |index, path|
	var image = \Image.asClass.fromWindow(b[\windows].()[index]);
	image.write(b[\text].(path), "png");
	image.free;
	()
});

b[\signature] = { |method|
	(
		owner: method.ownerClass.name, name: method.name,
		arguments: method.argNames.asArray.drop(1).collect { |name, i|
			var isRest = method.varArgs and: { i + 2 == method.argNames.size };
			if(isRest) { "..." ++ name } { method.prototypeFrame[i + 1] !? { |value| name ++ ": " ++ value.cs } ? name }
		},
	)
};

b[\job].(\aboutClass, { |name|
	var class = b[\text].(name).asSymbol.asClass;
	class !? {
		(
			superclasses: class.superclasses.asArray.collect(_.name), file: class.filenameSymbol,
			methods: (class.class.methods.asArray ++ class.methods).collect(b[\signature]),
		)
	} ? ()
});

// The methods of this name that a class answers to, or without a class all that there are.
b[\job].(\aboutMethod, { |className, name|
	var class = b[\text].(className).asSymbol.asClass, selector = b[\text].(name).asSymbol;
	var methods = if(class.isNil) { Class.allClasses.collect(_.findMethod(selector)) } {
		[class.class, class].collect(_.findRespondingMethodFor(selector)).reject(_.isNil).as(IdentitySet).asArray
	};
	(methods: methods.reject(_.isNil).collect(b[\signature]))
});

// SCDoc's own index takes over a second, in which no pattern would play. So the daemon searches the files.
b[\job].(\helpIndex, {
	(folders: SCDoc.helpSourceDirs, classes: Class.allClasses.reject(_.isMetaClass).collect(_.name))
});

b[\job].(\helpFile, { |path|
	var plain = { |node| [node.id, node.text, node.children.asArray.collect(plain)] };
	(tree: SCDoc.parseFileFull(b[\text].(path)) !? plain)
});
