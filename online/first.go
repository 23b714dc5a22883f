package online

// FirstAnswer returns the class and confidence that a point got on arrival, if it is recent or labelled.
func (l *Learner) FirstAnswer(id string) (Answer, bool) {
	if number, ok := l.window.find(id); ok {
		return l.recall(l.window.entry(number).given), true
	}
	if p := l.findPoint(id); p != nil && p.given.class != noClass {
		return l.recall(p.given), true
	}
	return Answer{}, false
}

// recall puts a remembered answer into words.
func (l *Learner) recall(then given) Answer {
	switch name := l.classes.name(then.class); {
	case then.withheld:
		return Answer{Reason: ReasonImprecise}
	case name == "":
		return Answer{Reason: "no class was given"}
	default:
		return Answer{Label: name, Confidence: then.confidence, Top: [3]Score{{Class: name, Value: then.confidence}}}
	}
}
